import {
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { body, client } from "../api/client";
import { PAGED } from "../api/queries";
import type { Metric } from "../api/tables";
import type { Schemas } from "../api/types";
import { ignoreRepeatedClicks } from "../lib/once";

export type CallDifference = Schemas["CallDifference"];
export type CaseComparison = Schemas["CaseComparison"];
export type Commit = Schemas["CommitSummary"];
export type Comparison = Schemas["LabelledComparison"];
export type Finding = Schemas["Finding"];
export type History = Schemas["History"];
export type Project = Schemas["Project"];
export type Series = Schemas["Series"];
export type TrackedCommit = Schemas["TrackedCommit"];
export type Verdict = Comparison["verdict"];

const ROOT = "tracking";

export const ofProject = (project: string) => ({ params: { path: { project } } });

/** Changes whenever the project's history may have, so that what depends on it loads again. */
const versionOf = ({ id, commits, synced_at, open_findings }: Project) => [
  id,
  commits,
  synced_at,
  open_findings,
];

export function useProjects() {
  const queryFn = () => body(client.GET("/api/v1/projects"));
  return useQuery({ queryKey: [ROOT, "projects"], queryFn, refetchInterval: 3000 });
}

export function useProject(id: string) {
  return useQuery({
    queryKey: [ROOT, "project", id],
    queryFn: () => body(client.GET("/api/v1/projects/{project}", ofProject(id))),
    refetchInterval: ({ state }) => state.data !== undefined && (state.data.activity ? 1000 : 3000),
  });
}

export function useSeries(project: Project) {
  return useQuery({
    queryKey: [ROOT, "series", ...versionOf(project)],
    queryFn: () => body(client.GET("/api/v1/projects/{project}/series", ofProject(project.id))),
    placeholderData: keepPreviousData,
  });
}

export function useRefs(project: Project) {
  return useQuery({
    queryKey: [ROOT, "refs", ...versionOf(project)],
    queryFn: () => body(client.GET("/api/v1/projects/{project}/refs", ofProject(project.id))),
    placeholderData: keepPreviousData,
  });
}

export function useHistory(project: Project, id: string, tracked: Metric) {
  const metric = tracked as History["metric"];
  const params = { path: { project: project.id, id }, query: { metric } };
  return useQuery({
    queryKey: [ROOT, "history", id, metric, ...versionOf(project)],
    queryFn: () => body(client.GET("/api/v1/projects/{project}/series/{id}", { params })),
    placeholderData: keepPreviousData,
    structuralSharing: false,
  });
}

export function useCommits(project: Project) {
  return useInfiniteQuery({
    queryKey: [ROOT, "commits", ...versionOf(project)],
    queryFn: ({ pageParam: cursor }) =>
      body(
        client.GET("/api/v1/projects/{project}/commits", {
          params: { path: { project: project.id }, query: { cursor, limit: 50 } },
        }),
      ),
    ...PAGED,
  });
}

export function useFindings(project: string | undefined, state: Finding["state"] | undefined) {
  return useInfiniteQuery({
    queryKey: [ROOT, "findings", project, state],
    queryFn: ({ pageParam: cursor }) =>
      body(
        client.GET("/api/v1/findings", { params: { query: { project, state: state && [state], cursor } } }),
      ),
    refetchInterval: 5000,
    ...PAGED,
  });
}

/** A branch may have moved since it was last shown, so no answer is kept. */
export function useComparison(project: string, base: string | undefined, head: string) {
  const params = { path: { project }, query: { base, head } };
  return useQuery({
    queryKey: [ROOT, "comparison", project, base, head],
    gcTime: 0,
    enabled: head !== "",
    queryFn: () => body(client.GET("/api/v1/projects/{project}/compare", { params })),
  });
}

export function useCallDifference(base: number, id: number) {
  const params = { path: { id }, query: { base } };
  return useQuery({
    queryKey: [ROOT, "calls", base, id],
    queryFn: () => body(client.GET("/api/v1/runs/{id}/profile/difference", { params })),
  });
}

/** Sends a request that changes a project or a finding, and then loads what is shown again. */
export function useChange() {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (request: () => Promise<unknown>) => request(),
    onMutate: ignoreRepeatedClicks,
    onSuccess: () => queries.invalidateQueries({ queryKey: [ROOT] }),
  });
}
