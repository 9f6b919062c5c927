from playwright.sync_api import expect

from maskbench_core.catalogue.loading import load_catalogue


def test_the_search_takes_tags_advice_and_authors_and_a_family_is_one_table(server, visit):
    catalogue = load_catalogue()
    variants = {
        f"/catalogue/{family.name}/{name}": variant
        for family in catalogue.families.values()
        for name, variant in family.variants.items()
    }
    page = visit(server, "/catalogue/a2b/tuned")
    page.get_by_role("navigation").get_by_role("link", name="a2b").click()
    for name, variant in catalogue.family("a2b").variants.items():
        row = page.get_by_role("table").get_by_role("row").filter(has=page.locator(f"[href$='/{name}']"))
        expect(row).to_contain_text(variant.choose_when.replace("`", ""))

    def found(search):
        page.get_by_role("searchbox").fill(search)
        expect(page.get_by_role("searchbox")).to_have_value(search)
        return set(page.locator("table a").evaluate_all("(all) => all.map((each) => each.pathname)"))

    def those(holds):
        return {path for path, variant in variants.items() if holds(variant)}

    assert those(lambda each: each.hardened) <= found("hardened") < variants.keys()
    authors = {key for key, work in catalogue.bibliography.items() if "D'Anvers" in work.authors}
    assert found("d'anvers") == those(lambda each: authors & set(each.citations)) != set()
    assert (
        found("exponentially KDB22") == those(lambda each: "grows exponentially" in each.choose_when) != set()
    )
