"""Which files count, and what their text is."""

import os

import pytest

from tests.support import git, holding, write

SOURCE = "# crème brûlée\n\n\ndef torch_sugar():\n    return '€5'\n"


def indexed(engine):
    engine.reindex()
    return sorted(document.path for document in engine.session.runtime.parts.index.snapshot.documents())


def reasons(engine):
    return {each.path: each.reason for each in engine.reindex().skipped}


@pytest.mark.parametrize("in_repository", [True, False])
def test_ignore_rules_are_gits_own(root, engine_for, in_repository):
    names = ["scratch/oven.py", "src/scratch/oven.py", "a.log", "keep.log", "src/b.log", "src/deep/c.tmp", "src/c.tmp"]
    names += [
        "build/x.py",
        "build/keep.py",
        "out/x.py",
        "out/keep.py",
        "#hash",
        "sp ace.py",
        "src/gen/a/b/z.py",
        "Q.py",
    ]
    rules = "/scratch/\n*.log\n!keep.log\nbuild/\n!build/keep.py\nout/*\n!out/keep.py\n\\#hash\nsrc/**/z.py\n[PQ].py\n"
    write(root, dict.fromkeys(names, "x = 1") | {".gitignore": rules, "src/.gitignore": "/*.tmp\n!b.log\n"})
    git(root, "init")
    expected = sorted(git(root, "ls-files", "-zo", "--exclude-standard").split("\0")[:-1])
    if not in_repository:
        (root / ".git").rename(root.parent / "moved")
    assert indexed(engine_for(root)) == expected
    assert "src/scratch/oven.py" in expected and "scratch/oven.py" not in expected


def test_a_tracked_file_counts_although_a_rule_matches_it(root, engine_for):
    write(root, {".gitignore": "gen/\n", "gen/kept.py": "x = 1", "gen/other.py": "x = 2", "mine.py": "x = 3"})
    git(root, "init")
    git(root, "add", "-f", "gen/kept.py")
    write(root, {".git/info/exclude": "mine.py\n"})
    assert indexed(engine_for(root)) == [".gitignore", "gen/kept.py"]


def test_rules_above_the_root_and_in_a_nested_repository_apply(root, engine_for):
    write(root, {".gitignore": "*.log\n", "app/a.log": "x", "app/a.py": "x", "app/lib/b.log": "x", "app/lib/b.py": "x"})
    git(root, "init")
    git(root / "app/lib", "init")
    write(root, {"app/lib/.git/info/exclude": "b.py\n"})
    assert indexed(engine_for(root / "app")) == ["a.py", "lib/b.log"]


def test_a_repositorys_configuration_runs_nothing(root, engine_for):
    write(root, {"a.py": "x = 1", ".gitignore": "b.py", "b.py": "x = 2"})
    git(root, "init")
    git(root, "add", "a.py")
    git(root, "config", "core.fsmonitor", f"touch {root.parent / 'ran'}")
    assert indexed(engine_for(root)) == [".gitignore", "a.py"]
    assert not (root.parent / "ran").exists()


