import { count, plural, sentence } from "../lib/format";
import { type Column, DataTable } from "../ui/DataTable";
import type { Leak, LeakageReport, LeakageTest } from "./model";
import { type LeaksProps, ORDER, showButton, T_VALUE } from "./tables";

type Probing = NonNullable<LeakageReport["probing"]>;
type Flaw = Probing["flaws"][number];

export function describeProbing(probing: Probing, { without_register }: LeakageTest): string {
  const { skipped, probes, flaws, flaw_count, removed_registers } = probing;
  if (skipped) return `${sentence(skipped)}.`;
  const control = without_register
    ? `With ${plural(removed_registers, "flip-flop")} (${without_register}) taken out, an`
    : "An";
  const listed = flaw_count > flaws.length ? ` The first ${flaws.length} are listed.` : "";
  return `${control} exact first-order check of ${count(probes)} glitch-extended probes found that ${flaw_count ? count(flaw_count) : "none"} of them can see the secret.${listed}`;
}

export function ToggleTable({ leaks, onShow }: LeaksProps) {
  const columns: Column<Leak>[] = [
    { header: "Clock", cell: (leak) => showButton(leak.text, () => onShow(leak)) },
    { header: "Together with", cell: ({ paired_with }) => paired_with?.text },
    ORDER,
    T_VALUE,
    { header: "Toggles of", cell: ({ part }) => part },
    { header: "At work", cell: (leak) => <span className="name">{leak.function}</span> },
  ];
  return <DataTable label="Leaks" rows={leaks} columns={columns} />;
}

export function FlawTable({ flaws }: { flaws: Flaw[] }) {
  const columns: Column<Flaw>[] = [
    { header: "A probe on the wire into", cell: ({ wire }) => <span className="name">{wire}</span> },
    { header: "Sees", cell: ({ sees }) => <span className="name prose">{sees.join(", ")}</span> },
  ];
  return flaws.length > 0 && <DataTable label="Probes that leak" rows={flaws} columns={columns} />;
}
