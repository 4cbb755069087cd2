"""The index stays equal to the disk, does no work twice, and does first what matters."""

import os
import shutil
import sqlite3
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from watchdog.events import EventsLostEvent

import fgt_lsp
from fgt_lsp import FgtError
from fgt_lsp.events import Listener
from fgt_lsp.index.data import embedded_texts, hamming
from fgt_lsp.index.data.embedded_texts import EmbeddedText
from fgt_lsp.index.storage import checkpoint, checkpointer, store
from fgt_lsp.index.update import embedding, skimming, updater
from fgt_lsp.index.update.parsers import Parsers
from fgt_lsp.lsp.engine import EditorSession
from fgt_lsp.models.embedding.embedder import unit
from fgt_lsp.models.embedding.encoder import Encoder
from fgt_lsp.retrieval import searcher
from fgt_lsp.workspace import contents, folder, watcher
from tests.support import ENCODER, PATIENCE, eventually, git, holding, paths, write


def long_file(*names):
    return "".join(f"def {name}():\n" + "    pass\n" * 30 + "\n" for name in names)


@pytest.fixture
def work(monkeypatch, encoder_folder):
    """The texts that were really chunked and embedded, and the paths and classes that were embedded by themselves."""
    done = {"chunked": [], "embedded": [], "titles": []}
    submit, read = Parsers.submit, EmbeddedText.as_read

    def noted(given, reads):
        done["embedded" if given.text else "titles"].append(given.text or given.title)
        return read(given, reads)

    monkeypatch.setattr(Parsers, "submit", lambda *given: done["chunked"].extend(given[1]) or submit(*given))
    monkeypatch.setattr(EmbeddedText, "as_read", noted)
    return done


@pytest.mark.parametrize("platform", sorted({sys.platform, "darwin"}))
def test_changes_on_disk_show_by_themselves(bakery, engine_for, monkeypatch, platform):
    """macOS and Windows share one watcher, which runs here on this system's own observer."""
    monkeypatch.setattr(watcher, "sys", SimpleNamespace(platform=platform))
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
    assert (len(work["chunked"]), len(work["embedded"]), sorted(work["titles"])) == (3, 6, ["a", "b", "renamed"])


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


