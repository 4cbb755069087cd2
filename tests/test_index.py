"""The index stays equal to the disk, does no work twice, and survives faults."""

import errno
import random
import shutil
import threading

import pytest

from fgt_lsp.index import store, updater
from fgt_lsp.models.encoder import Encoder
from fgt_lsp.workspace import watcher
from tests.support import ENCODER, eventually, git, holding, paths, write


def long_file(*names):
    return "".join(f"def {name}():\n" + "    pass\n" * 30 + "\n" for name in names)


@pytest.fixture
def work(monkeypatch, encoder_folder):
    """The texts that were really chunked and embedded."""
    done = {"chunked": [], "embedded": []}
    analyse, embed = updater.analyse, Encoder.embed_chunk
    monkeypatch.setattr(updater, "analyse", lambda text, *rest: done["chunked"].append(text) or analyse(text, *rest))
    monkeypatch.setattr(Encoder, "embed_chunk", lambda *given: done["embedded"].append(given[1]) or embed(*given))
    return done


def test_changes_on_disk_show_by_themselves(bakery, engine_for):
    engine = engine_for(bakery)

    def expect(*files):
        eventually(lambda: holding(engine, "knead_dough"), list(files))

    expect()
    write(bakery, {"new/deep/dough.py": "def knead_dough(): pass"})
    expect("new/deep/dough.py")
    (bakery / "new").rename(bakery / "moved")
    expect("moved/deep/dough.py")
    write(bakery, {"moved/deep/.swap": "def rest_dough(): pass"})
    (bakery / "moved/deep/.swap").replace(bakery / "moved/deep/dough.py")
    expect()
    write(bakery, {"moved/deep/dough.py": "def knead_dough(): return 2"})
    expect("moved/deep/dough.py")
    write(bakery, {".gitignore": "deep/\n"})
    expect()
    (bakery / ".gitignore").unlink()
    expect("moved/deep/dough.py")
    (bakery / "moved").rename(bakery.parent / "outside")
    expect()


def test_a_folder_that_cannot_be_watched_is_polled(bakery, engine_for, monkeypatch):
    blind = watcher.Watcher()
    blind.failure = OSError(errno.ENOSPC, "inotify watch limit reached")
    monkeypatch.setattr(updater, "start_watcher", lambda *_: blind)
    engine = engine_for(bakery)
    assert holding(engine, "knead_dough") == []
    write(bakery, {"dough.py": "def knead_dough(): pass"})
    eventually(lambda: holding(engine, "knead_dough"), ["dough.py"])
    assert ["fgt doctor" in notice for notice in engine.events.notices] == [True]


def test_after_any_history_search_equals_a_fresh_index(root, engine_for, tmp_path):
    chance, words = random.Random(7), ["kite", "string", "wind", "tail", "cloud", "knot"]
    engine = engine_for(root)
    for step in range(120):
        path = root / chance.choice(["", "a", "a/b", "c"]) / f"{chance.choice(words)}.py"
        if (roll := chance.random()) < 0.7:
            write(root, {path: long_file(*(f"{chance.choice(words)}_{chance.choice(words)}" for _ in range(3)))})
        elif roll < 0.9:
            path.unlink(missing_ok=True)
        elif path.parent != root:
            shutil.rmtree(path.parent, ignore_errors=True)
        if step % 3 == 0:
            engine.search("kite")
    fresh = engine_for(root, cache_dir=tmp_path / "other").search("kite wind knot", 100)
    assert len(fresh.hits) > 10
    eventually(lambda: engine.search("kite wind knot", 100), fresh)


def test_only_what_changed_is_chunked_or_embedded_again(root, engine_for, work):
    write(root, {"a.py": long_file("one", "two", "three"), "b.py": long_file("four", "five")})
    first = engine_for(root, embedder=ENCODER)
    assert first.reindex().embedded == len(work["embedded"]) == 5
    write(root, {"a.py": long_file("six", "one", "two", "three")})
    assert first.reindex().embedded == 6
    before = first.search("six", 10)
    first.close()
    assert engine_for(root, embedder=ENCODER).search("six", 10) == before
    (root / "b.py").rename(root / "renamed.py")
    assert engine_for(root, embedder=ENCODER).reindex().embedded == 6
    assert (len(work["chunked"]), len(work["embedded"])) == (3, 6)


