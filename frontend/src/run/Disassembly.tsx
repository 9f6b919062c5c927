import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { Fragment, useMemo, useState } from "react";
import { API } from "../api/client";
import { listingQuery } from "../api/queries";
import type { Instruction } from "../api/types";
import { groupBy, sum } from "../lib/collections";
import { count, hex, percent } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { Select } from "../ui/controls";
import { Scroller } from "../ui/layout";
import { Loaded } from "../ui/states";

const ROWS_AT_ONCE = 1000;
const NAMELESS = "(no symbol)";

const sourceOf = (instruction?: Instruction) =>
  instruction?.file ? `${instruction.file}:${instruction.line}` : "";

function Instructions({ instructions }: { instructions: Instruction[] }) {
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const hottest = instructions.reduce((most, { cycles }) => Math.max(most, cycles), 0);
  return (
    <>
      <Scroller label="Disassembly" tall>
        <table className="table listing">
          <thead>
            <tr>
              <th scope="col">Address</th>
              <th scope="col">Instruction</th>
              {["Executions", "Cycles each", "Cycles"].map((header) => (
                <th key={header} scope="col" className="number">
                  {header}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {instructions.slice(0, limit).map((each, index) => (
              <Fragment key={each.address}>
                {each.file && sourceOf(each) !== sourceOf(instructions[index - 1]) && (
                  <tr className="source">
                    <td colSpan={5} className="name">
                      {sourceOf(each)}
                    </td>
                  </tr>
                )}
                <tr>
                  <td className="name muted">{hex(each.address)}</td>
                  <td className="name">{each.text}</td>
                  <td className="number">{count(each.executions)}</td>
                  <td className="number">
                    {each.executions ? (each.cycles / each.executions).toFixed(2) : "–"}
                  </td>
                  <td
                    className="number share"
                    style={{ ["--part" as string]: percent(each.cycles, hottest) }}
                  >
                    {count(each.cycles)}
                  </td>
                </tr>
              </Fragment>
            ))}
          </tbody>
        </table>
      </Scroller>
      {limit < instructions.length && (
        <div>
          <button type="button" className="button" onClick={() => setLimit(limit + ROWS_AT_ONCE)}>
            Show more of the {count(instructions.length)} instructions
          </button>
        </div>
      )}
    </>
  );
}

/** The instructions that ran, one function at a time, under their source lines. */
export function Disassembly({ id }: { id: number }) {
  const url = useUrlState();
  const listing = useQuery(listingQuery(id));
  const functions = useMemo(
    () =>
      [...groupBy(listing.data?.instructions ?? [], (each) => each.function ?? NAMELESS)]
        .map(([name, instructions]) => ({
          name,
          instructions,
          cycles: sum(instructions.map(({ cycles }) => cycles)),
        }))
        .sort((one, other) => other.cycles - one.cycles),
    [listing.data],
  );
  const total = listing.data?.cycles ?? 0;
  const options = functions.map(({ name, cycles }) => ({
    value: name,
    label: `${name} (${percent(cycles, total)})`,
  }));
  const chosen = url.control("function", options);
  return (
    <Loaded query={listing}>
      {() => (
        <>
          <div className="page-head">
            <Select label="Function" {...chosen} />
            <a
              className="button small"
              href={`${API}/runs/${id}/disassembly`}
              download={`run-${id}-disassembly.txt`}
            >
              <Download aria-hidden /> Whole listing
            </a>
          </div>
          <Instructions
            key={chosen.value}
            instructions={functions.find(({ name }) => name === chosen.value)?.instructions ?? []}
          />
        </>
      )}
    </Loaded>
  );
}
