import { words } from "../lib/format";
import { VirtualBoardTag } from "../ui/Tags";
import { short } from "./labels";
import type { Commit, Project, Verdict } from "./queries";

const TONES: Partial<Record<Verdict, string>> = {
  unknown: "warn",
  no_baseline: "warn",
  within_budget: "plain",
  unchanged: "plain",
  improved: "good",
};

export function VerdictLight({ verdict }: { verdict: Verdict | null }) {
  const tone = verdict ? (TONES[verdict] ?? "bad") : "plain";
  return <span className={`light ${tone}`}>{words(verdict ?? "baseline")}</span>;
}

function ProjectLight({ project: { activity, error, watched } }: { project: Project }) {
  if (activity) return <span className="light busy wrapped">{activity}</span>;
  if (error) return <span className="light bad">failed</span>;
  return <span className={`light ${watched ? "good" : "plain"}`}>{watched ? "watched" : "not watched"}</span>;
}

export function ProjectState({ project }: { project: Project }) {
  return (
    <span className="tags">
      <ProjectLight project={project} />
      {project.virtual_board && <VirtualBoardTag />}
    </span>
  );
}

export function CommitName({ commit }: { commit: Commit }) {
  return (
    <span className="commit">
      <span className="name">{short(commit.sha)}</span> {commit.subject}
    </span>
  );
}
