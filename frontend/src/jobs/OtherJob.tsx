import { useQuery } from "@tanstack/react-query";
import { body, client } from "../api/client";

const NEWEST = 200;

interface Props {
  /** Those that are shown already. */
  jobs: number[];
  onChoose: (id: string) => void;
}

/** Picks one of the newest jobs that have numbers. */
export function OtherJob({ jobs, onChoose }: Props) {
  const newest = useQuery({
    queryKey: ["newest jobs"],
    queryFn: () => body(client.GET("/api/v1/jobs", { params: { query: { limit: NEWEST } } })),
  }).data;
  const others = newest?.items.filter(({ id, counts }) => counts.statuses.ok && !jobs.includes(id)) ?? [];
  const label = jobs.length ? "Compare with another job" : "Show one job";
  return (
    others.length > 0 && (
      <select className="short" aria-label={label} value="" onChange={({ target }) => onChoose(target.value)}>
        <option value="">{label}</option>
        {others.map(({ id, name }) => (
          <option key={id} value={id}>
            Job {id}: {name}
          </option>
        ))}
      </select>
    )
  );
}
