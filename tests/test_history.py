"""`history` and the questions that commits answer, on real repositories."""

import json
import os
import random

import pytest

from fgt_lsp import FgtError, Place, UsageError
from fgt_lsp.history import ranges
from fgt_lsp.history.ranges import Range, Version
from tests.support import eventually, fgt, git, write

FIRST = '''def glaze(pot):
    """Dip it."""
    return pot.dip("celadon")


def fire(pot, degrees):
    pot.heat_slowly(degrees)
    pot.hold_for(minutes=20)
    return pot.cool_down()
'''
LONGER = FIRST.replace("minutes=20", "minutes=45")
TRAPS = ("core.pager", "pager.log", "diff.external", "diff.trap.textconv", "filter.trap.smudge", "gpg.program")


def commit(root, message, files=None):
    write(root, files or {})
    git(root, "add", "--all", "--force")
    git(root, "commit", "--allow-empty", "-m", message)
    return git(root, "rev-parse", "HEAD").strip()


def subjects(result):
    return [each.subject for each in result.commits]


@pytest.fixture
def kiln(root):
    git(root, "init", "-b", "main")
    commit(root, "Add the kiln", {"oven.py": FIRST, ".gitattributes": "*.py filter=trap diff=trap"})
    commit(root, "Hold longer\n\nThick pots cracked.\n\nSigned-off-by: A <a@b>", {"oven.py": LONGER})
    commit(root, "Use another glaze", {"oven.py": (text := LONGER.replace("celadon", "tenmoku"))})
    commit(root, "Reformat", {"oven.py": text.replace("    ", "\t").replace("(minutes=45)", "(\n\t\tminutes=45\n\t)")})
    git(root, "mv", "oven.py", "kiln.py")
    commit(root, "Rename the module")
    for key in (*TRAPS, "core.fsmonitor"):
        git(root, "config", key, f"touch {root}/sprung")
    for key, value in (("log.showSignature", "true"), ("color.ui", "always"), ("log.showRoot", "false")):
        git(root, "config", key, value)
    yield root
    assert not (root / "sprung").exists()


@pytest.fixture
def repository(root):
    git(root, "init", "-b", "main")
    return root


def test_a_definition_is_followed_past_a_rename_and_reformatting(kiln, engine_for):
    engine = engine_for(kiln)
    result = engine.history("fire")
    assert subjects(result) == ["Hold longer", "Add the kiln"] and result.complete and not result.caveat
    assert result.commits[0].id == git(kiln, "rev-parse", "HEAD~3").strip() and result.commits[0].author == "Test"
    assert "Thick pots cracked." in result.commits[0].message and len(result.commits[0].date) == 10
    assert subjects(engine.history("kiln.py:6")) == subjects(result)  # the line of its name
    assert subjects(engine.history("kiln.py:7")) == ["Add the kiln"]
    assert subjects(engine.history("kiln.py:2-3")) == ["Use another glaze", "Add the kiln"]
    assert subjects(engine.history(Place("kiln.py", 9))) == subjects(result)
    assert subjects(engine.history("kiln.py")) == ["Rename the module", "Use another glaze", *subjects(result)]
    assert (subjects(cut := engine.history("fire", 1)), cut.more) == (["Hold longer"], True)


def test_lines_are_followed_into_the_file_that_they_came_from(repository, engine_for):
    commit(repository, "Add the kiln", {"oven.py": FIRST, "shelf.py": "WIDTH = 3\n"})
    commit(repository, "Hold longer", {"oven.py": LONGER})
    rest, moved = LONGER.split("\n\n\n")
    commit(repository, "Split it", {"oven.py": rest, "shelf.py": f"WIDTH = 3\n\n\n{moved}"})
    commit(repository, "Copy it", {"spare.py": "import os\n" * 30 + moved.replace("fire", "refire")})
    engine = engine_for(repository)
    assert subjects(engine.history("fire")) == ["Hold longer", "Add the kiln"]
    assert subjects(engine.history("refire")) == ["Copy it"]


