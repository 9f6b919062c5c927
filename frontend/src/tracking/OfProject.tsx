import type { ReactNode } from "react";
import { generatePath, Navigate, useLocation, useParams } from "react-router";
import { Loaded, Missing } from "../ui/states";
import { PROJECTS } from "./labels";
import { type Project, useProject } from "./queries";

/** The page for the `:project` of the route `path`. A name there gives way to the id, which outlasts a renaming. */
export function OfProject({ path, children }: { path: string; children: (project: Project) => ReactNode }) {
  const named = useParams().project ?? "";
  const { search } = useLocation();
  return (
    <Loaded query={useProject(named)} missing={<Missing what="such project" back={PROJECTS} />}>
      {(project) =>
        project.id === named ? (
          children(project)
        ) : (
          <Navigate replace to={{ pathname: generatePath(path, { project: project.id }), search }} />
        )
      }
    </Loaded>
  );
}
