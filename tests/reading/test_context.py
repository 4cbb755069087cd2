"""What a large model reads in its first request, and how it cites that."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fgt_lsp import Hit, Place
from fgt_lsp.answering.context import numbered
from tests.reading.conftest import QUESTION, says, text_of
from tests.support import write

FINE = says("Seven times.")
MANY = {
    f"mailer/route_{file}.py": "".join(
        f"def deliver_by_{file}_{own}(letter):\n" + "".join(f"    letter.stamp({file}, {own}, {n})\n" for n in range(9))
        for own in range(20)
    )
    for file in range(30)
}


def test_it_reads_whole_definitions_with_their_constants_and_callees(reader):
    answer = (engine := reader(FINE)).ask("What does send_with_retries do when it gives up?")
    sent = text_of(engine.seen[0])
    assert "File mailer/transport.py" in sent and "27 def send_with_retries(transport: Transport, letter):\n" in sent
    assert "1 MAX_ATTEMPTS = 7" in sent and "return encode_letter(letter)" in sent and "one short sentence" not in sent
    for hit in answer.chunks:
        assert all(f"{number} {line}\n" in sent for number, line in numbered.lines_of(hit))
        assert hit.text == engine.show(Place(hit.path, hit.start, hit.end)).quotes[0].text
    own = [hit.start for hit in answer.chunks if hit.path == "mailer/transport.py"]
    assert own == sorted(own) and answer.chunks[0].path == answer.evidence[0].path


@pytest.mark.parametrize(
    ("tokens", "least", "most"), [(None, 34_000, 45_000), (2000, 6000, 12_000), (32_000, 110_000, 135_000)]
)
def test_the_budget_is_filled(reader, mailer, tokens, least, most):
    write(mailer, MANY)
    (engine := reader(FINE, context_tokens=tokens)).ask("How is a letter stamped when it is delivered?")
    assert least < len(text_of(engine.seen[0])) < most


@pytest.mark.parametrize("own", [{"reads": "evidence"}, {"threshold": 0.5}])
def test_it_can_be_kept_to_the_evidence(reader, own):
    answer = (engine := reader(FINE, **own)).ask(QUESTION)
    assert sorted(hit.text for hit in answer.chunks) == sorted(quote.text for quote in answer.evidence)
    assert "tools" not in engine.seen[0]


def test_a_muted_line_is_not_read_and_a_pin_comes_first(reader):
    engine, muted = reader(FINE), [Place("mailer/limits.py", 1), Place("mailer/transport.py", 32)]
    answer = engine.ask(QUESTION, pin=[Place("gateway/gateway.go")], mute=muted)
    assert "= 7" not in text_of(engine.seen[0]) and "gave up" not in text_of(engine.seen[0])
    assert answer.chunks[0].path == "gateway/gateway.go"


def test_a_small_model_is_asked_for_one_sentence_and_gets_no_tools(reader):
    (engine := reader(FINE, model="granite3.3:2b")).ask(QUESTION)
    assert "one short sentence" in text_of(engine.seen[0]) and "tools" not in engine.seen[0]


def test_a_follow_up_on_the_subject_keeps_the_prompt_and_a_new_topic_does_not(reader):
    engine = reader(FINE)
    first = engine.ask("What does send_with_retries do?")
    engine.ask("What does it raise?", follow_up=first.id)
    engine.ask("How long is the wait for the server's greeting?", follow_up=first.id)
    opening, same, other = (request["messages"] for request in engine.seen)
    assert same[:2] == opening and [each["content"] for each in other[1:3]] == [first.question, first.text]


def test_a_follow_up_with_a_long_pin_reads_all_of_it(reader, mailer):
    write(mailer, {"far.rb": "".join(f"def fire_{own}\n  glaze({own})\nend\n\n" for own in range(100))})
    first = (engine := reader(FINE, context_tokens=3000)).ask("What does send_with_retries do?")
    engine.ask("What does it raise?", follow_up=first.id, pin=[Place("far.rb")])
    assert all(f"glaze({own})" in text_of(engine.seen[1]) for own in range(100)) and not engine.events.notices


@pytest.mark.parametrize(
    ("text", "cited", "unsupported"),
    [
        ("It makes 7 attempts [limits.py:1].", [("limits.py", 1, 1)], []),
        ("It makes 7 attempts. [mailer/limits.py:1] Done.", [("limits.py", 1, 1)], []),
        (
            "It makes 7 attempts (`limits.py:1`, `transport.py:29-30`).",
            [("limits.py", 1, 1), ("transport.py", 29, 30)],
            [],
        ),
        (
            "1. Each attempt calls `deliver` [transport.py:29\u201330, 32]",
            [("transport.py", 29, 30), ("transport.py", 32, 32)],
            [],
        ),
        ("No. It raises `TimeoutError` [transport.py:32-90].", [("transport.py", 32, 32)], []),
        ("Purple wombats juggle marmalade [transport.py:900].", [], ["transport.py:900"]),
        ("Purple wombats juggle marmalade [limits.py:1].", [], []),
        ("Bananas are yellow [limits.py:1].", [], []),
        ("\u91cd\u8bd5\u6b21\u6570\u6709\u4e0a\u9650 [limits.py:1]\u3002", [("limits.py", 1, 1)], []),
        ("It makes 7 attempts [limits.py:1](mailer/limits.py#L1).", [("limits.py", 1, 1)], []),
        ("Purple wombats juggle [transport.py:900-910].", [], ["transport.py:900-910"]),
        ("It calls `frob_widget` for each attempt [transport.py:29].", [], []),
    ],
)
def test_a_model_cites_only_lines_that_it_read(reader, text, cited, unsupported):
    answer = reader(says(text)).ask(QUESTION)
    places = [
        (answer.chunks[each.chunk].path.removeprefix("mailer/"), each.start, each.end) for each in answer.citations
    ]
    assert (places, answer.unsupported, answer.text) == (cited, unsupported, text)
    assert answer.markdown.count("[\\[") == len(cited) and not any(".py:" in each.sentence for each in answer.citations)
    assert not cited or ".py:" not in answer.markdown


LINES = [f"line {number}" for number in range(1, 41)]
SPANS = st.tuples(st.sampled_from("ab"), st.integers(1, 30), st.integers(0, 9))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(SPANS, max_size=8))
def test_excerpts_that_overlap_show_each_line_once(spans):
    hits = [Hit(p, p, at, at + n, "block", "", 1, {}, "", "\n".join(LINES[at - 1 : at + n])) for p, at, n in spans]
    shown = [(hit.path, *line) for hit in numbered.arranged(hits) for line in numbered.lines_of(hit)]
    assert sorted(shown) == sorted({(p, own, f"line {own}") for p, at, n in spans for own in range(at, at + n + 1)})
