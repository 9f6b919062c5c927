"""A commit's files, read as data."""

import pytest

from backend.tests.git.repositories import CONFIG, Repo
from maskbench_backend.repositories.git import Repository
from maskbench_backend.repositories.remotes import Location, parse_location, submodule_location
from maskbench_backend.repositories.snapshots import ConfigPlace, Snapshots
from maskbench_backend.repositories.trees import Source
from maskbench_core.errors import BadInputError, CannotRunError
from maskbench_core.sweeps.attaching import load_config


@pytest.fixture
def repo(tmp_path, require_program):
    require_program("git")
    made = Repo(tmp_path / "my répo")
    made.commit("start", {"maskbench.toml": CONFIG, "src/a.c": "a"})
    return made


def files_at(path, ref="HEAD", config="maskbench.toml", allowed=()):
    repository = Repository(path)
    sha = ref and repository.resolve(ref)
    source = Source(repository, Location("", str(path)), allowed)
    return Snapshots(source, ConfigPlace(config), sha).at(sha).config.files


def test_a_commit_and_the_working_tree_give_what_run_reads(repo):
    config = CONFIG + 'includes = ["inc"]\n'
    files = {
        "src/ü b.c": '#include "a.h"\r\n#include <deep/y.inc>\r\n',
        "src/a.h": "h",
        "src/deep/x.h": "no",
        "inc/deep/y.inc": "y",
        "src/.#a.c": "no",
    }
    repo.commit(
        "more", {f"bench/{name}": text for name, text in (files | {"maskbench.toml": config}).items()}
    )
    expected = load_config(repo.path / "bench/maskbench.toml").files
    assert sorted(expected) == ["inc/deep/y.inc", "src/a.h", "src/ü b.c"]
    assert files_at(repo.path, config="bench/maskbench.toml") == expected
    assert files_at(repo.path, None, config="bench/maskbench.toml") == expected


def test_the_working_tree_is_what_would_be_committed(repo):
    repo.commit("second", {"src/gone.c": "g", ".gitignore": "built.c"})
    repo.write({"src/a.c": "edited", "src/new.c": "new", "src/gone.c": None, "src/built.c": "no"})
    assert files_at(repo.path, None) == {"src/a.c": b"edited", "src/new.c": b"new"}
    assert files_at(repo.path) == {"src/a.c": b"a", "src/gone.c": b"g"}


@pytest.mark.parametrize("ref", ["HEAD", None])
def test_links_are_followed_inside_the_repository_only(repo, tmp_path, ref):
    repo.write(
        {"lib/b.c": "#include <c.h>", "lib/more/c.h": "c", "maskbench.toml": CONFIG + 'includes = ["inc"]'}
    )
    (tmp_path / "private.c").write_text("private")
    (repo.path / "src/b.c").symlink_to("../lib/b.c")
    (repo.path / "inc").symlink_to("lib/more")
    (repo.path / "unused").symlink_to(tmp_path)
    repo.commit("links")
    assert files_at(repo.path, ref) == {"src/a.c": b"a", "src/b.c": b"#include <c.h>", "inc/c.h": b"c"}
    for target in (tmp_path / "private.c", "../../private.c", "out.c", "../unused/private.c"):
        repo.write({"src/out.c": None})
        (repo.path / "src/out.c").symlink_to(target)
        repo.commit("escape")
        with pytest.raises(BadInputError, match=r"out\.c' is a link to outside"):
            files_at(repo.path, ref)


@pytest.mark.parametrize(
    "key", ["includes", "profile", "vectors", "elf", "variant_folders", "firmware", "sources"]
)
def test_no_key_reaches_outside(repo, tmp_path, key):
    (tmp_path / "private.toml").write_text("private")
    kind = {"elf": "", "includes": 'function = "f"\nsources = "src/a.c"', "sources": 'function = "f"'}
    for path in (tmp_path / "private.toml", "../private.toml"):
        bench = kind.get(key, 'family = "and"')
        repo.commit("escape", {"maskbench.toml": f'[[bench]]\n{bench}\n{key} = "{path}"'})
        with pytest.raises(BadInputError, match=f"{key}: .* is outside"):
            files_at(repo.path)


