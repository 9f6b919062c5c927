import { useMemo } from "react";
import { useParams } from "react-router";
import { useCatalogue, usePoints } from "../api/queries";
import { mainCosts, targetsThat } from "../api/tables";
import type { Catalogue, Family, Variant } from "../api/types";
import { Claims, Prose, VariantLink } from "../catalogue/variants";
import { toRows } from "../compare/dimensions";
import { costFigure, linesOf } from "../compare/views";
import { Figure } from "../figures/Figure";
import { useVariantSlots, VariantName } from "../figures/Key";
import { own, unique } from "../lib/collections";
import { pairs, ranges } from "../lib/format";
import { link } from "../lib/hooks";
import { VariantProofs } from "../proof/VariantProofs";
import { submitLink } from "../submit/draft";
import { ButtonLink } from "../ui/buttons";
import { Facts, Page, Section } from "../ui/layout";
import { Empty, Loaded, Missing } from "../ui/states";

const CATALOGUE = { label: "Catalogue", to: "/catalogue" };
/** They share one colour, and more dash patterns would not be told apart. Compare has the rest. */
const SETTINGS_SHOWN = 3;

const prose = (text: string) => text && <Prose text={text} />;

export function Citation({ catalogue, name }: { catalogue: Catalogue; name: string }) {
  const work = own(catalogue.bibliography, name);
  return (
    <p>
      [{name}]{" "}
      {work && (
        <>
          {work.authors}. <cite>{work.title}</cite>. {work.venue}.
        </>
      )}
    </p>
  );
}

function Cost({ family, variant }: { family: string; variant: string }) {
  const slotOf = useVariantSlots();
  const plot = usePoints({ family: [family], variant: [variant] });
  const figures = useMemo(() => {
    const rows = toRows(plot.data);
    return unique(mainCosts()).flatMap((metric) => {
      const [lines = []] = linesOf(metric, rows, "none");
      lines.sort((one, other) => other.rows.length - one.rows.length);
      const shown = lines.slice(0, SETTINGS_SHOWN).flatMap((line) => line.rows);
      return costFigure(metric, shown, "none", slotOf) ?? [];
    });
  }, [plot.data, slotOf]);
  return (
    <Section
      title="On this server"
      aside={
        figures.length > 0 && (
          <ButtonLink to={link("/compare", { family })}>Compare with its family</ButtonLink>
        )
      }
    >
      <Loaded query={plot}>
        {() =>
          figures.length ? (
            figures.map((figure) => <Figure key={figure.title} figure={figure} />)
          ) : (
            <Empty title="This variant has not been run yet" />
          )
        }
      </Loaded>
    </Section>
  );
}

function VariantView({
  catalogue,
  family,
  variant,
}: {
  catalogue: Catalogue;
  family: Family;
  variant: Variant;
}) {
  const { hardware } = variant;
  const bench = { family: family.name, variants: [variant.name] };
  const paragraphs = (texts: string[]) =>
    texts.length > 0 && texts.map((text) => <p key={text}>{prose(text)}</p>);
  const calls = Object.entries(variant.calls).map(([callee, { variant: serving, needs }]) => (
    <p key={callee}>
      <VariantLink family={callee} variant={serving}>
        {callee}={serving}
      </VariantLink>
      {needs !== "none" && `, which must be ${needs}`}
    </p>
  ));
  const params = Object.entries(family.params).map(
    ([name, each]) => `${name} (${each.default} by default): ${each.description}`,
  );
  return (
    <Page
      title={variant.title}
      trail={[CATALOGUE, { label: family.name, to: link("/catalogue", { family: family.name }) }]}
      lead={<VariantName name={variant.name} />}
      actions={
        <>
          {hardware && (
            <ButtonLink to={submitLink({ bench: [{ ...bench, target: targetsThat("is_circuit") }] })}>
              Run it in hardware
            </ButtonLink>
          )}
          <ButtonLink to={submitLink({ bench: [{ ...bench, verify: {} }] })}>Verify it</ButtonLink>
          <ButtonLink look="primary" to={submitLink({ bench: [bench] })}>
            Run this variant
          </ButtonLink>
        </>
      }
    >
      <div className="columns">
        <Section title="Description">
          <Facts
            facts={[
              ["Family", family.title],
              ["Choose it", prose(variant.choose_when)],
              [
                "Claims",
                <>
                  <Claims variant={variant} /> {prose(variant.notion_note)}
                </>,
              ],
              ["Proofs", <VariantProofs family={family.name} variant={variant.name} />],
              [
                "Citation",
                variant.citations.length > 0 &&
                  variant.citations.map((name) => <Citation key={name} {...{ catalogue, name }} />),
              ],
              ["Algorithm", prose(variant.algorithm)],
              ["Departures", prose(variant.departures)],
              ["Shares", ranges(variant.shares)],
              ["Parameters", paragraphs(params)],
              ["Limits", paragraphs([...family.requires, ...variant.requires].map(({ reason }) => reason))],
              ["Calls", calls.length > 0 && calls],
              [
                "In hardware",
                hardware &&
                  paragraphs(
                    [
                      [`The circuit ${hardware.circuit}`, pairs(hardware.calls).join(", ")]
                        .filter(Boolean)
                        .join(" over "),
                      hardware.note,
                    ].filter(Boolean),
                  ),
              ],
              ["Random words", variant.random_words && <code>{variant.random_words}</code>],
            ]}
          />
        </Section>
        <Cost key={`${family.name} ${variant.name}`} family={family.name} variant={variant.name} />
      </div>
    </Page>
  );
}

export function VariantPage() {
  const { family: familyName = "", variant: name = "" } = useParams();
  return (
    <Loaded query={useCatalogue()}>
      {(catalogue) => {
        const family = own(catalogue.families, familyName);
        const variant = family && own(family.variants, name);
        if (!family || !variant)
          return <Missing what={`variant ${name} of ${familyName}`} back={CATALOGUE} />;
        return <VariantView {...{ catalogue, family, variant }} />;
      }}
    </Loaded>
  );
}
