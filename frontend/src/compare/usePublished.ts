import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { body, client } from "../api/client";
import type { Scope } from "../api/queries";
import type { Metric } from "../api/tables";
import { groupBy } from "../lib/collections";
import type { PublishedFor } from "./lineFigure";

/** The papers' figures of one metric, for the points of a plot. */
export function usePublished(query: Scope, metric: Metric, wanted: boolean) {
  const comparisons = useQuery({
    queryKey: ["comparisons", query],
    queryFn: () => body(client.GET("/api/v1/results/published", { params: { query } })),
    enabled: wanted,
  }).data;
  return useMemo((): PublishedFor | undefined => {
    if (!wanted || !comparisons) return undefined;
    const byRun = groupBy(
      comparisons.filter(({ figure }) => figure.metric === metric),
      ({ run_id }) => run_id,
    );
    return ({ point }) => byRun.get(point.run_id)?.map(({ figure }) => figure) ?? [];
  }, [comparisons, metric, wanted]);
}
