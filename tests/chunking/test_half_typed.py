"""Code that is being typed, and text that no parser likes."""

from textwrap import dedent

import pytest

from fgt_lsp.chunking.code import repair
from tests.chunking.test_chunking import assert_covers, chunks, chunks_of, uses
from tests.chunking.test_languages import SAMPLES

TEXTS = {language: text for language, (text, _, _) in SAMPLES.items()} | {
    "python": """
        class Kite:
            def rise(self):
                return 1

            def fly(self, wind):
                return climb(wind, "up")

            def land(self):
                reel("in")
        """,
    "typescript": """
        class Kite {
          fly(wind: number) {
            return climb(wind, "up");
          }

          land() {
            reel("in");
          }
        }
        """,
    "go": """
        package sky

        func (k Kite) fly(wind int) int {
            return climb(wind, "up")
        }

        func (k Kite) land() {
            reel("in")
        }
        """,
    "rust": """
        impl Kite {
            pub fn fly(wind: u8) -> u8 {
                climb(wind, "up")
            }

            pub fn land() {
                reel("in");
            }
        }
        """,
}


def functions(lines, language):
    found = chunks("\n".join(lines), language)
    return {(each.name, each.start, each.end) for each in found if each.kind == "function"}


def keystrokes(language, word):
    """The functions beside `fly` in the finished text, and all those in each state of the line that has `word`."""
    lines = dedent(TEXTS[language]).strip().split("\n")
    others = {each for each in functions(lines, language) if not each[0].endswith("fly")}
    row = max(row for row, line in enumerate(lines) if word in line)
    typed = [lines[row][:stop] for stop in range(len(lines[row])) if lines[row][:stop].strip()]
    assert others and typed
    return others, {each: functions([*lines[:row], each, *lines[row + 1 :]], language) for each in typed}


@pytest.mark.parametrize("language", TEXTS)
def test_other_functions_keep_their_names_and_lines_while_a_statement_is_typed(language):
    others, states = keystrokes(language, "climb")
    assert [typed for typed, found in states.items() if not others <= found] == []


@pytest.mark.parametrize("language", TEXTS)
def test_other_functions_keep_their_names_and_one_edge_while_a_signature_is_typed(language):
    """A body that has no head yet may join its neighbour."""
    others, states = keystrokes(language, "fly")
    for typed, found in states.items():
        for name, start, end in others:
            assert any(each[0] == name and (each[1] == start or each[2] == end) for each in found), (typed, name)


def test_a_line_that_the_parser_does_not_see_still_has_its_references():
    text = TEXTS["go"].replace('climb(wind, "up")', 'climb_up("')
    [fly] = (each for each in chunks(text, "go") if "fly" in each.name)
    assert (fly.start, fly.end, fly.defines) == (3, 5, ("fly",)) and "climb_up" in uses(text, "go", fly)


def test_text_in_another_language_is_not_parsed_again(monkeypatch):
    tries = []
    monkeypatch.setattr(repair._Search, "_without", lambda _, reading, gaps: tries.append(gaps) or reading)
    assert_covers("<h1><p <a\n" * 500, "java")
    assert tries == []


HARD = {
    "one line": ("json", "{" + '"a":[1,{"b":2}],' * 60_000 + "}"),
    "brackets": ("json", "[\n" * 50_000),
    "stairs": ("yaml", "".join(" " * depth + "a:\n" for depth in range(1500))),
    "tables": ("toml", "[t]\na = 1\n" * 50_000),
    "open tags": ("html", "<h1><script <a\n" * 50_000),
    "open bodies": ("sql", "-- c\nCREATE FUNCTION f() AS $$ /* \n" * 20_000),
    "classes": ("java", "class A {\n" * 3000 + "}\n" * 3000),
    "modules": ("ruby", "module A\n" * 3000 + "end\n" * 3000),
    "conditions": ("c", "#if A\n" * 5000 + "int a;\n" + "#endif\n" * 5000),
}


@pytest.mark.timeout(20)  # a square of any of these sizes takes minutes
@pytest.mark.parametrize("name", HARD)
def test_deep_and_huge_texts_are_chunked(name):
    file_format, text = HARD[name]
    assert_covers(text, file_format)
    assert max(len(each.name) for each in chunks_of(text, file_format)) < 1000
