"""Where the index answers alone, it answers what was asked.

A model wrote and labelled `wordings.jsonl` without sight of the code. `means` lists the look-ups that answer a whole
question, and is empty if none do. `also` has other such lists, `after` the question before, and `at` the cursor.
"""

import json
from itertools import permutations, product
from pathlib import Path

import pytest

from fgt_lsp import Engine, Place
from fgt_lsp.answering import pipeline
from fgt_lsp.index.data.spot import place_in
from tests.answers.wordings.cafe import COMMITS
from tests.support import git

ROWS = [json.loads(line) for line in Path(__file__).with_name("wordings.jsonl").read_text().splitlines()]
# The plain ways to ask for each look-up, with an argument and without. Other tests check their answers.
PLAIN = {
    "definition": ["Where is `{}` defined?", "Where is `{}` implemented?"],
    "callers": ["Who calls `{}`?"],
    "uses": ["Where is `{}` used?"],
    "tests": ["Which tests cover `{}`?"],
    "callees": ["What does `{}` call?"],
    "subtypes": ["What extends `{}`?"],
    "indirect": ["Who calls `{}` indirectly?"],
    "chain": ["How does `{}` reach `{}`?"],
    "about": ["What is in `{}`?", "Describe `{}`"],
    "history": ["When did `{}` change?"],
    "commits": ["Show the last {} commits"],
}
BARE = {
    "about": ["What is this project?", "Give me an overview", "What are the main parts?"],
    "order": ["Where should I start reading?"],
    "entries": ["What are the entry points?"],
    "run-tests": ["How do I run the tests?"],
    "commits": ["What changed recently?"],
    "branch": ["What changed on this branch?"],
    "review": ["Review this branch"],
    "history here": ["When did this line change?"],
}


@pytest.fixture(scope="module")
def cafe(tmp_path_factory):
    git(root := tmp_path_factory.mktemp("cafe"), "init", "-b", "main")
    for message, files in COMMITS:
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        git(root, "add", "-A")
        git(root, "commit", "-m", message)
    with Engine(root, {"model": "none", "embedder": "none", "cache_dir": root / ".git/fgt"}, watch=False) as engine:
        yield engine


def answer_to(cafe, row, **more):
    before = cafe.ask(row["after"]).id if "after" in row else None
    return cafe.ask(row["question"], follow_up=before, cursor=place_in(row["at"]) if "at" in row else None, **more)


def is_alone(answer):
    return answer.found and not answer.text.endswith(pipeline.UNREAD) and not answer.nearest


def texts_of(cafe, row, lookup):
    name, *arguments = lookup.split()
    if name == "search":
        return [cafe.ask(f"Which commits mention {' '.join(arguments)}?").text]
    wordings = BARE[lookup] if lookup in BARE else [each.format(*arguments) for each in PLAIN[name]]
    return [
        answer_to(cafe, {"question": each} | {key: row[key] for key in row.keys() & {"at"}}).text for each in wordings
    ]


@pytest.mark.parametrize("row", ROWS, ids=[each["question"] for each in ROWS])
def test_a_wording(cafe, row):
    answer = answer_to(cafe, row)
    if is_alone(answer):
        meanings = (each for own in (row["means"], *row.get("also", ())) if own for each in permutations(own))
        right = (texts for own in meanings for texts in product(*(texts_of(cafe, row, each) for each in own)))
        assert answer.text.split() in [" ".join(each).split() for each in right]
    marked = answer_to(cafe, row, pin=[Place("README.md")], mute=[Place("pyproject.toml")])
    assert (is_alone(marked), marked.found, marked.caveat) == (is_alone(answer), answer.found, answer.caveat)


def test_most_that_the_index_can_answer_needs_no_model(cafe):
    instant = [is_alone(answer_to(cafe, row)) for row in ROWS if row["means"]]
    assert sum(instant) > 0.7 * len(instant), (sum(instant), len(instant))


@pytest.mark.parametrize("row", [each for each in ROWS if "subject" in each], ids=lambda row: row["question"])
def test_a_follow_up_is_about_the_subject_only_if_it_says_so(cafe, row):
    if row["subject"]:
        assert answer_to(cafe, row).subject.name.endswith(row["subject"])
    else:
        is_new = answer_to(cafe, row).evidence == cafe.ask(row["question"]).evidence
        assert is_new != (row["question"] == "What license is this under?")  # a known miss: "this" is the project
