"""From a ranking of chunks to a few passages, best first, each with its conditions and the values that it names."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.arrays import Floats
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.question.reading import Question
from fgt_lsp.references.graph import graph_of
from fgt_lsp.retrieval import learned
from fgt_lsp.retrieval.evidence import passages, values
from fgt_lsp.retrieval.evidence.layout import Layout, layout_of
from fgt_lsp.retrieval.evidence.lines import Lines, Scorer
from fgt_lsp.retrieval.evidence.passages import Passage
from fgt_lsp.retrieval.evidence.sources import sources_of
from fgt_lsp.retrieval.matched import with_matches
from fgt_lsp.retrieval.ranked import Ranked

MAX_LINES = 44  # of all passages
OPEN_LINES, OPEN_PASSAGE = 90, 50  # for an open question: of all passages, and of one
MAX_PASSAGES = 7  # beside those that follow the last one
BREVITY, TITLE_LINES = 0.5, 3  # a passage costs that power of its lines, with those of its title
MEANT_ODDS = 20
FAINT = 0.03  # of the best passage's chance, below which one is not worth reading
WEAK = 0.2  # if the best passage has a lower chance, the answer is more often in none than in any
LIKELIEST = 60  # lines, around which passages are tried
VALUES = (3, 1)  # that follow the best passage and the next
PASSAGE_LINES = 12
PLACE_LINES = 16
SHORT_FUNCTION = 32  # lines; the place of a longer one is the part that matters


def find(
    snapshot: Snapshot,
    question: Question,
    ranking: Sequence[Ranked],
    meant: Sequence[Spot] = (),
    muted: Sequence[Spot] = (),
) -> list[Passage]:
    """A passage's score is the chance that the answer is in it, if it is in the ranking at all.

    `meant` is the code that the question's "this" or "it" stands for.
    """
    scorer = Scorer(snapshot, question)
    sources = sources_of(snapshot, ranking)
    heard = [each for each in sources.chunks if not any(each.row in spot.own_rows for spot in muted)]
    if not (lines := scorer.lines(sources._replace(chunks=heard))).places:
        return []
    framed = [each for each in ranking if each.hit.signals.get("frame")]  # a traceback's or a diff's own line
    for each, hit in zip(framed, with_matches(snapshot, question.query, framed) if framed else (), strict=True):
        meant = [*meant, Spot(snapshot.locate(each.row)[0], range(0), hit.match, hit.match)]
    is_meant = np.array([Passage(layout.document, line, line, line).touches(meant) for layout, line in lines.places])
    if question.is_open:  # it is about the definition that it names
        is_meant |= lines.signals["named"] > 0
    chances = lines.chances(learned.shipped("evidence")) * (1 + MEANT_ODDS * is_meant)
    chosen = choose(snapshot, scorer, lines, chances / chances.sum())
    return [each for each in chosen if not each.touches(muted)]


def choose(snapshot: Snapshot, scorer: Scorer, lines: Lines, chances: Floats) -> list[Passage]:
    """Each next passage is the one that adds the most chance for its length."""
    most, brevity = (OPEN_LINES, 0) if scorer.question.is_open else (MAX_LINES, BREVITY)
    order = np.argsort(-chances.round(7), kind="stable")[:LIKELIEST].tolist()
    left = {
        (layout.document, line): float(chance) for (layout, line), chance in zip(lines.places, chances, strict=True)
    }
    options = [_passage(scorer.question, *lines.places[each]) for each in order]
    chosen: list[Passage] = []

    def gain(passage: Passage) -> float:
        return sum(left.get((passage.document, line), 0) for line in range(passage.first, passage.last + 1))

    def merit(passage: Passage) -> float:
        own = left.get((passage.document, passage.line), 0)
        return round((gain(passage) + own) / math.pow(TITLE_LINES + passage.size, brevity), 6)

    for count in range(len(options)):
        best = max(options, key=merit)
        best = replace(best, score=gain(best), why="likely to hold the answer")
        if chosen and (
            best.score < FAINT * chosen[0].score or len(chosen) >= MAX_PASSAGES or size_of(added(chosen, [best])) > most
        ):
            break
        is_followed = count < len(VALUES)
        related = _values(snapshot, scorer, best)[: VALUES[count]] + _use(snapshot, scorer, best) if is_followed else []
        chosen = added(chosen, [best, *related, *passages.conditions(best)[-2:]])
        for line in range(best.first, best.last + 1):
            left.pop((best.document, line), None)
    return chosen


def _passage(question: Question, layout: Layout, line: int) -> Passage:
    owner = layout.around(line)
    if owner and owner.facts.kind == "function" and question.is_open:
        return passages.around(layout, line, OPEN_PASSAGE)
    if owner and question.kind == "place" and owner.facts.last - owner.facts.line < SHORT_FUNCTION:
        return passages.opening_of(owner, PLACE_LINES)
    return passages.around(layout, line, PASSAGE_LINES)


def _values(snapshot: Snapshot, scorer: Scorer, passage: Passage) -> list[Passage]:
    """Those that the question names come first, and then those nearest to the passage's line."""
    found = {}
    for name, line, setting in values.named_by(graph_of(snapshot), passage):
        if not (setting.document is passage.document and passage.first <= setting.line <= passage.last):
            asked = scorer.cover(frozenset(terms.keys_in(terms.Field.BODY, name)))
            if asked or name.isupper() or abs(line - passage.line) <= 1:
                merit = asked + 0.2 / (1 + abs(line - passage.line))
                found[replace(setting, score=passage.score, why=f"sets {name}")] = merit
    return sorted(found, key=lambda each: -found[each])


def _use(snapshot: Snapshot, scorer: Scorer, passage: Passage) -> list[Passage]:
    """Of a constant's uses, the one that holds most of the question."""
    found = [replace(each, score=passage.score) for each in values.uses_of(graph_of(snapshot), passage)]
    return sorted(found, key=lambda each: -scorer.cover(layout_of(each.document).stems(each.first, each.last)))[:1]


def added(chosen: Sequence[Passage], more: Iterable[Passage]) -> list[Passage]:
    """One that meets an earlier passage becomes part of it."""
    result = list(chosen)
    for passage in more:
        touching = [each for each in result if each.meets(passage)]
        place = result.index(touching[0]) if touching else len(result)
        for each in reversed(touching):
            passage = each.joined(passage)
            result.remove(each)
        result.insert(place, passage)
    return result


def size_of(chosen: Iterable[Passage]) -> int:
    return sum(each.size for each in chosen)
