from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fgt_lsp.chunking import chunker
from fgt_lsp.chunking.chunk import MAX_CHUNK_CHARS
from fgt_lsp.chunking.formats import BY_SUFFIX
from fgt_lsp.occurrences.model import Use

FORMATS = sorted({*BY_SUFFIX.values(), "text"} - {"notebook"})


def chunks_of(text, file_format):
    return chunker.chunk_text(text, file_format)[0]


def uses(text, file_format, chunk):
    """The names that one of `chunks(text, file_format)` uses."""
    found = chunker.chunk_text(dedent(text).lstrip("\n") + "\n" * 60, file_format)[1].uses
    return tuple(dict.fromkeys(use.name for use in map(Use._make, found) if chunk.start <= use.line <= chunk.end))


def chunks(text, file_format):
    """Blank lines at the end make the file too long to be one chunk."""
    return chunks_of(dedent(text).lstrip("\n") + "\n" * 60, file_format)


def outline(text, file_format):
    return [f"{each.start}-{each.end} {each.kind} {each.name}".strip() for each in chunks(text, file_format)]


def test_python_keeps_decorators_and_comments_with_their_definition():
    text = """
        import os

        # Why it is cached.
        @cache
        def home():
            return os.environ["HOME"]

        class Kite:
            size = 3

            async def fly(self):
                return home()
        print(Kite)
        """
    expected = ["1-1 module", "3-6 function home", "8-9 class Kite", "11-12 function Kite.fly", "13-13 module"]
    assert outline(text, "python") == expected
    _, _, kite, fly, _ = chunks(text, "python")
    assert (kite.defines, fly.defines) == (("Kite", "size"), ("fly",))
    assert uses(text, "python", fly) == ("home",)


def test_javascript():
    text = """
        /** Adds. */
        export function add(a, b) { return a + b }
        const halve = (x) => x / 2;
        class Kite {
          fly() { return add(1, 2) }
        }
        """
    assert outline(text, "javascript") == [
        "1-2 function add",
        "3-3 function halve",
        "4-4 class Kite",
        "5-6 function Kite.fly",
    ]


def test_typescript():
    text = """
        export interface Shape { area(): number }
        export type Id = string;
        export function area(shape: Shape): number {
          return shape.area();
        }
        """
    found = chunks(text, "typescript")
    assert [each.name for each in found] == ["Shape", "Id", "area"]
    assert "Shape" in uses(text, "typescript", found[2])


def test_go_names_a_method_by_its_receiver():
    text = """
        package sky

        type Kite struct{ size int }

        // Fly flies.
        func (k *Kite) Fly() int { return lift(k.size) }
        func lift(n int) int { return n }
        """
    assert outline(text, "go") == ["1-1 module", "3-3 class Kite", "5-6 function Kite.Fly", "7-7 function lift"]


def test_rust_names_a_method_by_its_impl():
    text = """
        #[derive(Debug)]
        pub struct Kite<T> { size: T }

        impl<T> Kite<T> {
            /// Flies.
            pub fn fly(&self) {}
        }
        """
    assert outline(text, "rust") == ["1-2 class Kite", "4-4 class Kite", "5-7 function Kite.fly"]


def test_markdown_is_cut_at_headings_outside_code():
    text = "Intro\n\n# One\n```sh\n# a comment\n```\n\nTwo\n---\nSee `make_kite`.\n"
    assert outline(text, "markdown") == ["1-1 section", "3-6 section One", "8-10 section Two"]
    assert uses(text, "markdown", chunks(text, "markdown")[2]) == ("make_kite",)


def test_a_heading_loses_its_closing_hashes_only():
    assert [each.name for each in chunks("# Using C#\nOne.\n## Next ##\nTwo.", "markdown")] == ["Using C#", "Next"]


@pytest.mark.parametrize("column", [r"id int COMMENT 'it\'s'", "begin date", r"drive text DEFAULT 'C:\'"])
def test_a_table_ends_at_its_semicolon(column):
    table = chunks(f"CREATE TABLE a (\n  {column}\n);\n" + "INSERT INTO b VALUES (1);\n" * 30, "sql")[0]
    assert (table.name, table.end - table.start) == ("a", 2)


def test_restructuredtext_is_cut_at_titles():
    assert outline("=====\nKites\n=====\nText\n\nTails\n-----\nMore\n", "rst") == [
        "1-4 section Kites",
        "6-8 section Tails",
    ]


def test_other_text_is_cut_into_blocks_of_fifty_lines():
    assert outline("word\n" * 120, "text") == ["1-50 block", "51-100 block", "101-120 block"]


def test_a_small_file_is_one_chunk_that_knows_all_its_names():
    [chunk] = chunks_of("def a():\n    pass\n\ndef b():\n    pass\n", "python")
    assert (chunk.start, chunk.end, chunk.kind, chunk.defines) == (1, 5, "module", ("a", "b"))


def test_a_long_function_is_split_and_each_piece_keeps_its_name():
    lines = ["def long():", *(f"    value_{number} = {number}" for number in range(600))]
    found = chunks_of("\n".join(lines), "python")
    assert len(found) > 3 and {each.name for each in found} == {"long"}
    assert all(len("\n".join(lines[each.start - 1 : each.end])) <= MAX_CHUNK_CHARS for each in found)


def test_form_feeds_and_separators_do_not_count_as_line_ends():
    assert outline("x = '\u2028'\n\f\ndef late():\n    pass\n", "python")[-1] == "3-4 function late"


@pytest.mark.parametrize(
    ("text", "file_format"),
    [
        ("".join(" " * depth + "if x:\n" for depth in range(900)) + " " * 900 + "pass\n", "python"),
        ("# comment\n" * 50_000 + "def f(): pass\n", "python"),
        ("function f() {\n" * 5000 + "}\n" * 5000, "javascript"),
        ("mod m {\n" * 5000 + "}\n" * 5000, "rust"),
    ],
    ids=["indentation", "comments", "functions", "modules"],
)
def test_what_crashes_or_stalls_a_parser_is_still_chunked(text, file_format):
    assert_covers(text, file_format)


PIECES = [
    "def f():",
    "class A:",
    "    ",
    "\t",
    "pass",
    "@x",
    "# c",
    "// c",
    "/*",
    "*/",
    "function g() {",
    "}",
    "(",
    "é🐙",
]
PIECES += ["func (k K) M() {", "impl A {", "fn h() {", "===", "# T", "```", "x" * 900, "\f", '"""', *["\n"] * 8]
PIECES += ["<?php ", "end", "private", "#if A", "#else", "#endif", "API_X ", "int m() {", ";"]
PIECES += [
    "CREATE FUNCTION s() AS $$",
    "<script>",
    "</script>",
    "<h1>",
    "- ",
    "k:",
    '"k": {',
    "[t]",
    "k = 1",
    *["\n"] * 6,
]


@settings(derandomize=True, max_examples=1000, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=120).map("".join), st.sampled_from(FORMATS))
def test_every_line_is_in_exactly_one_chunk(text, file_format):
    assert_covers(text + "\n" * 60, file_format)


def assert_covers(text, file_format):
    covered = [line for each in chunks_of(text, file_format) for line in range(each.start, each.end + 1)]
    assert covered == sorted(set(covered))
    assert {number for number, line in enumerate(text.split("\n"), 1) if line.strip()} <= set(covered)
