import { Link } from "react-router";
import { usePoints } from "../api/queries";
import type { Point } from "../api/types";
import { groupBy } from "../lib/collections";
import { plural, ranges } from "../lib/format";
import { Tag } from "../ui/Tags";

/** A proof is of one image, so each outcome says at which shares, and of how many images, it was reached. */
export function VariantProofs({ family, variant }: { family: string; variant: string }) {
  const points = usePoints({ family: [family], variant: [variant] }).data?.points;
  if (!points) return null;
  const judged = points.flatMap(({ proof_badge: badge, ...point }: Point) =>
    badge && !badge.zero_masks && !point.code ? [{ badge, point }] : [],
  );
  if (!judged.length) return <span className="muted">None has been tried on this server.</span>;
  return [...groupBy(judged, ({ badge }) => `${badge.label} ${badge.tone}`)].map(([key, alike]) => {
    const badge = alike.at(-1)?.badge;
    const shares = [...new Set(alike.map(({ point }) => point.shares))].sort((one, other) => one - other);
    const images = new Set(alike.map((each) => each.badge.run_id)).size;
    return (
      badge && (
        <p key={key} className="tags">
          <Link className="badge" to={`/runs/${badge.run_id}`}>
            <Tag tone={badge.tone}>{badge.label}</Tag>
          </Link>
          <span>
            {plural(images, "image")} at {ranges(shares)} shares
          </span>
        </p>
      )
    );
  });
}
