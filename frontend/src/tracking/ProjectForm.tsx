import { useState } from "react";
import { useNavigate } from "react-router";
import { body, client } from "../api/client";
import { plural } from "../lib/format";
import { Complaint, Field, FieldGroup, PickButton, TextField, textsOf } from "../submit/fields";
import { readNamed } from "../submit/files";
import { type Folder, folderOf } from "../submit/folders";
import { Button } from "../ui/buttons";
import { Form } from "../ui/controls";
import { Failure } from "../ui/states";
import { ofProject, type Project, useChange } from "./queries";

const BLANK = { url: "", branch: "", config: "", depth: "", access_token: "", webhook_secret: "" };

const textsFor = (project?: Project) => ({
  ...BLANK,
  name: project?.name ?? "",
  poll_seconds: String(project?.poll_seconds ?? ""),
  submodule_sources: project?.submodule_sources.join(", ") ?? "",
});
type Texts = ReturnType<typeof textsFor>;

/** Registers a repository, or changes `project`. */
export function ProjectForm({ project }: { project?: Project }) {
  // Only these are sent, and every other field shows what the server has.
  const [edits, setEdits] = useState<Partial<Texts>>({});
  const typed = { ...textsFor(project), ...edits };
  const [wrapper, setWrapper] = useState<Folder>();
  const change = useChange();
  const navigate = useNavigate();
  const bound = textsOf(typed, (changes) => setEdits({ ...edits, ...changes }));
  const isEdited = Object.keys(edits).length > 0 || wrapper !== undefined;

  function secret(name: "access_token" | "webhook_secret", label: string, hint: string, isSet?: boolean) {
    return (
      <Field {...{ name, label }} hint={isSet ? "One is stored. Leave this empty to keep it." : hint}>
        {(input) => (
          <input
            {...input}
            type="password"
            autoComplete="new-password"
            value={typed[name]}
            onChange={({ target }) => bound(name).onChange(target.value)}
          />
        )}
      </Field>
    );
  }

  async function save() {
    const { url = "", submodule_sources, ...rest } = edits;
    // An empty field means the default or the stored secret, except where a setting was cleared.
    const isMeant = ([key, value]: [string, string]) => value.trim() || (project && !(key in BLANK));
    // Numbers go as they were typed, so that the server can say what is wrong with them.
    const given = Object.fromEntries(Object.entries(rest).filter(isMeant));
    const fields = {
      ...given,
      submodule_sources: submodule_sources
        ?.split(",")
        .map((each) => each.trim())
        .filter(Boolean),
      wrapper: wrapper && { files: await readNamed([...wrapper.files]) },
    };
    if (project) {
      await body(client.PATCH("/api/v1/projects/{project}", { ...ofProject(project.id), body: fields }));
    } else {
      const made = await body(client.POST("/api/v1/projects", { body: { ...fields, url } }));
      await navigate(`/projects/${made.id}`);
    }
  }

  /** Once the saved project has been loaded. What was typed meanwhile stays, as not saved. */
  function forgetSaved() {
    setEdits((latest) => (latest === edits ? {} : latest));
    setWrapper((latest) => (latest === wrapper ? undefined : latest));
  }

  return (
    <Form className="plate project-form" onSend={() => change.mutate(save, { onSuccess: forgetSaved })}>
      <Complaint value={{ error: change.error, prefix: "" }}>
        <div className="fields">
          {!project && (
            <>
              <TextField
                wide
                label="Repository"
                hint="A folder on the server, or an HTTPS or SSH URL. SSH uses the keys of the server's user."
                {...bound("url")}
              />
              <TextField label="Branch" placeholder="the default one" {...bound("branch")} />
              <TextField label="Config" placeholder="maskbench.toml" {...bound("config")} />
              <TextField label="Existing commits to judge" placeholder="50" {...bound("depth")} />
            </>
          )}
          {(!project || project.wrapper) && (
            <FieldGroup
              name="wrapper"
              label="Wrapper"
              hint={
                project
                  ? "A new one has the history judged again."
                  : "For a repository without a config: a folder with one, and with the files that it adds. All of it is sent."
              }
            >
              <div className="chips">
                <PickButton
                  label="Choose a folder"
                  many="folder"
                  onPick={(picked) => setWrapper(folderOf(picked))}
                />
                {wrapper ? (
                  <span className="name">
                    {wrapper.name}/, {plural(wrapper.files.size, "file")}
                  </span>
                ) : (
                  <span className="name muted">{project?.wrapper?.files.slice(0, 10).join(", ")}</span>
                )}
              </div>
            </FieldGroup>
          )}
          <TextField label="Name" placeholder={project ? "" : "the repository's"} {...bound("name")} />
          <TextField
            label="Seconds between polls"
            placeholder={project ? "" : "300"}
            hint="0 leaves it to the webhook."
            {...bound("poll_seconds")}
          />
          {secret(
            "access_token",
            "Access token",
            "For a private HTTPS repository.",
            project?.has_access_token,
          )}
          {secret("webhook_secret", "Webhook secret", "16 characters or more.", project?.has_webhook_secret)}
          <TextField
            wide
            label="Other places for submodules"
            hint="URLs or folders, separated by commas. The repository's own host needs no entry."
            {...bound("submodule_sources")}
          />
        </div>
      </Complaint>
      <Failure error={change.error} title="The project was not saved" />
      <div className="actions">
        <Button type="submit" look="primary" disabled={change.isPending}>
          {project ? "Save" : "Register"}
        </Button>
        {project && <span role="status">{isEdited ? "Not saved yet" : change.isSuccess && "Saved"}</span>}
      </div>
    </Form>
  );
}
