"""Why each hit is one, in a few words. Every clause can be checked against the hit's own text, name or path."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from fgt_lsp.chunking.chunk import Chunk
from fgt_lsp.index.data import terms
from fgt_lsp.index.data.arrays import Rows
from fgt_lsp.index.data.document import Document
from fgt_lsp.index.data.roles import Role
from fgt_lsp.question import lexicon
from fgt_lsp.references import links
from fgt_lsp.references.graph import graph_of
from fgt_lsp.retrieval.signals.matches import Matches
from fgt_lsp.retrieval.signals.support import Edges, Support
from fgt_lsp.text import shortened

WORTH_SAYING = 0.05
SIMILAR_COSINE = 0.3  # unrelated texts stay below this under the default encoder
NEAR = 0.6
MAX_CLAUSES = 3
MAX_WORDS = 4
MAX_LABEL_CHARS = 60
_USE_VERBS = {Role.TEST: "tests", Role.DOCS: "documents"}


def is_called(name: str, text: str) -> bool:
    return re.search(rf"(?<![\w$]){re.escape(name)}!?\(", text) is not None


def use_verb(name: str, document: Document, text: str) -> str:
    """What a chunk with this text does with a name that it does not define."""
    return _USE_VERBS.get(document.role) or ("calls" if is_called(name, text) else "uses")


def label(document: Document, chunk: Chunk) -> str:
    return shortened(chunk.name or document.path.rpartition("/")[2], MAX_LABEL_CHARS)


class Reasons:
    def __init__(self, matches: Matches, lent: Support, rows: Rows) -> None:
        self._matches, self._snapshot, self._support = matches, matches.snapshot, lent
        words, stems = matches.words, matches.spelling.stems
        order = np.argsort(-words.weights, kind="stable")
        self._stems = [words.stems[number] for number in order.tolist()]
        self._words = [stems[stem].word for stem in self._stems]
        self._held = dict(zip(rows.tolist(), (words.counts(rows)[:, :, order] > 0).transpose(1, 0, 2), strict=True))
        self._used = self._strongest(lent.used, rows, least_chance=1)
        self._using = self._strongest(lent.using, rows)
        seeds = lent.seeds.tolist()
        pairs = zip(self._snapshot.parents(lent.seeds).tolist(), seeds, strict=True)
        self._held_seed = {parent: seed for parent, seed in reversed(list(pairs)) if parent != seed}

    def _strongest(self, edges: Edges, rows: Rows, least_chance: float = 0) -> dict[int, tuple[int, str]]:
        """For each row, the seed and the name of its best link."""
        kept = np.flatnonzero(
            (edges.chances >= least_chance) & self._snapshot.among(edges.rows, rows) & (edges.worth > 0)
        )
        links = ((edges.worth[each].round(4), edges.names[each], each) for each in kept.tolist())
        return {int(edges.rows[each]): (int(edges.seeds[each]), name) for _, name, each in sorted(links)}

    def of(self, row: int, signals: Mapping[str, float]) -> str:
        document, number = self._snapshot.locate(row)
        chunk = document.chunks[number]
        asked = self._matches.mentions.defined.get(row)
        defined = [name for name in chunk.defines if terms.folded(name) in asked] if asked else []
        own = [*self._places(row, signals), *self._matched(row, defined)]
        linked = list(islice(self._links(row, document, number, signals), 1))
        clauses = own[: MAX_CLAUSES - len(linked)] + linked
        is_near = max(signals.get("encoder", 0), signals.get("hidden", 0)) >= NEAR
        if len(clauses) < MAX_CLAUSES and is_near and signals["cosine"] >= SIMILAR_COSINE:
            clauses.append("similar in meaning")
        clauses = clauses or [next(self._weak(row, signals))]
        if document.role == Role.TEST and not clauses[-1].startswith("tests "):
            clauses.append("a test")
        return "; ".join(clauses)

    def _places(self, row: int, signals: Mapping[str, float]) -> Iterator[str]:
        matches = self._matches
        if row in matches.at_lines:
            yield "at a line that the question names"
        if signals.get("named_file"):
            yield "introduces the project" if matches.query.is_overview else "in the file that the question names"
        if signals.get("named_folder"):
            yield "in the folder that the question names"
        if row in matches.mentions.quoted:
            yield f"has the words “{matches.mentions.quoted[row]}”"

    def _matched(self, row: int, defined: list[str]) -> Iterator[str]:
        """A word is given once, where it counts most, and the parts of a name do not follow the whole."""
        if defined:
            yield f"defines {', '.join(defined[:MAX_WORDS])}"
        said = {stem for name in defined for stem in terms.stems(name)}
        said.update(stem for word in self._matches.mentions.quoted.get(row, "").split() for stem in terms.stems(word))
        text, name, owner, path = self._held[row]
        for verb, held in (("name has", name | owner), ("mentions", text), ("path has", path)):
            found = [(self._stems[each], self._words[each]) for each in np.flatnonzero(held).tolist()]
            found = [(stem, word) for stem, word in found if stem not in said]
            said.update(
                stem for _, word in found if not word.islower() or "_" in word for stem in terms.stems(word)[:-1]
            )
            if verb == "mentions":  # a short form in the text is too often chance
                found = [each for each in found if each[0] not in self._matches.spelling.short_forms]
            found = [(stem, word) for stem, word in found if stem not in said]
            if telling := [word for stem, word in found if stem not in lexicon.VAGUE_STEMS or len(self._stems) < 4]:
                yield f"{verb} {', '.join(telling[:MAX_WORDS])}"
            said.update(stem for stem, _ in found)

    def _links(self, row: int, document: Document, number: int, signals: Mapping[str, float]) -> Iterator[str]:
        if row in self._held_seed:
            yield f"encloses {self._label(self._held_seed[row])}"
        if signals.get("using", 0) >= max(WORTH_SAYING, signals.get("used", 0)) and self._surely_uses(row):
            name = self._using[row][1]
            yield f"{use_verb(name, document, document.text_of(number))} {name}"
        if row in self._used and signals.get("used", 0) >= WORTH_SAYING:
            seed, name = self._used[row]
            user, place = self._snapshot.locate(seed)
            verb = "called" if is_called(name, user.text_of(place)) else "used"
            is_whole = document.chunks[number].name.rpartition(".")[2] == name
            yield f"{'' if is_whole else f'has {name}, '}{verb} by {self._label(seed)}"

    def _surely_uses(self, row: int) -> bool:
        """The ranker went by the name alone."""
        if row not in self._using:
            return False
        seed, name = self._using[row]
        wanted = [each for each in links.defined_in(*self._snapshot.locate(seed)) if each.facts.name == name]
        return any(link.chance == 1 for link in links.using(graph_of(self._snapshot), row, wanted))

    def _weak(self, row: int, signals: Mapping[str, float]) -> Iterator[str]:
        files = self._snapshot.files
        for seed in self._support.seeds.tolist():
            if seed != row and files[seed] == files[row]:
                yield f"{'next to' if abs(seed - row) == 1 else 'in one file with'} {self._label(seed)}"
        if signals.get("used") or signals.get("using"):
            yield "shares a name with the best matches"
        yield "a weak match"

    def _label(self, row: int) -> str:
        document, number = self._snapshot.locate(row)
        return label(document, document.chunks[number])
