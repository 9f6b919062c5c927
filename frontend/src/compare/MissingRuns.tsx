import { useCatalogue } from "../api/queries";
import type { Bench, Catalogue } from "../api/types";
import { groupBy, own, unique } from "../lib/collections";
import { submitLink } from "../submit/draft";
import { ButtonLink } from "../ui/buttons";
import { Empty } from "../ui/states";
import type { Row } from "./dimensions";
import type { View } from "./views";

const TRNG_SPEEDS = ["free", "10", "20", "40", "80", "160", "320"];

/** The chosen cases again, with some axes changed. A link cannot bring the user's own code. */
function again(rows: Row[], changes: Bench, { families }: Catalogue): Bench[] {
  const points = rows
    .map(({ point }) => point)
    .filter(({ family, variant }) => own(own(families, family)?.variants ?? {}, variant));
  return [...groupBy(points, ({ family }) => family)].map(([family, cases]) => ({
    family,
    variants: unique(cases.map(({ variant }) => variant)),
    shares: unique(cases.map(({ shares }) => shares)),
    params: Object.fromEntries(
      Object.keys(cases[0].params).map((name) => [
        name,
        unique(cases.flatMap(({ params }) => params[name] ?? [])),
      ]),
    ),
    profile: unique(cases.map(({ profile }) => profile)),
    rng: unique(cases.map(({ rng }) => rng)),
    ...changes,
  }));
}

const ADVICE: Partial<Record<View, { title: string; text: string; action?: string; changes?: Bench }>> = {
  trng: {
    title: "These results have fewer than two TRNG speeds",
    text: "This view needs runs whose rng is “free” or a number of cycles per word. It shows where a variant that draws less randomness overtakes one that computes less.",
    action: "Set up a sweep over TRNG speeds",
    changes: { rng: TRNG_SPEEDS },
  },
  overhead: {
    title: "There is no unmasked run to divide by",
    text: "The overhead is a result over the same variant at one share, in the same environment. A metric that is zero there, such as randomness, has none.",
    action: "Set up the unmasked runs",
    changes: { shares: 1 },
  },
  ratio: {
    title: "The baseline has no matching result",
    text: "A ratio needs a non-zero result of the baseline with the same parameters, shares and environment.",
  },
  components: {
    title: "These results have no components",
    text: "Emulated runs of the catalogue's variants have them.",
  },
};

/** Says what a view lacks, and offers the sweep that would supply it. */
export function MissingRuns({ view, rows }: { view: View; rows: Row[] }) {
  const advice = ADVICE[view] ?? { title: "These results lack this metric", text: "Choose another one." };
  const catalogue = useCatalogue().data;
  const bench = advice.changes && catalogue ? again(rows, advice.changes, catalogue) : [];
  return (
    <Empty
      title={advice.title}
      action={
        bench.length > 0 && (
          <ButtonLink look="primary" to={submitLink({ bench })}>
            {advice.action}
          </ButtonLink>
        )
      }
    >
      {advice.text}
    </Empty>
  );
}
