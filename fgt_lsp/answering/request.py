"""A question's way to its answer: choosing what the model reads, generating, and checking the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fgt_lsp.answering import citations, follow_up, markup, names, packing, places, prompt, render
from fgt_lsp.answering.packing import Item
from fgt_lsp.answering.prompt import Turn
from fgt_lsp.chunking.chunk import CHARS_PER_TOKEN
from fgt_lsp.index.snapshot import Snapshot
from fgt_lsp.models.answerer import Session
from fgt_lsp.models.protocol import Sampling
from fgt_lsp.ranking import selection
from fgt_lsp.ranking.query import Query, parse
from fgt_lsp.ranking.searcher import Searcher
from fgt_lsp.ranking.spot import Spot
from fgt_lsp.results import Answer, Hit, Place, Stats
from fgt_lsp.settings import Settings
from fgt_lsp.text import fenced, one_line

EMPTY = "This workspace is empty: it has no files to read; check the folder, and see `fgt index --list`."
NOT_FOUND = "Nothing in this workspace seems to be about that; try other words, or `force` an answer."
SHRUNK = "{tokens:,} tokens of code were more than the model has room for, so it reads half as many."
PINS_CUT = "The model can read only part of the code that you named; name less, or raise `context_tokens`."
NEAREST = 3
MAX_QUOTE_CHARS = 600  # a longer selection is only named, as the model reads its chunks anyway
_SMALL_CHUNK_TOKENS = 16  # so that a ranking is always long enough to fill the budget
_MAX_HITS = 4000


@dataclass(frozen=True)
class Request:
    id: str
    question: str
    history: Sequence[Turn]
    location: Place | None
    pin: Sequence[Place]
    mute: Sequence[Place]

    @property
    def stands_alone(self) -> bool:
        return not (self.history or self.location or self.pin)

    def query(self, where: places.Places) -> Query:
        """Words such as "it" and "this" refer to the turn before, or to the code at the location."""
        context, name = [turn.question for turn in self.history[-1:]], ""
        if self.location:
            spot = where.spot(self.location)
            context.append(spot.text[:MAX_QUOTE_CHARS])
            name = spot.subject
        return parse(self.question, "\n".join(context), name)


@dataclass(frozen=True)
class Reading:
    """What the model should read, and the question as it is put. The first `pinned` items were asked for.

    `nearest` are the best hits, whether anything was `found` or not.
    """

    items: list[Item]
    pinned: int
    question: str
    found: bool
    nearest: list[Hit]


def choose(request: Request, where: places.Places, searcher: Searcher, budget: int) -> Reading:
    muted = [spot for place in request.mute for spot in where.spots(place)]
    here = [where.spot(request.location)] if request.location else []
    limit = max(searcher.settings.min_chunks, NEAREST, min(_MAX_HITS, budget // _SMALL_CHUNK_TOKENS))
    anchors = [row for spot in here for row in spot.own_rows]
    ranking, found = searcher.search(where.snapshot, limit + sum(len(spot.numbers) for spot in muted), anchors)
    ranking = places.without(ranking, muted)
    asked = places.pinned(here, ranking, "the code in question")
    asked += places.pinned([where.spot(place) for place in request.pin], ranking, "pinned")
    asked, hits = places.without(asked, muted), [each.hit for each in ranking]
    wanted = ranking[: selection.wanted_count(hits, searcher.intent, searcher.settings)]
    return Reading(
        packing.items(where.snapshot, [*asked, *wanted], muted),
        len(packing.items(where.snapshot, asked)),
        request.question + "".join(map(_about, here)),
        found or not request.stands_alone,
        hits[:NEAREST],
    )


def _about(spot: Spot) -> str:
    lines = f"lines {spot.start}-{spot.end}" if spot.end > spot.start else f"line {spot.start}"
    sentence = f"\n\nThe question is about {lines} of {one_line(spot.document.path)}"
    return f"{sentence}:\n{fenced(spot.text)}" if 0 < len(spot.text.strip()) <= MAX_QUOTE_CHARS else f"{sentence}."


def refusal(request: Request, reading: Reading, snapshot: Snapshot, complete: bool, model: str) -> Answer:
    text = NOT_FOUND if snapshot.chunk_count else EMPTY
    rows = "".join(f"\n- {markup.source(hit)}" for hit in reading.nearest)
    markdown = f"{text}\n\nThe nearest places:\n{rows}" if rows else text
    answer = Answer(request.id, request.question, False, complete, text, markdown, model)
    return replace(answer, stats=_stats(snapshot), nearest=reading.nearest)


def fit(
    session: Session, request: Request, reading: Reading, where: places.Places, budget: int, max_new_tokens: int
) -> prompt.Fitted:
    muted = [spot for place in request.mute for spot in where.spots(place)]
    for last in request.history[-1:]:
        is_muted = any(places.touches(hit, spot) for hit in last.chunks for spot in muted)
        if last.messages and not is_muted and all(map(where.is_current, last.chunks)):
            arguments = (reading.question, reading.items, reading.pinned, budget, max_new_tokens)
            if fitted := follow_up.continued(session, last, *arguments):
                return fitted
    return prompt.fit(session, reading.question, reading.items, request.history, budget, max_new_tokens)


def write(
    session: Session,
    request: Request,
    fitted: prompt.Fitted,
    snapshot: Snapshot,
    chosen: Settings,
    on_text: Callable[[str], object],
) -> Answer:
    """An answer that is `found` and `complete`, until the caller says otherwise."""
    pieces: list[str] = []

    def keep(piece: str) -> None:
        pieces.append(piece)
        on_text(piece)

    sampling = Sampling(
        focus=chosen.focus, temperature=chosen.temperature, seed=chosen.seed, max_new_tokens=fitted.max_new_tokens
    )
    generated = session.generate(fitted.messages, sampling, keep)
    text = "".join(pieces)
    cited, unverified = citations.cite(text, fitted.chunks), names.unverified(snapshot, text)
    markdown = render.render(text, fitted.chunks, cited, unverified)
    if generated["truncated"]:
        markdown += f"\n\n*Cut off after {generated['new_tokens']} tokens; raise `max_new_tokens` for more.*"
    stats = replace(
        _stats(snapshot),
        prompt_tokens=generated["prompt_tokens"],
        new_tokens=generated["new_tokens"],
        first_token_seconds=round(generated["first_token_seconds"], 3),
        tokens_per_second=round(generated["tokens_per_second"], 2),
        focus=chosen.focus if session.has_focus else 0.0,
        cached_tokens=generated["cached_tokens"],
    )
    checks = (list(cited.values()), unverified, generated["truncated"], stats)
    return Answer(request.id, request.question, True, True, text, markdown, session.name, fitted.chunks, *checks)


def _stats(snapshot: Snapshot) -> Stats:
    return Stats(workspace_tokens=round(float(snapshot.chars[snapshot.live].sum(dtype=float)) / CHARS_PER_TOKEN))
