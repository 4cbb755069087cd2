"""Questions that the index answers by itself."""

import pytest

from fgt_lsp import Cancelled, Place
from fgt_lsp.answering import pipeline
from fgt_lsp.answering.lookups import parsing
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
        ("Who calls the function that turns a letter into bytes?", ["encode_letter", "Smtp.deliver"]),
        (
            "How does flush_outbox reach encode_letter?",
            ["flush_outbox", "encode_letter", "send_with_retries", "Smtp.deliver"],
        ),
        (
            "How do we get from sending all that is waiting to the code that turns a letter into bytes?",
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
        "On a slow link, which calls lead from flush_outbox to encode_letter?",
        "If it rains, and late at night, how does flush_outbox get to encode_letter?",
        "What does flush_outbox go through until encode_letter?",
        "What sits between flush_outbox and encode_letter?",
        "Trace flush_outbox down to encode_letter.",
        "Walk me from flush_outbox to encode_letter",
        "By what route does flush_outbox come to call encode_letter?",
        "How is encode_letter reached from flush_outbox?",
        "After flush_outbox, what gets called before encode_letter?",
        "Starting from flush_outbox, how do we reach encode_letter?",
        "Starting from flush_outbox, trace the calls to encode_letter",
        "After flush_outbox, which calls lead from it to encode_letter?",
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
    assert "flow" not in [each.kind for each in parsing.lookups(question)]


def test_a_possible_call_and_a_guess_say_so(index_only):
    assert "may be called" in index_only.ask("Who calls Smtp.deliver?").text
    assert "may call `Smtp.deliver`" in (sure := index_only.ask("How does flush_outbox reach encode_letter?")).text
    guessed = index_only.ask("Who calls the function that turns a letter into bytes?")
    assert (sure.caveat, guessed.caveat) == ("", pipeline.GUESSED)
    assert guessed.markdown.startswith(f"*{pipeline.GUESSED}*")


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Who calls greet_server?", "is not called by name anywhere"),
        ("Who calls json.dumps?", "is not defined in this workspace. It stands on 1 line:\n- `encode_letter`"),
        ("Who calls Router.Send?", "`Router` defines no `Send`."),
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
    assert parsing.lookups("which " * 20_000) == []
    assert len(parsing.parts("who? " * 20_000)) == 1


def test_an_adverb_hides_no_look_up_and_a_callback_is_named_by_its_variable(root, engine_for):
    text = """
        export function weigh() {}
        class Scale {}
        class Kitchen extends Scale {}
        export const Salt: Maker = core.$constructor("Salt", (own) => {
          own.inner.check = () => {};
        });
        export const Flour: Maker = core.$constructor("Flour", (own) => {
          own.inner.check = () => {
            weigh();
          };
        });
        """
    engine = engine_for(write(root, {"a.ts": text}), model="none")
    assert "`Kitchen` at" in engine.ask("Which classes inherit directly from Scale?").text
    assert "`check` in `Flour` at a.ts:9" in engine.ask("Who calls weigh?").text
