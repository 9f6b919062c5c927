import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { API } from "../api/client";
import { isLive, jobQuery } from "../api/queries";
import type { Job } from "../api/types";

const REFRESH_MILLISECONDS = 700;

/** A job that follows the server's events, and keeps the queries of its runs and results fresh. */
export function useLiveJob(id: number) {
  const queries = useQueryClient();
  // The stream is faster. This notices a lost server, and covers a proxy that holds events back.
  const job = useQuery(jobQuery(id, 3000));
  const live = job.data !== undefined && isLive(job.data);

  useEffect(() => {
    if (!live) return;
    const refresh = (cancelRefetch: boolean) => {
      for (const name of ["runs", "points", "facets"])
        void queries.invalidateQueries({ queryKey: [name] }, { cancelRefetch });
    };
    let seen: Job | undefined;
    const timer = setInterval(() => {
      const latest = queries.getQueryData<Job>(["job", id]);
      if (latest !== seen) refresh(false);
      seen = latest;
    }, REFRESH_MILLISECONDS);
    const events = new EventSource(`${API}/jobs/${id}/events`);
    events.addEventListener("job", ({ data }) => queries.setQueryData(["job", id], JSON.parse(data)));
    events.addEventListener("end", () => events.close());
    return () => {
      events.close();
      clearInterval(timer);
      // A first fetch that is still under way would not be restarted, and would miss the last results.
      void Promise.all(
        [
          ["runs", id],
          ["points", { job: [id] }],
        ].map((queryKey) => queries.cancelQueries({ queryKey })),
      ).then(() => refresh(true));
    };
  }, [id, live, queries]);

  return job;
}
