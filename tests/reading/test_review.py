"""A review reads the diff, with the callers and the tests that it reaches."""

import pytest

from fgt_lsp import Place
from fgt_lsp.answering import pipeline
from fgt_lsp.question.reading import read
from tests.reading.conftest import says, text_of
from tests.support import git, write

VERDICT = says("It now returns `None` where it raised `TimeoutError` [transport.py:32].")


def edit(root, path, old, new):
    (root / path).write_text((root / path).read_text().replace(old, new))


@pytest.fixture(autouse=True)
def repository(mailer):
    for command in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Start"]):
        git(mailer, *command)


@pytest.mark.parametrize(
    ("question", "change"),
    [
        ("Review my changes", "work"),
        ("Can you check my uncommitted changes for bugs?", "work"),
        ("Any problems with what I changed?", "work"),
        ("What does this branch do?", "branch"),
        ("Summarize the changes on this branch.", "branch"),
        ("review my last commit", "commit"),
        ("What changed on this branch?", None),
        ("Explain the diff algorithm", None),
        ("Are my changes to a session saved?", None),
        ("Where is a review stored?", None),
        ("What does the else branch do?", None),
    ],
)
def test_which_questions_ask_for_one(question, change):
    assert read(question).change == change


def test_it_reads_the_diff_the_callers_and_the_tests(reader, mailer):
    edit(mailer, "mailer/transport.py", 'raise TimeoutError("gave up")', "return None")
    write(mailer, {"notes.md": "Quieter.\n", "mailer/login.py": 'password = "zebra4quokka"\n', ".env": "A=quokka"})
    git(mailer, "mv", "gateway/gateway.go", "gateway/pager.go")
    (mailer / "mailer/options.py").unlink()
    answer = (engine := reader(VERDICT)).ask("Review my changes")
    sent = text_of(engine.seen[0])
    assert ' -     raise TimeoutError("gave up")\n32 +     return None\n' in sent and "quokka" not in sent
    assert "send_with_retries(Smtp(), letter)" in sent and "assert send_with_retries(working, {}) == 0" in sent
    assert "1 + Quieter." in sent and "options.py (deleted)" in sent and "(moved from gateway/gateway.go)" in sent
    assert not answer.unverified and [(each.start, each.end) for each in answer.citations] == [(32, 32)]
    engine.ask("Review my changes", mute=[Place("mailer/transport.py")])
    assert "gave up" not in text_of(engine.seen[1]) and "return None" not in text_of(engine.seen[1])


@pytest.mark.parametrize("question", ["What does this branch do?", "Review my changes"])
def test_a_branch_is_compared_from_where_it_left_main(reader, mailer, question):
    git(mailer, "branch", "quiet")
    edit(mailer, "mailer/limits.py", "ready", "steady")
    git(mailer, "commit", "-am", "On main")
    git(mailer, "switch", "quiet")
    edit(mailer, "mailer/options.py", "45", "46")
    git(mailer, "commit", "-am", "Wait longer")
    (engine := reader(VERDICT)).ask(question)
    assert '2 +     "GREETING_DELAY": 46,' in text_of(engine.seen[0]) and "steady" not in text_of(engine.seen[0])
    assert "Its latest commits: Wait longer\n" in text_of(engine.seen[0])


def test_a_long_diff_is_cut_and_says_where(reader, mailer):
    write(mailer, {f"mailer/part_{n}.py": "".join(f"X_{own} = {n}\n" for own in range(2000)) for n in range(9)})
    (engine := reader(VERDICT)).ask("Review my changes")
    assert (
        "have not seen these parts: mailer/part_" in text_of(engine.seen[0]) and len(text_of(engine.seen[0])) < 45_000
    )


def test_without_a_change_or_with_a_selection_there_is_no_diff(reader):
    engine = reader(VERDICT)
    assert engine.ask("Review my changes").text == pipeline.NO_CHANGES and not engine.seen
    engine.ask("What does this branch do?", cursor=Place("mailer/transport.py", 30, 31))
    assert "lines 30-31 of mailer/transport.py" in text_of(engine.seen[0])
