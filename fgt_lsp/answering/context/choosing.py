"""What the model should read for a request, and the question as it is put to the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from fgt_lsp.answering.context import follow_up, instructions, packing, places, prompt
from fgt_lsp.answering.context.packing import Item
from fgt_lsp.answering.rendering import markup
from fgt_lsp.answering.request import MAX_QUOTE_CHARS, Request
from fgt_lsp.errors import UsageError
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.index.view import View
from fgt_lsp.models.answerer import ModelSession
from fgt_lsp.results import Hit, Place
from fgt_lsp.retrieval import selection
from fgt_lsp.retrieval.evidence import finder, sources
from fgt_lsp.retrieval.evidence.passages import Passage
from fgt_lsp.retrieval.query.parsing import REFERS
from fgt_lsp.retrieval.searcher import Searcher
from fgt_lsp.text import fenced, one_line

NEAREST = 3
BESIDE = 2  # of the best chunks are read whole with a location, since its code seldom explains itself
_SMALL_CHUNK_TOKENS = 16  # so that a ranking is always long enough to fill the budget
_MAX_HITS = 4000


@dataclass(frozen=True)
class Selection:
    """`items` come best first, and the first `pinned` of them were asked for.

    `nearest` are the best hits, whether anything was `found` or not. `here` has the request's location, if any.
    `passages` are the evidence. If it `is_doubtful`, the question may be about other code.
    """

    items: list[Item]
    pinned: int
    found: bool
    nearest: list[Hit]
    here: Sequence[Spot] = ()
    muted: Sequence[Spot] = ()
    passages: Sequence[Passage] = ()
    is_doubtful: bool = False


def reads_evidence(searcher: Searcher) -> bool:
    """No few lines tell what a project is, how to write code like it, or why it failed."""
    query, chosen = searcher.query, searcher.settings
    needs_more = query.is_overview or any(frame.line for frame in query.frames) or searcher.asks_for_code
    return chosen.reads == "evidence" and chosen.ranker != "paper" and not needs_more


def select(request: Request, view: View, searcher: Searcher, budget: int) -> Selection:
    snapshot, chosen = view.snapshot, searcher.settings
    muted = [spot for place in request.mute for spot in view.spots(place)]
    here = [view.spot(request.location)] if request.location else []
    limit = max(chosen.min_chunks, sources.CHUNKS, min(_MAX_HITS, budget // _SMALL_CHUNK_TOKENS))
    meant = request.subject.spots(view) if request.subject else []
    anchors = [row for spot in (*here, *meant) for row in spot.own_rows]
    searched = searcher.search(snapshot, limit + sum(len(spot.numbers) for spot in muted), anchors)
    ranking = places.without(searched.best, muted)
    asked = places.pinned(here, ranking, "the code in question")
    asked += places.pinned([_pin(view, place) for place in request.pin], ranking, "pinned")
    asked += places.pinned(meant, ranking, "the code in question")
    asked, hits = places.without(asked, muted), [each.hit for each in ranking]
    wanted = ranking[: selection.wanted_count(hits, searcher.intent, chosen)]
    is_pointed = (meant or REFERS.search(request.question)) and not searcher.query.wanted
    offered = places.led_by(asked, ranking if wanted and chosen.threshold is None else wanted)
    passages = finder.find(
        snapshot, searcher.query, request.question, offered, [*here, *meant] if is_pointed else [], muted
    )
    is_quoted = reads_evidence(searcher)
    items = packing.items(snapshot, [*asked, *(wanted[: BESIDE * len(here)] if is_quoted else wanted)], muted)
    items += packing.quoted(passages, items) if is_quoted else []
    pinned = len(packing.items(snapshot, asked))
    found = searched.found or not request.stands_alone
    return Selection(items, pinned, found, hits[:NEAREST], here, muted, passages, searched.is_doubtful)


def _pin(view: View, place: Place) -> Spot:
    try:
        return view.spot(place)
    except UsageError as error:
        raise UsageError(f"{error} It is pinned, so you can also unpin it.") from None


def put(request: Request, searcher: Searcher, here: Sequence[Spot]) -> str:
    """The question as the model reads it."""
    meant = f" (about {markup.code(request.subject.name)})" if request.subject else ""
    told = instructions.instruction(request.question, searcher)
    return f"{request.question}{meant}{''.join(map(_about, here))}\n\n{told}"


def _about(spot: Spot) -> str:
    lines = f"lines {spot.start}-{spot.end}" if spot.end > spot.start else f"line {spot.start}"
    sentence = f"\n\nThe question is about {lines} of {one_line(spot.document.path)}"
    return f"{sentence}:\n{fenced(spot.text)}" if 0 < len(spot.text.strip()) <= MAX_QUOTE_CHARS else f"{sentence}."


def fit(
    session: ModelSession, request: Request, view: View, chosen: Selection, question: str, budget: int, room: int
) -> prompt.Fitted:
    """The prompt, with `room` for so many new tokens. A follow-up goes on from the last prompt if it can."""
    quotes = [each.quote() for each in chosen.passages]
    for last in request.history[-1:]:
        is_muted = any(places.touches(hit, spot) for hit in last.chunks for spot in chosen.muted)
        is_reusable = last.messages and not is_muted and all(map(view.is_current, last.chunks))
        arguments = (question, chosen.items, chosen.pinned, budget, room)
        if is_reusable and (fitted := follow_up.continued(session, last, *arguments)):
            return prompt.focused(fitted, quotes)
    return prompt.focused(prompt.fit(session, question, chosen.items, request.history, budget, room), quotes)
