"""A model that goes in circles."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fgt_lsp.models.repeats import Repeats

FIRST = "The oven is heated before any bread goes in."


def shown(text, size=3):
    repeats = Repeats()
    return "".join(repeats.without(text[at : at + size] for at in range(0, len(text), size))), repeats.looped


@pytest.mark.parametrize(
    ("text", "expected", "looped"),
    [
        (f"{FIRST} {FIRST} Then it bakes.", f"{FIRST} Then it bakes.", False),
        (f"{FIRST} " * 20, FIRST, True),
        ("".join(f"{number}. {FIRST}\n" for number in range(1, 9)), f"1. {FIRST}\n\n", True),
        ("- `heat`\n" * 9, "- `heat`\n" * 2, True),
    ],
)
def test_repeats_are_dropped_and_a_loop_ends(text, expected, looped):
    got, ended = shown(text)
    assert (got.strip(), ended) == (expected.strip(), looped)


def test_a_run_inside_a_sentence_ends():
    got, looped = shown("It calls " + "`a_b`, `c_d`, " * 100)
    assert looped and len(got) < 100


@pytest.mark.parametrize(
    "text",
    [
        "".join(
            f"`{name}` sends a request to the given address and returns the reply.\n" for name in ("get", "put", "post")
        ),
        "```python\n" + "self.assertEqual(first_value, second_value)\n" * 4 + "```",
        "".join(f"{at}. Then `step_{at}` runs. [oven.py:{at}-9] [src/oven.py:2{at}]\n" for at in range(1, 7)),
        "".join(f"- On {at} it changes.\n  The method becomes GET [a.py:{at}].\n" for at in (301, 302, 303)),
        "| a | b |\n|" + "-" * 80 + "|---|",
    ],
)
def test_what_only_looks_alike_stays(text):
    assert shown(text) == (text, False)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([FIRST, " ", "\n", "It bakes well.", "`a.b`", "1."]), max_size=8).map("".join),
    st.integers(1, 9),
)
def test_nothing_is_added_or_reordered(text, size):
    rest = iter(text)
    assert all(letter in rest for letter in shown(text, size)[0])
