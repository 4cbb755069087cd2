"""Editors that run no code of ours, with the very lines that the manual gives."""

import time

import pytest

from tests.editors.conftest import documented, need, servers_under
from tests.support import eventually, workers_of, write

pytestmark = pytest.mark.real_model

NOTE = "# fgt? What is the sales tax?\nfrom bakery.till import add_sales_tax\n"


def outlast(editor, seconds):
    """Hold the model's process still for longer than the editor waits for a reply."""
    [server] = servers_under(editor.process)
    eventually(lambda: len(workers_of(server)), 1)
    [worker] = workers_of(server)
    worker.suspend()
    try:
        time.sleep(seconds)
    finally:
        worker.resume()


def test_helix(terminal, project, private_home):
    need("hx")
    write(project, {"bakery/note.py": NOTE})
    write(private_home, {"config/helix/languages.toml": documented("Helix", "toml")})
    editor = terminal("hx", "bakery/note.py")
    editor.wait("note.py")
    eventually(lambda: editor.type(" a") or time.sleep(0.5) or "FGT: Answer" in editor.screen)
    editor.press("Enter")
    outlast(editor, 21)
    editor.wait(r"# What is the sales tax\?(.|\n)*Sources(.|\n)*bakery/till.py")

    editor.enter(":open bakery/note.py")
    editor.type("2ggglh k")
    editor.wait("defines it")
    editor.press("Escape")
    editor.type("x a")
    editor.wait("Ask about the selection")
    editor.press("Enter")
    editor.wait(r"# Explain what this code does(.|\n)*bakery/note.py")


def test_emacs(terminal, project, private_home):
    need("emacs")
    write(project, {"bakery/note.py": NOTE})
    write(private_home, {"init.el": documented("Emacs", "elisp")})
    editor = terminal(
        "emacs",
        "-nw",
        "-Q",
        "--eval",
        "(setq native-comp-jit-compilation nil)",
        "-l",
        str(private_home / "init.el"),
        "bakery/note.py",
    )

    def run(command):
        editor.press("M-x")
        editor.enter(command)

    editor.wait("add_sales_tax")
    run("eglot")
    editor.wait(r"\[eglot:")
    run("eglot-code-actions")
    editor.wait("FGT: Answer")
    editor.press("Enter")
    outlast(editor, 11)
    editor.wait(r"# What is the sales tax\?(.|\n)*Sources(.|\n)*bakery/till.py")

    editor.press("C-x", "b")
    editor.enter("note.py")
    editor.press("C-n", "C-e", "C-b")
    editor.wait("defines it")
    editor.press("C-a", "C-Space", "C-e")
    run("eglot-code-actions")
    editor.wait("Ask about the selection")
    editor.press("Enter")
    editor.wait(r"# Explain what this code does(.|\n)*bakery/note.py")
