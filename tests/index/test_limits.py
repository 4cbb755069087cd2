"""Past a limit comes a quick refusal or skip that names its setting. The cache stays within its own."""

import json
import os
import random
import subprocess
import sys
import time

import pytest

from fgt_lsp.index.storage import store
from tests.support import fgt, git, holding, program, write

pytestmark = [pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's"), pytest.mark.slow]


def capped(root, *arguments, stdin=""):
    """With 600 MB of data and 20 s of processor time, which a reading of the whole input would exceed."""
    script = 'ulimit -d 600000; ulimit -t 20; exec "$0" "$@" --json --set embedder=none'
    command = ["sh", "-c", script, program("fgt"), *arguments]
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, cwd=root, env=variables, input=stdin, capture_output=True, text=True)


def test_huge_files_and_deep_folders_are_skipped(root):
    write(root, {"a.py": "x = 1", "huge.txt": "line\n" * 2000, "d/" * 300 + "deep.py": "x = 1"})
    os.truncate(root / "huge.txt", 50 * 10**9)
    status = json.loads(capped(root, "index").stdout)
    assert (status["files"], [each["reason"] for each in status["skipped"]]) == (
        1,
        ["more than 64 folders deep (`max_depth`)", "larger than 4 MB (`max_file_mb`)"],
    )
    assert json.loads(capped(root, "index", "--set", "max_depth=300").stdout)["files"] == 2


@pytest.mark.parametrize("text", ["x = [" * 200_000, "a b\n" * 200_000, "def f(): 0\n" * 50_000], ids=len)
def test_odd_files_below_the_limit_fit_the_same_caps(root, text):
    lines = "\n".join(text[start : start + 1100] for start in range(0, len(text), 1100))
    done = capped(write(root, {"odd.py": lines.encode(), "a.py": "def kite(): pass"}), "search", "kite")
    assert json.loads(done.stdout)["hits"][0]["path"] == "a.py"


@pytest.mark.parametrize("command", [["search", "kite"], ["index"], ["index", "--list"]])
def test_too_many_files_are_refused(root, command):
    write(root, {f"{number}/a.py": "x" for number in range(30)})
    done = capped(root, *command, "--set", "max_files=29")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1) and "`max_files`" in done.stderr
    assert capped(root, *command, "--set", "max_files=30").returncode == 0


def test_a_long_question_is_refused(bakery):
    done = capped(bakery, "search", "-", stdin="oven " * 10**6 + "\n" + "oven " * 19_000)
    refusal, result = map(json.loads, done.stdout.splitlines())
    assert "`max_question_chars`" in refusal["error"] and result["found"]


def test_a_home_folder_is_refused_unless_it_is_meant(bakery):
    for home in (bakery, f"{bakery}/"):
        done = fgt("search", "oven", cwd=bakery, HOME=str(home), FGT_EMBEDDER="none")
        assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "`index_home`" in done.stderr
    assert fgt("search", "oven", cwd=bakery, HOME=str(bakery), FGT_EMBEDDER="none", FGT_INDEX_HOME="true").stdout


@pytest.mark.parametrize("has_git", [True, False])
def test_an_ignored_folder_costs_nothing(root, engine_for, has_git):
    write(root, {f"node_modules/{number}/a.js": "x" for number in range(300)})
    write(root, {".gitignore": "node_modules/", "a.py": "def kite(): pass"})
    if has_git:
        git(root, "init")
    engine = engine_for(root, max_files=2)
    assert holding(engine, "kite") == ["a.py"]
    assert list(engine.session.runtime.parts.index._updater.trees[root].watcher._watches) == [""]


def test_the_cache_drops_what_is_long_unused_and_then_the_oldest(cache, monkeypatch):
    notices, chance, today = [], random.Random(0), store._today()
    kept = store.Store(cache, 4 * 10**6, notices.append)

    def put(name, days_ago, count=1):
        with monkeypatch.context() as earlier:
            earlier.setattr(store, "_today", lambda: today - days_ago)
            kept.put("vectors", {f"{name}{number}".encode(): chance.randbytes(1500) for number in range(count)})

    def present(*names):
        return [each.decode() for each in sorted(kept.get("vectors", [name.encode() for name in names]))]

    for name, days_ago in (("old", 99), ("wanted", 99), ("older", 20)):
        put(name, days_ago)
    for name, days_ago in (("stale", 99), ("fresh", 0), ("fresh-scratch", 1)):
        write(cache, {f"{store.CHECKPOINT_PREFIX}{name}": "x"})
        os.utime(cache / f"{store.CHECKPOINT_PREFIX}{name}", (time.time() - days_ago * 86400,) * 2)
    assert present("wanted0") == ["wanted0"]
    kept.prune()
    assert [each.name[-5:] for each in cache.glob(f"{store.CHECKPOINT_PREFIX}*")] == ["fresh"]
    assert present("old0", "wanted0") == ["wanted0"]
    for batch in range(20):
        put(f"bulk{batch}-", 10, 300)
    kept.prune()
    assert present("older0", "wanted0", "bulk0-0", "bulk19-0") == ["bulk19-0", "wanted0"]
    kept.close()
    assert sum(each.stat().st_size for each in cache.iterdir()) <= kept.limit and notices == []