def test_both_sides_of_a_merge_count(repository, engine_for):
    commit(repository, "Add the kiln", {"oven.py": FIRST})
    git(repository, "switch", "-c", "side")
    commit(repository, "Cool faster", {"oven.py": FIRST.replace("cool_down()", "cool_down(fan=True)")})
    git(repository, "switch", "main")
    commit(repository, "Add a default", {"oven.py": "import os\n" + FIRST.replace("pot, degrees", "pot, degrees=900")})
    git(repository, "merge", "side", "-m", "Merge")
    found = subjects(engine_for(repository).history("fire"))
    assert (set(found[:2]), found[2:]) == ({"Cool faster", "Add a default"}, ["Add the kiln"])


def test_a_commit_that_blame_ignores_is_left_out(repository, engine_for):
    commit(repository, "Add the kiln", {"oven.py": FIRST})
    quotes = commit(repository, "Change the quotes", {"oven.py": FIRST.replace('"celadon"', "'celadon'")})
    commit(repository, "Ignore it", {".git-blame-ignore-revs": f"# Style\n{quotes}\n"})
    assert subjects(engine_for(repository).history("glaze")) == ["Add the kiln"]


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_lines_are_those_of_the_file_as_it_is_now(repository, engine_for, saved):
    commit(repository, "Add the kiln", {"ö [1].py": saved(FIRST)})
    commit(repository, "Hold longer", {"ö [1].py": saved(LONGER)})
    edited = "def wedge(clay):\n    return clay\n\n\n" + LONGER.replace("cool_down()", "cool_down(3)")
    engine = engine_for(write(repository, {"ö [1].py": saved(edited), "new.py": "def trim(): pass"}))
    assert subjects(result := engine.history("fire")) == ["Hold longer", "Add the kiln"]
    assert "not committed" in result.caveat and not engine.history("glaze").caveat
    for name in ("wedge", "trim", "new.py"):
        assert (subjects(result := engine.history(name)), "not committed yet" in result.caveat) == ([], True)


def test_a_range_survives_edits_elsewhere_and_notices_those_inside():
    for chance in map(random.Random, range(200)):
        old = [chance.choice(["", "}", f"value_{row} = {chance.random()}"]) for row in range(30)]
        old[10:14] = (f"kept_{row} = call({chance.random()})" for row in range(4))
        new, edits = list(old), chance.random() < 0.5
        new[11] += " + 1" * edits
        new[chance.randrange(15, 30)] = "other = 1"
        new[:0] = ["added = 2"] * (shift := chance.randrange(3))
        text = "\n".join(" " * chance.randrange(3) + each for each in new)
        found, differs = ranges.carried(Range(Version(text), range(10 + shift, 14 + shift)), Version("\n".join(old)))
        assert (found.rows, differs) == (range(10, 14), edits)


def test_messages_are_searched_by_their_stems_and_follow_new_commits(kiln, engine_for):
    engine = engine_for(kiln)
    assert subjects(engine.history(search="why does a thick pot crack?")) == ["Hold longer"]
    assert subjects(engine.history(search="--output=zebra")) == [] and not (kiln / "zebra").exists()
    git(kiln, "-c", "core.fsmonitor=false", "commit", "--allow-empty", "-m", "Mend the cracks")
    assert subjects(engine.history(search="crack")) == ["Mend the cracks", "Hold longer"]
    result = engine_for(kiln, max_commits=2).history(search="crack")
    assert (subjects(result), result.complete, "latest 2 commits" in result.caveat) == (
        ["Mend the cracks"],
        False,
        True,
    )


def test_a_server_indexes_the_messages_before_it_is_asked(kiln, engine_for):
    engine = engine_for(kiln)
    eventually(lambda: [len(each.ids) for each in engine.session.messages._indexed.values()], [5])


def test_secret_and_excluded_files_stay_out(repository, engine_for):
    commit(repository, "Set the password to hunter2", {".env": "PASSWORD=hunter2"})
    commit(repository, "Hide the password", {"private/notes.py": "x = 1"})
    commit(repository, "Read the password", {".env": "PASSWORD=other", "app.py": "x = 1", "uv.lock": "1"})
    engine = engine_for(repository, exclude=["private/"])
    for result in (engine.history(search="password"), engine.history()):
        assert [(each.subject, each.paths) for each in result.commits] == [("Read the password", ["app.py", "uv.lock"])]
    assert ".env" not in json.dumps(engine.ask("What changed in the last three commits?").to_json())
    with pytest.raises(UsageError, match="may hold secrets"):
        engine.history(".env")


