"""What happens to a workspace and a cache under a running index."""

import os
import shutil
import sys

import pytest

from fgt_lsp import FgtError
from fgt_lsp.index.update import backoff
from fgt_lsp.workspace import git as own_git
from tests.support import eventually, fgt, git, holding, write

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs links, pipes or a shell")


def test_a_file_that_keeps_changing_is_read_seldom_and_then_catches_up(bakery, engine_for, monkeypatch):
    monkeypatch.setattr(backoff, "QUIET_SECONDS", 3600)
    monkeypatch.setattr(backoff, "MAX_DELAY_SECONDS", 3600)
    engine = engine_for(write(bakery, {"run.log": "an old line of the log\n" * 5000}))
    for number in range(8):
        with (bakery / "run.log").open("a") as log:
            log.write(f"entry{number}\n")
        write(bakery, {"note.py": f"note{number} = 1"})
        eventually(lambda: holding(engine, f"note{number}"), ["note.py"])  # noqa: B023
    assert holding(engine, "entry0") == ["run.log"] and holding(engine, "entry7") == []
    monkeypatch.setattr(backoff, "QUIET_SECONDS", 0.5)
    write(bakery, {"note.py": ""})
    eventually(lambda: holding(engine, "entry7"), ["run.log"])


@posix
def test_a_root_that_is_moved_or_leads_elsewhere_is_not_served_as_it_was(tmp_path, engine_for):
    old, new = (write(tmp_path / name / "work", {f"{name}.py": "quokka = 1"}) for name in ("old", "new"))
    (link := tmp_path / "link").symlink_to(old)
    linked, plain = engine_for(link), engine_for(old)
    assert holding(linked, "quokka") == holding(plain, "quokka") == ["old.py"]
    link.unlink()
    link.symlink_to(new)
    assert holding(linked, "quokka") == ["new.py"]
    write(new, {"later.py": "quokka = 2"})
    eventually(lambda: holding(linked, "quokka"), ["later.py", "new.py"])
    old.parent.rename(tmp_path / "away")
    with pytest.raises(FgtError, match="is gone"):
        plain.search("quokka")
    assert plain.status().state == "error"
    new.parent.rename(old.parent)
    assert holding(plain, "quokka") == ["later.py", "new.py"]


def test_a_nested_worktree_is_left_out_but_a_submodule_is_not(root, tmp_path, engine_for):
    for folder, name in ((tmp_path / "library", "glaze.py"), (root, "kiln.py")):
        write(folder, {name: "def fire(): pass"})
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
            git(folder, *arguments)
    git(root, "worktree", "add", "trees/old")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "library"), "vendor")
    engine = engine_for(root)
    assert holding(engine, "fire") == ["kiln.py", "vendor/glaze.py"] and "worktree" in engine.status().skipped[0].reason
    assert holding(engine_for(root / "trees" / "old"), "fire") == ["kiln.py"]
    git(tmp_path, "clone", "--bare", str(root), "flat/.bare")
    git(write(tmp_path / "flat", {".git": "gitdir: ./.bare"}), "worktree", "add", "one")
    assert holding(engine_for(tmp_path / "flat"), "fire") == ["one/kiln.py"]


@posix
def test_a_cache_folder_that_is_deleted_is_made_again(bakery, engine_for, cache):
    engine = engine_for(bakery)
    engine.reindex()
    shutil.rmtree(cache)
    write(bakery, {"new.py": "quokka = 1"})
    eventually(lambda: holding(engine, "quokka"), ["new.py"])
    assert list(cache.glob("*.sqlite3")) and engine.events.notices == []


@posix
@pytest.mark.parametrize("has_git", [False, True])
@pytest.mark.parametrize("folder", [".", "deep"])
def test_a_pipe_named_gitignore_does_not_hang(root, engine_for, has_git, folder):
    write(root, {f"deep/m{number}.py": "quokka = 1" for number in range(30)})
    write(root, {"other/.gitignore": "hidden.py", "other/hidden.py": "quokka = 1"})
    if has_git:
        git(root, "init")
    os.mkfifo(root / folder / ".gitignore")
    assert len(holding(engine_for(root), "quokka")) == 30


def test_a_hit_on_a_very_long_line_has_the_word(root, engine_for):
    engine = engine_for(write(root, {"a.txt": "x\n" * 20 + "filler words " * 1500 + "quokka " + "filler " * 1500}))
    assert holding(engine, "quokka") == ["a.txt"]


@posix
def test_git_is_never_taken_from_the_current_folder(root, monkeypatch):
    write(root, {"git": f"#!/bin/sh\ntouch {root}/ran\n"}).joinpath("git").chmod(0o755)
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")  # as Windows always searches
    assert own_git.run(root, "--version").startswith(b"git version") and not (root / "ran").exists()


@pytest.mark.slow
def test_bidirectional_overrides_do_not_reach_the_terminal(root):
    write(root, {"a\u202e.py": "quokka = 1  # \u2066admin\u202e"})
    shown = fgt("search", "quokka", cwd=root, FGT_EMBEDDER="none").stdout
    assert "admin" in shown and not set(shown) & {"\u202e", "\u2066"}
