import { API } from "../api/client";
import { BundleButton } from "../exports/buttons";
import { type Changes, link } from "../lib/hooks";
import { DownloadLink } from "../ui/buttons";

export function ExportLinks({ query }: { query: Changes }) {
  const links = ["csv", "json"].map((format) => (
    <DownloadLink key={format} href={link(`${API}/results/export`, { ...query, format })}>
      {format.toUpperCase()}
    </DownloadLink>
  ));
  return [...links, <BundleButton key="bundle" query={query} />];
}
