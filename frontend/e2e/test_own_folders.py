"""Code as it is, from the browser: a checkout of schemes, a tree of sources, and the secrets of an ELF."""

import shutil

from playwright.sync_api import expect

from frontend.e2e import pages
from worker.tests.schemes.layouts import pqm4, write


def test_a_scheme_of_a_checkout_is_sent_with_what_it_needs_and_shows_its_operations(server, visit, tmp_path):
    files = {name: text for name, text in pqm4().items() if "unused" not in name}
    checkout = write(tmp_path / "with links" / "pqm4", files)
    visit.tolerated.append("422")
    page = visit(server, "/submit")
    page.get_by_role("radio", name="Scheme folder").click()
    page.get_by_label("Choose a checkout").set_input_files(checkout)
    expect(page.get_by_role("region", name="Summary")).to_contain_text("a browser leaves out links")
    page.get_by_label("Choose a checkout").set_input_files(shutil.copytree(checkout, tmp_path / "pqm4"))
    pages.expect_runs(page, 4)
    page.get_by_label("Schemes", exact=True).fill("pqm4/common")
    expect(page.get_by_role("region", name="Summary")).to_contain_text("has no api.h")
    page.get_by_label("Schemes", exact=True).fill("pqm4/crypto_kem/toy/linked")
    pages.expect_runs(page, 1)
    expect(page.get_by_role("list", name="Folder pqm4")).to_contain_text(
        "5 of 15 files needed", timeout=15_000
    )

    (result,) = server.results(pages.submit(page))

    page.get_by_role("link", name=str(result["run_id"]), exact=True).click()
    keygen = page.get_by_role("row", name="Key generation")
    expect(keygen).to_contain_text(f"{result['operations']['keygen']['cycles']:,}")


def test_a_source_gets_whatever_it_includes_from_its_folder(server, visit, tmp_path):
    files = {"src/a.c": 'int f(void) { return 7 -\n#include "../data/seven.txt"\n; }', "data/seven.txt": "7"}
    page = visit(server, "/submit")
    page.get_by_role("radio", name="Own code").click()
    page.get_by_label("Add a folder").set_input_files(write(tmp_path / "own", files | {"keys.h": ""}))
    page.get_by_label("Function").fill("f")
    page.get_by_label("Shares").fill("1")
    expect(page.get_by_role("list", name="Folder own")).to_contain_text("2 of 3 files needed")

    assert [each["status"] for each in server.results(pages.submit(page))] == ["ok"]


def test_an_elf_is_tested_for_leakage_in_its_own_layout(server, visit, link_elf):
    source = "volatile unsigned char x[4][2], out; void f(void) { out = x[3][0] ^ x[3][1]; }"
    page = visit(server, pages.form(elf="", leakage={"traces": 400}))
    pages.attach(page, "Choose an ELF file", "a.elf", link_elf(source, "a.c"))
    page.get_by_label("Function to call").fill("f")
    page.get_by_role("button", name="Add a secret").click()
    for label, value in {"Symbol": "x", "Words": "4", "Bits": "8", "Shares": "2"}.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_text("Layout", exact=True).click()
    page.get_by_label("Interleaved").check()

    (result,) = server.results(pages.submit(page))

    assert result["verdict"] == "leak"
    page.get_by_role("link", name=str(result["run_id"]), exact=True).click()
    expect(page.get_by_role("region", name="Case")).to_contain_text(
        "x (boolean, 4 words of 8 bits, interleaved)"
    )
