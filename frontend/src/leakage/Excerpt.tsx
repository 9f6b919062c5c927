import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { listingQuery } from "../api/queries";
import { unique } from "../lib/collections";
import { hex } from "../lib/format";
import { link } from "../lib/hooks";
import { Loaded } from "../ui/states";
import { Table } from "../ui/Table";
import { Tag } from "../ui/Tags";
import type { Leak } from "./model";

const AROUND = 6;

/** The disassembly around an instruction, with the leaks that it has. */
export function Excerpt({ id, address, leaks }: { id: number; address: number; leaks: Leak[] }) {
  const listing = useQuery(listingQuery(id));
  const modelsAt = (at: number) =>
    unique(leaks.filter((leak) => leak.address === at).map(({ model }) => model));
  return (
    <Loaded query={listing}>
      {({ instructions }) => {
        const index = instructions.findIndex((each) => each.address === address);
        const name = instructions[index]?.function;
        if (index < 0) return <p className="hint">No sample was taken here.</p>;
        const to = link(`/runs/${id}`, { tab: "disassembly", function: name ?? null });
        const caption = (
          <Link className="name" to={to}>
            {name ?? "(no symbol)"}
          </Link>
        );
        return (
          <Table label="Disassembly at the picked point" look="listing" caption={caption}>
            <tbody>
              {instructions.slice(Math.max(0, index - AROUND), index + AROUND + 1).map((each) => (
                <tr key={each.address} aria-current={each.address === address || undefined}>
                  <td className="name muted">{hex(each.address)}</td>
                  <td className="name">{each.text}</td>
                  <td className="name muted">{each.file && `${each.file}:${each.line}`}</td>
                  <td>
                    <span className="tags">
                      {modelsAt(each.address).map((model) => (
                        <Tag key={model} tone="bad">
                          {model}
                        </Tag>
                      ))}
                    </span>
                  </td>
                </tr>
              ))}
            </tbody>
          </Table>
        );
      }}
    </Loaded>
  );
}
