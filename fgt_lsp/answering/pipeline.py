"""The way of a question, from its text to a checked answer. The engine and `fgt eval` both run it."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fgt_lsp.answering import writing
from fgt_lsp.answering.context import choosing, packing, topic
from fgt_lsp.answering.context.choosing import Selection
from fgt_lsp.answering.context.prompt import Fitted, Turn
from fgt_lsp.answering.context.topic import Subject, Topic
from fgt_lsp.answering.lookups.answers import Known, Lookups
from fgt_lsp.answering.lookups.finding import Finding
from fgt_lsp.answering.rendering import markup, render
from fgt_lsp.answering.request import Request
from fgt_lsp.answering.verification import citations, claims, names
from fgt_lsp.answering.writing import Written
from fgt_lsp.chunking.chunk import CHARS_PER_TOKEN
from fgt_lsp.errors import FgtError, NoModel, TooLong
from fgt_lsp.history.messages import MessageIndex
from fgt_lsp.history.queries import Histories
from fgt_lsp.index.view import View
from fgt_lsp.models.answerer import Answerer, ModelSession
from fgt_lsp.references import targets
from fgt_lsp.references.graph import graph_of
from fgt_lsp.results import Answer, Hit, Preview, Stats
from fgt_lsp.retrieval.evidence import finder, sources
from fgt_lsp.retrieval.query.parsing import parse
from fgt_lsp.retrieval.ranked import Ranked
from fgt_lsp.retrieval.searcher import Searcher
from fgt_lsp.settings.keys import Settings

EMPTY = "This workspace is empty: it has no files to read; check the folder. `fgt index --list` shows what is left out."
NOT_FOUND = "Nothing in this workspace seems to be about that; try other words."
SHRUNK = "{tokens:,} tokens of code were more than the model has room for, so it reads half as many."
PINS_CUT = "The model can read only part of the code that you named; name less, or raise `context_tokens`."
CUT = "The server read only {tokens:,} tokens of the prompt; raise its context size, or lower `context_tokens`."
NO_WORDS = "{name} gave an empty answer; if it thinks first, raise `max_new_tokens`, or set `model` to another."
UNREAD = "No model has read the quoted lines, but they are the likeliest to hold the answer."
FORCED = "Nothing in this workspace seems to be about that, and the answer was forced."
WEAK = "No lines stand out for this question, so these may be the wrong ones."
DOUBTED = "Little in this workspace matches the question, so this evidence is weak."
GUESSED = "A search chose the code that the question describes; name it if this is the wrong one."
_LAST_WORD = re.compile(r"(?<![\w$./:-])[\w$./:-]++\Z")
CUT_SHARE = 0.4  # of the estimate; no tokenizer needs so few tokens for code
MIN_CONTEXT = 128  # tokens of code, below which shrinking is no remedy


def _ignore(_: object) -> None:
    pass


class Outcome(NamedTuple):
    """`turn` is what a follow-up needs of the answer."""

    answer: Answer
    turn: Turn


class Prepared(NamedTuple):
    """All that needs no model. `selection` is for the part of the question that the index has left to it, if any."""

    blank: Answer
    finding: Finding
    searcher: Searcher | None = None
    selection: Selection = Selection([], 0, True, [])


@dataclass
class Pipeline:
    """One request on one snapshot. `run` has the steps in order, and an experiment overrides single ones.

    `on_preview` gets the evidence, then `on_chunks` what the answer is made from, and `on_text` each piece of it.
    `on_turn` gets what there is so far for a follow-up to go on from, since one may come before the end.
    """

    request: Request
    view: View
    settings: Settings
    model: Answerer
    cancel: threading.Event = field(default_factory=threading.Event)
    notice: Callable[[str], object] = _ignore
    on_chunks: Callable[[list[Hit]], object] = _ignore
    on_text: Callable[[str], object] = _ignore
    on_preview: Callable[[Preview], object] = _ignore
    on_turn: Callable[[Turn], object] = _ignore
    messages: MessageIndex = field(default_factory=MessageIndex)

    def run(self) -> Outcome:
        before = self.request.topic
        prepared = self.prepare()  # before the model loads, so a wrong place fails at once
        blank, finding, searcher, selection = prepared
        needs_model = searcher is not None and not self.refuses(searcher, selection)
        expected = packing.expected(selection.items, self.budget) if needs_model else []
        self.on_turn(turn := self._turn(prepared, expected, before))
        self.on_preview(Preview(blank.evidence, [*expected, *finding.chunks], blank.caveat))
        if searcher and needs_model:
            try:
                answer, turn = self._written(blank, turn, finding, searcher, selection)
            except NoModel as error:
                if self.settings.model != "none":
                    self.notice(str(error))
                answer = self._said(replace(blank, text=UNREAD, markdown=UNREAD, chunks=expected), finding)
        else:
            answer = self._said(blank if finding.sentences else self._refusal(blank, selection), finding)
        turn = replace(turn, answer=answer.text, topic=topic.after(self.view, answer, before, finding.subject))
        caveat = f"*{answer.caveat}*\n\n" if answer.caveat else ""
        return Outcome(replace(answer, markdown=caveat + answer.markdown), turn)

    def recall(self, text: str) -> Turn:
        """For a follow-up to an answer that an earlier process gave. No model is loaded."""
        before, prepared = self.request.topic, self.prepare()
        return replace(
            self._turn(prepared, packing.expected(prepared.selection.items, self.budget), before), answer=text
        )

    def _turn(self, prepared: Prepared, expected: list[Hit], before: Topic | None) -> Turn:
        blank, finding = prepared.blank, prepared.finding
        about = topic.after(self.view, replace(blank, chunks=[*expected, *finding.chunks]), before, finding.subject)
        return Turn(blank.question, "", topic=about)

    def prepare(self) -> Prepared:
        """From here on, `request` has only the part of the question that the index does not answer."""
        request, (finding, rest, subject) = self.request, self.look_up()
        caveat = GUESSED if finding.is_guess else ""
        quotes = [each.quote() for each in finding.passages]
        blank = Answer(request.id, request.question, True, self.view.has_all_files, "", "", self.model.status.name)
        blank = replace(blank, stats=self._stats, evidence=quotes, caveat=caveat)
        if not rest:
            return Prepared(blank, finding)
        self.request = replace(request, question=rest, about=Subject.of(subject) if subject else None)
        searcher = self.understand()
        selection = self.retrieve(searcher)
        if finding.sentences and self.refuses(searcher, selection):
            return Prepared(blank, finding)
        return Prepared(
            replace(
                blank,
                found=selection.found or bool(finding.sentences),
                complete=searcher.is_complete(self.view),
                evidence=[*(each.quote() for each in selection.passages), *quotes],
                caveat=self._caveat(searcher, selection) or caveat,
            ),
            finding,
            searcher,
            selection,
        )

    def look_up(self) -> Known:
        """Whoever pins or mutes code wants to say what the model reads."""
        request, view = self.request, self.view
        if request.pin or request.mute:
            return Known(Finding(), request.question)

        def search(text: str) -> list[Ranked]:
            searcher = Searcher.of(view, self.settings, text, parse(text), self.cancel)
            ranking = replace(searcher, is_on_topic=True).search(view.snapshot, sources.CHUNKS)
            return ranking.best if ranking.found or text != request.question else []

        subject = request.topic.subject.defined(view) if request.topic and request.topic.subject else None
        if here := view.spot(request.location) if request.location else None:
            subject = targets.at_line(here.document, here.start)
        histories = Histories(view, self.messages, self.settings.max_commits, 1, self.cancel)
        return Lookups(graph_of(view.snapshot), subject, search, histories, here, self.cancel).answer(request.question)

    def understand(self) -> Searcher:
        """The question's words, names, intent and vector."""
        request = self.request
        searcher = Searcher.of(self.view, self.settings, request.question, request.query(self.view), self.cancel)
        return replace(searcher, is_on_topic=searcher.is_on_topic or request.force or not request.stands_alone)

    def retrieve(self, searcher: Searcher) -> Selection:
        return choosing.select(self.request, self.view, searcher, self.budget)

    def refuses(self, searcher: Searcher, selection: Selection) -> bool:
        return not (selection.found or self.request.force or (searcher.is_on_topic and self.view.snapshot.chunk_count))

    def generate(
        self, session: ModelSession, searcher: Searcher, selection: Selection, finding: Finding, turn: Turn
    ) -> tuple[Fitted, Written]:
        """If the model has no room for the prompt, it gets half as much code, now and for later questions."""
        budget, shown = self.budget, list[str]()

        def show(text: str) -> None:
            if finding.sentences and not shown:
                self.on_text(finding.written(links=False) + "\n\n")
            shown.append(text)
            self.on_turn(replace(turn, answer="".join(shown)))
            self.on_text(text)

        while True:
            fitted = self.fit(session, searcher, selection, budget)
            if fitted.items[: selection.pinned] != selection.items[: selection.pinned]:
                self.notice(PINS_CUT)
            self.on_chunks([*fitted.chunks, *finding.chunks])
            try:
                return fitted, self.write(session, searcher, fitted, show)
            except TooLong:
                tokens = sum(session.count([hit.text for hit in fitted.chunks]))
                if shown or tokens < 2 * MIN_CONTEXT:
                    raise
                self.notice(SHRUNK.format(tokens=tokens))
                budget = tokens // 2
                if not self.settings.context_tokens:
                    self.model.context_tokens = max(budget, 8 * MIN_CONTEXT)

    def fit(self, session: ModelSession, searcher: Searcher, selection: Selection, budget: int) -> Fitted:
        question = choosing.put(self.request, searcher, selection.here)
        return choosing.fit(session, self.request, self.view, selection, question, budget, self.settings.max_new_tokens)

    def write(
        self, session: ModelSession, searcher: Searcher, fitted: Fitted, on_text: Callable[[str], object]
    ) -> Written:
        written = writing.write(session, self.request.question, fitted, searcher, on_text)
        if not written.text.strip():
            raise FgtError(NO_WORDS.format(name=session.name))
        if was_cut(session, fitted, written):
            self.notice(CUT.format(tokens=written.generated["prompt_tokens"]))
        return written

    def verify(self, blank: Answer, searcher: Searcher, fitted: Fitted, written: Written) -> Answer:
        """Check the names and claims, tie sentences to lines, and write the Markdown anew."""
        snapshot, chunks, (text, generated, attended, focus) = self.view.snapshot, fitted.chunks, written
        questions = "\n".join([*(turn.question for turn in self.request.history), self.request.question])
        whole = _LAST_WORD.sub("", text) if generated["truncated"] else text  # half a name is not an invented one
        checked = names.check(snapshot, whole, questions, chunks, is_new_code=searcher.asks_for_code)
        doubts = [] if searcher.asks_for_code else claims.check(snapshot, whole, questions, chunks)
        cited = citations.cite(
            snapshot, text, chunks, checked, attended, blank.evidence, [each.stop for each in doubts]
        )
        stats = replace(
            self._stats,
            prompt_tokens=generated["prompt_tokens"],
            new_tokens=generated["new_tokens"],
            first_token_seconds=round(generated["first_token_seconds"], 3),
            tokens_per_second=round(generated["tokens_per_second"], 2),
            focus=focus,
            cached_tokens=generated["cached_tokens"],
        )
        return replace(
            blank,
            text=text,
            markdown=render.render(text, chunks, cited, checked, doubts) + _ending(written),
            chunks=chunks,
            citations=list(cited.values()),
            unverified=checked.unverified,
            truncated=generated["truncated"],
            stats=stats,
            links=list(checked.links.values()),
            source="model",
            unsupported=list(dict.fromkeys(each.claim for each in doubts)),
        )

    @property
    def budget(self) -> int:
        """The tokens of code that the model may read. Loading a model may change it."""
        return self.settings.context_tokens or self.model.context_tokens

    @property
    def _stats(self) -> Stats:
        snapshot = self.view.snapshot
        return Stats(workspace_tokens=round(float(snapshot.chars[snapshot.live].sum(dtype=float)) / CHARS_PER_TOKEN))

    def _caveat(self, searcher: Searcher, selection: Selection) -> str:
        if not selection.found:
            return FORCED if self.request.force else ""
        if selection.is_doubtful and not searcher.is_on_topic:
            return DOUBTED
        is_weak = all(each.score < finder.WEAK for each in selection.passages) and not selection.pinned
        return WEAK if is_weak and choosing.reads_evidence(searcher) else ""

    def _refusal(self, blank: Answer, selection: Selection) -> Answer:
        text, nearest = NOT_FOUND if self.view.snapshot.chunk_count else EMPTY, selection.nearest
        rows = "".join(f"\n- {markup.source(hit)}" for hit in nearest)
        return replace(
            blank, text=text, markdown=f"{text}\n\nThe nearest places:\n{rows}" if rows else text, nearest=nearest
        )

    def _said(self, answer: Answer, finding: Finding) -> Answer:
        """An answer that no model wrote comes all at once."""
        answer = finding.before(answer)
        self.on_chunks(answer.chunks)
        self.on_text(answer.text)
        return answer

    def _written(
        self, blank: Answer, turn: Turn, finding: Finding, searcher: Searcher, selection: Selection
    ) -> tuple[Answer, Turn]:
        with self.model.session(self.cancel) as session, self.view.index.quiet():
            fitted, written = self.generate(session, searcher, selection, finding, turn)
        answer = finding.before(self.verify(replace(blank, model=session.name), searcher, fitted, written))
        return answer, replace(turn, messages=fitted.messages, chunks=fitted.chunks)


def was_cut(session: ModelSession, fitted: Fitted, written: Written) -> bool:
    """Some servers drop what exceeds their window without a word. Only their count of tokens shows it."""
    return written.generated["prompt_tokens"] < CUT_SHARE * session.measure(fitted.messages)


def _ending(written: Written) -> str:
    if written.generated["truncated"]:
        return f"\n\n*Cut off after {written.generated['new_tokens']} tokens; raise `max_new_tokens` for more.*"
    if written.generated["looped"] and not written.text.rstrip().endswith((".", "\u3002")):
        return "\n\n*Ended here, since the model began to repeat itself.*"
    return ""
