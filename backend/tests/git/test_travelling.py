"""What a source includes travels with it and nothing else does, from a disk and from a commit alike."""

import pytest

from backend.tests.git.repositories import Repo
from backend.tests.git.test_snapshots import files_at
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.attaching import load_config
from maskbench_core.sweeps.config import parse_config
from maskbench_core.sweeps.expansion import expand

FUNCTION = '[[bench]]\nfunction = "f"\nshares = 2\nsources = "src/*.c"\n'
BYSTANDERS = {"src/unused.h": "", "src/impl/other.c": "", "docs/notes.txt": "", ".env": "token"}


@pytest.fixture
def travelling(tmp_path, require_program):
    require_program("git")
    repo = Repo(tmp_path / "repo")

    def names(files, config="maskbench.toml"):
        repo.commit("files", files)
        on_disk = load_config(repo.path / config)
        assert files_at(repo.path, config=config) == files_at(repo.path, None, config) == on_disk.files
        (run,) = expand(on_disk).runs
        assert run.files.keys() == on_disk.files.keys()
        # As a server gets it.
        assert expand(parse_config(on_disk.model_dump(mode="json"))).runs == [run]
        return set(run.files)

    return names


@pytest.mark.parametrize(
    ("source", "keys", "needed"),
    [
        ('#include "fips/k.h"', "", {"src/fips/k.h": '# include "../../top.h"', "top.h": ""}),
        ('#include "impl/twice.c"', "", {"src/impl/twice.c": ""}),
        ("#if 0\n#include <a/b.def>\n#endif", 'includes = "inc"', {"inc/a/b.def": ""}),
        ('__asm__(".incbin \\"data/table.bin\\"");', "", {"data/table.bin": "1234"}),
        ('#inc\\\nlude "a.h"', "", {"src/a.h": '#include "a.h"'}),
        ("#include CHOSEN", "defines = { CHOSEN = '\"mine.h\"' }", {"src/mine.h": ""}),
        ('#include "a.h"\n#include CHOSEN', "", {"src/a.h": '#define CHOSEN "b.h" // b', "src/b.h": ""}),
        ("#ifdef NEVER\n#include NEVER\n#endif", "", {}),
        ("#define Q(x) #x\n#include Q(p/set.h)", "", {"src/p/set.h": "", "src/unused.h": ""}),
        ('#include "../.env"\n#include "/etc/hostname"\n#include "../../outside.h"', "", {}),
    ],
)
def test_includes_are_followed(travelling, tmp_path, source, keys, needed):
    (tmp_path / "outside.h").write_text("private")
    files = BYSTANDERS | needed | {"src/a.c": source, "maskbench.toml": FUNCTION + keys}
    assert travelling(files) == {"src/a.c", *needed}


def test_a_config_reaches_all_of_its_checkout(travelling):
    config = '[[bench]]\nfunction = "f"\nshares = 2\nsources = ["*.c", "../lib/*.c"]\nincludes = "../inc"'
    files = {"bench/f.c": '#include "lib.h"', "lib/lib.c": "", "inc/lib.h": ""}
    assert travelling(files | {"bench/maskbench.toml": config}, "bench/maskbench.toml") == files.keys()


def test_a_variant_at_the_root_of_a_large_library_takes_what_it_names(travelling):
    files = {"variant.toml": 'family = "and"\nname = "mine"\nsources = ["a/*.c"]\nincludes = ["inc"]'}
    files |= {"a/and.c": '#include "and.h"\n#include "mine.h"', "inc/mine.h": ""}
    others = {f"schemes/{number}.c": "" for number in range(2001)}
    config = '[[bench]]\nfamily = "and"\nvariants = "mine"\nshares = 2\nvariant_folders = "."'
    assert travelling(files | others | {"maskbench.toml": config}) == files.keys()


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("src/*.cpp", "a.cpp is not compiled.*maskbench elf"), ("src", r"add /\*\.c"), ("lib/*", "matches no")],
)
def test_a_file_that_exists_is_not_called_missing(travelling, pattern, message):
    with pytest.raises(BadInputError, match=message):
        travelling({"src/a.cpp": "", "maskbench.toml": FUNCTION.replace("src/*.c", pattern)})
