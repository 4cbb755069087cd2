"""Code that is related to a place: what defines its names, what uses the names it defines, and what is like it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fgt_lsp.index.document import Document
from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Floats, Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.ranking.ranked import Ranked, best_first, ranked
from fgt_lsp.text import IDENTIFIER

ALIKE_COSINE = 0.6  # chunks of one project share a style, so this is well above a question's bar
MAX_DEFINITIONS = 8  # a name with more, such as `get`, says nothing about which one is meant
MAX_NAMES = 300

# What a link is worth. A name that links many places is worth less in each.
DEFINITION = 0.6
USE = 0.4
LIKENESS = 0.4
BACKGROUND = 0.25  # links of the surrounding code, against those of the name under the cursor
_ROLE_SHARES = np.array([{Role.SOURCE: 1.0, Role.TEST: 0.7}.get(role, 0.6) for role in Role], np.float32)
_USE_VERBS = {Role.TEST: "tests", Role.DOCS: "documents"}


@dataclass(frozen=True)
class Spot:
    """Lines of a document, 1-based and inclusive, with the name under the cursor if there is one."""

    document: Document
    rows: range
    start: int
    end: int
    name: str = ""

    @property
    def numbers(self) -> list[int]:
        """The chunks that it touches; on a blank line, the next one."""
        chunks = self.document.chunks
        touched = [number for number, each in enumerate(chunks) if each.start <= self.end and self.start <= each.end]
        following = [number for number, each in enumerate(chunks) if each.start > self.end]
        return touched or following[:1] or list(range(len(chunks)))[-1:]


def name_at(line: str, column: int) -> str:
    return next((word[0] for word in IDENTIFIER.finditer(line) if word.start() <= column <= word.end()), "")


def related(snapshot: Snapshot, spot: Spot, limit: int, *, other_files: bool = False) -> list[Ranked]:
    """It uses stored vectors only, so it never waits for a model."""
    own = [spot.rows[number] for number in spot.numbers]
    allowed = snapshot.live.copy()
    allowed[spot.rows if other_files else own] = False
    cosines = _cosines(snapshot, own)
    links = np.zeros(snapshot.size, np.float32)
    reasons: defaultdict[int, list[tuple[float, Field, str]]] = defaultdict(list)
    for field, name, rows, worth in _links(snapshot, spot):
        links[rows] += worth
        for row in rows.tolist():
            reasons[row].append((worth, field, name))
    rows = np.flatnonzero(allowed & ((links > 0) | (cosines >= ALIKE_COSINE)))
    likeness = LIKENESS * (BACKGROUND if spot.name else 1) * np.maximum(0, cosines[rows])
    scores = 1 - np.exp(-(links[rows] + likeness) * _ROLE_SHARES[snapshot.roles[rows]])
    results = []
    for index in best_first(snapshot, rows, scores, limit):
        row = int(rows[index])
        document, number = snapshot.locate(row)
        strongest = sorted(reasons[row], key=lambda each: (-each[0], each[2]))[:2]
        verbs = {Field.DEFINES: "defines", Field.USES: _USE_VERBS.get(document.role, "uses")}
        why = "; ".join(f"{verbs[field]} {name}" for _, field, name in strongest) or "similar code"
        results.append(ranked(document, number, scores[index], {"links": links[row], "encoder": cosines[row]}, why))
    return results


def _cosines(snapshot: Snapshot, rows: list[int]) -> Floats:
    vectors = [vector for row in rows if (vector := snapshot.vector(row)) is not None]
    if not vectors:
        return np.zeros(snapshot.size, np.float32)
    mean = np.mean(vectors, axis=0)
    return snapshot.cosines(mean / max(float(np.linalg.norm(mean)), 1e-9))


def _links(snapshot: Snapshot, spot: Spot) -> Iterator[tuple[Field, str, Rows, float]]:
    """Each is how some rows relate to a name here, and what that is worth."""
    chunks = [spot.document.chunks[number] for number in spot.numbers]
    on_lines = set(IDENTIFIER.findall("\n".join(spot.document.content.split("\n")[spot.start - 1 : spot.end])))
    defined = {name for chunk in chunks for name in chunk.defines}
    names = sorted(defined.union(*(chunk.uses for chunk in chunks)), key=lambda name: (name not in on_lines, name))
    for name in dict.fromkeys(filter(None, [spot.name, *names[:MAX_NAMES]])):
        definitions, _ = snapshot.postings(Field.DEFINES, name)
        in_source = definitions[snapshot.roles[definitions] == Role.SOURCE]
        # Source does not depend on tests, whatever names they happen to share.
        definitions = in_source if spot.document.role == Role.SOURCE or len(in_source) else definitions
        if name == spot.name:
            share = 4.0
        elif len(definitions) > MAX_DEFINITIONS:
            continue
        else:
            share = (1.0 if name in on_lines else 0.4) * (BACKGROUND if spot.name else 1)
        uses, _ = snapshot.postings(Field.USES, name)
        if len(definitions) and (name == spot.name or name not in defined):
            commonness = 1 if name == spot.name else max(1, math.log10(len(uses) + 1)) ** 2
            yield Field.DEFINES, name, definitions, share * DEFINITION / math.sqrt(len(definitions)) / commonness
        if len(uses) and len(definitions) and (name == spot.name or name in defined):
            yield Field.USES, name, uses, share * USE / math.sqrt(len(definitions)) / max(1, math.log10(len(uses)))
