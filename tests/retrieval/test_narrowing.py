"""Pasted text, and results that are narrowed to some files."""

import json

import pytest

from fgt_lsp import UsageError
from tests.support import fgt, paths, write

KEYWORDS = {"FGT_EMBEDDER": "none"}
LONG = "def proof(dough):\n" + "".join(f"    dough.fold({row})\n" for row in range(30)) + "    return 1 / dough.rise\n"
TRACEBACK = """Traceback (most recent call last):
  File "/srv/app/bakery/proof.py", line 32, in proof
    return 1 / dough.rise
\x1b[31mZeroDivisionError\x1b[0m: division by zero
"""
DIFF = """diff --git a/bakery/till.py b/bakery/till.py
index 3f2a1b..9c8d7e 100644
--- a/bakery/till.py
+++ b/bakery/till.py
@@ -40,4 +40,4 @@ def bake_bread(loaves):
     preheat_oven(220)
     bake_bread(loaves)
     preheat_oven(degrees)
-    return round(price * 1.07, 2)
+    return round(price * 1.09, 2)
"""


def test_a_diff_is_searched_by_its_changed_lines(bakery, engine_for):
    for text in (DIFF, DIFF.replace("bakery/till.py", "old/name.py")):
        first = engine_for(bakery).search(text).hits[0]
        assert (first.path, first.match) == ("bakery/till.py", 3)
    assert str(engine_for(bakery).evidence(DIFF).locations()[0]).startswith("bakery/till.py:3: ")


@pytest.mark.slow
def test_a_pipe_is_one_query_and_the_preview_shows_the_line(bakery):
    write(bakery, {"bakery/proof.py": LONG})
    shown = fgt("search", "--stdin", "--limit=1", cwd=bakery, stdin=TRACEBACK, **KEYWORDS).stdout
    assert "   32      return 1 / dough.rise" in shown and "20 lines above" in shown
    [line] = fgt("evidence", "Why?", "--stdin", "--json", cwd=bakery, stdin=TRACEBACK, **KEYWORDS).stdout.splitlines()
    assert json.loads(line)["quotes"][0]["path"] == "bakery/proof.py"
    for words, given, cause in ((["--stdin"], "", "empty"), (["-", "--stdin"], "a", "either"), ([], "", "Give some")):
        done = fgt("search", *words, cwd=bakery, stdin=given, **KEYWORDS)
        assert done.returncode == 2 and cause in done.stderr
    assert "max_question_chars" in fgt("search", "--stdin", cwd=bakery, stdin="é" * 900_000, **KEYWORDS).stderr


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"only": "source"}, {"bakery/oven.py", "bakery/bread.py"}),
        ({"only": "tests"}, {"tests/test_oven.py"}),
        ({"only": "docs"}, {"README.md"}),
        ({"path": "bakery/b*"}, {"bakery/bread.py"}),
        ({"path": ["./tests", "*.md"]}, {"tests/test_oven.py", "README.md"}),
        ({"path": "!bakery/", "only": "tests"}, {"tests/test_oven.py"}),
        ({"path": "nowhere/"}, set()),
    ],
)
def test_search_and_evidence_keep_to_their_scope(bakery, engine_for, scope, expected):
    engine = engine_for(bakery)
    assert set(paths(engine.search("preheat_oven", **scope))) == expected
    for question in ("How far does preheat_oven go?", "Who calls preheat_oven?"):
        assert {each.path for each in engine.evidence(question, **scope).quotes} <= expected
    assert len(set(paths(engine.search("preheat_oven")))) == 4


def test_the_scope_comes_before_the_limit(root, engine_for):
    files = {f"lib/m{number}.py": "def knead(dough):\n    return knead(dough)" for number in range(500)}
    engine = engine_for(write(root, files | {"app/a.py": "def other():\n    pass  # we could knead here"}))
    assert paths(engine.search("knead", 1, path="app")) == ["app/a.py"]


def test_references_keep_to_their_scope(bakery, engine_for):
    engine = engine_for(bakery)
    result = engine.callers("preheat_oven", 1, only="tests")
    assert ([each.path for each in result.calls], result.total, result.more) == (["tests/test_oven.py"], 1, 0)
    assert [len(engine.callees("bake_bread", path=each).calls) for each in ("oven.py", "bread.py")] == [1, 0]
    assert [len(engine.trace("test_limit", "preheat_oven", only=each).paths) for each in ("tests", "source")] == [1, 0]
    result = engine.impact("MAX_HEAT", only="tests")
    assert [each.symbol.name for each in result.affected] == [each.name for each in result.tests] == ["test_limit"]


@pytest.mark.parametrize("scope", [{"only": "code"}, {"path": ""}, {"path": "*a" * 20}, {"path": "a\\"}])
def test_a_wrong_scope_is_refused(bakery, engine_for, scope):
    with pytest.raises(UsageError, match=r"`only`|`path`"):
        engine_for(bakery).search("oven", **scope)


@pytest.mark.slow
def test_locations_lead_from_the_current_folder(bakery):
    def located(*words, cwd=bakery):
        return fgt(*words, "--locations", "--root", bakery, cwd=cwd, **KEYWORDS).stdout

    assert located("callers", "preheat_oven", "--only=source") == "bakery/bread.py:6: preheat_oven(220)\n"
    assert located("callers", "preheat_oven", "--path=tests", cwd=bakery / "bakery").startswith(
        "../tests/test_oven.py:5: "
    )
    assert located("search", "customer pays", "--limit=1") == 'bakery/till.py:2: """What a customer pays."""\n'
    assert located("search", "oven", "--path=nowhere") == ""
    assert json.loads(located("trace", "bake_bread", "--json"))["locations"][0]["line"] == 6
