"""After any history, search gives what a fresh index of the same files gives. Real disk, watcher, git and encoder."""

import functools
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from fgt_lsp.engine import configuration
from fgt_lsp.index.storage import checkpointer
from fgt_lsp.index.update import embedding, updater
from fgt_lsp.lsp.engine import EditorEngine
from fgt_lsp.workspace import folder
from tests.support import ENCODER, Recorder, eventually, git, write

pytestmark = pytest.mark.slow

TOLERANCE = 1e-4
WORDS = ["kite", "wind", "tail", "knot"]
FOLDERS = st.sampled_from(["", "a", "a/b", "tests"])
PATHS = st.builds(os.path.join, FOLDERS, st.sampled_from(["one.py", "two.py", "notes.md"]))
RULES = st.lists(st.sampled_from(["one.py", "/a/", "b/", "*.md", "!notes.md", "/two.py", "*", "!*/"]), max_size=3)
PICK = st.integers(0, 20)


def source(pairs):
    return "".join(f"def {one}_{other}():\n    {other}_{one}()\n" + "    pass\n" * 30 + "\n" for one, other in pairs)


TEXTS = st.lists(st.tuples(*[st.sampled_from(WORDS)] * 2), min_size=1, max_size=3).map(source)


def chunks_of(engine):
    snapshot = engine.session.runtime.parts.index.snapshot
    return sorted((each.path, each.content, list(each.chunks)) for each in snapshot.documents())


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.root = self.home / "work"
        self.buffers, self.commits, self.engine, self.events = {}, [], None, Recorder()

    @initialize(has_git=st.booleans(), files=st.dictionaries(PATHS, TEXTS, min_size=3, max_size=8))
    def begin(self, has_git, files):
        write(self.root, files)
        if has_git:
            git(self.root, "init")
            self.commit()
        self.start()

    def teardown(self):
        try:
            if self.root.exists():
                self.compare()
        finally:
            self.stop()
            shutil.rmtree(self.home)

    def open_engine(self, cache, watch):
        given = {"embedder": ENCODER, "cache_dir": cache}
        engine = EditorEngine(configuration.Configuration.read([self.root], given, ""), self.events, watch=watch)
        for path, text in self.buffers.items():
            engine.session.set_buffer(self.root / path, text)
        return engine

    def file(self, pick):
        files = sorted(each for pattern in ("*.py", "*.md") for each in self.root.rglob(pattern))
        return files[pick % len(files)] if files else write(self.root, {"one.py": "x = 1"}) / "one.py"

    @rule()
    def start(self):
        self.engine = self.engine or self.open_engine(self.home / "cache", True)

    @rule()
    def stop(self):
        if self.engine:
            self.engine.close()
        self.engine = None

    @rule(path=PATHS, text=TEXTS, atomic=st.booleans())
    def save(self, path, text, atomic):
        write(self.root, {f"{path}~" if atomic else path: text})
        if atomic:
            os.replace(self.root / f"{path}~", self.root / path)

    @rule(pick=PICK)
    def edit_keeping_size_and_time(self, pick):
        times = (path := self.file(pick)).stat()
        path.write_text(path.read_text().replace("kite", "wind").replace("tail", "kite"))
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

    @rule(pick=PICK, size=st.sampled_from([0, 9, 300]))
    def truncate(self, pick, size):
        os.truncate(self.file(pick), size)  # which may also fill it up with NULs

    @rule(pick=PICK)
    def delete(self, pick):
        self.file(pick).unlink()

    @rule(pick=PICK, path=PATHS)
    def move(self, pick, path):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        self.file(pick).replace(self.root / path)

    @rule(old=FOLDERS, new=st.sampled_from(["a", "tests", "c", "../outside"]))
    def move_folder(self, old, new):
        if old and (self.root / old).is_dir() and not old.startswith(new):
            shutil.rmtree(self.root / new, ignore_errors=True)
            (self.root / old).rename(self.root / new)

    @rule(where=st.sampled_from([".gitignore", "a/.gitignore", ".git/info/exclude"]), lines=RULES)
    def change_rules(self, where, lines):
        if not where.startswith(".git/") or self.commits:
            write(self.root, {where: "\n".join(lines)})

    @rule(path=PATHS, text=TEXTS)
    def type(self, path, text):
        self.buffers[path] = text
        if self.engine:
            self.engine.session.set_buffer(self.root / path, text)

    @precondition(lambda self: self.buffers)
    @rule(pick=PICK)
    def close_buffer(self, pick):
        del self.buffers[path := sorted(self.buffers)[pick % len(self.buffers)]]
        if self.engine:
            self.engine.session.set_buffer(self.root / path, None)

    @precondition(lambda self: self.commits)
    @rule()
    def commit(self):
        git(self.root, "add", "--force", ".")
        git(self.root, "commit", "--allow-empty", "-m", "All")
        self.commits.append(git(self.root, "rev-parse", "HEAD").strip())

    @precondition(lambda self: self.commits)
    @rule(pick=PICK)
    def check_out(self, pick):
        git(self.root, "checkout", "--force", self.commits[pick % len(self.commits)])

    @rule()
    def compare(self):
        self.start()
        with self.open_engine(tempfile.mkdtemp(dir=self.home), False) as fresh:
            fresh.reindex()
            eventually(lambda: self.engine.search("kite") and chunks_of(self.engine), chunks_of(fresh))
            eventually(lambda: self.engine.status().state, "ready")
            for query in ("kite wind", "tail_knot"):
                ours, theirs = (
                    {(hit.path, hit.start, hit.why): hit.score for hit in each.search(query, 100).hits}
                    for each in (self.engine, fresh)
                )
                assert ours == pytest.approx(theirs, abs=TOLERANCE)
        assert self.events.notices == []
        time.sleep(folder.SETTLE_NANOSECONDS / 1e9)  # so that the next checkpoint trusts some stamps


def test_search_equals_a_fresh_index(monkeypatch, encoder_folder):
    # So that these few files meet every path: scans, checkpoints and stamps that are trusted.
    monkeypatch.setattr(updater, "MANY_FILES", 4)
    monkeypatch.setattr(checkpointer, "MANY_FILES", 1)
    monkeypatch.setattr(checkpointer, "MANY_VECTORS", 1)
    monkeypatch.setattr(folder, "SETTLE_NANOSECONDS", 20_000_000)
    monkeypatch.setattr(embedding, "TYPING_SECONDS", 0)
    one_encoder = functools.cache(lambda name, make=configuration.Encoder: make(name, "never", Recorder()))
    monkeypatch.setattr(configuration, "Encoder", lambda name, *_: one_encoder(name))
    seeded = settings(
        max_examples=int(os.environ.get("HISTORIES", 20)),
        stateful_step_count=25,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(History, settings=seeded)
