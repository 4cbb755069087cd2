import re
from pathlib import Path

import pytest

from fgt_lsp.settings import keys, sources
from tests.support import write


def load(root, **given):
    return sources.load(root, given, "--set")


def test_later_sources_win(root, monkeypatch):
    write(root, {sources.user_file(): "seed = 1\nfocus = 1\nmin_chunks = 1\ntemperature = 1"})
    write(root, {".fgt.toml": "focus = 2\nmin_chunks = 2\ntemperature = 2"})
    monkeypatch.setenv("FGT_MIN_CHUNKS", "3")
    monkeypatch.setenv("FGT_TEMPERATURE", "3")
    got = load(root, temperature=4).settings
    assert (got.max_new_tokens, got.seed, got.focus, got.min_chunks, got.temperature) == (1024, 1, 2, 3, 4)


@pytest.mark.parametrize(
    "key",
    ["model", "embedder", "endpoint", "embedding_endpoint", "device", "precision", "download", "cache_dir", "ranker"],
)
def test_a_workspace_cannot_set_a_guarded_key(root, key):
    loaded = load(write(root, {".fgt.toml": f'{key} = "paper"'}))
    assert loaded.settings == load(None).settings
    assert [f"`{key}`" in warning for warning in loaded.warnings] == [True]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"focsu": 1}, "did you mean `focus`"),
        ({"focus": "high"}, "`focus`"),
        ({"focus": float("nan")}, "`focus`"),
        ({"focus": True}, "`focus`"),
        ({"min_chunks": 1.5}, "`min_chunks`"),
        ({"max_new_tokens": 0}, "`max_new_tokens`"),
        ({"device": "gpu"}, "auto, cuda, mps, cpu"),
        ({"exclude": [1]}, "`exclude`"),
        ({"exclude": "a\\"}, "`exclude`"),
        ({"endpoint": "127.0.0.1:1/v1"}, "a base URL"),
        ({"endpoint": "http://127.0.0.1:99999/v1"}, "a base URL"),
        ({"embedding_endpoint": "http://me:secret@127.0.0.1:1/v1"}, "with no password in it."),
    ],
)
def test_a_wrong_setting_is_named(given, words):
    loaded = load(None, **given)
    assert [words in error for error in loaded.errors] == [True]
    assert loaded.settings == load(None).settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_may_be_saved_in_any_usual_way(root, encoding):
    write(root, {".fgt.toml": 'exclude = ["café/"]\r\nfocus = 0\r\n'.encode(encoding)})
    assert (load(root).settings.exclude, load(root).errors) == (("café/",), [])


def test_broken_toml_is_named_with_its_line(root):
    [error] = load(write(root, {".fgt.toml": "focus = 1\nseed = = 2"})).errors
    assert ".fgt.toml" in error and "line 2" in error


def test_the_paper_ranker_implies_the_probe():
    assert load(None, ranker="paper").settings.embedder == "probe"


def test_the_manual_lists_every_key_with_its_guard_and_default():
    page = (Path(__file__).parents[1] / "docs/settings.md").read_text(encoding="utf-8")
    rows = {name: (bool(star), cell) for name, star, cell in re.findall(r"^\| `(\w+)`( \*)? \| (.*?) \|", page, re.M)}
    assert {name: star for name, (star, _) in rows.items()} == {name: key.guarded for name, key in keys.KEYS.items()}
    for name, (_, cell) in rows.items():
        if cell.startswith("`"):
            assert keys.KEYS[name].parse(sources.parse_value(cell.strip("`"))) == getattr(keys.Settings, name)


def test_stored_settings_that_name_a_retired_key_still_apply(root, monkeypatch):
    (root / keys.WORKSPACE_FILE).write_text("steer = false\nmin_chunks = 3\n")
    sources.user_file().parent.mkdir(parents=True)
    sources.user_file().write_text("steer = true\nfocus = 0.5\n")
    monkeypatch.setenv("FGT_STEER", "false")
    loaded = sources.load(root, {"steer": False}, "the test")
    assert (loaded.errors, loaded.settings.min_chunks, loaded.settings.focus, len(loaded.warnings)) == ([], 3, 0.5, 4)
