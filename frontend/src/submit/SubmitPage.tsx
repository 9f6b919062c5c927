import { skipToken, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { followUp, type FollowUpQuery, jobConfig, useCatalogue } from "../api/queries";
import type { Catalogue } from "../api/types";
import { link } from "../lib/hooks";
import { Page } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { firstFamily } from "./BenchForm";
import { fromLink, newBench, submitLink, toDraft } from "./draft";
import type { Input } from "./input";
import { recall, remember } from "./memory";
import { SweepForm } from "./SweepForm";

/** Servers refuse much longer request lines. */
const LONGEST_LINK = 6000;
/** Browsers limit how often a page may change its address. */
const PAUSE_MILLISECONDS = 400;

/** The state of a history entry that the form has written. `visit` is the key that the entry had before. */
type Written = { visit: string; entry: string } | null;

function addressOf({ draft, toml }: Input): string {
  const address = toml ? link("/submit", { toml: toml.text }) : submitLink(draft);
  // Not the bare address, whose link in the masthead would replace this entry rather than follow it.
  return address.length > LONGEST_LINK ? link("/submit", { config: "too-long" }) : address;
}

/** Gives the function that keeps each edit, for Back, a reload and a copied link. */
function useKeeping(visit: string, written: Written) {
  const navigate = useNavigate();
  const [entry] = useState(() => written?.entry ?? `${Date.now()} ${Math.random()}`);
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  return (input: Input) => {
    remember(entry, input);
    function write() {
      // The form stays mounted while the next page loads, and must not lead back to itself.
      if (window.location.pathname.startsWith("/submit"))
        void navigate(addressOf(input), { replace: true, state: { visit, entry } satisfies Written });
    }
    // The first edit marks the entry at once, since the user may leave before the pause is over.
    if (timer.current === undefined) write();
    clearTimeout(timer.current);
    timer.current = window.setTimeout(write, PAUSE_MILLISECONDS);
  };
}

/** The config of a job, or the sweep that Compare suggests for some runs. Both come with their files. */
async function storedInput(search: URLSearchParams): Promise<Input> {
  if (search.has("job")) return { draft: toDraft(await jobConfig(Number(search.get("job")))), toml: null };
  const { config, reasons } = await followUp(Object.fromEntries(search) as FollowUpQuery);
  if (!config) throw new Error(reasons.join("; "));
  return { draft: toDraft(config), toml: null };
}

function Start({ catalogue, visit }: { catalogue: Catalogue; visit: string }) {
  const location = useLocation();
  const written: Written = location.state;
  const keep = useKeeping(visit, written);
  const [start] = useState(() => {
    const recalled = written?.entry ? recall(written.entry) : null;
    if (recalled) return { stored: null, input: recalled, isBroken: false };
    const search = new URLSearchParams(location.search);
    const [linked, text] = [fromLink(search.get("config") ?? ""), search.get("toml")];
    const draft = linked ?? { bench: [newBench("family", firstFamily(catalogue))], files: [] };
    const input = { draft, toml: text === null ? null : { text, files: {} } };
    return {
      stored: search.has("job") || search.has("run") ? search : null,
      input,
      isBroken: search.has("config") && !linked,
    };
  });
  const { stored } = start;
  const earlier = useQuery({
    queryKey: ["config", String(stored)],
    queryFn: stored ? () => storedInput(stored) : skipToken,
    staleTime: Infinity,
  });
  const form = (input: Input) => <SweepForm catalogue={catalogue} initial={input} onEdit={keep} />;
  if (stored) return <Loaded query={earlier}>{form}</Loaded>;
  return (
    <>
      {start.isBroken && (
        <Notice tone="warn">
          The config in this link is cut short or damaged, so the form starts afresh.
        </Notice>
      )}
      {form(start.input)}
    </>
  );
}

export function SubmitPage() {
  const location = useLocation();
  const visit = (location.state as Written)?.visit ?? location.key;
  return (
    <Page title="New job" lead="Every field takes one value or several, and the sweep is their product.">
      <Loaded query={useCatalogue()}>{(catalogue) => <Start key={visit} {...{ catalogue, visit }} />}</Loaded>
    </Page>
  );
}
