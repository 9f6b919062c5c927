import { X } from "lucide-react";
import { own } from "../lib/collections";
import { count, plural } from "../lib/format";
import { Button, IconButton } from "../ui/buttons";
import { Notice } from "../ui/states";
import { decodedSize, type Files } from "./files";
import type { Folder } from "./folders";
import type { Decision } from "./input";

const MOST_NAMES = 5;

interface ListProps {
  /** Set where there are several benches. */
  owner?: string;
  files: Files;
  /** The paths that some of them are sent under. */
  places?: Record<string, string>;
  onDetach: (name: string) => void;
}

export function AttachedFiles({ owner, files, places = {}, onDetach }: ListProps) {
  if (!Object.keys(files).length) return null;
  return (
    <div className="stack tight">
      {owner && <p className="hint">{owner}</p>}
      <ul className="attachments" aria-label={owner ? `Attached files of ${owner}` : "Attached files"}>
        {Object.entries(files).map(([name, contents]) => (
          <li key={name}>
            <span className="name">{own(places, name) ?? name}</span>
            <span className="muted">{plural(decodedSize(contents), "byte")}</span>
            <IconButton look="icon bare" icon={X} label={`Detach ${name}`} onClick={() => onDetach(name)} />
          </li>
        ))}
      </ul>
    </div>
  );
}

/** With the files that the latest preview took from it. */
export function AttachedFolder({ folder, onDetach }: { folder: Folder; onDetach: () => void }) {
  const names = Object.keys(folder.lastNeeded);
  return (
    <ul className="attachments" aria-label={`Folder ${folder.name}`}>
      <li>
        <details>
          <summary>
            <span className="name">{folder.name}/</span>{" "}
            <span className="muted">
              {count(names.length)} of {plural(folder.files.size, "file")} needed
            </span>
          </summary>
          {names.map((name) => (
            <p key={name} className="name">
              {name}
            </p>
          ))}
        </details>
        <IconButton look="icon bare" icon={X} label={`Detach ${folder.name}`} onClick={onDetach} />
      </li>
    </ul>
  );
}

const DECISIONS: [Decision, string][] = [
  ["replace", "Replace"],
  ["keep both", "Keep both"],
  ["cancel", "Cancel"],
];

/** A browser does not say where a file came from, so only the user knows an edit from a namesake. */
export function NameClash({ names, onDecide }: { names: string[]; onDecide: (decision: Decision) => void }) {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "";
  return (
    <Notice tone="warn" title="Already attached, with other contents">
      <div className="stack tight">
        <p className="name">{names.slice(0, MOST_NAMES).join(", ") + more}</p>
        <div className="chips">
          {DECISIONS.map(([decision, label]) => (
            <Button
              key={decision}
              look="small"
              // The question may open out of sight, and the focus brings it into view.
              ref={decision === "cancel" ? focus : undefined}
              onClick={() => onDecide(decision)}
            >
              {label}
            </Button>
          ))}
        </div>
      </div>
    </Notice>
  );
}

const focus = (button: HTMLButtonElement | null) => button?.focus();
