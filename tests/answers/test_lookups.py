"""Questions that the index answers by itself."""

import pytest

from fgt_lsp import Cancelled, Place
from fgt_lsp.answering import pipeline
from fgt_lsp.question.reading import read
from tests.answers.conftest import lines_of
from tests.support import write


def named(answer):
    return [link.name for link in answer.links]


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("Where is encode_letter defined?", ["encode_letter"]),
        ("Which file defines the SecureSmtp class?", ["SecureSmtp"]),
        ("Who calls send_with_retries?", ["send_with_retries", "flush_outbox", "test_first_attempt"]),
        ("where is `encode_letter()` called from", ["encode_letter", "Smtp.deliver"]),
        ("List all callers of Smtp.deliver", ["Smtp.deliver", "send_with_retries"]),
        ("Where is MAX_ATTEMPTS used?", ["MAX_ATTEMPTS", "send_with_retries"]),
        ("Which tests cover send_with_retries?", ["send_with_retries", "test_first_attempt"]),
        ("What does flush_outbox call?", ["flush_outbox", "Smtp", "send_with_retries"]),
        ("What are the subclasses of Transport?", ["Transport", "Smtp", "SecureSmtp"]),
        ("What overrides Transport.deliver?", ["Transport.deliver", "Smtp.deliver"]),
        ("Which types implement Sender?", ["Sender", "Pager"]),
        (
            "Who calls encode_letter indirectly?",
            ["encode_letter", "Smtp.deliver", "send_with_retries", "flush_outbox", "test_first_attempt"],
        ),
        ("Which classes inherit directly from Transport?", ["Transport", "Smtp"]),
        (
            "How does flush_outbox reach encode_letter?",
            ["flush_outbox", "encode_letter", "send_with_retries", "Smtp.deliver"],
        ),
    ],
)
def test_the_index_answers_with_links_and_lines(mailer, engine_for, question, names):
    engine = engine_for(mailer)
    answer = engine.ask(question)
    assert (answer.source, answer.found, sorted(named(answer))) == ("index", True, sorted(names))
    assert engine.status().model.state == "unloaded"
    assert all(f"[`{name}`](file://" in answer.markdown for name in names)
    assert answer.citations
    for cited in answer.citations:
        chunk = answer.chunks[cited.chunk]
        assert cited.sentence in answer.text
        assert f"{chunk.path}:" in cited.sentence
    assert engine.evidence(question).quotes == answer.evidence


@pytest.mark.parametrize(
    "question",
    [
        "Which calls lead from flush_outbox to encode_letter?",
        "What does flush_outbox go through until encode_letter?",
        "What sits between flush_outbox and encode_letter?",
        "Trace flush_outbox down to encode_letter.",
        "Walk me from flush_outbox to encode_letter",
        "By what route does flush_outbox come to call encode_letter?",
        "How is encode_letter reached from flush_outbox?",
        "Starting from flush_outbox, how do we reach encode_letter?",
        "Starting from flush_outbox, trace the calls to encode_letter",
        "After flush_outbox, which calls eventually reach encode_letter?",
        "Which calls connect flush_outbox and encode_letter?",
    ],
)
def test_a_chain_can_be_asked_for_in_many_ways(index_only, question):
    assert index_only.ask(question).text.startswith("From `flush_outbox` to `encode_letter`:\n1. `flush_outbox` calls")


def test_a_chain_starts_at_what_it_means(index_only):
    text = index_only.ask("Where is flush_outbox defined, and how does it reach encode_letter?").text
    assert "From `flush_outbox` to `encode_letter`" in text


@pytest.mark.parametrize(
    "question",
    [
        "When a request comes in, which route handles it?",
        "If no config is given, what path is used?",
        "While parsing, which methods are thread-safe?",
        "Trace IDs are added to which headers?",
        "Which functions run in parallel to the main loop?",
        "By which path does Flask look for templates?",
    ],
)
def test_a_chains_words_alone_do_not_ask_for_one(question):
    assert read(question).kind != "steps"


def test_a_possible_call_says_so(index_only):
    assert "may be called" in index_only.ask("Who calls Smtp.deliver?").text
    assert "may call `Smtp.deliver`" in index_only.ask("How does flush_outbox reach encode_letter?").text


@pytest.mark.parametrize(
    ("question", "why"),
    [
        ("Which functions do not call encode_letter?", "uses encode_letter"),
        ("Who calls send_with_retries in a loop?", "uses send_with_retries"),
        ("Where is json.dumps called with a letter?", "uses it"),
        ("On a slow link, which calls lead from flush_outbox to encode_letter?", "step 1: to send_with_retries"),
    ],
)
def test_what_the_index_knows_of_another_question_is_the_models_context(index_only, question, why):
    answer = index_only.ask(question)
    assert (answer.text, answer.evidence[0].why, answer.chunks[0].why) == (pipeline.UNREAD, why, why)


