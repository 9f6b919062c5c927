import { useState } from "react";
import { body, client, explain } from "../api/client";
import { dateTime } from "../lib/format";
import { Button } from "../ui/buttons";
import { Form } from "../ui/controls";
import { Permitted } from "../ui/Permitted";
import { Refusal } from "../ui/states";
import { type Finding, useChange } from "./queries";

/** A reason that is being typed, and how many decisions the finding had when that began. */
type Draft = { reason: string; seen: number };

export function Triage({ finding: { id, state, decisions } }: { finding: Finding }) {
  const [draft, setDraft] = useState<Draft | null>(null);
  const decide = useChange();
  const params = { path: { id } };
  if (!(draft || state === "open" || state === "accepted")) return null;
  const seen = decisions.length;
  const accept = async (typed: Draft) => {
    await body(client.POST("/api/v1/findings/{id}/accept", { params, body: typed }));
    setDraft(null);
  };
  const reopen = () => body(client.POST("/api/v1/findings/{id}/reopen", { params, body: { seen } }));
  const cancel = () => {
    setDraft(null);
    decide.reset();
  };
  const complaint = <Refusal text={decide.error && explain(decide.error)} />;
  if (!draft) {
    // The key takes the focus off "Accept…" if it turns into "Reopen" under the user's hands.
    return (
      <div className="triage">
        <Permitted scope="submit">
          <Button
            key={state}
            look="small"
            disabled={decide.isPending}
            onClick={() => (state === "open" ? setDraft({ reason: "", seen }) : decide.mutate(reopen))}
          >
            {state === "open" ? "Accept…" : "Reopen"}
          </Button>
        </Permitted>
        {complaint}
      </div>
    );
  }
  return (
    <Form className="triage" onSend={() => decide.mutate(() => accept(draft))}>
      <input
        type="text"
        autoFocus
        aria-label="Why the change is right"
        placeholder="Why the change is right"
        value={draft.reason}
        onChange={({ target }) => setDraft({ ...draft, reason: target.value })}
        onKeyDown={({ key }) => key === "Escape" && cancel()}
      />
      <Button type="submit" look="small" disabled={decide.isPending}>
        Accept
      </Button>
      <Button look="small" onClick={cancel}>
        Cancel
      </Button>
      {complaint}
    </Form>
  );
}

export function Decisions({ finding: { decisions } }: { finding: Finding }) {
  return decisions.map(({ action, by, reason, at }, index) => (
    <span key={index} className="hint">
      {`${by ? `${by} ` : ""}${action}, ${dateTime(at)}${reason ? `: ${reason}` : ""}`}
    </span>
  ));
}