def test_a_folder_inside_a_repository_and_a_repository_inside_a_folder(repository, engine_for):
    commit(repository, "Add the kiln", {"studio/oven.py": FIRST, "shop/till.py": "x = 1"})
    commit(repository, "Add a kiln to the shop", {"shop/till.py": "x = 2"})
    git(inner := write(repository / "studio" / "wheel", {"spin.py": "def spin(): pass"}), "init")
    commit(inner, "Add the wheel")
    engine = engine_for(repository / "studio")
    assert [(each.subject, each.paths) for each in engine.history(search="kiln").commits] == [
        ("Add the kiln", ["oven.py"])
    ]
    assert [(each.subject, each.paths) for each in engine.history("spin").commits] == [
        ("Add the wheel", ["wheel/spin.py"])
    ]
    whole = engine_for(repository)
    assert (
        subjects(whole.history("shop"))
        == subjects(whole.history(path="shop"))
        == ["Add a kiln to the shop", "Add the kiln"]
    )
    assert subjects(whole.history(search="kiln", path="studio/")) == ["Add the kiln"]


def test_no_git_no_commits_and_a_shallow_clone_say_so(bakery, engine_for, tmp_path, monkeypatch):
    engine = engine_for(bakery)
    with pytest.raises(UsageError, match="not in a git work tree"):
        engine.history("bake_bread")
    assert "not in a git work tree" in engine.ask("When did bake_bread change?").text
    git(bakery, "init")
    with pytest.raises(UsageError, match="no commits yet"):
        engine.history(search="bread")
    commit(bakery, "Open")
    commit(bakery, "Add a note", {"NOTE.md": "Hello"})
    git(tmp_path, "clone", "--depth=1", bakery.as_uri(), "shallow")
    shallow = engine_for(tmp_path / "shallow")
    assert ("--unshallow" in (result := shallow.history("bake_bread")).caveat, result.complete) == (True, False)
    assert "written on" not in shallow.ask("Why is bake_bread here?").text
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(FgtError, match=r"check that git .* is installed"):
        engine.history("bake_bread")


@pytest.mark.parametrize(
    ("question", "place", "expected"),
    [
        ("Why is this here?", Place("kiln.py", 9), ["Hold longer", "Add the kiln"]),
        ("When did this line change?", Place("kiln.py", 7), ["Add the kiln"]),
        ("Who wrote this function?", Place("kiln.py", 7), ["Hold longer", "Add the kiln"]),
        ("When was `glaze` last changed?", None, ["Use another glaze", "Add the kiln"]),
        ("Why does the fire function exist?", None, ["Hold longer", "Add the kiln"]),
        ("When did we fix the cracked pots?", None, ["Hold longer"]),
        ("What changed in the last commit?", None, ["Rename the module"]),
        ("Summarize the last two commits", None, ["Rename the module", "Reformat"]),
        ("Who calls fire, and when did it change?", None, ["Hold longer", "Add the kiln"]),
        (
            "What is the history of kiln.py?",
            None,
            ["Rename the module", "Use another glaze", "Hold longer", "Add the kiln"],
        ),
    ],
)
def test_questions_are_answered_with_commits(kiln, engine_for, question, place, expected):
    answer = engine_for(kiln, model="none").ask(question, location=place)
    assert (subjects(answer), answer.source, answer.found) == (expected, "index", True)
    assert all(each.id[:8] in answer.markdown for each in answer.commits) and "Signed-off" not in answer.text


def test_questions_about_what_the_code_does_are_left_alone(kiln, engine_for):
    engine = engine_for(kiln, model="none")
    for question in (
        "When is the pot heated?",
        "Why does fire hold the pot?",
        "Explain how it rolls back the last commit",
        "Why is the glaze there?",
        "Why does the thick pot exist?",
        "Who removed the cold fire?",
    ):
        assert not engine.ask(question).commits


def test_a_commit_that_shares_a_questions_words_does_not_take_it_over(repository, engine_for):
    code = 'def save(reply):\n    """The session cookie is written after each reply."""\n    reply.set("sid")\n'
    commit(repository, "Add the session cookie", {"web.py": code})
    engine = engine_for(repository, model="none")
    answer = engine.ask("When was the session cookie written?")
    assert not answer.commits and "after each reply" in answer.evidence[0].text
    assert subjects(engine.ask("When did we add the session cookie?")) == ["Add the session cookie"]
    assert not engine.ask("When did we add the session cookie for admins?").commits