@pytest.mark.parametrize(
    ("name", "path", "code"),
    [
        ("requests.get", "a.py", "import requests\nrequests.get(HIT)\nbox.requests.get(1)\nBox().get(2)"),
        ("requests.get", "a.py", "import requests as web\nweb.get(HIT)\nmyrequests.get(1)"),
        ("requests.get", "a.py", "from requests import get as fetch\nfetch(HIT)\nBox().get(2)"),
        ("axios.get", "a.ts", "import web from 'axios';\nweb.get(HIT);\nnew Map().get(1);"),
        ("fs.get", "a.js", "const { get } = require('node:fs');\nget(HIT);"),
        ("http.Get", "a.go", 'package a\nimport "net/http"\nfunc f() { http.Get(HIT) }\nfunc g() { box.Get(1) }'),
        ("env::var", "a.rs", "use std::env;\nfn f() { env::var(HIT); }\nfn g() { other::var(1); }"),
    ],
)
def test_a_librarys_name_gives_the_lines_that_call_the_library(root, engine_for, name, path, code):
    files = {
        "box.py": "class Box:\n    def get(self, key): ...\n",
        path: "from box import Box\n" * (path == "a.py") + code,
    }
    answer = engine_for(write(root, files), model="none").ask(f"Who calls {name}?")
    assert "is not defined in this workspace. It is called on 1 line" in answer.text
    assert ["HIT" in each.text for each in answer.evidence] == [True]


def test_a_pin_adds_lines_to_an_answer_of_the_index_and_a_mute_removes_them(index_only):
    question = "Who calls send_with_retries?"
    plain, pinned = index_only.ask(question), index_only.ask(question, pin=[Place("mailer/limits.py")])
    assert (pinned.text, pinned.chunks[:-1], pinned.chunks[-1].path) == (plain.text, plain.chunks, "mailer/limits.py")
    muted = index_only.ask(question, mute=[Place("mailer/outbox.py")])
    assert [each.path for each in muted.chunks] == ["tests/test_outbox.py"]
    assert "flush_outbox" not in muted.text and "since you muted the code: 1 place" in muted.text


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("What does it return?", "send_with_retries"),
        ("Does it call encode_letter?", "send_with_retries"),
        ("If the letter is empty, what does it raise?", "send_with_retries"),
        ("What are the parameters?", "send_with_retries"),
        ("How are drafts filed?", "file_letter"),
        ("When a letter is a draft, is it filed?", "file_letter"),
        ("What does this line do?", "greet_server"),
        ("Why do we wait here?", "greet_server"),
        ("Who calls this function?", "greet_server"),
    ],
)
def test_a_conversation_has_one_subject_and_shows_it(index_only, question, subject):
    first = index_only.ask("When is TimeoutError raised?")
    assert "*Subject: [`send_with_retries`](file://" in first.markdown
    answer = index_only.ask(question, follow_up=first.id, cursor=Place("mailer/outbox.py", 12))
    assert answer.subject.name == subject and f"[`{subject}`](file://" in answer.markdown


def test_a_cursor_changes_nothing_unless_the_question_points_at_it(index_only):
    for question in ("How is a letter turned into bytes?", "How is the telescope's mirror polished?"):
        plain = index_only.ask(question, id="a")
        for cursor in (Place("mailer/outbox.py", 12), Place("gone.py", 1)):
            assert index_only.ask(question, id="a", cursor=cursor) == plain


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Who calls greet_server?", "is not called by name anywhere"),
        ("Who calls json.dumps?", "is not defined in this workspace. It is called on 1 line:\n- `encode_letter`"),
        ("Where is deliver defined?", "has 2 definitions"),
    ],
)
def test_what_is_absent_or_ambiguous_is_said(index_only, question, words):
    assert words in index_only.ask(question).text


@pytest.mark.parametrize(
    "question",
    [
        "Which function calls back when a letter is late?",
        "Where is the letter turned into bytes?",
        "What does encode_letter do?",
        "Who calls no_such_function?",
        "Who calls Router.Send?",
        "Who calls transport.Smtp.close?",
        "Who calls the function that turns a letter into bytes?",
        "How do we get from sending all that is waiting to the code that turns a letter into bytes?",
        "Who calls encode_letter? Leave out the tests.",
        "How does greet_server reach encode_letter?",
    ],
)
def test_other_questions_are_left_to_the_model(index_only, question):
    assert index_only.ask(question).text in (pipeline.UNREAD, pipeline.NOT_FOUND)


