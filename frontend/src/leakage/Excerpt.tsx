import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { listingQuery } from "../api/queries";
import { hex } from "../lib/format";
import { link } from "../lib/hooks";
import { Scroller } from "../ui/layout";
import { Loaded } from "../ui/states";
import { Tag } from "../ui/Tags";
import type { Leak } from "./model";

const AROUND = 6;

/** The disassembly around an instruction, with the leaks that it has. */
export function Excerpt({ id, address, leaks }: { id: number; address: number; leaks: Leak[] }) {
  const listing = useQuery(listingQuery(id));
  return (
    <Loaded query={listing}>
      {({ instructions }) => {
        const index = instructions.findIndex((each) => each.address === address);
        const name = instructions[index]?.function;
        if (index < 0) return <p className="hint">No sample was taken here.</p>;
        return (
          <Scroller label="Disassembly at the picked point">
            <table className="table listing">
              <caption>
                <Link
                  className="name"
                  to={link(`/runs/${id}`, { tab: "disassembly", function: name ?? null })}
                >
                  {name ?? "(no symbol)"}
                </Link>
              </caption>
              <tbody>
                {instructions.slice(Math.max(0, index - AROUND), index + AROUND + 1).map((each) => (
                  <tr key={each.address} aria-current={each.address === address || undefined}>
                    <td className="name muted">{hex(each.address)}</td>
                    <td className="name">{each.text}</td>
                    <td className="name muted">{each.file && `${each.file}:${each.line}`}</td>
                    <td>
                      <span className="tags">
                        {[
                          ...new Set(
                            leaks.filter((leak) => leak.address === each.address).map(({ model }) => model),
                          ),
                        ].map((model) => (
                          <Tag key={model} tone="bad">
                            {model}
                          </Tag>
                        ))}
                      </span>
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </Scroller>
        );
      }}
    </Loaded>
  );
}