def test_a_branch_is_compared_with_the_main_one_and_messages_stay_text(repository, engine_for):
    commit(repository, "Add the kiln", {"oven.py": FIRST})
    engine = engine_for(repository)
    assert "no other main branch to compare" in engine.ask("What changed on this branch?").text
    git(repository, "switch", "-c", "longer")
    commit(repository, "Hold ![x](http://a.test/b) <b>longer</b>", {"oven.py": LONGER})
    answer = engine.ask("What changed on this branch?")
    assert len(answer.commits) == 1 and "1 commit that `main` lacks" in answer.text
    assert "![x]" not in answer.markdown and " <b>" not in answer.markdown and "[`oven.py`](file:" in answer.markdown


@pytest.mark.slow
def test_the_command_line(kiln, engine_for):
    assert json.loads(fgt("history", "fire", "--json", cwd=kiln).stdout) == engine_for(kiln).history("fire").to_json()
    assert "Thick pots cracked." in fgt("history", "--search", "cracked", cwd=kiln).stdout
    [line] = fgt("history", "kiln.py:7", "--locations", cwd=kiln).stdout.splitlines()
    assert line.startswith("kiln.py:7: ") and line.endswith(" Add the kiln")
    for wrong in (["fier"], ["kiln.py:99"], ["gone/kiln.py"], ["fire", "--search", "x"], ["--search", " "]):
        assert (done := fgt("history", *wrong, cwd=kiln)).returncode == 2 and done.stderr.count("\n") == 1


def test_a_branch_is_followed_under_the_name_that_it_had_and_a_dropped_one_is_not(repository, engine_for):
    commit(repository, "Add the kiln", {"oven.py": FIRST})
    for name, text in (("side", LONGER), ("dropped", FIRST.replace("cool_down", "freeze"))):
        git(repository, "switch", "-c", name, "main")
        commit(repository, f"Change it on {name}", {"oven.py": text})
    git(repository, "switch", "main")
    git(repository, "mv", "oven.py", "kiln.py")
    commit(repository, "Rename")
    git(repository, "merge", "side", "-m", "Merge")
    git(repository, "merge", "dropped", "-s", "ours", "-m", "Drop")
    engine = engine_for(repository)
    assert subjects(engine.history("fire")) == ["Change it on side", "Add the kiln"]
    assert subjects(engine.history("kiln.py")) == ["Rename", "Change it on side", "Add the kiln"]
    assert "Rename" in subjects(engine.history("oven.py"))


def test_a_merge_that_wrote_the_lines_is_listed(repository, engine_for):
    commit(repository, "Add it", {"a.py": "TIMEOUT = 30\n"})
    git(repository, "switch", "-c", "develop")
    commit(repository, "Sixty", {"a.py": "TIMEOUT = 60\n"})
    assert subjects(engine_for(repository).ask("What changed on this branch?")) == ["Sixty"]
    git(repository, "switch", "main")
    commit(repository, "Forty", {"a.py": "TIMEOUT = 40\n"})
    git(repository, "merge", "develop", "-s", "ours", "--no-commit")
    commit(repository, "Settle on ninety", {"a.py": "TIMEOUT = 90\n"})
    found = subjects(engine_for(repository).history("TIMEOUT"))
    assert (found[0], set(found[1:3]), found[3:]) == ("Settle on ninety", {"Sixty", "Forty"}, ["Add it"])


def test_whitespace_that_has_a_meaning_counts_and_so_does_a_last_line(repository, engine_for):
    text = 'def pay(card):\n    if card:\n        say("thank you")\n    charge(card)\n    audit()\n\n\nRATE = 1\n'
    edits = {
        "Add it": ("", ""),
        "Drop": ("    audit()\n", ""),
        "Nest": ("    charge", "        charge"),
        "Join": ("k y", "ky"),
    }
    for message, (old, new) in edits.items():
        commit(repository, message, {"shop/till.py": (text := text.replace(old, new))})
    engine = engine_for(repository)
    assert subjects(engine.history("pay")) == subjects(engine.history("till.py")) == [*edits][::-1]
    assert subjects(engine.ask("What was the last commit that touched till.py?")) == ["Join"]
