"""Ordinary C: the library, the heap, the ways to end, and code that is compiled already."""

import subprocess

import pytest

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("assert", "math", "stdio", "stdlib", "string"))


@pytest.fixture(params=["gcc", "clang"])
def run(run_bench, request):
    def run(body, before="", files=None, **bench):
        files = {"a.c": f"{HEADERS}{before}\nint f(void) {{\n{body}\n}}\n", **(files or {})}
        keys = {"function": "f", "sources": list(files), "shares": 1, "toolchain": request.param}
        return run_bench(files, **keys | bench)[0]

    return run


def test_formatting_parsing_sorting_and_mathematics_give_right_answers(run):
    result = run(
        """char text[40]; volatile double x = 2; int v[] = {3, 1, 2}; qsort(v, 3, sizeof *v, less);
        snprintf(text, sizeof text, "%d%d%d %.3f %lx", v[0], v[1], v[2], sqrt(x) + sin(x),
                 strtol("0xff", 0, 0));
        puts(text); return strcmp(text, "123 2.324 ff");""",
        "static int less(const void *a, const void *b) { return *(int *)a - *(int *)b; }",
    )
    assert (result.status, result.error) == ("ok", None)
    assert "the code prints" in result.notes[0]


@pytest.mark.parametrize(
    ("body", "status", "error"),
    [
        ("volatile int n = 1;\nassert(n == 2); return 0;", "fault", "assert(n == 2) failed, at a.c:9"),
        ("exit(-3);", "fault", "called exit(-3) instead of returning, in f at a.c:8"),
        ("abort();", "fault", "called abort()"),
        ("void *volatile p = malloc(1 << 20); return !p;", "does_not_fit", "1,048,576 bytes were wanted"),
        ("void *volatile p = malloc(8); free(p); free(p); return 0;", "fault", "was freed already"),
    ],
)
def test_code_that_gives_up_gets_no_number(run, body, status, error):
    result = run(body)
    assert (result.status, result.cycles) == (status, None)
    assert error in result.error


def test_the_heap_is_counted_at_its_largest_and_keeps_its_blocks_apart(run):
    result = run(
        """unsigned char *volatile at[8] = {0}; unsigned seed = 1, wrong = 0;
        for (int i = 0; i < 400; i++) {
            unsigned k = (seed = seed * 1664525 + 1013904223) >> 29, size = 100 + 10 * k;
            for (unsigned j = 0; at[k] && j < size; j++) wrong |= at[k][j] ^ k;
            free(at[k]);
            at[k] = seed & 1 << 20 ? memset(malloc(size), k, size) : 0;
        }
        return wrong;"""
    )
    assert result.status == "ok"
    assert 800 < result.heap_bytes < 2400


def test_the_users_own_memcpy_is_the_one_that_runs(run):
    own = """int calls; void *memcpy(void *to, const void *from, size_t size) {
        calls++; while (size--) ((volatile char *)to)[size] = ((char *)from)[size]; return to; }"""
    result = run("char a[8] = {1}, b[8]; memcpy(b, a, 8); return memcmp(a, b, 8) || calls < 1;", own)
    assert (result.status, result.error) == ("ok", None)


def test_a_long_division_is_the_compilers(run):
    result = run("volatile unsigned long long a = 1ull << 40, b = 3329; return a / b != 330282856;")
    assert (result.status, result.cycles < 250) == ("ok", True)


def test_link_time_optimisation_inlines_across_files(run):
    files = {"b.c": "int next(int x) { return x + 1; }"}
    body = "int n = 0; for (int i = 0; i < 100; i++) n = next(n); return n != 100;"
    plain, optimised = (run(body, "int next(int);", files, flags=flags) for flags in ([], ["-flto"]))
    assert optimised.cycles < 20 < 300 < plain.cycles


def test_a_missing_header_or_function_says_where_to_name_it(run):
    assert "add that to `includes`" in run("return 0;", '#include "k.h"').error
    assert "that defines g to `sources`" in run("return g();", "int g(void);").error


@pytest.mark.parametrize(
    ("flags", "cut", "error"),
    [
        (["-mcpu=cortex-m4"], None, "passes floating-point values in core registers"),
        (["-mcpu=cortex-m4", "-flto"], None, "holds no machine code"),
        (["-mcpu=cortex-m4"], 100, "is a damaged object file"),
    ],
)
def test_an_object_that_would_compute_wrongly_is_refused(run, require_program, tmp_path, flags, cut, error):
    (tmp_path / "b.c").write_text("#include <math.h>\nint g(int x) { return sinf(x) > 0; }")
    subprocess.run([require_program("arm-none-eabi-gcc"), *flags, "-c", "b.c"], cwd=tmp_path, check=True)
    result = run("return !g(1);", "int g(int);", {"b.o": (tmp_path / "b.o").read_bytes()[:cut]})
    assert (result.status, error in result.error) == ("build_failed", True)
