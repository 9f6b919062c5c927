import { Link } from "react-router";
import { badgeOf, tables } from "../api/tables";
import { Tag } from "./Tags";

/** What each analysis found in the image of a result. */
export function Badges({ of }: { of: object }) {
  return tables.analyses.map((analysis) => {
    const badge = badgeOf(of, analysis);
    return (
      badge && (
        <Link key={analysis.name} className="badge" to={`/runs/${badge.run_id}`}>
          <Tag tone={badge.tone} title={badge.covers}>
            {badge.label}
          </Tag>
        </Link>
      )
    );
  });
}
