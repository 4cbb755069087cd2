"""Code that is related to a place: what defines its names, what uses the names it defines, and what is like it."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fgt_lsp.index.analysis import Column
from fgt_lsp.index.document import Document
from fgt_lsp.index.nearby import Nearby
from fgt_lsp.index.roles import Role
from fgt_lsp.index.segment import Rows
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.index.terms import Field
from fgt_lsp.ranking.ranked import best_first, hit_of, union
from fgt_lsp.results import Hit
from fgt_lsp.text import IDENTIFIER

ALIKE_COSINE = 0.6  # chunks of one project share a style, so this is well above a question's bar
MAX_DEFINITIONS = 8  # a name with more, such as `get`, says nothing about which one is meant
MAX_NAMES = 300
SHORTLIST = 500  # of the vectors, so many get their true cosine

# What a link is worth. A name that links many places is worth less in each.
DEFINITION = 0.6
USE = 0.4
LIKENESS = 0.4
NAMED = 4.0  # the name under the cursor, against a name on the lines in question
NEARBY = 0.4  # a name elsewhere in the same chunk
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

    @cached_property
    def numbers(self) -> list[int]:
        """The chunks that it touches; on a blank line, the next one."""
        chunks = self.document.chunks
        first = bisect_left(chunks.column(Column.LAST_LINE), self.start)
        stop = bisect_right(chunks.column(Column.FIRST_LINE), self.end)
        return list(range(first, stop) or range(len(chunks))[first : first + 1] or range(len(chunks))[-1:])

    @cached_property
    def text(self) -> str:
        return "\n".join(self.document.content.split("\n", self.end)[self.start - 1 : self.end])


def related(snapshot: Snapshot, spot: Spot, limit: int) -> list[Hit]:
    """It uses stored vectors only, so it never waits for a model.

    A spot with a name gets other files only: those that share the name and, at its definition, similar code.
    """
    own = [spot.rows[number] for number in spot.numbers]
    found = list(_links(snapshot, spot))
    links = np.zeros(snapshot.size, np.float32)
    for _, _, linked, worth in found:
        links[linked] += worth
    nearby = _nearby(snapshot, own)
    defined_here = any(spot.name in spot.document.chunks[number].defines for number in spot.numbers)
    near = [nearby.rows(max(SHORTLIST, limit))] if nearby and (defined_here or not spot.name) else []
    rows = union(snapshot.size, *near, *(linked for _, _, linked, _ in found))
    rows = rows[~np.isin(rows, spot.rows if spot.name else own)]
    cosines = nearby.cosines(rows) if nearby else np.zeros(len(rows), np.float32)
    kept = (links[rows] > 0) | (cosines >= ALIKE_COSINE)
    rows, cosines = rows[kept], cosines[kept]
    scores = 1 - np.exp(-(links[rows] + LIKENESS * np.maximum(0, cosines)) * _ROLE_SHARES[snapshot.roles[rows]])
    best = best_first(snapshot, rows, scores, limit)
    found.sort(key=lambda each: (-each[3], each[1]))
    reasons = [(field, name, snapshot.among(rows[best], linked)) for field, name, linked, _ in found]
    results = []
    for place, index in enumerate(best):
        document, number = snapshot.locate(int(rows[index]))
        strongest = [(field, name) for field, name, applies in reasons if applies[place]][: 1 if spot.name else 2]
        text = document.text_of(number)
        clauses = (
            f"{_verb(field, name, document.role, text)} {'it' if spot.name else name}" for field, name in strongest
        )
        signals = {"links": links[rows[index]], "encoder": cosines[index]}
        results.append(hit_of(document, number, scores[index], signals, "; ".join(clauses) or "similar code"))
    return results


def _verb(field: Field, name: str, role: Role, text: str) -> str:
    if field == Field.DEFINES:
        return "defines"
    return _USE_VERBS.get(role) or ("calls" if re.search(rf"(?<![\w$]){re.escape(name)}\(", text) else "uses")


def _nearby(snapshot: Snapshot, rows: list[int]) -> Nearby | None:
    vectors = [vector for row in rows if (vector := snapshot.vector(row)) is not None]
    if not vectors:
        return None
    mean = np.mean(vectors, axis=0)
    return Nearby(snapshot, mean / max(float(np.linalg.norm(mean)), 1e-9))


def _links(snapshot: Snapshot, spot: Spot) -> Iterator[tuple[Field, str, Rows, float]]:
    """Each is how some rows relate to a name here, and what that is worth."""
    chunks = [spot.document.chunks[number] for number in spot.numbers]
    on_lines = set(IDENTIFIER.findall(spot.text))
    defined = {name for chunk in chunks for name in chunk.defines}
    names = sorted(defined.union(*(chunk.uses for chunk in chunks)), key=lambda name: (name not in on_lines, name))
    for name in [spot.name] if spot.name else names[:MAX_NAMES]:
        definitions, _ = snapshot.postings(Field.DEFINES, name)
        in_source = definitions[snapshot.roles[definitions] == Role.SOURCE]
        # Source does not depend on tests, whatever names they happen to share.
        definitions = in_source if spot.document.role == Role.SOURCE or len(in_source) else definitions
        if len(definitions) > MAX_DEFINITIONS:
            continue
        if not len(definitions := definitions[[not _is_local(snapshot, row, name) for row in definitions.tolist()]]):
            continue
        share = (NAMED if spot.name else 1.0 if name in on_lines else NEARBY) / math.sqrt(len(definitions))
        uses, _ = snapshot.postings(Field.USES, name)
        commonness = max(1, math.log10(len(uses) + 1))
        if spot.name or name not in defined:
            yield Field.DEFINES, name, definitions, share * DEFINITION / (1 if spot.name else commonness**2)
        if spot.name or name in defined:
            yield Field.USES, name, uses, share * USE / commonness


def _is_local(snapshot: Snapshot, row: int, name: str) -> bool:
    """Whether the name is defined inside a function, where no other chunk can reach it."""
    document, number = snapshot.locate(row)
    chunk = document.chunks[number]
    return chunk.kind == "function" and chunk.name.rpartition(".")[2] != name
