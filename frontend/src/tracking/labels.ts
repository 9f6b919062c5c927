import { count } from "../lib/format";
import { link } from "../lib/hooks";

export const PROJECTS = { label: "Projects", to: "/projects" };

export const short = (sha: string | null) => sha?.slice(0, 10) ?? "";

export const commitsLink = (project: string, head: string | null, key?: string) =>
  link(`/projects/${project}/compare`, { head, case: key ?? null });

export function change(base: number | null, head: number | null): string {
  if (base === null || head === null) return "–";
  if (base === head) return "0";
  const sign = head > base ? "+" : "−";
  const size = Math.abs(head - base);
  const share = (100 * size) / base;
  const relative = share < 0.005 ? "<0.01" : sign + share.toFixed(2);
  return `${sign}${count(size)}${base ? ` (${relative}%)` : ""}`;
}
