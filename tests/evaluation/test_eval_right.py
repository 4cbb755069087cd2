"""`fgt eval`: right answers, answers of the index, and the folders of the release."""

import json
from pathlib import Path

import pytest

from fgt_lsp import UsageError
from fgt_lsp.engine.configuration import Configuration
from fgt_lsp.evaluation import catalog, measures, questions, runner
from fgt_lsp.evaluation.ledger import Entry
from fgt_lsp.evaluation.questions import Lines, Question
from fgt_lsp.evaluation.reporting import report, summary
from fgt_lsp.models.remote.model import RemoteModel
from fgt_lsp.settings.keys import Settings
from tests.evaluation.test_eval import OVEN
from tests.support import MODEL, Recorder, write
from tests.test_endpoint import saying

pytestmark = pytest.mark.slow

CALLERS = {
    "question": "Who calls preheat_oven?",
    "kind": "callers",
    "must": ["bake_bread"],
    "terms": ["bake_bread"],
    "spans": [{"path": "bakery/bread.py", "start": 6, "end": 6}],
}
# Each release wrote the trials that have its name, for `signals` and `context` on OVEN, with these settings.
RELEASED_SETTINGS = {"model": MODEL, "precision": "float32", "device": "cpu", "max_new_tokens": 2, "focus": 0.15}


@pytest.fixture
def evaluate(bakery, tmp_path):
    """Gives the report as JSON. It leaves its folder in `.out`, and the last run's notices in `.notices`."""

    def run(names, rows, **settings):
        file, events = write(tmp_path, {"q.jsonl": "\n".join(map(json.dumps, rows))}) / "q.jsonl", Recorder()
        configuration = Configuration.read([bakery], {"embedder": "none"} | settings, "the test").checked()
        run.notices = events.notices
        return report.to_json(runner.run(runner.Plan(names, file, None, run.out, True), configuration, events))

    run.out = tmp_path / "out"
    return run


def trials(folder):
    return [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]


def means(found, experiment, arm):
    return {name: each["value"] for name, each in found["experiments"][experiment]["arms"][arm]["means"].items()}


@pytest.mark.parametrize(
    ("kind", "text", "is_right"),
    [
        ("fact", "The LIMIT\nis 260.", True),
        ("fact", "The limit is 2600.", False),
        ("fact", "It is 260.", False),
        ("fact", "The limit is 260, or none.", False),
        ("fact", "The limit is 260.\n\nOr none.", True),
        ("fact", "See below.\n\nThe limit is 260.", False),
        ("list", "See below.\n\nThe limit is 260.", True),
        ("fact", "```\nnone\n```\n\nThe limit is 260.", True),
        ("list", "```\nthe limit is 260\n``` or ```\nthe limit is 260", False),
        ("fact", "so " * 57 + "limit is 260", True),
        ("fact", "so " * 58 + "limit is 260", False),
        ("flow", "so " * 147 + "limit is 260", True),
        ("flow", "so " * 148 + "limit is 260", False),
    ],
)
def test_only_the_opening_makes_an_answer_right(kind, text, is_right):
    question = Question("", kind=kind, must=("limit is", r"\b260\b"), wrong=("none",))
    assert measures.is_right(question, text) == is_right


def test_a_refusal_is_right_only_for_a_false_premise():
    asked = [Question("", kind=kind, must=("nothing",)) for kind in ("premise", "fact")]
    assert [measures.is_right(each, "Nothing is about that.", is_refusal=True) for each in asked] == [True, False]


def test_only_the_first_citation_counts():
    question, on, off = Question("", spans=(Lines("a", 5, 9),)), Lines("a", 9, 12), Lines("a", 10, 12)
    cited = ([on, off], [off, on], [Lines("b", 5, 9)], [])
    assert [measures.cites_evidence(question, each) for each in cited] == [True, False, False, False]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"must": ["a", "("]}, "number 2 of `must` is no regular expression"),
        ({"must": ["a"], "wrong": ["a{99999999999}"]}, "number 1 of `wrong`"),
        ({"must": True}, "`must` must be a list"),
    ],
)
def test_a_bad_pattern_is_named(tmp_path, fields, words):
    rows = [{"question": "a", "must": [" no "]}, {"question": "b"} | fields]
    file = write(tmp_path, {"q": "\n".join(map(json.dumps, rows))}) / "q"
    with pytest.raises(UsageError, match=f"Line 2 of .*{words}"):
        questions.read(file)


