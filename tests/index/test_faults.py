"""Whatever breaks, search goes on, the user hears it once, and the status is honest."""

import errno
import json
import os
import shutil
import sqlite3
import subprocess
import sys

import psutil
import pytest

from benchmarks.speed import kills
from fgt_lsp import FgtError
from fgt_lsp.index.storage import store
from fgt_lsp.index.update import parsers, updater
from fgt_lsp.workspace import watcher
from tests.support import ENCODER, eventually, holding, paths, program, write

pytestmark = pytest.mark.slow

MANY = {f"many/{number}.py": f"def step_{number}(): pass" for number in range(120)}
# The real parser process, but for the fault that a text asks for.
FAULTY_PARSER = """
import ctypes, sys, time
sys.path.insert(0, sys.argv[1])
from fgt_lsp.index.update import parser_process as process
analyse, process.BASE_SECONDS = process.analyse, 1
def faulty(content, file_format):
    if file_format == "python" and b"crash_it" in content:
        ctypes.string_at(0)
    if file_format == "python" and b"hang_it" in content:
        10 ** 10 ** 10  # as inside a grammar, no Python code gets a turn
    if b"starve_it" in content:
        time.sleep(1.5)
    return analyse(content, file_format)
process.analyse = faulty
process.main()
"""


def one_notice(engine, words):
    assert [words in notice for notice in engine.events.notices] == [True], engine.events.notices


def test_kills_at_random_moments_leave_no_wrong_result(tmp_path, encoder_folder):
    assert kills.run(tmp_path, 3) == (3, 0)


