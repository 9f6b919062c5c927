import { ChevronDown } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { toggled, unique } from "../lib/collections";
import { Checkbox, matchesSearch, SearchBox } from "./controls";

interface Props {
  label: string;
  options: readonly string[];
  /** Null means that nothing is filtered out. */
  chosen: readonly string[] | null;
  onChange: (chosen: string[] | null) => void;
  show?: (option: string) => ReactNode;
  /** What the empty value is called. */
  blank?: string;
}

const EDGE = 12;

function Choices({
  label,
  options,
  chosen,
  onChange,
  blank = "none",
  show = (option) => option || blank,
}: Props) {
  const [search, setSearch] = useState("");
  const menu = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!menu.current) return;
    const overhang = menu.current.getBoundingClientRect().right + EDGE - document.documentElement.clientWidth;
    if (overhang > 0) menu.current.style.left = `${-overhang}px`;
    menu.current.querySelector("input")?.focus({ preventScroll: true });
  }, []);
  const ticked = chosen ?? options;
  // A link may name a value that no result has, which must stay visible to be unticked.
  const shown = unique([...options, ...ticked]).filter((option) => matchesSearch(option, search));
  const choose = (next: string[]) => onChange(options.every((option) => next.includes(option)) ? null : next);
  return (
    <div ref={menu} className="menu" role="group" aria-label={label} tabIndex={-1}>
      <SearchBox label="Search" value={search} onChange={setSearch} />
      <div className="menu-actions">
        <button type="button" className="text-button" onClick={() => choose(shown)}>
          {search ? "Select matches" : "Select all"}
        </button>
        <button type="button" className="text-button" onClick={() => onChange([])}>
          Select none
        </button>
      </div>
      <ul>
        {shown.map((option) => (
          <li key={option}>
            <Checkbox checked={ticked.includes(option)} onChange={() => choose(toggled(ticked, option))}>
              {show(option)}
            </Checkbox>
            <button
              type="button"
              className="text-button"
              aria-label={`Only ${option || blank}`}
              onClick={() => onChange([option])}
            >
              only
            </button>
          </li>
        ))}
        {!shown.length && <li className="muted">Nothing matches</li>}
      </ul>
    </div>
  );
}

function summary({ options, chosen, blank = "none" }: Props): string {
  const values = chosen ?? options;
  if (values.length === 1) return values[0] || blank;
  return chosen ? `${chosen.length} of ${options.length}` : `all ${options.length}`;
}

/** A filter: a button that opens a searchable list of tick boxes. */
export function MultiSelect(props: Props) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!open) return;
    const closeIfOutside = (event: Event) => {
      if (!root.current?.contains(event.target as Node)) setOpen(false);
    };
    const events = ["pointerdown", "focusin"];
    events.forEach((name) => document.addEventListener(name, closeIfOutside));
    return () => events.forEach((name) => document.removeEventListener(name, closeIfOutside));
  }, [open]);
  return (
    <div
      ref={root}
      className="filter"
      onKeyDown={(event) => {
        if (event.key !== "Escape") return;
        setOpen(false);
        root.current?.querySelector("button")?.focus();
      }}
    >
      <button
        type="button"
        aria-expanded={open}
        data-active={props.chosen !== null}
        onClick={() => setOpen(!open)}
      >
        <span className="muted">{props.label}</span> <span className="filter-value">{summary(props)}</span>
        <ChevronDown aria-hidden />
      </button>
      {open && <Choices {...props} />}
    </div>
  );
}
