import { unique } from "../lib/collections";
import { definesAsText, parseDefines, valuesOf } from "./defines";
import { type BenchProps, ParsedField } from "./fields";

export function DefinesField({ bench, change }: BenchProps) {
  const defines = bench.defines ?? {};
  const readings = Object.entries(defines).map(([name, given]) => {
    const values = unique(valuesOf(given)).map((value) => value || "empty");
    return values.length > 1 ? `${name} is swept over ${values.join(" and ")}.` : `${name} is ${values[0]}.`;
  });
  return (
    <ParsedField
      wide
      name="defines"
      label="Defines"
      placeholder="ROUNDS=4, ROUNDS=8, FAST"
      hint={readings.join(" ") || "Each value goes to the compiler as it is. Repeat a name to sweep it."}
      value={definesAsText(defines)}
      onChange={(text) => change({ defines: parseDefines(text, defines) })}
    />
  );
}
