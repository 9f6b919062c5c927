import { type ComponentProps, type ReactNode, useId } from "react";
import { Button } from "./buttons";

export interface Option<Value extends string = string> {
  value: Value;
  label: string;
}

export const optionsOf = <Value extends string>(
  values: readonly Value[],
  labelOf?: (value: Value) => string,
) => values.map((value): Option<Value> => ({ value, label: labelOf?.(value) ?? value }));

export const labelled = <Value extends string>(labels: Record<Value, string>) =>
  optionsOf(Object.keys(labels) as Value[], (value) => labels[value]);

interface ChoiceProps<Value extends string> {
  label: string;
  options: readonly Option<Value>[];
  value: Value;
  onChange: (value: Value) => void;
}

export function Select<Value extends string>({ label, options, value, onChange }: ChoiceProps<Value>) {
  const id = useId();
  return (
    <div className="control">
      <label htmlFor={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.target.value as Value)}>
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
    </div>
  );
}

/** Radio buttons in a row: as a switch with its label, as a bare switch, or as tabs. */
export function Segmented<Value extends string>({
  label,
  options,
  value,
  onChange,
  look = "labelled",
}: ChoiceProps<Value> & { look?: "labelled" | "bare" | "tabs" }) {
  const name = useId();
  const group = (
    <div className={look === "tabs" ? "tabs" : "segmented"} role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
  if (look !== "labelled") return group;
  return (
    <div className="control">
      <span aria-hidden>{label}</span>
      {group}
    </div>
  );
}

interface CheckProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}

export function Checkbox({ checked, onChange, children }: CheckProps) {
  return (
    <label className="check">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {children}
    </label>
  );
}

export function SearchBox({ label, value, onChange }: Omit<ChoiceProps<string>, "options">) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

export const matchesSearch = (text: string, search: string) =>
  text.toLowerCase().includes(search.trim().toLowerCase());

interface Pages {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => unknown;
}

export function ShowMore({ pages }: { pages: Pages }) {
  return (
    pages.hasNextPage && (
      <div>
        <Button disabled={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage()}>
          Show more
        </Button>
      </div>
    )
  );
}

/** A form that the page handles itself. */
export function Form({
  onSend,
  ...props
}: ComponentProps<"form"> & { onSend: (form: HTMLFormElement) => void }) {
  return (
    <form
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        onSend(event.currentTarget);
      }}
    />
  );
}