def test_vectors_of_another_embedder_are_never_reused(bakery, engine_for, work, encoder_folder, tmp_path):
    other = shutil.copytree(encoder_folder, tmp_path / "other")
    write(other, {"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'})
    for embedder, total in ((ENCODER, 5), (other, 10), (ENCODER, 10)):
        engine_for(bakery, embedder=embedder).reindex()
        assert len(work["embedded"]) == total


@pytest.mark.slow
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


@pytest.fixture
def checkpoints(monkeypatch):
    """Even a few files, just written, get a checkpoint that trusts their stamps."""
    monkeypatch.setattr(checkpointer, "MANY_VECTORS", 1)
    monkeypatch.setattr(folder, "SETTLE_NANOSECONDS", -1)


def test_a_warm_start_reads_only_the_files_that_changed(bakery, engine_for, work, checkpoints, monkeypatch, cache):
    with engine_for(bakery, embedder=ENCODER) as first:
        first.reindex()
    (cache / store.FILE_NAME).unlink()
    (bakery / "README.md").unlink()
    write(bakery, {"bakery/till.py": "def add_tip(): pass"})
    read, names = contents._read, []
    monkeypatch.setattr(contents, "_read", lambda *given: names.append(given[1]) or read(*given))
    second = engine_for(bakery, embedder=ENCODER)
    assert holding(second, "preheat_oven") == ["bakery/bread.py", "bakery/oven.py", "tests/test_oven.py"]
    assert (holding(second, "add_tip"), names, len(work["embedded"])) == (["bakery/till.py"], ["bakery/till.py"], 6)


def test_a_checkpoint_holds_no_unsaved_text(bakery, engine_for, checkpoints, cache, encoder_folder):
    with engine_for(bakery, embedder=ENCODER) as engine:
        engine.session.set_buffer(bakery / "bakery/till.py", "unsaved_thought = 1")
        engine.reindex()
    stored = b"".join(each.read_bytes() for each in cache.iterdir())
    assert b"Warm the oven up" in stored and b"unsaved_thought" not in stored


def test_a_checkpoints_vectors_go_when_the_embedders_files_change(
    bakery, engine_for, work, checkpoints, encoder_folder, tmp_path
):
    model = shutil.copytree(encoder_folder, tmp_path / "model")
    for pooling, total in (("false", 5), ("true", 10)):
        write(model, {"1_Pooling/config.json": f'{{"pooling_mode_cls_token": {pooling}}}'})
        with engine_for(bakery, embedder=model) as engine:
            assert (engine.reindex().embedded, len(work["embedded"])) == (5, total)


@pytest.mark.slow
def test_an_embedder_of_another_size_takes_over_while_running(bakery, engine_for, encoder_folder, model_folder):
    engine, sizes = engine_for(bakery, embedder=ENCODER), []
    for embedder in (ENCODER, "probe", ENCODER):
        settings = {"embedder": embedder, "model": model_folder}
        engine.session.configure(engine.session.runtime.parts.configuration.read([bakery], settings, ""))
        assert engine.reindex().embedded == 5 and engine.search("oven").hits[0].signals["cosine"]
        sizes.append(len(engine.session.runtime.parts.index.snapshot.vector(0)))
    assert sizes == [384, 576, 384]


def test_worktrees_share_one_cache_and_follow_their_own_rules(bakery, engine_for, work, tmp_path):
    for step in (["init"], ["add", "."], ["commit", "-m", "All"], ["worktree", "add", tmp_path / "other"]):
        git(bakery, *step)
    engine_for(bakery, embedder=ENCODER).reindex()
    other = engine_for(tmp_path / "other", embedder=ENCODER)
    assert (other.reindex().files, len(work["chunked"]), len(work["embedded"])) == (5, 5, 5)
    write(tmp_path, {"other/scratch.py": "def doodle(): pass"})
    eventually(lambda: holding(other, "doodle"), ["scratch.py"])
    write(bakery, {".git/info/exclude": "scratch.py"})
    assert holding(other, "doodle") == []
    git(tmp_path / "other", "add", "--force", "scratch.py")
    assert holding(other, "doodle") == ["scratch.py"]


def test_a_vector_does_not_depend_on_what_is_embedded_beside_it(root, engine_for, encoder_folder, tmp_path):
    text = "def alone(): pass"
    crowd = {f"{number}.py": f"SHOUT_{number} = " + "'!!!' " * number for number in range(40)}
    engine = engine_for(write(root, crowd | {"a.py": text}), embedder=ENCODER)
    engine.reindex()
    snapshot = engine.session.runtime.parts.index.snapshot
    [row] = snapshot.find(engine.session.runtime.parts.index.key_for(root / "a.py"))[1]
    encoder, never = Encoder(ENCODER, "never", Listener()), threading.Event()
    encoder.prepare(never)
    own, path = (encoder.embed_chunk(each, never) for each in ("alone", "a"))
    assert np.array_equal(snapshot.vector(row), unit(embedded_texts.PATH_WEIGHT * path + own))


def test_the_shortlist_of_vectors_does_not_depend_on_history(root, engine_for, encoder_folder, monkeypatch):
    monkeypatch.setattr(hamming, "EXACT_ROWS", 5)
    monkeypatch.setattr(searcher, "CANDIDATES", 2)
    words = ["kite", "wind", "bread", "oven", "tax", "price", "rain", "cloud"]
    files = {f"{one}/{other}.py": f"def {one}_{other}(): pass" for one in words for other in words}
    grown = engine_for(root, embedder=ENCODER)
    for name in sorted(files, reverse=True):
        write(root, {name: files[name]})
        grown.search("x")
    grown.reindex()
    search = grown.search("baking a loaf", 2)
    assert "bread" in search.hits[0].path and search == engine_for(root, embedder=ENCODER).search("baking a loaf", 2)


def test_open_and_recent_files_are_embedded_first_and_a_restart_resumes(root, engine_for, work, monkeypatch):
    order = ["docs/open.md", "tests/recent.py", "z/source.py", "tests/old.py", "docs/old.md"]
    write(root, {name: f"# {name}" for name in order})
    for name in order:
        os.utime(root / name, (time.time() - (10 if "recent" in name else 9999),) * 2)
    monkeypatch.setattr(Encoder, "threads", 1)
    monkeypatch.setattr(embedding, "SLICE_CHUNKS", 1)
    gate, prepare, embed = threading.Event(), Encoder.prepare, Encoder.embed_chunk
    monkeypatch.setattr(Encoder, "prepare", lambda *given: gate.wait() and prepare(*given))
    index = (first := engine_for(root, embedder=ENCODER)).session.runtime.parts.index
    monkeypatch.setattr(Encoder, "embed_chunk", lambda *given: index.pause(given[1] == "z source py") or embed(*given))
    first.session.set_buffer(root / order[0], f"# {order[0]}")
    gate.set()
    eventually(lambda: (first.status().state, first.status().paused, first.status().embedded), ("embedding", True, 3))
    first.close()
    assert engine_for(root, embedder=ENCODER).reindex().embedded == 5
    assert [text.rpartition("# ")[2] for text in work["embedded"]] == order


def test_in_a_long_scan_an_editors_search_gets_its_files_first(root, engine_for, monkeypatch):
    write(root, {f"{number}.py": f"x = {number}" for number in range(1100)} | {"docs/z.md": "The wombat digs."})
    monkeypatch.setattr(updater.Updater, "_slice", lambda _: time.sleep(0.01) or [])  # a scan that never ends
    engine = engine_for(root)
    monkeypatch.setattr(engine.session, "search_patience", EditorSession.search_patience._replace(files=60))
    monkeypatch.setattr(skimming, "SKIM_SECONDS", 60)
    search = engine.search("where do wombats dig?")
    assert (paths(search), search.complete) == (["docs/z.md"], False)


def test_the_recursive_watcher_takes_lost_events_for_a_change_of_everything(root):
    seen = []
    recursive = watcher.RecursiveWatcher(root, lambda *event: seen.append(event))
    recursive.dispatch(EventsLostEvent(str(root)))
    recursive.close()
    assert seen == [("", False)]


def test_a_save_is_searchable_while_another_process_writes_to_the_cache(bakery, engine_for, cache, monkeypatch):
    monkeypatch.setattr(store, "BUSY_SECONDS", 10 * PATIENCE)  # so that a save which waited would never show
    engine = engine_for(bakery)
    engine.reindex()
    with closing(sqlite3.connect(cache / store.FILE_NAME)) as other:
        [(before,)] = other.execute("SELECT count(*) FROM analyses")
        other.execute("BEGIN IMMEDIATE")
        write(bakery, {"dough.py": "def knead_dough(): pass"})
        eventually(lambda: engine.status().files, 6)
        other.rollback()
        engine.close()
        assert other.execute("SELECT count(*) FROM analyses").fetchone() > (before,)


def test_a_checkpoint_is_tied_to_all_the_code_that_was_running(tmp_path):
    package = shutil.copytree(Path(fgt_lsp.__file__).parent, tmp_path / "fgt_lsp")
    script = """
import pathlib, fgt_lsp
engine = fgt_lsp.Engine([], {"embedder": "none"})
from fgt_lsp.index.storage import checkpoint
with open("fgt_lsp/index/data/terms.py", "a") as upgraded:
    upgraded.write("# a later release")
print(checkpoint.BUILD.hex(), checkpoint.build_of(pathlib.Path("fgt_lsp")).hex())
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=package.parent, capture_output=True, text=True)
    running, on_disk = done.stdout.split()
    assert running == checkpoint.BUILD.hex() != on_disk


def test_a_parser_of_another_version_gives_no_analysis(bakery, engine_for, monkeypatch):
    monkeypatch.setattr("fgt_lsp.index.update.parsers.OWN_VERSIONS", "an earlier release")
    with pytest.raises(FgtError, match="restart"):
        engine_for(bakery).search("oven")


def test_other_threads_use_the_updaters_state_under_its_lock(bakery, engine_for, monkeypatch, encoder_folder):
    used = set()

    def watched(self, name):
        if name in ("waiting", "scanning", "pending", "failure") and threading.current_thread().name != "updater":
            used.add((name, self._current.condition._is_owned()))
        return object.__getattribute__(self, name)

    monkeypatch.setattr(updater.Updater, "__getattribute__", watched, raising=False)
    engine = engine_for(bakery, embedder=ENCODER)
    engine.reindex()
    write(bakery, {"dough.py": "def knead_dough(): pass"})
    eventually(lambda: engine.status().embedded, 6)
    assert used == {(name, True) for name in ("waiting", "scanning", "pending", "failure")}


def test_a_small_encoder_reads_plain_words_and_the_path_and_class_apart(root, engine_for):
    body = "class TaxOffice:\n" + textwrap.indent(long_file("one", "two"), "    ") + "    "
    method = "def addSalesTax(self, net_price):\n        return net_price * self.VAT_RATE + 12"
    index = (
        engine := engine_for(write(root, {"src/shop/till/__init__.py": body + method}))
    ).session.runtime.parts.index
    engine.reindex()
    [document] = index.snapshot.documents()
    read = {
        reads: [each.as_read(reads) for each in embedded_texts.texts_of(document, len(document.chunks) - 1, reads)]
        for reads in ("words", "titled text", "text")
    }
    assert read["words"] == ["tax office", "shop till", "tax office add sales tax: add sales tax net price vat rate"]
    assert read["titled text"] == ["TaxOffice", "shop till", f"TaxOffice.addSalesTax\n    {method}"]
    assert read["text"] == [f"    {method}"]


def test_a_slow_embedder_gets_on_without_a_cache(bakery, engine_for, encoder_folder, monkeypatch):
    monkeypatch.setattr(embedding, "SLICE_SECONDS", -1)
    monkeypatch.setattr(store.Store, "put", lambda *_: None)
    assert engine_for(bakery, embedder=ENCODER).reindex().embedded == 5