def test_the_model_the_index_and_a_refusal_are_each_measured_as_what_they_are(evaluate, monkeypatch):
    monkeypatch.setattr(RemoteModel, "is_quick", False)  # or nothing is refused
    kafka = "How does the Kafka consumer import its offsets from the broker?"
    rows = [OVEN | {"kind": "fact", "must": ["260"]}, CALLERS, {"question": kafka, "kind": "premise", "must": ["x"]}]
    with saying("`preheat_oven` limits the heat to 999 degrees.") as server:
        found = evaluate(["right"], rows, endpoint=server.url)
        asked = len(server.seen)
        assert evaluate(["right"], rows, endpoint=server.url) == found and len(server.seen) == asked
        yours = {row["kind"]: row["values"] for row in trials(evaluate.out) if row["arm"] == "yours"}
        rows[0]["must"] = ["999"]
        assert means(evaluate(["right"], rows, endpoint=server.url), "right", "yours")["right"] == 1
    names = ("right", "by_index", "refused", "unsupported", "evidence")
    assert {kind: [values.get(name) for name in names] for kind, values in yours.items()} == {
        "fact": [0, 0, 0, 1, 1],
        "callers": [1, 1, 0, 0, 1],
        "premise": [1, 0, 1, None, None],
    }
    assert yours["callers"]["first_cited"] == 1 and all(each["total_seconds"] > 0 for each in yours.values())
    right, page = found["experiments"]["right"], (evaluate.out / "report.md").read_text()
    assert list(right["arms"]) == ["yours", "reads evidence", "reads chunks"]  # an endpoint has no focus
    assert [each["value"] for each in right["findings"].values()] == [2 / 3, 0, 1, 1]
    assert all(f"- **{label}**: " in page for label in ("Right", "Evidence shown", "First citation", "By the index"))


def test_arms_that_test_the_selection_read_chunks_and_never_ask_the_index(evaluate):
    with saying("It is called somewhere.") as server:
        evaluate(["answers", "repeats", "thresholds", "context", "levels"], [CALLERS, OVEN], endpoint=server.url)
    rows = [row for row in trials(evaluate.out) if row["values"]]
    by_index = {(row["experiment"], row["arm"]) for row in rows if row["values"]["by_index"]}
    assert by_index == {("answers", "yours"), *(("repeats", f"run {number}") for number in (1, 2, 3))}
    assert not any(row["values"]["refused"] for row in rows)
    read = {(row["experiment"], row["arm"]): row["details"]["read"] for row in rows if not row["kind"]}
    assert ["bakery/oven.py", 1, 8] in read["thresholds", "yours"]
    assert read["thresholds", "yours"] == read["answers", "chunks"] != read["answers", "yours"]


@pytest.mark.parametrize(
    ("reads", "experiment", "arm", "suggested"),
    [
        ("evidence", "right", "reads chunks", {"reads": "chunks"}),
        ("chunks", "right", "reads evidence", {"reads": "evidence"}),
        ("chunks", "thresholds", "0.1, no floor", {"threshold": 0.1, "min_chunks": 0}),
        ("evidence", "thresholds", "0.1, no floor", {}),
    ],
)
def test_a_suggestion_holds_for_what_the_users_model_reads(reads, experiment, arm, suggested):
    entries = [
        Entry("", "w", "", experiment, name, str(number), values={"right": value, "terms": value})
        for name, value in (("yours", 0), (arm, 1))
        for number in range(12)
    ]
    result = summary.of(entries, catalog.Scope(Settings(reads=reads), 8192, True, False), {})
    assert report.to_json(result)["suggested"] == suggested
    assert ("Set " in report.advice(result)[0]) == bool(suggested)


@pytest.mark.real_model
@pytest.mark.parametrize(("release", "pipeline"), [("d38228d", 1), ("80674be", 2)])
def test_a_folder_of_a_release_opens_and_none_of_its_results_is_taken_for_new(
    evaluate, bakery, model_folder, release, pipeline
):
    before = (
        Path(__file__).with_name(f"{release}.jsonl").read_text().replace('"ROOT"', json.dumps(str(bakery.resolve())))
    )
    old = {
        "report.md": "# Then",
        "report.json": json.dumps({"pipeline": 2} if pipeline == 2 else {}),
        "context.png": "bars",
    }
    write(evaluate.out, old | {"trials.jsonl": before})

    for _ in range(2):  # the second run has nothing to add
        found = evaluate(["signals"], [OVEN], **RELEASED_SETTINGS)
        assert (evaluate.out / "trials.jsonl").read_text().startswith(before)
        added = trials(evaluate.out)[before.count("\n") :]
        assert [row["arm"] for row in added] == ["combined", "keyword", "name", "BM25"]
    assert (list(found["experiments"]), found["outdated"]) == (["signals"], {"context": 2})
    assert "are left out: 2." in (evaluate.out / "report.md").read_text()
    assert {each.name: each.read_text() for each in (evaluate.out / f"pipeline-{pipeline}").iterdir()} == old
