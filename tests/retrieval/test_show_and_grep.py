import json

import pytest

from fgt_lsp import Place, UsageError
from tests.support import fgt, write
from tests.test_mcp import agent, call

FILES = {
    "web/go.py": """
        import os


        class Page:
            @cached
            def leave(self):
                redirect_url = os.environ["NEXT"]
                return redirect_url, redirect_url
        """,
    "web/go.go": "package web\n\nvar RedirectURL = `a.c`\n",
    "tests/test_go.py": "def test_leave():\n    assert redirect_url\n",
    "long.txt": "word " * 100 + "needle Crème " + "word " * 100 + "\n" + "a" * 300 + "!\n",
}


@pytest.fixture
def engine(root, engine_for):
    return engine_for(write(root, FILES), model="none")


@pytest.mark.parametrize(
    ("text", "how", "found"),
    [
        ("redirect_url", {}, [(7, "Page.leave"), (8, "Page.leave"), (2, "test_leave")]),
        ("redirect_url", {"only": "tests"}, [(2, "test_leave")]),
        ("redirecturl", {}, []),
        ("redirecturl", {"ignore_case": True}, [(3, None)]),
        ("CRÈME", {"ignore_case": True}, [(1, None)]),
        ("a.c", {"path": "web/"}, [(3, None)]),
        ("a.h", {}, []),
        ("^import|a.h", {"regex": True}, [(1, None), (5, "Page.leave")]),
        (r"os\s+class", {"regex": True}, []),
        ("^(a+)+$", {"regex": True}, []),
    ],
)
def test_grep_is_exact_and_names_the_definition(engine, text, how, found):
    result = engine.grep(text, **how)
    assert [(each.line, each.in_ and each.in_.name) for each in result.matches] == found and result.total == len(found)


def test_grep_counts_past_its_limit_and_cuts_a_long_line_around_the_match(engine):
    assert (len((result := engine.grep("redirect_url", 1)).matches), result.total) == (1, 3)
    assert "needle Crème" in (text := engine.grep("needle").matches[0].text) and len(text) <= 240


@pytest.mark.parametrize("pattern", ["", "(", r"(a)\1", "(?=a)", "a\nb", "x" * 1001, r"\pL{900}"])
def test_a_pattern_that_cannot_be_run_is_named(engine, pattern):
    with pytest.raises(UsageError, match=r"regular expression|one line"):
        engine.grep(pattern, regex=True)


@pytest.mark.parametrize(
    ("target", "lines", "name"),
    [
        ("Page.leave", (5, 8), "Page.leave"),
        ("web/go.py:7", (5, 8), "Page.leave"),
        (Place("web/go.py", 7), (5, 8), "Page.leave"),
        ("web/go.py:7-7", (7, 7), "Page.leave"),
        ("go.py:1-99", (1, 8), ""),
        ("web/go.py", (1, 8), ""),
        ("long.txt:2", (1, 2), ""),
    ],
)
def test_show_gives_the_code_as_it_stands(engine, root, target, lines, name):
    [quote] = engine.show(target).quotes
    assert ((quote.start, quote.end), quote.name) == (lines, name)
    assert quote.text == "\n".join((root / quote.path).read_text().split("\n")[lines[0] - 1 : lines[1]])


@pytest.mark.parametrize(
    ("target", "words"), [("Page.leaves", "did you mean Page.leave"), ("web/no.py", "no file"), ([], "Give")]
)
def test_show_says_what_is_wrong(engine, target, words):
    with pytest.raises(UsageError, match=words):
        engine.show(target)


def test_a_notebook_shows_as_its_cells(root, engine_for):
    cells = [{"cell_type": "code", "source": [f"{name} = 1\n"], "outputs": []} for name in ("rain", "snow")]
    write(root, {"n.ipynb": json.dumps({"cells": cells, "nbformat": 4, "metadata": {}}, indent=1)})
    assert [each.text.strip() for each in engine_for(root).show("n.ipynb").quotes] == ["rain = 1", "snow = 1"]


@pytest.mark.slow
@pytest.mark.asyncio
async def test_the_faces_agree(engine, root):
    shown, found = (
        engine.show(["Page", "web/go.go:3-3"]).to_json(),
        engine.grep("url$", regex=True, ignore_case=True).to_json(),
    )
    assert json.loads(fgt("show", "Page", "go.go:3-3", "--json", "--root", root, cwd=root / "web").stdout) == shown
    assert json.loads(fgt("grep", "url$", "--regex", "--ignore-case", "--json", cwd=root).stdout) == found
    async with agent(root) as client:
        assert await call(client, "show", target=["Page", "web/go.go:3-3"]) == shown
        assert await call(client, "grep", text="url$", regex=True, ignoreCase=True) == found
