import { Paperclip } from "lucide-react";
import { createContext, type ReactNode, use, useId, useState } from "react";
import { ApiError } from "../api/client";
import type { Bench } from "../api/types";
import { toggled, unique } from "../lib/collections";
import { sentence } from "../lib/format";
import { Checkbox } from "../ui/controls";
import { Refusal } from "../ui/states";
import { asText, type Loose } from "./draft";
import { type Files, readFiles } from "./files";
import type { Folder } from "./folders";
import type { Attachment } from "./input";

export interface BenchProps {
  bench: Bench;
  change: (changes: Bench) => void;
}

/** Gives files to the bench whose fields are being shown. */
export const Attach = createContext<(attachment: Attachment) => void>(() => {});

/** Gives that bench a folder to take its files from, with the keys that name them. */
export const AttachFolder = createContext<(folder: Folder, naming: Bench) => void>(() => {});

/** The server's latest complaint, and the path of the table whose fields are being shown. */
export const Complaint = createContext<{ error: Error | null; prefix: string }>({ error: null, prefix: "" });

function useComplaint(name: string): string | undefined {
  const { error, prefix } = use(Complaint);
  const field = (error instanceof ApiError && error.field) || "";
  const path = prefix + name;
  return field === path || field.startsWith(`${path}.`) || field.startsWith(`${path}[`)
    ? error?.message
    : undefined;
}

interface FieldProps {
  /** Its key in the config. */
  name: string;
  label: string;
  hint?: ReactNode;
  /** Takes a whole row of the form, as a group always does. */
  wide?: boolean;
}

function Remarks({ id, hint, complaint }: { id: string; hint?: ReactNode; complaint?: string }) {
  return (
    <div id={id} className="remarks">
      {complaint && <p className="complaint">{sentence(complaint)}</p>}
      {hint && <p className="hint">{hint}</p>}
    </div>
  );
}

interface InputProps {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

type LabelledProps = FieldProps & { children: (input: InputProps) => ReactNode };

export function Field({ name, label, hint, wide, children }: LabelledProps) {
  const id = useId();
  const complaint = useComplaint(name);
  return (
    <div className={wide ? "field wide" : "field"}>
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-remarks`, "aria-invalid": Boolean(complaint) })}
      <Remarks id={`${id}-remarks`} {...{ hint, complaint }} />
    </div>
  );
}

interface TextProps extends FieldProps {
  value: string;
  placeholder?: string;
  onChange: (value: string) => void;
}

export function TextField({ value, placeholder, onChange, ...field }: TextProps) {
  return (
    <Field {...field}>
      {(input) => (
        <input
          type="text"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          {...{ ...input, value, placeholder }}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

/** Gives the props of a `TextField` for a key of `table`, which lies at `path` in the config. */
export function textsOf<Table>(table: Table, change: (changes: Partial<Table>) => void, path = "") {
  return (key: keyof Table & string) => ({
    name: path + key,
    value: asText(table[key] as Loose),
    onChange: (value: string) => change({ [key]: value } as Partial<Table>),
  });
}

/** For a value that is stored in another shape than it is typed in, such as a list. */
export function ParsedField({ value, onChange, ...field }: TextProps) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <div className={field.wide ? "wide" : undefined} onBlur={() => setTyped(null)}>
      <TextField
        {...field}
        value={typed ?? value}
        onChange={(text) => {
          setTyped(text);
          onChange(text);
        }}
      />
    </div>
  );
}

export function FieldGroup({ name, label, hint, children }: FieldProps & { children: ReactNode }) {
  const id = useId();
  const complaint = useComplaint(name);
  return (
    <fieldset className="field wide" aria-describedby={id}>
      <legend>{label}</legend>
      {children}
      <Remarks {...{ id, hint, complaint }} />
    </fieldset>
  );
}

interface ChipProps extends FieldProps {
  options: readonly string[];
  /** Those that apply while none is chosen. */
  defaults?: string[];
  chosen: string[];
  onChange: (chosen: string[]) => void;
  children?: ReactNode;
}

export function ChipField({ options, defaults, chosen, onChange, children, ...field }: ChipProps) {
  return (
    <FieldGroup {...field}>
      <div className="chips">
        {unique([...options, ...chosen]).map((option) => (
          <Checkbox
            key={option}
            checked={chosen.includes(option)}
            onChange={() => onChange(toggled(chosen, option))}
          >
            {option}
            {defaults?.includes(option) && <span className="muted"> default</span>}
          </Checkbox>
        ))}
        {children}
      </div>
    </FieldGroup>
  );
}

interface PickProps {
  label: string;
  accept?: string;
  many?: "files" | "folder";
}

export function PickButton({ label, accept, many, onPick }: PickProps & { onPick: (files: File[]) => void }) {
  return (
    <label className="button small pick">
      <Paperclip aria-hidden /> {label}
      <input
        type="file"
        accept={accept}
        multiple={Boolean(many)}
        {...(many === "folder" && { webkitdirectory: "" })}
        onChange={({ target }) => {
          if (target.files?.length) onPick([...target.files]);
          // Lets the same file be chosen again after it was edited.
          target.value = "";
        }}
      />
    </label>
  );
}

export function AttachButton({ onRead, ...button }: PickProps & { onRead: (files: Files) => void }) {
  const [failure, setFailure] = useState<string>();
  function read(files: File[]) {
    setFailure(undefined);
    readFiles(files).then(onRead, (error: Error) => setFailure(error.message));
  }
  return (
    <>
      <PickButton {...button} onPick={read} />
      <Refusal text={failure} />
    </>
  );
}
