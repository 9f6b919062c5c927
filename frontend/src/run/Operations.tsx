import { tables } from "../api/tables";
import type { Result } from "../api/types";
import { own } from "../lib/collections";
import { count, sentence } from "../lib/format";
import { Section } from "../ui/layout";
import { Table } from "../ui/Table";

export function Operations({ result: { operations } }: { result: Result }) {
  if (!operations) return null;
  return (
    <Section title="Operations">
      <Table
        label="Operations"
        texts={["Operation", "Masked"]}
        numbers={["Cycles", "Least", "Most", "Calls", "Stack bytes", "Random bytes"]}
      >
        <tbody>
          {Object.entries(operations).map(([name, each]) => (
            <tr key={name}>
              <th scope="row">{sentence(own(tables.operations, name) ?? name)}</th>
              <td>{each.masked ? "yes" : "no"}</td>
              {[
                each.cycles,
                each.cycles_min,
                each.cycles_max,
                each.calls,
                each.stack_bytes,
                each.random_bytes,
              ].map((number, index) => (
                <td key={index} className="number">
                  {count(number)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </Table>
    </Section>
  );
}
