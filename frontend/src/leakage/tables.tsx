import { useState } from "react";
import { count, hex } from "../lib/format";
import { Button } from "../ui/buttons";
import { type Column, DataTable } from "../ui/DataTable";
import { Tag } from "../ui/Tags";
import { type Leak, MOMENTS, type Place, type TimingDependence } from "./model";

const ROWS_AT_FIRST = 12;
const DEPENDS_ON = {
  secret: <Tag tone="bad">the secret</Tag>,
  share: <Tag tone="warn">a share</Tag>,
  mask: <Tag>fresh masks alone</Tag>,
};

export const code = (text: string | null) => <span className="name">{text}</span>;
export const brief = ({ address, text }: Place) => `${hex(address)} ${text}`;

export const WHERE: Column<Place>[] = [
  { header: "Instruction", cell: ({ text }) => code(text) },
  { header: "Function", cell: (place) => code(place.function) },
  { header: "Line", cell: ({ file, line }) => code(file && `${file}:${line}`) },
];

export interface LeaksProps {
  leaks: Leak[];
  onShow: (leak: Leak) => void;
}

export const ORDER: Column<Leak> = { header: "Order", numeric: true, cell: ({ order }) => order };
export const T_VALUE: Column<Leak> = { header: "t", numeric: true, cell: ({ t }) => t.toFixed(1) };

export const showButton = (text: string, show: () => void) => (
  <Button look="small" title="Show in the trace" onClick={show}>
    {text}
  </Button>
);

export function LeakTable({ leaks, onShow }: LeaksProps) {
  const [showsAll, setShowsAll] = useState(false);
  const columns: Column<Leak>[] = [
    { header: "Address", cell: (leak) => showButton(hex(leak.address), () => onShow(leak)) },
    ...WHERE,
    { header: "Model", cell: ({ model, part }) => code(`${model} (${part})`) },
    ORDER,
    {
      header: "Shows in",
      cell: ({ order, paired_with }) => (paired_with ? "a pair" : `its ${MOMENTS[order - 1]}`),
    },
    T_VALUE,
    { header: "Times", numeric: true, cell: ({ executions }) => count(executions) },
    {
      header: "Together with",
      cell: ({ earlier, paired_with: pair }) =>
        code(pair ? `${pair.model} of ${brief(pair)}` : earlier && brief(earlier)),
    },
  ];
  return (
    <>
      <DataTable label="Leaks" rows={showsAll ? leaks : leaks.slice(0, ROWS_AT_FIRST)} columns={columns} />
      {!showsAll && leaks.length > ROWS_AT_FIRST && (
        <div>
          <Button onClick={() => setShowsAll(true)}>Show all {count(leaks.length)}</Button>
        </div>
      )}
    </>
  );
}

export function TimingTable({ timing }: { timing: TimingDependence[] }) {
  const columns: Column<TimingDependence>[] = [
    { header: "What varies", cell: ({ kind }) => kind },
    { header: "Depends on", cell: ({ depends_on }) => DEPENDS_ON[depends_on] },
    { header: "Address", cell: ({ address }) => code(hex(address)) },
    ...WHERE,
  ];
  return <DataTable label="Constant-time check" rows={timing} columns={columns} />;
}
