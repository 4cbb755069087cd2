import os
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

from fgt_lsp.events import Listener

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "Xenova/all-MiniLM-L6-v2"
PATIENCE = 60  # seconds until a test gives up; it is no measure of speed

BAKERY = {
    "bakery/oven.py": '''
        """The oven."""

        MAX_HEAT = 260


        def preheat_oven(degrees):
            """Warm the oven up, but never past its limit."""
            return min(degrees, MAX_HEAT)
        ''',
    "bakery/bread.py": '''
        from bakery.oven import preheat_oven


        def bake_bread(loaves):
            """Bake some loaves, and say how long it took."""
            preheat_oven(220)
            return 35 * loaves
        ''',
    "bakery/till.py": '''
        def add_sales_tax(price):
            """What a customer pays."""
            return round(price * 1.07, 2)
        ''',
    "tests/test_oven.py": """
        from bakery.oven import preheat_oven


        def test_limit():
            assert preheat_oven(900) == 260
        """,
    "README.md": "# Bakery\n\nCall `preheat_oven` before anything else.\n",
}


def write(root, files):
    """Text is dedented and saved as UTF-8; bytes are saved as they are."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return root


def eventually(look, expected=True):
    deadline = time.monotonic() + PATIENCE
    while (seen := look()) != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    assert seen == expected, f"{seen!r} never became {expected!r}"


def paths(search):
    return [hit.path for hit in search.hits]


def holding(engine, word):
    """The files whose indexed text has `word`, once for each chunk."""
    return sorted(hit.path for hit in engine.search(word, 100).hits if word in hit.text)


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True).stdout.decode()


def program(name):
    return str(Path(sys.executable).with_name(name))


def fgt(*arguments, cwd=None, stdin="", **variables):
    return subprocess.run(
        [program("fgt"), *map(str, arguments)],
        cwd=cwd,
        env=os.environ | variables,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=5 * PATIENCE,
    )


class Recorder(Listener):
    def __init__(self):
        self.notices, self.reports = [], []

    def notice(self, message):
        self.notices.append(message)

    def progress(self, progress):
        self.reports.append(progress)


def workers_of(process):
    """The processes that hold an answering model."""
    alive = (each for each in process.children() if each.status() != "zombie")
    return [each for each in alive if "worker.main" in " ".join(each.cmdline())]
