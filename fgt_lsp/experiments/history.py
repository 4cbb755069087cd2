"""Questions from git history: a commit's message is the question, and the files that it changed are the answer."""

import re
import subprocess
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from fgt_lsp.errors import UsageError
from fgt_lsp.experiments.questions import Question
from fgt_lsp.text import decode

MAX_COMMITS = 3000
MAX_FILES = 4  # a larger change is about no one thing
MIN_WORDS = 4

_CHORE = re.compile(r"\b(bump|merge|release|revert|typos?|changelog|lint|formatting|wip)\b", re.IGNORECASE)
_TAGS = re.compile(r"^\w+(?:\([^)]*\))?!?: +|\s*\(?#\d+\)?")


def questions(root: Path, paths: Collection[str]) -> list[Question]:
    """The latest first. Their terms are the names of the files, unless the message gives them away."""
    command = ["git", "log", f"-{MAX_COMMITS}", "--no-merges", "--no-show-signature", "--no-renames", "--relative"]
    try:
        log = subprocess.run(
            [*command, "--encoding=UTF-8", "--name-only", "-z", "--format=%x01%s", "--", "."],
            cwd=root,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError) as error:
        raise UsageError(f"git gives no history of {root}; name a file of questions with --questions.") from error
    found: dict[str, Question] = {}
    for commit in log.stdout.split(b"\x01")[1:]:
        subject, *changed = (decode(each).lstrip("\n") for each in commit.split(b"\0"))
        text, files = _TAGS.sub("", subject).strip(), frozenset(path for path in changed if path in paths)
        if 0 < len(files) <= MAX_FILES and len(text.split()) >= MIN_WORDS and not _CHORE.search(text):
            stems = sorted({PurePosixPath(path).stem for path in files})
            terms = tuple(stem for stem in stems if stem.lower() not in text.lower())
            found.setdefault(text, Question(f"Which code does this concern: {text}", files, kind="commit", terms=terms))
    if not found:
        raise UsageError(f"No commit in {root} makes a question; name a file of questions with --questions.")
    return list(found.values())
