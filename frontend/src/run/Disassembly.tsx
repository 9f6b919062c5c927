import { useQuery } from "@tanstack/react-query";
import { Fragment, useMemo, useState } from "react";
import { API } from "../api/client";
import { listingQuery } from "../api/queries";
import type { Instruction } from "../api/types";
import { groupBy, sum } from "../lib/collections";
import { count, hex, percent } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { Button, DownloadLink } from "../ui/buttons";
import { Select } from "../ui/controls";
import { Loaded } from "../ui/states";
import { Table } from "../ui/Table";
import { ShareCell } from "./CostTree";

const ROWS_AT_ONCE = 1000;
const NAMELESS = "(no symbol)";

const sourceOf = (instruction?: Instruction) =>
  instruction?.file ? `${instruction.file}:${instruction.line}` : "";

function Instructions({ instructions }: { instructions: Instruction[] }) {
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const hottest = instructions.reduce((most, { cycles }) => Math.max(most, cycles), 0);
  return (
    <>
      <Table
        label="Disassembly"
        look="listing"
        tall
        texts={["Address", "Instruction"]}
        numbers={["Executions", "Cycles each", "Cycles"]}
      >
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
                <ShareCell part={each.cycles} total={hottest} text={count(each.cycles)} />
              </tr>
            </Fragment>
          ))}
        </tbody>
      </Table>
      {limit < instructions.length && (
        <div>
          <Button onClick={() => setLimit(limit + ROWS_AT_ONCE)}>
            Show more of the {count(instructions.length)} instructions
          </Button>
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
            <DownloadLink
              look="small"
              href={`${API}/runs/${id}/disassembly`}
              download={`run-${id}-disassembly.txt`}
            >
              Whole listing
            </DownloadLink>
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
