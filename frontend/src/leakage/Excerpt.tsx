import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { listingQuery } from "../api/queries";
import { hex } from "../lib/format";
import { link } from "../lib/hooks";
import { Loaded } from "../ui/states";
import { Table } from "../ui/Table";
import { Tag } from "../ui/Tags";

const AROUND = 6;

interface Props {
  id: number;
  label: string;
  address: number;
  marks: { address: number; text: string; tone: "plain" | "warn" | "bad" }[];
}

/** The disassembly around an instruction, with what an analysis found at each. */
export function Excerpt({ id, label, address, marks }: Props) {
  const listing = useQuery(listingQuery(id));
  const marksAt = (at: number) => [
    ...new Map(marks.filter((mark) => mark.address === at).map(({ text, tone }) => [text, tone])),
  ];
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
          <Table label={label} look="listing" caption={caption}>
            <tbody>
              {instructions.slice(Math.max(0, index - AROUND), index + AROUND + 1).map((each) => (
                <tr key={each.address} aria-current={each.address === address || undefined}>
                  <td className="name muted">{hex(each.address)}</td>
                  <td className="name">{each.text}</td>
                  <td className="name muted">{each.file && `${each.file}:${each.line}`}</td>
                  <td>
                    <span className="tags">
                      {marksAt(each.address).map(([text, tone]) => (
                        <Tag key={text} tone={tone}>
                          {text}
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
