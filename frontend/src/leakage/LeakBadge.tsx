import { Link } from "react-router";
import { Tag } from "../ui/Tags";
import { type Badge, badgeLabel, describeTest } from "./model";
import "./leakage.css";

/** A leak above the order that the masking is meant for is no fault of it. */
export function LeakBadge({ of: { badge, order } }: { of: { badge?: Badge | null; order: number } }) {
  if (!badge) return null;
  const tone = badge.verdict !== "leak" ? "good" : badge.order <= order ? "bad" : "plain";
  return (
    <Link className="leak-badge" to={`/runs/${badge.run_id}`}>
      <Tag tone={tone} title={describeTest(badge.test)}>
        {badgeLabel(badge)}
      </Tag>
    </Link>
  );
}