def test_switching_branches_embeds_nothing_twice(root, engine_for, work):
    git(write(root, {"cup.py": "def fill_cup(): pass", "drink.py": "def brew_tea(): pass"}), "init", "-b", "tea")
    git(root, "add", ".")
    git(root, "commit", "-m", "Tea")
    git(root, "switch", "-c", "coffee")
    git(write(root, {"drink.py": "def brew_coffee(): pass"}), "commit", "-am", "Coffee")
    engine = engine_for(root, embedder=ENCODER)
    for branch in ("tea", "coffee", "tea", "coffee"):
        git(root, "switch", branch)
        eventually(
            lambda: [hit.text for hit in engine.search("brew").hits if "brew" in hit.text],
            [f"def brew_{branch}(): pass"],
        )
        eventually(lambda: engine.status().state, "ready")
    assert len(work["embedded"]) == len(set(work["embedded"])) == 3


def test_two_engines_share_one_cache(bakery, engine_for):
    first, second = engine_for(bakery), engine_for(bakery)
    write(bakery, {"one.py": "def first_save(): pass"})
    eventually(lambda: holding(first, "first_save") + holding(second, "first_save"), ["one.py"] * 2)
    first.close()
    write(bakery, {"two.py": "def second_save(): pass"})
    eventually(lambda: holding(second, "second_save"), ["two.py"])
    assert first.events.notices == second.events.notices == []


def test_a_damaged_store_is_rebuilt_with_one_message(bakery, engine_for, cache, encoder_folder):
    first = engine_for(bakery, embedder=ENCODER)
    expected = first.search("oven")
    first.close()
    data = (cache / store.FILE_NAME).read_bytes()
    (cache / store.FILE_NAME).write_bytes(data[: len(data) // 2].ljust(len(data), b"\xff"))
    second = engine_for(bakery, embedder=ENCODER)
    assert second.search("oven") == expected
    assert ["damaged" in notice for notice in second.events.notices] == [True]


def test_an_unusable_cache_costs_only_time(bakery, engine_for):
    engine = engine_for(bakery, cache_dir=write(bakery.parent, {"file": "x"}) / "file" / "cache")
    assert paths(engine.search("sales tax"))[0] == "bakery/till.py"
    assert ["`cache_dir`" in notice for notice in engine.events.notices] == [True]


def test_one_bad_file_never_stops_the_index(bakery, engine_for, monkeypatch):
    analyse = updater.analyse
    monkeypatch.setattr(updater, "analyse", lambda text, *rest: 1 / 0 if "sales" in text else analyse(text, *rest))
    status = engine_for(bakery).reindex()
    assert (status.state, status.files, [each.path for each in status.skipped]) == ("ready", 4, ["bakery/till.py"])


def test_vectors_of_another_embedder_are_never_reused(bakery, engine_for, work, encoder_folder, tmp_path):
    other = shutil.copytree(encoder_folder, tmp_path / "other")
    write(other, {"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'})
    for embedder, total in ((ENCODER, 5), (other, 10), (ENCODER, 10)):
        engine_for(bakery, embedder=embedder).reindex()
        assert len(work["embedded"]) == total


def test_keywords_work_while_vectors_are_missing(root, engine_for, encoder_folder, monkeypatch):
    write(root, {"many.py": long_file(*(f"step_{number}" for number in range(250)))})
    gate, embed = threading.Event(), Encoder.embed_chunk
    monkeypatch.setattr(Encoder, "embed_chunk", lambda *given: gate.wait() and embed(*given))
    engine = engine_for(root, embedder=ENCODER)
    search = engine.search("step_77")
    assert (search.hits[0].name, search.complete, engine.status().state) == ("step_77", False, "embedding")
    gate.set()
    assert engine.reindex().state == "ready"
    assert engine.search("step_77").complete
