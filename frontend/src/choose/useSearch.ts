import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";
import { body, client } from "../api/client";
import { isLive, jobQuery } from "../api/queries";
import type { Config } from "../api/types";
import { isId, link } from "../lib/hooks";
import { ignoreRepeatedClicks } from "../lib/once";
import { type ChoiceQuery, filledIn, type Question, questionIn } from "./question";

const POLL_MILLISECONDS = 400;

/**
 * The URL holds the question and the jobs that were run for it. The server answers from those, or names
 * the next job. Opening a link submits nothing: only `ask` and `resume` do.
 */
export function useSearch() {
  const [search] = useSearchParams();
  const navigate = useNavigate();
  const asked = search.has("scheme") ? filledIn(questionIn(search)) : null;
  const jobs = search.getAll("job").filter(isId);
  const here = link("/choose", { ...asked, job: jobs });
  const lastId = Number(jobs.at(-1) ?? 0);
  /** Leave to submit one job at this address. Only the user's own leave outlasts a cancelled job. */
  const [leave, setLeave] = useState<{ at: string; byUser: boolean } | null>(null);

  const last = useQuery({ ...jobQuery(lastId, POLL_MILLISECONDS), enabled: lastId > 0 });
  const running = last.data && isLive(last.data) ? last.data : undefined;
  const choice = useQuery({
    queryKey: ["choice", here, last.data?.finished_at],
    queryFn: () => {
      const query = { ...asked, job: jobs } as unknown as ChoiceQuery;
      return body(client.GET("/api/v1/choice", { params: { query } }));
    },
    enabled: asked !== null && (!lastId || last.data !== undefined) && !running,
  });

  const submission = useMutation({
    mutationFn: (config: Config) => body(client.POST("/api/v1/jobs", { body: config })),
  });
  const { mutate } = submission;
  const next = choice.data?.next;
  const used = useRef(leave);
  const isActive = leave?.at === here && (leave.byUser || last.data?.status !== "cancelled");
  useEffect(() => {
    if (!next || !isActive || used.current === leave) return;
    used.current = leave;
    // Not `here`, which spells out the defaults that a link may leave out.
    const from = location.href;
    mutate(next as Config, {
      onSuccess: ({ id }) => {
        if (location.href !== from) return;
        const further = `${here}&job=${id}`;
        setLeave({ at: further, byUser: false });
        void navigate(further, { replace: true });
      },
      onError: () => setLeave(null),
    });
  }, [next, isActive, leave, here, mutate, navigate]);

  function goOn(at: string) {
    if (isActive && leave?.at === at && leave.byUser) return;
    ignoreRepeatedClicks();
    submission.reset();
    setLeave({ at, byUser: true });
  }
  return {
    isAsked: asked !== null,
    jobs,
    running,
    choice: choice.data,
    isPaused: Boolean(next) && !isActive,
    error: last.error ?? choice.error ?? submission.error,
    resume: () => goOn(here),
    ask(question: Question) {
      const address = link("/choose", filledIn(question));
      goOn(address);
      void navigate(address);
    },
  };
}
