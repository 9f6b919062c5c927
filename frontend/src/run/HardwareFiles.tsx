import { API } from "../api/client";
import type { Run } from "../api/types";
import { DownloadLink } from "../ui/buttons";

const FILES = [
  { name: "design.v", label: "Verilog", hint: "The design. Its first lines describe the ports" },
  { name: "testbench.v", label: "Test bench", hint: "Checks the design. Its first lines say how to run it" },
];

export function VerilogButtons({ run: { id, artifacts } }: { run: Run }) {
  return FILES.filter(({ name }) => artifacts.some((each) => each.name === name)).map(
    ({ name, label, hint }) => (
      <DownloadLink key={name} title={hint} href={`${API}/runs/${id}/artifacts/${name}`}>
        {label}
      </DownloadLink>
    ),
  );
}
