import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Download, Play, Plus } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { body, client } from "../api/client";
import { parseToml, renderToml, useReadyConfigs, useSubmit } from "../api/queries";
import type { Catalogue, Config } from "../api/types";
import { download, fileName } from "../lib/download";
import { useDebounced } from "../lib/hooks";
import { Button } from "../ui/buttons";
import { Checkbox, Form, labelled, Segmented, Select } from "../ui/controls";
import { Permitted } from "../ui/Permitted";
import { Failure, Loading, Notice } from "../ui/states";
import { AttachedFiles, AttachedFolder, NameClash } from "./AttachedFiles";
import { BenchForm, firstFamily } from "./BenchForm";
import { type Draft, toConfig, toDraft, unanswered } from "./draft";
import { Attach, AttachButton, AttachFolder, Complaint, Field, PickButton, TextField } from "./fields";
import { checkSize } from "./files";
import { folderOf } from "./folders";
import {
  attached,
  type Attachment,
  configOf,
  decided,
  detached,
  edited,
  filesOf,
  type Input,
  type Owner,
  prepared,
  withAnotherBench,
  withFolder,
  withoutBench,
  withoutFolder,
} from "./input";
import { SweepPreview } from "./SweepPreview";

const MODES = labelled({ form: "Form", toml: "TOML" });
const PRIORITIES = [
  { value: "-50", label: "Low" },
  { value: "0", label: "Normal" },
  { value: "50", label: "High" },
];

let edits = 0;

