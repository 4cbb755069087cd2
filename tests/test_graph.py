"""Which definition a name means, where several share it."""

import pytest

from fgt_lsp import Place
from tests.support import write

PADDING = "\n" * 60  # so that a file is cut at its definitions


@pytest.mark.parametrize(
    ("files", "line", "meant"),
    [
        (
            {
                "a/user.py": "from b.disk import save_all\nsave_all()",
                "b/disk.py": "def save_all(): pass",
                "c/cloud.py": "def save_all(): pass",
            },
            2,
            "b/disk.py",
        ),
        (
            {
                "a/user.py": "Disk.save_all()",
                "b/one.py": "class Disk:\n    def save_all(): pass" + PADDING,
                "b/two.py": "class Cloud:\n    def save_all(): pass" + PADDING,
            },
            1,
            "b/one.py",
        ),
        (
            {"a/user.py": "save_all()", "b/one.py": "def save_all(): pass", "tests/test_x.py": "def save_all(): pass"},
            1,
            "b/one.py",
        ),
        (
            {"a/User.kt": "fun go() { saveAll() }", "a/b.js": "function saveAll() {}", "a/C.kt": "fun saveAll() {}"},
            1,
            "a/C.kt",
        ),
    ],
    ids=["the imported module", "the named class", "source before a test", "the same language"],
)
def test_a_reference_leads_to(root, engine_for, files, line, meant):
    hits = engine_for(write(root, files)).related(Place(next(iter(files)), line)).hits
    assert [hit.path for hit in hits if "defines save" in hit.why] == [meant]


def test_a_guess_between_namesakes_is_worded_as_one(root, engine_for):
    files = {"a/user.py": "save_all()", "b/one.py": "def save_all(): pass", "c/two.py": "def save_all(): pass"}
    hits = engine_for(write(root, files)).related(Place("a/user.py", 1)).hits
    assert [hit.why for hit in hits] == ["may define save_all"] * 2
