import { Link } from "react-router";
import { useCatalogue } from "../api/queries";
import type { Family, Variant } from "../api/types";
import { VariantName } from "../figures/Key";
import { groupBy } from "../lib/collections";
import { useUrlState } from "../lib/hooks";
import { NO_CLAIM } from "../lib/labels";
import { headingOf } from "../submit/CatalogueFields";
import { submitLink } from "../submit/draft";
import { matchesSearch, SearchBox } from "../ui/controls";
import { Page, Section } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { Tag } from "../ui/Tags";

export const variantPath = (family: string, variant: string) => `/catalogue/${family}/${variant}`;

export function Claims({ variant: { notion, hardened, hardware } }: { variant: Variant }) {
  return (
    <span className="tags">
      {notion === "none" ? <Tag tone="warn">{NO_CLAIM}</Tag> : <Tag>{notion}</Tag>}
      {hardened && <Tag>hardened</Tag>}
      {hardware && <Tag title="It has a hardware form too">rtl</Tag>}
    </span>
  );
}

function FamilyEntry({ family, variants }: { family: Family; variants: Variant[] }) {
  return (
    <article className="family plate">
      <div className="stack tight">
        <h3 className="name">{family.name}</h3>
        <p>{family.title}</p>
        <p className="hint">{family.description}</p>
        <Link to={submitLink({ bench: [{ family: family.name }] })}>Run {family.name}</Link>
      </div>
      <ul>
        {variants.map((variant) => (
          <li key={variant.name}>
            <Link to={variantPath(family.name, variant.name)}>
              <VariantName name={variant.name} />
            </Link>
            <span className="muted">{variant.title}</span>
            <Claims variant={variant} />
          </li>
        ))}
      </ul>
    </article>
  );
}

export function CataloguePage() {
  const url = useUrlState();
  const search = url.search.get("q") ?? "";
  const matching = (family: Family) =>
    Object.values(family.variants).filter(({ name, title, notion, citations, hardware }) =>
      matchesSearch(
        [family.name, family.title, name, title, notion, ...citations, hardware ? "rtl hardware" : ""].join(
          " ",
        ),
        search,
      ),
    );
  return (
    <Page
      title="Catalogue"
      lead="A family fixes the interface, the inputs and the check of the output, so its variants do the same work."
      actions={
        <SearchBox
          label="Search the catalogue"
          value={search}
          onChange={(q) => url.update({ q: q || null }, { replace: true })}
        />
      }
    >
      <Loaded query={useCatalogue()}>
        {({ families }) => {
          const found = Object.values(families).filter((family) => matching(family).length);
          if (!found.length)
            return (
              <Empty title={`Nothing matches “${search}”`}>Try a name, a paper's key or a notion.</Empty>
            );
          return [...groupBy(found, ({ kind }) => kind)].map(([kind, ofKind]) => (
            <Section key={kind} title={headingOf(kind)}>
              {ofKind.map((family) => (
                <FamilyEntry key={family.name} family={family} variants={matching(family)} />
              ))}
            </Section>
          ));
        }}
      </Loaded>
    </Page>
  );
}
