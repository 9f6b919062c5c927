import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { Link } from "react-router";
import { body, client } from "../api/client";
import type { Scope } from "../api/queries";
import type { Pending } from "../api/types";
import { plural } from "../lib/format";
import { Notice } from "../ui/states";

const POLL_MILLISECONDS = 2000;
const MOST_NAMED = 3;
const OF_RESULTS = ["points", "comparisons", "papers", "results", "facets"];

/** Asks for the page's results again whenever some have arrived. */
function usePending(query: Scope): Pending | undefined {
  const queries = useQueryClient();
  const pending = useQuery({
    queryKey: ["pending", query],
    queryFn: () => body(client.GET("/api/v1/results/pending", { params: { query } })),
    refetchInterval: POLL_MILLISECONDS,
    gcTime: 0,
  }).data;
  const seen = useRef(pending);
  useEffect(() => {
    if (seen.current && pending && pending !== seen.current) {
      // While runs are left, a slow reply may finish. After the last, one that began earlier would miss it.
      const options = { cancelRefetch: !pending.jobs.length };
      for (const name of OF_RESULTS) void queries.invalidateQueries({ queryKey: [name] }, options);
    }
    seen.current = pending;
  }, [pending, queries]);
  return pending;
}

/** Keeps a page of results fresh, and says which jobs it still waits for. */
export function PendingJobs({ scope }: { scope: Scope }) {
  const jobs = usePending(scope)?.jobs ?? [];
  return (
    jobs.length > 0 && (
      <Notice tone="info" title="Results are still arriving">
        {jobs.slice(0, MOST_NAMED).map(({ id, name, runs }) => (
          <p key={id}>
            <Link to={`/jobs/${id}`}>Job {id}</Link>, {name}, is running and has {plural(runs, "run")} to go.
          </p>
        ))}
        {jobs.length > MOST_NAMED && <Link to="/jobs">{plural(jobs.length - MOST_NAMED, "more job")}</Link>}
      </Notice>
    )
  );
}