function usePreview(input: Input) {
  // The key stands in for the input, whose files may be megabytes.
  const settled = useDebounced(
    useMemo(() => ({ input, key: ++edits }), [input]),
    200,
  );
  const question = input.toml === null ? unanswered(settled.input.draft) : null;
  const query = useQuery({
    queryKey: ["preview", settled.key],
    queryFn: async ({ signal }) => {
      const { config, places } = await prepared(settled.input);
      return { ...(await body(client.POST("/api/v1/jobs/preview", { body: config, signal }))), places };
    },
    enabled: !question,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { query, question, isStale: settled.input !== input || query.isPlaceholderData };
}

interface Props {
  catalogue: Catalogue;
  initial: Input;
  onEdit: (input: Input) => void;
}

export function SweepForm({ catalogue, initial, onEdit }: Props) {
  const [input, setInput] = useState(initial);
  const [priority, setPriority] = useState("0");
  const [force, setForce] = useState(false);
  // Changes when another config is loaded, so that the form's folded parts start afresh.
  const [generation, setGeneration] = useState(0);
  const { draft, toml } = input;
  const ready = useReadyConfigs().data ?? [];
  const submit = useSubmit();
  const preview = usePreview(input);
  const action = useMutation({ mutationFn: (work: () => Promise<void>) => work() });

  const report = useEffectEvent(() => input !== initial && onEdit(input));
  useEffect(() => void report(), [input]);

  function edit(change: (input: Input) => Input) {
    submit.reset();
    if (action.isError) action.reset();
    setInput(change);
  }
  const editDraft = (change: (draft: Draft) => Partial<Draft>) =>
    edit((before) => ({ ...before, draft: { ...before.draft, ...change(before.draft) } }));
  const attachTo = (owner: Owner) => (attachment: Attachment) =>
    edit((before) => attached(before, owner, attachment));
  function load(config: Config) {
    edit((before) => {
      const files = before.toml?.files ?? toConfig(before.draft).files;
      return { draft: toDraft({ ...config, files: { ...files, ...config.files } }), toml: null };
    });
    setGeneration((before) => before + 1);
  }
  const switchTo = (mode: string) =>
    action.mutate(async () => {
      const { left } = input;
      if (mode === "toml" && left?.draft === draft) return edit(() => left);
      const config = await configOf(input);
      if (mode === "form") {
        const draft = toDraft(config);
        return edit(({ toml, folders }) => ({ draft, toml: null, left: { draft, toml, folders } }));
      }
      const text = await renderToml(config);
      // A lone bench's paths stay as they are, so its folder can go on serving them.
      const folder = draft.bench.length === 1 ? input.folders?.[0] : undefined;
      const files = folder ? filesOf(input, 0) : (config.files ?? {});
      edit(({ draft }) => ({ draft, toml: { text, files }, folders: { toml: folder } }));
    });
  const save = () =>
    action.mutate(async () =>
      download(
        fileName(draft.name || "sweep", "toml"),
        new Blob([toml?.text ?? (await renderToml(toConfig(draft)))]),
      ),
    );

  const owners: Owner[] = toml ? ["toml"] : [...draft.bench.keys()];
  const error = submit.error ?? (preview.question ? null : preview.query.error);
  return (
    <Form
      className="with-aside"
      onSend={() => submit.mutate({ config: () => configOf(input), priority: Number(priority), force })}
    >
      <div className="stack">
        <div className="toolbar">
          <Segmented
            look="bare"
            label="Editor"
            options={MODES}
            value={toml === null ? "form" : "toml"}
            onChange={switchTo}
          />
          <select
            aria-label="Ready config"
            value=""
            onChange={({ target }) =>
              ready.filter(({ id }) => id === target.value).forEach(({ config }) => load(config))
            }
          >
            <option value="">Start from a ready config…</option>
            {ready.map(({ id, config }) => (
              <option key={id} value={id}>
                {config.name}
              </option>
            ))}
          </select>
          <PickButton
            label="Open TOML"
            accept=".toml"
            onPick={([file]) => file && action.mutate(async () => load(await parseToml(checkSize(file))))}
          />
          <Button look="small" onClick={save}>
            <Download aria-hidden /> Save TOML
          </Button>
        </div>
        <Failure error={action.error} title="The config could not be converted" />
        {toml === null ? (
          <>
            {draft.description && <p className="lead">{draft.description}</p>}
            {draft.bench.map((bench, index) => (
              <Complaint key={`${generation} ${index}`} value={{ error, prefix: `bench[${index + 1}].` }}>
                <Attach value={attachTo(index)}>
                  <AttachFolder
                    value={(folder, naming) => edit((before) => withFolder(before, index, folder, naming))}
                  >
                    <BenchForm
                      bench={bench}
                      catalogue={catalogue}
                      files={filesOf(input, index)}
                      title={draft.bench.length > 1 ? `Bench ${index + 1}` : "Bench"}
                      change={(changes) =>
                        edit((before) => edited(before, index, (old) => ({ ...old, ...changes })))
                      }
                      replace={(next) =>
                        edit((before) =>
                          withFolder(
                            edited(before, index, () => next),
                            index,
                          ),
                        )
                      }
                      remove={
                        draft.bench.length > 1
                          ? () => edit((before) => withoutBench(before, index))
                          : undefined
                      }
                    />
                  </AttachFolder>
                </Attach>
              </Complaint>
            ))}
            <div>
              <Button onClick={() => edit((before) => withAnotherBench(before, firstFamily(catalogue)))}>
                <Plus aria-hidden /> Add another bench
              </Button>
            </div>
          </>
        ) : (
          <>
            <Field
              name="body"
              label="Config"
              hint="The same file works with maskbench run. Attach the files that it names, or the folder that holds them."
            >
              {(props) => (
                <textarea
                  {...props}
                  rows={22}
                  spellCheck={false}
                  value={toml.text}
                  onChange={({ target: { value } }) =>
                    edit((before) => ({ ...before, toml: { files: filesOf(before, "toml"), text: value } }))
                  }
                />
              )}
            </Field>
            <div className="chips">
              <AttachButton
                label="Attach files"
                many="files"
                onRead={(files) => attachTo("toml")({ files })}
              />
              <PickButton
                label="Attach the config's folder"
                many="folder"
                onPick={(picked) => edit((before) => withFolder(before, "toml", folderOf(picked)))}
              />
            </div>
          </>
        )}
      </div>

      <section className="aside plate" aria-label="Summary" aria-busy={preview.isStale}>
        {input.clash ? (
          <NameClash
            names={input.clash.names}
            onDecide={(decision) => edit((before) => decided(before, decision))}
          />
        ) : error ? (
          <Failure
            error={error}
            title={submit.error ? "The job was not submitted" : "This sweep cannot run"}
          />
        ) : preview.question ? (
          <Notice tone="info">{preview.question}</Notice>
        ) : preview.query.data ? (
          <SweepPreview preview={preview.query.data} />
        ) : (
          <Loading />
        )}
        {owners.map((owner) => (
          <AttachedFiles
            key={owner}
            owner={owners.length > 1 ? `Bench ${Number(owner) + 1}` : undefined}
            files={filesOf(input, owner)}
            places={preview.query.data?.places}
            onDetach={(name) => edit((before) => detached(before, owner, name))}
          />
        ))}
        {owners.flatMap((owner) => {
          const folder = input.folders?.[owner];
          const detach = () => edit((before) => withoutFolder(before, owner));
          return folder ? [<AttachedFolder key={owner} folder={folder} onDetach={detach} />] : [];
        })}
        {toml === null && (
          <Complaint value={{ error, prefix: "" }}>
            <TextField
              name="name"
              label="Job name"
              placeholder={preview.query.data?.name}
              value={draft.name ?? ""}
              onChange={(name) => editDraft(() => ({ name }))}
            />
          </Complaint>
        )}
        <Select label="Priority" options={PRIORITIES} value={priority} onChange={setPriority} />
        <Checkbox checked={force} onChange={setForce}>
          Force a rerun of identical earlier runs
        </Checkbox>
        <Permitted scope="submit">
          <Button
            type="submit"
            look="primary"
            disabled={submit.isPending || Boolean(preview.question ?? input.clash)}
          >
            <Play aria-hidden /> Submit
          </Button>
        </Permitted>
      </section>
    </Form>
  );
}