def test_links_are_not_followed(root, engine_for):
    write(root.parent, {"outside.py": "def fly_kite(): 'outside'", "work/kite.py": "def fly_kite(): pass"})
    for name, target in {"gone": "../no_such_folder", "again": ".", "out.py": "../outside.py"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    engine = engine_for(root)
    assert holding(engine, "fly_kite") == ["kite.py"]
    assert sorted(reasons(engine)) == ["again", "gone", "out.py", "pipe.py"]


def test_what_is_left_out_has_a_reason(root, engine_for):
    key = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "A" * 64
    files = {"tiles.js": "t(7);" * 60_000, "logo.png": b"\x89PNG\0\0", "big.txt": "line\n" * 900_000, "uv.lock": "x"}
    files |= {".env": "TOKEN=1", "deploy.txt": key, "node_modules/a/index.js": "x", "env/pyvenv.cfg": "home = /"}
    engine = engine_for(write(root, files | {"grout.py": "def mix_grout(): pass", ".env.example": "TOKEN="}))
    assert indexed(engine) == [".env.example", "grout.py"]
    words = {"tiles.js": "minified", "logo.png": "binary", "big.txt": "4 MB", "uv.lock": "lock", ".env": "secrets"}
    words |= {"deploy.txt": "secrets", "node_modules/": "packages", "env/": "packages"}
    assert {path: words[path] in reason for path, reason in reasons(engine).items()} == dict.fromkeys(words, True)


def test_only_the_user_can_bring_back_ignored_and_secret_files(root, engine_for):
    rules = 'include = [".env", "gen/*.py", "uv.lock"]\nexclude = ["old/", ".*ignore", "*.toml"]'
    write(
        root,
        {".gitignore": "gen/", ".env": "A=1", "gen/a.py": "x", "uv.lock": "x", "old/b.py": "x", ".fgt.toml": rules},
    )
    assert indexed(engine_for(root)) == ["uv.lock"]
    assert indexed(engine_for(root, include=[".env", "gen/*.py"])) == [".env", "gen/a.py"]


@pytest.mark.parametrize(
    "data",
    [
        SOURCE.encode("utf-8-sig"),
        SOURCE.encode("utf-16"),
        b"\xfe\xff" + SOURCE.encode("utf-16-be"),
        SOURCE.encode("cp1252"),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode(),
    ],
    ids=["bom", "utf-16", "utf-16-be", "windows-1252", "crlf", "cr"],
)
def test_a_file_reads_the_same_however_it_was_saved(root, engine_for, data):
    [hit] = engine_for(write(root, {"menu.py": data})).search("brûlée").hits
    assert (hit.text, hit.start, hit.end) == (SOURCE.strip(), 1, 5)


def test_any_file_name_works(root, engine_for):
    names = ["a b#c%20?.py", "line\nbreak.py", ":(glob).py", "-rf.py", "日本語.py", os.fsdecode(b"caf\xe9.py")]
    git(write(root, dict.fromkeys(names, "def odd_name(): pass")), "init")
    hits = engine_for(root).search("odd_name").hits
    assert sorted(hit.uri for hit in hits) == sorted((root / name).as_uri() for name in names)


def test_a_cache_inside_the_workspace_is_not_indexed(bakery, engine_for):
    status = engine_for(bakery, cache_dir=bakery / "cache").reindex()
    assert (status.files, status.skipped) == (5, [])


@pytest.mark.parametrize(
    ("head", "is_generated"),
    [
        ("// Code generated by protoc-gen-go. DO NOT EDIT.", True),
        ("# -*- coding: utf-8 -*-\n# Generated by the protocol buffer compiler.  DO NOT EDIT!", True),
        ("/**\n * @generated\n */", True),
        ("/* DO NOT EDIT THIS FILE - it is machine generated */", True),
        ("# This file was automatically generated by SWIG. Do not modify it.", True),
        ("// AUTO-GENERATED FILE. DO NOT MODIFY.", True),
        ("// DO NOT EDIT: generated by make_tables.py", True),
        ("# The id is generated by the database; do not modify it by hand.", False),
        ("# " + "auto" * 60 + ": do not edit", False),
        ("# Generated by Django 5.2 on 2025-01-01", False),
        ('HEADER = "// Code generated. DO NOT EDIT."', False),
    ],
)
def test_a_file_that_says_it_is_generated_is_left_out(root, engine_for, head, is_generated):
    write(root, {"a.txt": f"{head}\nx = 1"})
    assert reasons(engine_for(root)) == ({"a.txt": "generated or lock file"} if is_generated else {})
    assert indexed(engine_for(root, include=["a.txt"])) == ["a.txt"]


def test_in_markdown_only_a_real_comment_says_so(root, engine_for):
    files = {
        "a.md": "# Do not edit generated files\n\n* Generated code: do not edit.",
        "b.md": "<!-- Generated; do not edit -->",
    }
    assert reasons(engine_for(write(root, files))) == {"b.md": "generated or lock file"}


def test_a_workspace_can_include_a_tool_folder_outside_git(root, engine_for):
    write(root, {".gitignore": "*.log", ".fgt.toml": 'include = ["node_modules/lib/"]', "node_modules/lib/a.js": "a()"})
    assert "node_modules/lib/a.js" in indexed(engine_for(root))
