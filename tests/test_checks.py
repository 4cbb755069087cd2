"""What the server does to a model's text: citations, the check of names, and safe Markdown."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fgt_lsp.answering import citations, markup, names, render
from fgt_lsp.results import Hit

OVEN = Hit(
    "oven.py", "file:///w/oven.py", 10, 12, "function", "heat", 1, {}, "", "def heat():\n    x = 1\n    warm_up(x)"
)
BREAD = Hit("bread.py", "file:///w/bread.py", 1, 1, "module", "", 1, {}, "", "heat()")


def rendered(text, unverified=()):
    return render.render(text, [BREAD, OVEN], citations.cite(text, [BREAD, OVEN]), unverified)


def test_a_sentence_is_tied_to_the_lines_with_its_names():
    text = "It is `heat`. That calls warm_up! Bread is good.\n```python\nwarm_up(1)\n```\n"
    found = [(each.sentence, each.chunk, each.start, each.end) for each in citations.cite(text, [BREAD, OVEN]).values()]
    assert found == [("It is `heat`.", 1, 10, 10), ("That calls warm_up!", 1, 12, 12)]


def test_names_in_backticks_are_looked_up_exactly(bakery, engine_for):
    engine = engine_for(bakery)
    engine.reindex()
    text = (
        "`preheat_oven(degrees)` in `bakery/oven.py:6`, `till.py` and `bakery.till` use `MAX_HEAT`, "
        "not `frob_widget()`, "
        "`preheatOven`, `heat_oven`, `bakery/grill.py` or `bakery.frob_widget`.\n```\nnew_name = 1\n```"
    )
    unverified = names.unverified(engine._runtime.parts.index.snapshot, text)
    assert unverified == ["frob_widget", "preheatOven", "heat_oven", "bakery/grill.py"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use `heat`.", "Use `heat`. [\\[2\\]](file:///w/oven.py#L10)"),
        ("Use `frob()`, **now**.", "Use `frob()` (not in this workspace), **now**."),
        ("![x](http://a.invalid/i.png) [run](command:rm)", "x run"),
        ("<img src=x> at https://a.invalid/b.", "\\<img src=x> at `https://a.invalid/b`."),
        ("1. one\n2. two\n   - a_b", "1. one\n2. two\n   \n   - a_b"),
        ("```py\n<b>\nopen", "```py\n<b>\nopen\n```"),
    ],
)
def test_markdown(text, expected):
    assert rendered(text, ["frob"]) == expected


PIECES = [
    *"`[]()<>!*_\\|#&~:- \n\n\t",
    "```",
    "<b>",
    "![a](b)",
    "[a](b)",
    "<http://a.b>",
    "[a]: b",
    "heat()",
    "&lt;",
    "1.",
]
PIECES += ["http://a.b", "|-|", "    ", "> ", ". ", "&#xe000;0&#xe001;", "&#10;", "a", "\r", "\u2028"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
SEEDED = settings(derandomize=True, max_examples=1000, deadline=None, database=None)


def assert_safe(markdown):
    for parser in (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")):
        for token in (each for block in parser.parse(markdown) for each in [block, *(block.children or ())]):
            assert token.type not in ("image", "html_inline", "html_block"), markdown
            assert token.attrs.get("href", "file:///w/").startswith("file:///w/"), markdown


@SEEDED
@given(TEXTS)
@example("|a|b|\n|-|-|\n|`x\\|<b>`|`\\\\|<b>`|")
def test_no_text_becomes_html_an_image_or_a_foreign_link(text):
    assert_safe(rendered(text))


@SEEDED
@given(TEXTS)
def test_no_path_name_or_question_does_either(text):
    hit = Hit(text, OVEN.uri, 1, 1, "section", text, 1, {}, text, "")
    assert_safe(render.page(text, "", [hit]))
    assert_safe(f"- {markup.source(hit)}")
