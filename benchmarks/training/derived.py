"""Questions of the kinds that labelled sets lack, made from a project's own code, so that their answers are known."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from benchmarks.training.workspaces import Workspace
from fgt_lsp.evaluation.questions import Lines, Question
from fgt_lsp.index.data import terms
from fgt_lsp.index.data.analysis import split_name
from fgt_lsp.index.data.roles import Role
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.terms import Field

EACH = 12  # questions of each kind, for each project
_MESSAGE = re.compile(r"""(?:raise|throw new|panic!?|errors\.New|Errorf)\s*(\w*)\(\s*f?["'`]([^"'`\n]{25,120})["'`]""")
_SLOT = re.compile(r"\$?\{[^}]*\}|%[a-z]")


@dataclass(frozen=True)
class _Definition:
    """One that no other shares its name with, and that other code uses."""

    name: str
    place: Lines
    users: dict[Role, list[Lines]]

    def asked(self, text: str, places: list[Lines] | None = None) -> Question:
        places = places or [self.place]
        return Question(text, frozenset(each.path for each in places), tuple(places))


def questions(workspace: Workspace) -> list[Question]:
    chance, definitions = random.Random(0), _definitions(workspace)
    compound = [each for each in definitions if len(terms.parts(each.name)) > 2]
    kinds: dict[str, list[Question]] = {
        "name": [each.asked(chance.choice(_NAME_FORMS).format(each.name)) for each in definitions],
        "other case": [each.asked(_restyled(each.name, chance)) for each in compound],
        "typo": [each.asked(_mistyped(each.name, chance)) for each in compound],
        "traceback": list(_tracebacks(workspace, definitions, chance)),
        "message": list(_messages(workspace)),
        "file": list(_files(workspace, chance)),
        "folder": list(_namesakes(workspace, chance)),
    }
    for kind, role, forms in (("tested", Role.TEST, _TEST_FORMS), ("docs", Role.DOCS, _DOCS_FORMS)):
        known = (each for each in compound if each.users.get(role))
        kinds[kind] = [each.asked(chance.choice(forms).format(each.name), each.users[role]) for each in known]
    return [
        replace(question, kind=kind)
        for kind, found in kinds.items()
        for question in chance.sample(found, min(EACH, len(found)))
    ]


_NAME_FORMS = ("{}", "{}", "Where is {} defined?", "What does `{}` do?")
_TEST_FORMS = ("Where is {} tested?", "tests for {}", "Which tests cover `{}`?")
_FOLDER_FORMS = ("In {0}, what does `{1}` do?", "Where is {1} defined in the {0} package?", "{1} in {0}/")
_DOCS_FORMS = ("What do the docs say about {}?", "Where is {} documented?", "documentation for {}")


def _definitions(workspace: Workspace) -> list[_Definition]:
    snapshot, found = workspace.snapshot, []
    for row, place in sorted(workspace.places.items(), key=lambda each: each[1]):
        document, number = snapshot.locate(row)
        name = split_name(chunk := document.chunks[number])[1]
        if document.role == Role.SOURCE and name in chunk.defines:
            users = [each for each in snapshot.postings(Field.USES, name)[0].tolist() if each != row]
            users = [each for each in users if not _is_top(snapshot, each)]
            if users and len(snapshot.postings(Field.FOLDED, terms.folded(name))[0]) == 1:
                by_role = {
                    role: sorted(workspace.places[each] for each in users if snapshot.roles[each] == role)
                    for role in Role
                }
                found.append(_Definition(name, place, by_role))
    return found


def _is_top(snapshot: Snapshot, row: int) -> bool:
    """Whether it holds a larger file's imports, which show nothing of a name's use."""
    document, number = snapshot.locate(row)
    return document.chunks[number].kind == "module" and not number and len(document.chunks) > 1


def _restyled(name: str, chance: random.Random) -> str:
    parts = terms.parts(name)[:-1]
    styles = ["_".join(parts), "_".join(parts).upper(), "-".join(parts), " ".join(parts), "".join(parts)]
    styles += ["".join(map(str.title, parts)), parts[0] + "".join(map(str.title, parts[1:]))]
    return chance.choice([style for style in styles if style != name])


def _mistyped(name: str, chance: random.Random) -> str:
    at = chance.choice([place for place in range(1, len(name) - 1) if name[place : place + 2].isalpha()] or [1])
    slips: tuple[Callable[[str], str], ...] = (
        lambda tail: tail[1] + tail[0] + tail[2:],
        lambda tail: tail[1:],
        lambda tail: tail[0] + tail,
        lambda tail: chance.choice("aeionst") + tail[1:],
    )
    return name[:at] + chance.choice(slips)(name[at:])


def _tracebacks(workspace: Workspace, definitions: list[_Definition], chance: random.Random) -> Iterator[Question]:
    """A caller and its callee, between frames of code that the workspace does not hold."""
    names = {each.place: each.name for each in definitions}
    for callee in definitions:
        if caller := next((each for each in callee.users[Role.SOURCE] if each in names), None):
            frames = [("/opt/vendor/runner/utils" + callee.place.path[callee.place.path.rfind(".") :], 40, "launch")]
            is_named = chance.random() < 0.5  # a callback or a wrapper has no name that the code defines
            frames += [
                (f"/srv/app/{each.path}", chance.randint(*each[1:]), names[each] if is_named else "<anonymous>")
                for each in (caller, callee.place)
            ]
            if callee.place.path.endswith(".py"):
                lines = [f'  File "{path}", line {line}, in {name}' for path, line, name in frames]
                lines = ["Traceback (most recent call last):", *lines, "KeyError: 'value'"]
            else:
                lines = [f"    at {name} ({path}:{line}:7)" for path, line, name in reversed(frames)]
                lines = ["TypeError: Cannot read properties of undefined (reading 'value')", *lines]
            yield callee.asked("\n".join(lines), [callee.place, caller])


def _messages(workspace: Workspace) -> Iterator[Question]:
    raisers: dict[str, list[Lines]] = {}
    for row, place in sorted(workspace.places.items(), key=lambda each: each[1]):
        document, number = workspace.snapshot.locate(row)
        for kind, message in _MESSAGE.findall(document.text_of(number)) if document.role == Role.SOURCE else ():
            raisers.setdefault(f"{kind or 'error'}: {_SLOT.sub('orders', message)}", []).append(place)
    return (Question(text, frozenset(each.path for each in own), tuple(own)) for text, own in raisers.items())


def _namesakes(workspace: Workspace, chance: random.Random) -> Iterator[Question]:
    """A name that several files define, and a folder that holds just one of them."""
    places: dict[str, dict[str, Lines]] = {}
    for row, place in sorted(workspace.places.items(), key=lambda each: each[1]):
        document, number = workspace.snapshot.locate(row)
        name = split_name(chunk := document.chunks[number])[1]
        if document.role == Role.SOURCE and name in chunk.defines and len(terms.parts(name)) > 2:
            places.setdefault(name, {}).setdefault(place.path, place)
    for name, own in places.items():
        place = chance.choice(list(own.values()))
        others = [path for path in own if path != place.path]
        folders = [each for each in place.path.split("/")[:-1] if not any(each in path for path in others)]
        if others and folders:
            text = chance.choice(_FOLDER_FORMS).format(chance.choice(folders), name)
            yield Question(text, frozenset([place.path]), (place,))


def _files(workspace: Workspace, chance: random.Random) -> Iterator[Question]:
    snapshot = workspace.snapshot
    for document in sorted(snapshot.documents(), key=lambda each: each.path):
        name = document.path.rpartition("/")[2]
        if document.chunks and "." in name and len(snapshot.postings(Field.FILE, name.lower())[0]) == 1:
            text = chance.choice(("{}", "What is {} for?")).format(chance.choice((name, document.path)))
            yield Question(
                text,
                frozenset([document.path]),
                tuple(Lines(document.path, each.start, each.end) for each in document.chunks),
            )
