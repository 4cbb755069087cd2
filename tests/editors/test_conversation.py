"""`fgt ask` without a question, on a real terminal."""

import re

import pytest

from tests.editors.conftest import QUESTION
from tests.support import eventually, program, workers_of

pytestmark = pytest.mark.real_model


def test_a_conversation_keeps_its_model_and_takes_commands(terminal):
    shell = terminal(program("fgt"), "ask")

    def reply(line):
        shell.press("C-l")
        shell.wait(r"\A>\s*\Z")
        shell.enter(line)
        return shell.wait(rf"\A> {re.escape(line)}\n(.|\n)*\n>\s*\Z")

    shell.wait("Ask about the code(.|\n)*>")
    shell.type("typing")
    eventually(lambda: len(workers_of(shell.process)), 1)
    assert shell.wait("typing").rstrip().endswith("> typing")  # and no bar for the model that loads meanwhile
    shell.press("C-u")
    assert "no answer yet" in reply("/mute 1")
    screen = reply(QUESTION)
    assert "return min" in screen
    number = re.search(r"\[(\d)\] bakery/oven.py:\d-8", screen)[1]  # the quote, with the code around it
    [worker] = workers_of(shell.process)
    assert not re.search(r"bakery/oven.py:\d-8|return min|till.py", reply(f"/mute {number}"))
    assert "no file" in reply("/pin gone.py")
    reply("/pin bakery/till.py")
    assert "[1] bakery/till.py:1-3" in reply("Why?")
    shell.enter("/prompt")
    shell.wait(r"Question: Why\? \(about `")
    assert workers_of(shell.process) == [worker]
    shell.press("C-d")
    eventually(lambda: worker.is_running() and worker.status() != "zombie", False)
