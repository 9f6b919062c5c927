import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { percent } from "../lib/format";
import { Table } from "../ui/Table";

export function ShareCell({ part, total, text }: { part: number; total: number; text?: string }) {
  return (
    <td className="number share" style={{ ["--part" as string]: percent(part, total) }}>
      {text ?? percent(part, total)}
    </td>
  );
}

interface Props<Node> {
  label: string;
  /** The first names the nodes, and the others head their `cells`. */
  headers: string[];
  roots: Node[];
  total: number;
  weight: (node: Node) => number;
  below: (node: Node) => Node[];
  name: (node: Node) => ReactNode;
  cells: (node: Node) => string[];
}

/** A branch with less of the total starts folded. */
const OPEN_FROM = 0.1;
const INDENT = 16;

function Branch<Node extends { name: string }>({
  node,
  depth,
  tree,
}: {
  node: Node;
  depth: number;
  tree: Props<Node>;
}) {
  const [open, setOpen] = useState(tree.weight(node) >= OPEN_FROM * tree.total);
  const below = tree.below(node).toSorted((one, other) => tree.weight(other) - tree.weight(one));
  return (
    <>
      <tr>
        <th scope="row">
          <span className="twig" style={{ marginLeft: depth * INDENT }}>
            {below.length > 0 && (
              <button
                type="button"
                aria-expanded={open}
                aria-label={`Inside ${node.name}`}
                onClick={() => setOpen(!open)}
              >
                {open ? <ChevronDown aria-hidden /> : <ChevronRight aria-hidden />}
              </button>
            )}
            {tree.name(node)}
          </span>
        </th>
        {tree.cells(node).map((cell, index) => (
          <td key={index} className="number">
            {cell}
          </td>
        ))}
        <ShareCell part={tree.weight(node)} total={tree.total} />
      </tr>
      {open &&
        below.map((child, index) => (
          <Branch key={`${index} ${child.name}`} node={child} depth={depth + 1} tree={tree} />
        ))}
    </>
  );
}

/** A table whose rows unfold, with each row's part of the total as a bar. */
export function CostTree<Node extends { name: string }>(tree: Props<Node>) {
  return (
    <Table
      label={tree.label}
      tall
      texts={tree.headers.slice(0, 1)}
      numbers={[...tree.headers.slice(1), "Of the total"]}
    >
      <tbody>
        {tree.roots.map((node, index) => (
          <Branch key={`${index} ${node.name}`} node={node} depth={0} tree={tree} />
        ))}
      </tbody>
    </Table>
  );
}
