import { Link } from "react-router";
import { useCatalogue } from "../api/queries";
import { FamilyTable } from "../catalogue/FamilyTable";
import { matching } from "../catalogue/search";
import { groupBy, sum } from "../lib/collections";
import { plural } from "../lib/format";
import { useUrlState } from "../lib/hooks";
import { headingOf } from "../submit/CatalogueFields";
import { SearchBox } from "../ui/controls";
import { Page, Section } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

export function CataloguePage() {
  const url = useUrlState();
  const [search, only] = [url.search.get("q") ?? "", url.search.get("family")];
  return (
    <Page
      title="Catalogue"
      lead="A family fixes the interface, the inputs and the check of the output, so its variants do the same work."
      actions={
        <SearchBox
          label="Search the catalogue"
          value={search}
          onChange={(q) => url.update({ q: q || null, family: null }, { replace: true })}
        />
      }
    >
      <Loaded query={useCatalogue()}>
        {(catalogue) => {
          const found = Object.values(catalogue.families)
            .filter(({ name }) => !only || name === only)
            .map((family) => ({ family, variants: matching(catalogue, family, search) }))
            .filter(({ variants }) => variants.length);
          if (!found.length)
            return (
              <Empty title={`Nothing matches “${search || only}”`}>
                Try a name, an author, a tag such as “hardened”, or what you need it for.
              </Empty>
            );
          return (
            <>
              <p className="hint" role="status">
                {plural(sum(found.map(({ variants }) => variants.length)), "variant")} in{" "}
                {plural(found.length, "family", "families")}.{" "}
                {(search || only) && <Link to="/catalogue">Show all</Link>}
              </p>
              {[...groupBy(found, ({ family }) => family.kind)].map(([kind, ofKind]) => (
                <Section key={kind} title={headingOf(kind)}>
                  {ofKind.map((each) => (
                    <FamilyTable key={each.family.name} catalogue={catalogue} {...each} />
                  ))}
                </Section>
              ))}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
