"""What the server does to a model's text: citations, the check of names, and safe Markdown."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fgt_lsp.answering.rendering import markup, render
from fgt_lsp.answering.verification import citations, names
from fgt_lsp.lsp.lenses import Lenses
from fgt_lsp.results import Citation, Hit, Link
from tests.support import write

OVEN = Hit(
    "oven.py", "file:///w/oven.py", 10, 12, "function", "heat", 1, {}, "", "def heat():\n    x = 1\n    warm_up(x)"
)
BREAD = Hit("bread.py", "file:///w/bread.py", 1, 1, "module", "", 1, {}, "", "heat()")
SHOP = """
    class Counter:
        def ring_bell(self): ...


    class Shop(Counter):
        def take_order(self):
            self.ring_bell(brass, loudly)
            self.orders += 1

        def close(self):
            self.orders = 0
            self.ring_bell(brass, loudly)
    """


def rendered(text):
    links = {"heat": Link("heat", OVEN.path, OVEN.uri, 10)}
    cited = {stop: Citation("", 1, 10, 10) for start, stop in citations.sentences(text) if "heat" in text[start:stop]}
    return render.render(text, [BREAD, OVEN], cited, names.Checked(["frob", "frob_it"], links))


def test_only_what_begins_a_line_is_escaped_as_such():
    assert rendered("- `a`: one `b`-two\n\n\\# three") == "- `a`: one `b`-two\n\n\\# three"


@pytest.fixture
def checked(bakery, engine_for):
    engine = engine_for(
        write(bakery, {"bakery/shop.py": SHOP, "bakery/van.py": "class Van:\n    def drive(self): ...\n"})
    )
    engine.reindex()
    snapshot, chunks = engine.session.runtime.parts.index.snapshot, engine.search("oven tax shop order").hits

    def check(text, question="", is_new_code=False):
        found = names.check(snapshot, text, question, chunks, is_new_code=is_new_code)
        cited = citations.cite(snapshot, text, chunks, found).values()
        return SimpleNamespace(**vars(found), cited=[(chunks[each.chunk].path, each.start, each.end) for each in cited])

    check.chunks = chunks
    return check


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("`preheat_oven` warms the oven up, never past its limit.", [("bakery/oven.py", 6, 8)]),
        ("`add_sales_tax` rounds the price. Bread is tasty and cheap.", [("bakery/till.py", 1, 3)]),
        ("`add_sales_tax` sends an invoice to the accountant by mail.", []),
        ("`add_sales_tax` and `frob_widget` round the price.", []),
        ("`add_sales_tax` in `bakery/oven.py` rounds the price.", []),
        ("```python\nadd_sales_tax(price)\n```", []),
    ],
)
def test_a_sentence_is_cited_only_where_lines_support_it(checked, text, cited):
    assert checked(text).cited == cited


def test_sentences_end_outside_code_and_abbreviations():
    parts = ["`a` is hot.", "It calls `b. c`, e.g. at noon!", "它很热。", "Last one"]
    text = f"{parts[0]} {parts[1]} {parts[2]}\nThe steps:\n1. {parts[3]}\n```\nNo. Code.\n```"
    assert [text[start:stop] for start, stop in citations.sentences(text)] == parts


def test_a_lens_sits_on_the_first_cited_line():
    cited = Lenses("a1", "Why?", [OVEN], [Citation("", 0, 12, 12), Citation("", 0, 11, 12)])
    [lens] = cited.in_file(Path("/w/oven.py"), "\n" * 9 + OVEN.text)
    assert lens.range.start.line + 1 == 11


@pytest.mark.parametrize(
    ("text", "unverified"),
    [
        ("`preheat_oven(degrees)` in `bakery/oven.py:6`, `till.py` and `bakery.till` use `MAX_HEAT`", []),
        (
            "`frob_widget()`, `preheatOven`, `heat_oven` or `bakery/grill.py`",
            ["frob_widget", "preheatOven", "heat_oven", "bakery/grill.py"],
        ),
        (
            "It calls frob_widget, then grill() in grill.py, and the Toaster class.",
            ["frob_widget", "grill", "grill.py", "Toaster"],
        ),
        ("它调用frob_widget函数", ["frob_widget"]),
        ("`ValueError`, `isinstance` and __init__ belong to the language, e.g. in Python.", []),
        ("`Shop.take_order` and `Shop.ring_bell` exist, but not `Shop.drive`.", ["Shop.drive"]),
        ("```python\nresult = frob_widget(1)\n```", ["frob_widget"]),
    ],
)
def test_names_are_looked_up_exactly(checked, text, unverified):
    assert checked(text).unverified == unverified


def test_the_question_and_new_code_may_bring_names(checked):
    assert checked("There is no `frob_widget`.", "Is there a frob_widget?").unverified == []
    code = "```python\ndef cool_oven(by_degrees):\n    return open_door(by_degrees)\n```\nAdd `cool_oven`."
    assert checked(code, is_new_code=True).unverified == ["open_door"]
    assert "cool_oven" in checked(code).unverified


def test_real_names_lead_to_their_definitions(checked):
    links = checked("`preheat_oven()`, Shop.take_order, `till.py` and `len`").links
    assert {name: (link.path, link.line) for name, link in links.items()} == {
        "preheat_oven": ("bakery/oven.py", 6),
        "Shop.take_order": ("bakery/shop.py", 6),
        "till.py": ("bakery/till.py", 1),
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use `heat`.", "Use [`heat`](file:///w/oven.py#L10). [\\[2\\]](file:///w/oven.py#L10)"),
        ("Use `frob()`, **now**.", "Use `frob()` (not in this workspace), **now**."),
        ("Use frob_it.", "Use `frob_it` (not in this workspace)."),
        ("```\nfrob()\n```", "```\nfrob()\n```\n\nNot in this workspace: `frob`"),
        ("![x](http://a.invalid/i.png) [run](command:rm)", "x run"),
        ("<img src=x> at https://a.invalid/b.", "\\<img src=x> at `https://a.invalid/b`."),
        ("1. one\n2. two\n   - a_b", "1. one\n2. two\n   \n   - a_b"),
        ("```py\n<b>\nopen", "```py\n<b>\nopen\n```"),
    ],
)
def test_markdown(text, expected):
    assert rendered(text) == expected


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
PIECES += ["http://a.b", "|-|", "    ", "> ", ". ", "&#xe000;0&#xe001;", "&#10;", "a", "\r", "\u2028", "frob_it"]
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