def test_submodules_are_read_at_the_recorded_commit(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit("old", {"lib.c": "old"})
    repo.git("submodule", "add", "../library", "third party")
    repo.commit("use it", {"maskbench.toml": CONFIG.replace('"src/*.c"', '"third party/*.c"')})
    library.commit("new", {"lib.c": "new"})
    repo.git("-C", "third party", "pull")
    assert files_at(repo.path) == {"third party/lib.c": b"old"}
    assert files_at(repo.path, None) == {"third party/lib.c": b"new"}

    repo.git("clone", ".", clone := tmp_path / "clone")
    with pytest.raises(CannotRunError, match="git submodule update"):
        files_at(clone)
    with pytest.raises(CannotRunError, match="git submodule update"):
        files_at(clone, None)
    assert files_at(clone, allowed=[str(library.path)]) == {"third party/lib.c": b"old"}
    repo.commit("unused now", {"maskbench.toml": CONFIG})
    repo.git("-C", clone, "pull")
    assert files_at(clone) == {"src/a.c": b"a"}


def test_nothing_that_the_repository_configures_is_run(repo, tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\ncat")
    script.chmod(0o755)
    repo.commit("filters", {".gitattributes": "* filter=x diff=x"})
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "core.pager"):
        repo.git("config", key, script)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        (repo.path / ".git/hooks" / hook).symlink_to(script)
    repo.write({"src/a.c": "edited"})
    assert (files_at(repo.path), files_at(repo.path, None)) == ({"src/a.c": b"a"}, {"src/a.c": b"edited"})
    assert not (tmp_path / "ran").exists()
    repo.git("add", "-A")
    assert (tmp_path / "ran").exists()


def test_a_ref_is_never_an_option(repo, tmp_path):
    for ref in (f"--output={tmp_path}/written", "--all", "^HEAD", "a\nb", " "):
        with pytest.raises(BadInputError, match="is not the name of a branch"):
            Repository(repo.path).resolve(ref)
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize(
    ("typed", "url", "credentials"),
    [
        (" https://me:p%40ss@Git.example/a/b.git/ ", "https://git.example/a/b.git", "me:p@ss"),
        ("https://token@git.example/a", "https://git.example/a", "token:"),
        ("git@git.example:a/b.git", "git@git.example:a/b.git", None),
        ("ssh://git@git.example:2222/a", "ssh://git@git.example:2222/a", None),
        ("file:///srv/my%20repo", "/srv/my repo", None),
    ],
)
def test_locations(typed, url, credentials):
    location = parse_location(typed)
    assert (location.url, location.credentials) == (url, credentials)


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "--upload-pack=hunter2",
            "ext::hunter2",
            "ssh://-ohunter2/a",
            "-ohunter2:a",
            "git.example:-hunter2",
        ),
        *("ssh://me:hunter2@git.example/a", "me:hunter2@git.example/a", "https://git.example/a?t=hunter2"),
        *(
            "https://me:hunter2/x@git.example/a",
            "http://me:hunter2@git.example/a",
            "git://git.example/hunter2",
        ),
    ],
)
def test_other_locations_are_refused_without_being_repeated(typed):
    with pytest.raises(BadInputError) as refusal:
        parse_location(typed)
    assert "hunter2" not in str(refusal.value)


def test_a_submodule_gets_the_credentials_of_its_own_host_only():
    parent = parse_location("https://me:secret@git.example/team/app")
    for url in ("../lib", "git@git.example:team/lib"):
        inside = submodule_location(parent, url, [])
        assert (inside.url, inside.credentials) == ("https://git.example/team/lib", "me:secret")
    assert (
        submodule_location(parent, "https://other.example/x/lib", ["https://other.example/x"]).credentials
        is None
    )
    for url in ("https://other.example/xy", "https://other.example/x/../y", "/srv/private"):
        with pytest.raises(CannotRunError, match="submodule_sources"):
            submodule_location(parent, url, ["https://other.example/x"])


def test_a_file_above_the_config_does_not_replace_its_namesake_beside_it(repo):
    one, two = (f'name = "chip"\nextends = "stm32f407"\nflash_wait_states = {count}' for count in (1, 2))
    config = '[[bench]]\nfamily = "and"\nprofile = ["chip.toml", "../chip.toml"]'
    repo.commit("two chips", {"bench/maskbench.toml": config, "bench/chip.toml": one, "chip.toml": two})

    files = files_at(repo.path, config="bench/maskbench.toml")

    assert files == {"chip.toml": one.encode(), "repository/chip.toml": two.encode()}
