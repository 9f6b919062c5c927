import { useId, useState } from "react";
import { Button } from "../ui/buttons";
import { Form } from "../ui/controls";
import { short } from "./labels";
import { type Project, useCommits, useRefs } from "./queries";

type Choices = Record<string, { value: string; label: string; disabled?: boolean }[]>;
type Names = { base: string; head: string };

const MOST_OF_A_KIND = 200;

function useChoices(project: Project): Choices {
  const refs = useRefs(project).data ?? [];
  const commits = useCommits(project).data?.pages[0]?.items ?? [];
  const ofKind = (wanted: "branch" | "tag") =>
    refs
      .filter(({ kind }) => kind === wanted)
      .slice(0, MOST_OF_A_KIND)
      .map(({ name, measured }) => ({
        value: name,
        label: measured ? name : `${name} (not measured)`,
        disabled: !measured,
      }));
  return {
    Branches: ofKind("branch"),
    Tags: ofKind("tag"),
    "Newest commits": commits.map(({ sha, subject }) => ({
      value: short(sha),
      label: `${short(sha)} ${subject.slice(0, 60)}`,
    })),
  };
}

interface FieldProps {
  label: string;
  placeholder: string;
  value: string;
  choices: Choices;
  onChange: (value: string) => void;
}

function CommitField({ label, choices, onChange, ...input }: FieldProps) {
  const id = useId();
  const groups = Object.entries(choices).filter(([, options]) => options.length);
  const isListed = groups.some(([, options]) => options.some(({ value }) => value === input.value));
  return (
    <div className="control">
      <label htmlFor={id}>{label}</label>
      <div className="commit-field">
        <input
          id={id}
          type="text"
          autoCapitalize="off"
          spellCheck={false}
          {...input}
          onChange={({ target }) => onChange(target.value)}
        />
        <select
          aria-label={`Pick the ${label.toLowerCase()}`}
          value={isListed ? input.value : ""}
          onChange={({ target }) => onChange(target.value)}
        >
          <option value="">Pick…</option>
          {groups.map(([group, options]) => (
            <optgroup key={group} label={group}>
              {options.map(({ label: text, ...option }) => (
                <option key={option.value} {...option}>
                  {text}
                </option>
              ))}
            </optgroup>
          ))}
        </select>
      </div>
    </div>
  );
}

interface Props {
  project: Project;
  shown: Names;
  onChoose: (names: Names) => void;
}

export function CommitPicker({ project, shown, onChoose }: Props) {
  const [names, setNames] = useState(shown);
  const choices = useChoices(project);
  const side = (name: keyof Names) => ({
    choices,
    value: names[name],
    onChange: (value: string) => setNames({ ...names, [name]: value }),
  });
  return (
    <Form className="controls commit-picker" onSend={() => onChoose(names)}>
      <CommitField label="Base commit" placeholder="the head's baseline" {...side("base")} />
      <CommitField label="Head commit" placeholder="branch, tag or hash" {...side("head")} />
      <Button type="submit">Compare</Button>
    </Form>
  );
}