@pytest.mark.parametrize("harm", ["second half", "cut short", "one byte"])
def test_a_damaged_cache_is_rebuilt_with_one_message(bakery, engine_for, cache, encoder_folder, harm):
    first = engine_for(write(bakery, MANY), embedder=ENCODER)
    first.reindex()
    expected = first.search("oven")
    first.close()
    files = list(cache.iterdir())
    assert len(files) == 2
    for path in files:
        half, rest = path.read_bytes()[: (size := path.stat().st_size // 2)], path.read_bytes()[size:]
        damaged = {"second half": b"\xff" * len(rest), "cut short": b"", "one byte": bytes([rest[0] ^ 1]) + rest[1:]}
        path.write_bytes(half + damaged[harm])
    second = engine_for(bakery, embedder=ENCODER)
    second.reindex()
    assert second.search("oven") == expected
    one_notice(second, "damaged")


def test_a_newer_store_is_left_alone(bakery, engine_for, cache):
    cache.mkdir()
    with sqlite3.connect(path := cache / store.FILE_NAME) as newer:
        newer.executescript(f"CREATE TABLE analyses (other); PRAGMA user_version = {store.LAYOUT + 1}")
    newer.close()
    before = path.read_bytes()
    engine = engine_for(write(bakery, MANY))
    assert paths(engine.search("sales tax"))[0] == "bakery/till.py"
    engine.close()
    one_notice(engine, "update fgt-lsp")
    assert [each.read_bytes() for each in cache.iterdir()] == [before]


def test_a_cache_that_cannot_be_made_costs_only_time(bakery, engine_for):
    engine = engine_for(bakery, cache_dir=write(bakery.parent, {"file": "x"}) / "file" / "cache")
    assert paths(engine.search("sales tax"))[0] == "bakery/till.py"
    one_notice(engine, "`cache_dir`")


def test_a_read_only_cache_costs_only_time(bakery, engine_for, monkeypatch):
    engine_for(bakery).reindex()
    connect = sqlite3.connect  # permissions would not stop root
    monkeypatch.setattr(sqlite3, "connect", lambda path, **rest: connect(f"{path.as_uri()}?mode=ro", uri=True, **rest))
    engine = engine_for(write(bakery, MANY))
    assert holding(engine, "step_77") == ["many/77.py"]
    one_notice(engine, "`cache_dir`")


@pytest.mark.skipif(sys.platform == "win32", reason="no limits on a file's size")
@pytest.mark.parametrize("blocks", [0, 100])
def test_a_full_disk_costs_only_time(bakery, engine_for, blocks):
    write(bakery, {name: text + "\n# word" * 99 + f" w{name}" for name, text in MANY.items()})
    script = f'ulimit -f {blocks}; exec "$0" search step_77 --json --set embedder=none'
    done = subprocess.run(["sh", "-c", script, program("fgt")], cwd=bakery, capture_output=True, text=True)
    assert json.loads(done.stdout)["hits"][0]["path"] == "many/77.py"
    assert ["`cache_dir`" in line for line in done.stderr.splitlines()] == [True]
    assert holding(later := engine_for(bakery), "step_77") == ["many/77.py"] and later.events.notices == []


def test_an_unreadable_file_is_named_and_comes_back(bakery, engine_for, monkeypatch):
    def guarded(name, *rest, open=os.open, **more):
        if str(name).endswith(".py") and not os.stat(name).st_mode & 0o400:  # which root would ignore
            raise PermissionError(errno.EACCES, "Permission denied")
        return open(name, *rest, **more)

    monkeypatch.setattr(os, "open", guarded)
    for name in ("till", "oven"):
        (bakery / f"bakery/{name}.py").chmod(0)
    engine = engine_for(bakery)
    assert [each.reason for each in engine.reindex().skipped] == ["cannot be read: Permission denied"] * 2
    one_notice(engine, "cannot be read")
    (bakery / "bakery/till.py").chmod(0o644)
    eventually(lambda: holding(engine, "add_sales_tax"), ["bakery/till.py"])


def test_past_the_watch_limit_a_folder_is_polled(bakery, engine_for, monkeypatch):
    blind = watcher.Watcher()
    blind.failure = OSError(errno.ENOSPC, "inotify watch limit reached")
    monkeypatch.setattr(updater, "start_watcher", lambda *_: blind)
    engine = engine_for(bakery)
    assert holding(engine, "knead_dough") == []
    write(bakery, {"dough.py": "def knead_dough(): pass"})
    eventually(lambda: holding(engine, "knead_dough"), ["dough.py"])
    one_notice(engine, "fgt doctor")


@pytest.mark.skipif(sys.platform != "linux", reason="inotify")
def test_lost_events_lead_to_a_rescan(bakery, engine_for, monkeypatch):
    from fgt_lsp.workspace.inotify import InotifyWatcher

    monkeypatch.setattr(InotifyWatcher, "on_event", lambda *_: None)
    engine = engine_for(bakery)
    engine.reindex()
    write(bakery, {"new/dough.py": "def knead_dough(): pass", "bakery/till.py": "knead_dough()"})
    assert holding(engine, "knead_dough") == []
    engine.session.runtime.parts.index._updater.trees[bakery].watcher.on_events_lost()
    assert holding(engine, "knead_dough") == ["bakery/till.py", "new/dough.py"]


@pytest.mark.parametrize("word", ["crash_it", "hang_it"])
def test_a_file_that_breaks_the_parser_is_searched_as_text(bakery, engine_for, monkeypatch, word):
    monkeypatch.setattr(parsers, "_START", FAULTY_PARSER)
    engine = engine_for(write(bakery, {"bakery/odd.py": f"def {word}(): pass"}))
    assert [(hit.path, hit.kind) for hit in engine.search(word, 1).hits] == [("bakery/odd.py", "block")]
    assert engine.search("add_sales_tax").hits[0].why.startswith("defines")
    one_notice(engine, "bakery/odd.py")


@pytest.mark.skipif(sys.platform == "win32", reason="there the limit is on the clock's time")
def test_a_parser_that_waits_for_a_busy_processor_has_not_failed(bakery, engine_for, monkeypatch):
    monkeypatch.setattr(parsers, "_START", FAULTY_PARSER)
    engine = engine_for(write(bakery, {"bakery/odd.py": "def starve_it(): pass"}))
    assert engine.search("starve_it", 1).hits[0].why.startswith("defines") and engine.events.notices == []


def test_a_killed_parser_is_replaced_without_a_word(bakery, engine_for):
    engine = engine_for(bakery)
    engine.reindex()
    [parser] = [each for each in psutil.Process().children() if "parser_process" in " ".join(each.cmdline())]
    parser.kill()
    write(bakery, {"dough.py": "def knead_dough(): pass"})
    eventually(lambda: [hit.why[:7] for hit in engine.search("knead_dough").hits], ["defines"])
    assert engine.events.notices == []


def test_a_broken_index_is_never_ready_and_reindexing_mends_it(bakery, engine_for, monkeypatch):
    engine = engine_for(bakery)
    engine.reindex()
    with monkeypatch.context() as broken:
        broken.setattr(parsers.Parsers, "_call", lambda *_: None)
        (bakery / "README.md").unlink()
        write(bakery, {"dough.py": "def knead_dough(): pass"})
        eventually(lambda: engine.status().state, "error")
        assert not engine.search("oven").complete
    one_notice(engine, "reindex")
    assert engine.reindex().state == "ready"
    assert holding(engine, "knead_dough") == ["dough.py"] and "README.md" not in holding(engine, "preheat_oven")


def test_a_workspace_that_vanishes_is_an_error_until_it_returns(bakery, engine_for):
    engine = engine_for(bakery)
    engine.reindex()
    away = shutil.move(bakery, bakery.with_name("away"))
    eventually(lambda: (engine.status().state, engine.status().files), ("error", 0))
    with pytest.raises(FgtError, match="is gone"):
        engine.search("oven")
    shutil.copytree(away, bakery)
    eventually(lambda: (engine.status().state, engine.status().files), ("ready", 5))


@pytest.mark.parametrize("wait", ["pass", "engine.search('step')"])
def test_a_program_that_never_closes_its_engine_ends_quietly(root, encoder_folder, wait):
    write(root, {f"{number}.py": f"def step_{number}(): pass\n" * 200 for number in range(120)})
    code = f"import fgt_lsp, time; engine = fgt_lsp.Engine('.'); time.sleep(0.3); {wait}"
    done = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_request_on_an_index_that_has_stopped_fails(bakery, engine_for):
    engine = engine_for(bakery)
    engine.session.runtime.parts.index.stop()
    with pytest.raises(FgtError, match="has stopped"):
        engine.search("oven")
