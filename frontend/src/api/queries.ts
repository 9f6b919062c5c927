import { keepPreviousData, queryOptions, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { useCreation } from "../lib/once";
import { body, client, hasStatus } from "./client";
import type { operations } from "./schema";
import type { Config, Job } from "./types";

export type ResultQuery = NonNullable<operations["list_results"]["parameters"]["query"]>;
export type PlotQuery = NonNullable<operations["get_plot"]["parameters"]["query"]>;
/** The results that a page has before its own filters. */
export type Scope = Pick<PlotQuery, "job" | "family" | "until">;
export type RunQuery = NonNullable<operations["list_runs"]["parameters"]["query"]>;

const RARELY_CHANGES = { staleTime: 60_000 };
export const PAGED = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page: { next: string | null }) => page.next,
  placeholderData: keepPreviousData,
};

export const byId = (id: number) => ({ params: { path: { id } } });
export const isLive = (job: Job) => job.status === "queued" || job.status === "running";

/** Null where the user must sign in. */
export function useSession() {
  return useQuery({
    queryKey: ["session"],
    queryFn: () =>
      body(client.GET("/api/v1/session")).catch((error: unknown) => {
        if (hasStatus(error, 401)) return null;
        throw error;
      }),
    ...RARELY_CHANGES,
  });
}

export function useCatalogue() {
  const queryFn = () => body(client.GET("/api/v1/catalogue"));
  return useQuery({ queryKey: ["catalogue"], queryFn, ...RARELY_CHANGES });
}

export function useProfiles() {
  const queryFn = () => body(client.GET("/api/v1/profiles"));
  return useQuery({ queryKey: ["profiles"], queryFn, ...RARELY_CHANGES });
}

export function useReadyConfigs() {
  const queryFn = () => body(client.GET("/api/v1/configs"));
  return useQuery({ queryKey: ["configs"], queryFn, ...RARELY_CHANGES });
}

export function useWorkers() {
  const queryFn = () => body(client.GET("/api/v1/workers"));
  return useQuery({ queryKey: ["workers"], queryFn, refetchInterval: 3000 });
}

export function useJobs(status?: Job["status"], limit = 50) {
  return useInfiniteQuery({
    queryKey: ["jobs", status, limit],
    queryFn: ({ pageParam: cursor }) =>
      body(client.GET("/api/v1/jobs", { params: { query: { status: status && [status], cursor, limit } } })),
    refetchInterval: ({ state }) => (state.data?.pages.some(({ items }) => items.some(isLive)) ? 1000 : 5000),
    ...PAGED,
  });
}

/** Asks again at this interval for as long as the job is live. */
export const jobQuery = (id: number, milliseconds: number) =>
  queryOptions({
    queryKey: ["job", id],
    queryFn: () => body(client.GET("/api/v1/jobs/{id}", byId(id))),
    refetchInterval: ({ state }) => (state.data && isLive(state.data) ? milliseconds : false),
  });

export function useRuns(id: number, query: RunQuery) {
  return useInfiniteQuery({
    queryKey: ["runs", id, query],
    queryFn: ({ pageParam: cursor }) =>
      body(client.GET("/api/v1/jobs/{id}/runs", { params: { path: { id }, query: { ...query, cursor } } })),
    ...PAGED,
  });
}

export function useResults(query: ResultQuery) {
  return useInfiniteQuery({
    queryKey: ["results", query],
    queryFn: ({ pageParam: cursor }) =>
      body(client.GET("/api/v1/results", { params: { query: { ...query, cursor } } })),
    ...PAGED,
  });
}

export function useFacets(query: Pick<ResultQuery, "job" | "run" | "until" | "status" | "family"> = {}) {
  return useQuery({
    queryKey: ["facets", query],
    queryFn: () => body(client.GET("/api/v1/results/facets", { params: { query } })),
  });
}

export function usePoints(query: PlotQuery) {
  return useQuery({
    queryKey: ["points", query],
    queryFn: () => body(client.GET("/api/v1/results/plot", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.pending.jobs.length ? 10_000 : false),
    // Comparing thousands of points with their predecessors costs more than drawing them.
    structuralSharing: false,
  });
}

export type FollowUpQuery = operations["get_follow_up"]["parameters"]["query"];

export const followUp = (query: FollowUpQuery) =>
  body(client.GET("/api/v1/results/follow-up", { params: { query } }));

export const listingQuery = (id: number) => ({
  queryKey: ["listing", id],
  queryFn: () => body(client.GET("/api/v1/runs/{id}/listing", byId(id))),
  staleTime: Infinity,
});

export function jobConfig(id: number): Promise<Config> {
  return body(client.GET("/api/v1/jobs/{id}/config", byId(id)));
}

export function parseToml(toml: string | Blob): Promise<Config> {
  return body(
    client.POST("/api/v1/configs/parse", {
      body: toml as string,
      bodySerializer: (raw) => raw,
      headers: { "Content-Type": "application/toml" },
    }),
  );
}

export async function renderToml(config: Config): Promise<string> {
  return (await body(client.POST("/api/v1/configs/render", { body: { ...config, files: {} } }))).toml;
}

interface Submission {
  config: () => Config | Promise<Config>;
  priority?: number;
  force?: boolean;
  board?: string | null;
}

/** Submits one job and opens its page. */
export function useSubmit() {
  const navigate = useNavigate();
  return useCreation({
    mutationFn: async ({ config, ...query }: Submission) =>
      body(client.POST("/api/v1/jobs", { body: await config(), params: { query } })),
    onSuccess: (job) => navigate(`/jobs/${job.id}`),
  });
}