def test_a_long_list_says_how_many_more_there_are(mailer, engine_for):
    callers = "".join(f"def user_{number}():\n    encode_letter({number})\n" for number in range(30))
    write(mailer, {"mailer/many.py": f"from mailer.transport import encode_letter\n{callers}"})
    text = engine_for(mailer).ask("Who calls encode_letter?").text
    assert "31 lines" in text
    assert text.endswith("- and 11 more")


def test_a_path_stays_text(mailer, engine_for):
    write(mailer, {"mailer/[a](b)*c*.py": "from mailer.outbox import greet_server\ngreet_server(1, 2)\n"})
    assert r"[mailer/\[a\](b)\*c\*.py:2](file://" in engine_for(mailer).ask("Who calls greet_server?").markdown


def test_two_look_ups_in_one_question(index_only):
    answer = index_only.ask("Where is encode_letter defined, and who calls it?")
    assert "`encode_letter` is defined at mailer/transport.py:20." in answer.text
    assert "- `Smtp.deliver` at" in answer.text


def test_the_model_gets_the_other_part(mailer, engine_for):
    engine, pieces, chunks = engine_for(mailer, max_new_tokens=12), [], []
    answer = engine.ask(
        "Who calls encode_letter and what does it return?", on_text=pieces.append, on_chunks=chunks.append
    )
    assert answer.source == "model"
    assert answer.text.startswith("`encode_letter` is called on 1 line")
    assert ("".join(pieces), chunks) == (answer.text, [answer.chunks])
    assert "what does it return? (about `encode_letter`)" in engine.prompt(answer.id)
    assert "encode_letter(letter)" in answer.chunks[answer.citations[0].chunk].text


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("Who calls it?", "return encode_letter(letter)"),
        ("Where is it used?", "return encode_letter(letter)"),
        ("What does it return?", 'return body.encode("utf-8")'),
    ],
)
def test_a_follow_up_keeps_its_subject_through_an_edit(mailer, index_only, question, line):
    first = index_only.ask("What does encode_letter do?")
    path = mailer / "mailer/transport.py"
    path.write_text("def pad():\n    return 0\n" * 9 + path.read_text())
    index_only.reindex()
    assert line in lines_of(index_only.ask(question, follow_up=first.id).evidence[:1])


def test_it_means_the_code_at_a_location(index_only):
    assert "Smtp.deliver" in named(index_only.ask("Who calls this?", location=Place("mailer/transport.py", 23)))


def test_a_follow_up_on_a_new_subject_can_be_refused_and_the_old_one_stays(index_only):
    first = index_only.ask("What does encode_letter do?")
    second = index_only.ask("How is the telescope's mirror polished?", follow_up=first.id)
    assert not second.found
    assert "Smtp.deliver" in named(index_only.ask("Who calls it?", follow_up=second.id))


def test_a_stopped_answer_can_be_followed_up(index_only):
    def stop(_):
        raise Cancelled

    with pytest.raises(Cancelled):
        index_only.ask("What does encode_letter do?", id="one", on_chunks=stop)
    assert "Smtp.deliver" in named(index_only.ask("Who calls it?", follow_up="one"))


def test_a_huge_question_is_no_look_up():
    assert read("which " * 20_000).parts == read("who? " * 20_000).parts == ()


NAMES = {
    "app/limits.py": 'g = {"MAX_BYTES": 9}\n\ndef limit():\n    return g["MAX_BYTES"]\n\nHOOKS = [limit]\n',
    "tests/test_limits.py": "MAX_BYTES = 1\n\ndef test_it():\n    def g(): return MAX_BYTES\n",
    "web/context.go": 'package web\n\nimport "context"\n\ntype Context struct{}\n\nvar parent context.Context\n',
}


@pytest.mark.parametrize(
    ("question", "words", "lines"),
    [
        ("Where is MAX_BYTES used?", "No model has read", [1, 4]),
        ("Where is g defined?", "`g` is defined at", [1]),
        ("Who calls limit?", "is called or handed over on 1 line", [6]),
        ("Where is context.Context used?", "is not defined in this workspace", [7]),
    ],
)
def test_a_name_means_what_the_source_means_by_it(root, engine_for, question, words, lines):
    answer = engine_for(write(root, NAMES), model="none").ask(question)
    assert words in answer.text and not answer.evidence[0].path.startswith("tests/")
    assert all(any(each.start <= line <= each.end for each in answer.evidence) for line in lines)


def test_it_after_a_librarys_name_becomes_no_definition(index_only):
    second = index_only.ask("What is it given?", follow_up=index_only.ask("Who calls json.dumps?").id)
    assert second.evidence and second.subject is None
