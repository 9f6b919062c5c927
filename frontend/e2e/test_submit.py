import base64
import json
import re
import tomllib

from playwright.sync_api import expect

from frontend.e2e import pages
from frontend.e2e.pages import MARKUP, form


def test_from_the_form_to_the_plotted_values(server, visit):
    page = visit(server, "/submit")
    page.get_by_role("button", name="Select none").click()
    page.get_by_role("checkbox", name="dan22-one-hot").check()
    page.get_by_role("checkbox", name="cgv14-bitsliced").check()
    page.get_by_label("Orders").fill("2-3")
    expect(page.get_by_label("Shares")).to_have_value("3-4")
    page.get_by_label("Bits", exact=True).fill("8")
    page.get_by_label("Batch").fill("32")
    page.get_by_label("Job name").fill(MARKUP)
    pages.expect_runs(page, 4)
    job = pages.submit(page)

    pages.expect_status(page, "done")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    results = server.results(job)
    for title, metric in [("cycles", "cycles"), ("random bytes", "random_bytes")]:
        figure = page.get_by_role("figure", name=f"a2b: {title} against shares")
        assert pages.plotted(figure, 4) == pages.by_line(results, metric)
        pages.assert_markers_sit_on_the_log_axis(figure)
        expect(figure).to_contain_text("Modelled in the emulator")
    # DAn22 Table 3.
    assert pages.plotted(figure, 4)["dan22-one-hot", "3"] == 1536
    expect(page.get_by_role("group", name="Runs").get_by_text("modelled")).to_have_count(4)


def test_a_mistake_shows_beside_its_field_and_nothing_typed_is_lost(server, visit):
    visit.tolerated.append("422")
    page = visit(server, "/submit")
    page.get_by_label("Batch").fill("64")
    page.get_by_label("Shares").fill("4-2")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_label("Shares")).to_have_accessible_description(re.compile('did you mean "2-4"'))
    assert pages.serious_violations(page) == []

    expect(page).to_have_url(re.compile("4-2"))
    page.reload()
    expect(page.get_by_label("Shares")).to_have_value("4-2")
    expect(page.get_by_label("Batch")).to_have_value("64")


def test_an_ambiguous_comma_is_refused_beside_its_field(server, visit):
    page = visit(server, form(family="and", variants=["isw"], shares="2"))
    for label, ambiguous, advice, listed, runs in [
        ("Batch", "1,024", '"1024" if it separates thousands', "8,16", 2),
        ("Other TRNG speeds", "53,25", '"53.25" if it is a decimal comma', "53, 25", 6),
    ]:
        page.get_by_label(label).fill(ambiguous)
        expect(page.get_by_label(label)).to_have_accessible_description(re.compile(advice))
        page.get_by_label(label).fill(listed)
        pages.expect_runs(page, runs)


def test_unsupported_runs_and_weak_bindings_are_shown_before_submitting(server, visit):
    page = visit(
        server, form(family="a2b", variants=["bc22-bitsliced"], shares="2", params={"bits": "8, 33"})
    )
    summary = page.get_by_role("region", name="Summary")
    expect(summary).to_contain_text("bits goes from 1 to 32, not 33")
    page.get_by_text("Bindings", exact=True).click()
    page.get_by_role("group", name="and", exact=True).get_by_label("isw").check()
    expect(summary).to_contain_text("1 with no security claim")

    pages.submit(page)
    pages.expect_status(page, "done")
    expect(page.get_by_role("list", name="Legend").first).to_have_text(
        "bc22-bitsliced (and=isw) · no security claim"
    )
    expect(page.get_by_role("row", name="unsupported").locator("+ tr")).to_contain_text("not 33")


