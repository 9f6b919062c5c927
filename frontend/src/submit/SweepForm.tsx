import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Download, Play, Plus, X } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { body, client } from "../api/client";
import { parseToml, renderToml, useMaySubmit, useReadyConfigs, useSubmit } from "../api/queries";
import type { Bench, Catalogue, Config } from "../api/types";
import { without } from "../lib/collections";
import { download, fileName } from "../lib/download";
import { plural } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { Checkbox, Segmented, Select } from "../ui/controls";
import { Failure, Loading, Notice } from "../ui/states";
import { BenchForm, firstFamily } from "./BenchForm";
import { type Draft, newBench, toConfig, toDraft, unanswered } from "./draft";
import { AttachButton, Complaint, Field, PickButton, TextField } from "./fields";
import { checkSize, decodedSize } from "./files";
import { SweepPreview } from "./SweepPreview";
import { withOwnVariants } from "./VariantFolders";

const MODES = [
  { value: "form", label: "Form" },
  { value: "toml", label: "TOML" },
];
const PRIORITIES = [
  { value: "-50", label: "Low" },
  { value: "0", label: "Normal" },
  { value: "50", label: "High" },
];

/** While there is `toml`, it is the config, and the draft supplies only the files. */
interface Input {
  draft: Draft;
  toml: string | null;
}

let edits = 0;

async function configOf({ draft, toml }: Input): Promise<Config> {
  return toml === null ? toConfig(draft) : { ...(await parseToml(toml)), files: draft.files };
}

function usePreview(input: Input) {
  // The key stands in for the input, whose files may be megabytes.
  const settled = useDebounced(
    useMemo(() => ({ input, key: ++edits }), [input]),
    200,
  );
  const question = input.toml === null ? unanswered(settled.input.draft) : null;
  const query = useQuery({
    queryKey: ["preview", settled.key],
    queryFn: async ({ signal }) =>
      body(client.POST("/api/v1/jobs/preview", { body: await configOf(settled.input), signal })),
    enabled: !question,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { query, question, isStale: settled.input !== input || query.isPlaceholderData };
}

function Attachments({
  files,
  onChange,
}: {
  files: Draft["files"];
  onChange: (files: Draft["files"]) => void;
}) {
  return (
    <ul className="attachments" aria-label="Attached files">
      {Object.entries(files).map(([name, contents]) => (
        <li key={name}>
          <span className="name">{name}</span>
          <span className="muted">{plural(decodedSize(contents), "byte")}</span>
          <button
            type="button"
            className="button icon bare"
            aria-label={`Detach ${name}`}
            onClick={() => onChange(without(files, name))}
          >
            <X aria-hidden />
          </button>
        </li>
      ))}
    </ul>
  );
}

interface Props {
  catalogue: Catalogue;
  initial: Draft;
  onSettle: (draft: Draft) => void;
}

export function SweepForm({ catalogue, initial, onSettle }: Props) {
  const [input, setInput] = useState<Input>({ draft: initial, toml: null });
  const [priority, setPriority] = useState("0");
  const [force, setForce] = useState(false);
  // Changes when another config is loaded, so that the form's folded parts start afresh.
  const [generation, setGeneration] = useState(0);
  const { draft, toml } = input;
  const ready = useReadyConfigs().data ?? [];
  const maySubmit = useMaySubmit();
  const submit = useSubmit();
  const preview = usePreview(input);
  const action = useMutation({ mutationFn: (work: () => Promise<void>) => work() });

  const settled = useDebounced(draft, 400);
  useEffect(() => {
    if (settled !== initial) onSettle(settled);
  }, [settled, initial, onSettle]);

  function edit(change: (input: Input) => Partial<Input>) {
    submit.reset();
    if (action.isError) action.reset();
    setInput((before) => ({ ...before, ...change(before) }));
  }
  const editDraft = (change: (draft: Draft) => Partial<Draft>) =>
    edit(({ draft }) => ({ draft: { ...draft, ...change(draft) } }));
  const editBench = (index: number, change: (bench: Bench) => Bench, added = {}) =>
    editDraft(({ bench, files }) => ({
      bench: bench.with(index, change(bench[index] ?? {})),
      files: { ...files, ...added },
    }));
  function load(config: Config) {
    edit(({ draft }) => ({
      draft: toDraft({ ...config, files: { ...draft.files, ...config.files } }),
      toml: null,
    }));
    setGeneration((before) => before + 1);
  }
  const switchTo = (mode: string) =>
    action.mutate(async () => {
      if (mode === "form") return load(await configOf(input));
      const text = await renderToml(toConfig(draft));
      edit(() => ({ toml: text }));
    });
  const save = () =>
    action.mutate(async () =>
      download(
        fileName(draft.name || "sweep", "toml"),
        new Blob([toml ?? (await renderToml(toConfig(draft)))]),
      ),
    );

  const error = submit.error ?? (preview.question ? null : preview.query.error);
  return (
    <form
      className="with-aside"
      onSubmit={(event) => {
        event.preventDefault();
        submit.mutate({ config: () => configOf(input), priority: Number(priority), force });
      }}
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
          <button type="button" className="button small" onClick={save}>
            <Download aria-hidden /> Save TOML
          </button>
        </div>
        <Failure error={action.error} title="The config could not be converted" />
        {toml === null ? (
          <>
            {draft.description && <p className="lead">{draft.description}</p>}
            {draft.bench.map((bench, index) => (
              <Complaint key={`${generation} ${index}`} value={{ error, prefix: `bench[${index + 1}].` }}>
                <BenchForm
                  bench={bench}
                  catalogue={withOwnVariants(catalogue, bench, draft.files)}
                  title={draft.bench.length > 1 ? `Bench ${index + 1}` : "Bench"}
                  change={(changes, files) =>
                    editBench(index, (before) => ({ ...before, ...changes }), files)
                  }
                  replace={(next) => editBench(index, () => next)}
                  remove={
                    draft.bench.length > 1
                      ? () => editDraft(({ bench }) => ({ bench: bench.toSpliced(index, 1) }))
                      : undefined
                  }
                />
              </Complaint>
            ))}
            <div>
              <button
                type="button"
                className="button"
                onClick={() =>
                  editDraft(({ bench }) => ({
                    bench: [...bench, newBench("family", firstFamily(catalogue), bench.at(-1))],
                  }))
                }
              >
                <Plus aria-hidden /> Add another bench
              </button>
            </div>
          </>
        ) : (
          <>
            <Field
              name="body"
              label="Config"
              hint="The same file works with maskbench run. Attach the files that it names."
            >
              {(props) => (
                <textarea
                  {...props}
                  rows={22}
                  spellCheck={false}
                  value={toml}
                  onChange={({ target: { value } }) => edit(() => ({ toml: value }))}
                />
              )}
            </Field>
            <div className="chips">
              <AttachButton
                label="Attach files"
                many="files"
                onRead={(added) => editDraft(({ files }) => ({ files: { ...files, ...added } }))}
              />
            </div>
          </>
        )}
      </div>

      <section className="aside plate" aria-label="Summary" aria-busy={preview.isStale}>
        {error ? (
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
        {Object.keys(draft.files).length > 0 && (
          <Attachments files={draft.files} onChange={(files) => editDraft(() => ({ files }))} />
        )}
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
        <button
          type="submit"
          className="button primary"
          disabled={!maySubmit || submit.isPending || Boolean(preview.question)}
        >
          <Play aria-hidden /> Submit
        </button>
        {!maySubmit && <p className="hint">Your token lacks the scope “submit”.</p>}
      </section>
    </form>
  );
}