def test_the_form_round_trips_with_toml(server, visit):
    written = '[[bench]]\r\nfamily = "A2B"\r\nvariants = "tuned"\r\norders = "1..2"\r\nrng = ["free", 20]\r\n'
    page = visit(server, "/submit")
    pages.attach(page, "Open TOML", "mine.toml", written.encode("utf-16"))
    expect(page.get_by_label("Other TRNG speeds")).to_have_value("20")
    page.get_by_label("Bits", exact=True).fill("8, 16")
    pages.expect_runs(page, 8)

    page.get_by_role("radio", name="TOML").click()
    editor = page.get_by_role("textbox", name="Config")
    editor.fill(editor.input_value() + "seed = [1, 2]\n")
    pages.expect_runs(page, 16)
    page.get_by_role("radio", name="Form").click()
    expect(page.get_by_label("Orders")).to_have_value("1-2")
    saved = pages.downloaded(page, page.get_by_role("button", name="Save TOML"))
    assert tomllib.loads(saved.decode())["bench"] == [
        {"family": ["a2b"], "variants": ["tuned"], "orders": [1, 2], "params": {"bits": [8, 16]}}
        | {"rng": ["free", "20"], "seed": [1, 2]}
    ]


def test_own_code_on_an_own_chip_fails_with_its_reason_and_can_be_retried(server, visit):
    page = visit(server, "/submit")
    page.get_by_role("radio", name="Own code").click()
    pages.attach(page, "Add sources and headers", "mine.c", "int mine(void) { return NSHARES == 3; }")
    page.get_by_label("Function").fill("mine")
    page.get_by_label("Shares").fill("2, 3")
    pages.attach(
        page, "Add a profile file", "chip.toml", 'name = "slow"\nextends = "stm32f407"\nflash_wait_states = 2'
    )
    pages.expect_runs(page, 2)
    job = pages.submit(page)

    pages.expect_status(page, "failed")
    good, bad = server.results(job)
    expect(page.get_by_role("table")).to_contain_text(re.compile("All rows: slow.*not validated"))
    expect(page.get_by_role("row", name="wrong output").locator("+ tr")).to_contain_text(bad["error"])
    with page.expect_response("**/retry"):
        page.get_by_role("button", name="Retry failed runs").click()
    assert server.results(job)[1]["finished_at"] > bad["finished_at"]

    page.get_by_role("link", name=str(good["run_id"]), exact=True).click()
    expect(page.get_by_role("group", name="run.toml")).to_contain_text('profile = ["chip.toml"]')


def test_an_elf_is_called_and_its_output_stays_text(server, visit):
    source = f"""
        int greet(void) {{
            *(volatile unsigned *)0x4000440c = 0x2008;
            for (const char *next = {json.dumps(MARKUP)}; *next; next++)
                *(volatile unsigned *)0x40004404 = *next;
            return 42;
        }}"""
    files = {"greet.c": base64.b64encode(source.encode()).decode()}
    bench = {"function": "greet", "sources": "greet.c", "shares": 2, "profile": "stm32f407"}
    (built,) = server.run(bench=bench, files=files)
    page = visit(server, f"/runs/{built['run_id']}")
    image = pages.downloaded(page, page.get_by_role("link", name="firmware.elf"))

    page.goto(form(elf="", profile="stm32f407"))
    pages.attach(page, "Choose an ELF file", "greet.elf", image)
    page.get_by_label("Function to call").fill("greet")
    (result,) = server.results(pages.submit(page))
    page.get_by_role("link", name=str(result["run_id"]), exact=True).click()
    expect(page.get_by_role("group", name="UART output")).to_have_text(MARKUP)
    expect(page.get_by_role("region", name="Output")).to_contain_text("42 (0x0000002a)")


def test_a_vector_file_goes_through_a_kem_whose_overhead_is_shown(server, visit):
    from kyber_py.ml_kem import ML_KEM_512

    public, secret = ML_KEM_512.key_derive(bytes(64))
    key, ciphertext = ML_KEM_512.encaps(public)
    vectors = f"count = 0\r\nsk = {secret.hex()}\r\nct = {ciphertext.hex()}\r\nss = {key.hex()}\r\n"
    page = visit(server, form(family="ml-kem-512", variants=["bc22"], shares="2"))
    pages.attach(page, "Choose a vector file", "answers.rsp", vectors)
    expect(page.get_by_role("list", name="Attached files")).to_contain_text("answers.rsp")
    job = pages.submit(page)
    (result,) = server.results(job)

    page.goto(f"/runs/{result['run_id']}")
    expect(page.locator(".readouts div", has_text="Known answers")).to_contain_text("1all passed")
    page.locator(".readouts div", has_text="Overhead").get_by_role("link").click()
    assert pages.plotted(page.get_by_role("figure"), 1) == {("bc22", "2"): float(f"{result['overhead']:.3g}")}
