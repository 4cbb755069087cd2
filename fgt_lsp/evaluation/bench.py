"""One trial: a question, answered by the users' pipeline in the way that an arm asks for, and measured."""

import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any

from fgt_lsp.answering import pipeline
from fgt_lsp.answering.context import instructions, packing, prompt
from fgt_lsp.answering.request import Callbacks, Means, Request
from fgt_lsp.answering.verification import citations
from fgt_lsp.engine.runtime import Parts
from fgt_lsp.engine.toolbox import Toolbox
from fgt_lsp.errors import BadQuestion, TooLong
from fgt_lsp.evaluation import measures, subsets
from fgt_lsp.evaluation.catalog import MIN_LEVEL, Arm
from fgt_lsp.evaluation.questions import ABSENT, PREMISE, Lines, Question
from fgt_lsp.evaluation.rankers import Variant
from fgt_lsp.evaluation.recording import Recorder, Response
from fgt_lsp.history.messages import MessageIndex
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.view import View
from fgt_lsp.question.reading import read
from fgt_lsp.results import Answer, Hit
from fgt_lsp.retrieval.searcher import Searcher
from fgt_lsp.settings.keys import Settings

_SLACK = 0.03  # of a window, for what a subset's count misses


@dataclass
class Trial:
    """`values` has the measures that apply. If the prompt did not fit the window, there are none."""

    values: dict[str, float] = field(default_factory=dict)
    fits: bool = True
    details: dict[str, Any] = field(default_factory=dict)


class Bench:
    def __init__(self, parts: Parts, snapshot: Snapshot) -> None:
        self._parts, self._snapshot = parts, snapshot
        self._inventions = measures.Inventions(snapshot.documents())
        self._question = ""
        self._known: dict[str, Response] = {}  # for that question

    def trial(self, question: Question, arm: Arm) -> Trial:
        if question.text != self._question:
            self._question, self._known = question.text, {}
        try:
            return self._trial(question, arm)
        except (TooLong, BadQuestion):
            return Trial(fits=False)

    def _trial(self, question: Question, arm: Arm) -> Trial:
        changes: dict[str, Any] = (
            {**arm.settings, "reads": "chunks", "max_steps": 0} if arm.selection else dict(arm.settings)
        )
        chosen, subset = replace(self._parts.settings, **changes), None
        if arm.level and not (subset := self._subset(question, arm, chosen)):
            return Trial()
        model = Recorder(self._parts.model, self._known, question.answer, writes=arm.work == "writes")
        view = View(self._parts.index, subset.snapshot if subset else self._snapshot)
        means = Means(view, chosen, model, tools=Toolbox(self._parts, view, MessageIndex()))
        asked, rows = read(question.text), frozenset(each.row for each in subset.ranked) if subset else None

        def variant(usual: Searcher) -> Searcher:
            return Variant(**vars(usual), by_bm25=arm.source == "bm25", signal=arm.signal, rows=rows)

        if arm.work == "ranks":
            searcher = variant(Searcher.of(means.view, chosen, asked, means.cancel))
            return _ranked(question, [each.hit for each in searcher.search(means.view.snapshot, measures.HITS).best])
        started, request = (
            time.monotonic(),
            Request(replace(asked, parts=()) if arm.selection else asked, force=arm.force),
        )
        plan = pipeline.prepare(request, means, variant)
        plan = replace(plan, is_foreign=plan.is_foreign and arm.refuses)
        if subset and plan.task and arm.source == "all":
            items = [replace(each, heads=()) for each in packing.items(subset.snapshot, subset.ranked)]
            selection = replace(plan.task.selection, items=items, pinned=len(items), passages=())
            plan = replace(plan, task=replace(plan.task, selection=selection), blank=replace(plan.blank, evidence=[]))
            means = replace(means, settings=replace(chosen, context_tokens=2 * subset.tokens))
        answer, _ = pipeline.respond(plan, means, Callbacks(notice=_does_not_fit))
        seconds = time.monotonic() - started - model.extra_seconds
        trial = (
            self._answered(question, answer, model.response, seconds, asked.kind == "code") if model.writes else Trial()
        )
        if model.response and model.response.loss is not None:
            trial.values["loss"] = model.response.loss
        return trial

    def _subset(self, question: Question, arm: Arm, chosen: Settings) -> subsets.Subset | None:
        """None if the workspace is too small for the arm's level."""
        with self._parts.model.session(threading.Event()) as session:
            frame = prompt.Frame(prompt.said("system", instructions.FULL), question.text, [], chosen.max_new_tokens)
            room = prompt.framed(session, frame)[1] - session.measure(frame.quoting([]))
            tokens, seed = min(arm.level, room - int(_SLACK * session.window)), chosen.seed or 0
            subset = subsets.subset(self._snapshot, question, tokens, session.count, seed, whole_files=arm.whole_files)
        if subset is None:
            raise TooLong
        return None if arm.level > MIN_LEVEL and not arm.whole_files and subset.tokens <= tokens / 2 else subset

    def _answered(
        self, question: Question, answer: Answer, response: Response | None, seconds: float, is_code: bool
    ) -> Trial:
        """The model wrote the answer, or the index did, or it is a refusal."""
        is_refusal = not (response or answer.found)
        seen = [Lines(hit.path, hit.start, hit.end) for hit in answer.chunks]
        values = _by_labels(question, answer, seen, is_refusal) | {
            "refused": is_refusal,
            "by_index": not (response or is_refusal),
            "tokens": answer.stats.prompt_tokens,
        }
        details: dict[str, Any] = {"answer": answer.text, "read": seen, "evidence": _quoted(answer)}
        if not is_refusal:
            invented = [] if is_code else self._inventions.in_answer(answer.text, question.text)
            values["invented"], values["unsupported"] = bool(invented), bool(answer.unsupported)
            values["unmarked"] = any(not any(name in marked for marked in answer.unverified) for name in invented)
            # The index also cites items of a list that are too short to count as sentences.
            if sentences := max(len(list(citations.sentences(answer.text))), len(answer.citations)):
                values["cited"] = len(answer.citations) / sentences
            cited = zip(answer.citations, _cited(answer), strict=True)
            details |= {
                "invented": invented,
                "unverified": answer.unverified,
                "unsupported": answer.unsupported,
                "sentences": sentences,
                "citations": [{"sentence": each.sentence, **lines._asdict()} for each, lines in cited],
            }
        if response:
            values |= _of_the_model(answer, response)
        if not response or "seconds" in values:
            values["total_seconds"] = seconds
        return Trial({name: float(value) for name, value in values.items()}, details=details)


def _does_not_fit(_: str) -> None:
    """With a model at hand, each notice of an answer says that it read less, and that would be another arm."""
    raise TooLong


def _of_the_model(answer: Answer, written: Response) -> dict[str, float]:
    """On its own words, without those that the index put before them."""
    values = {
        "loops": measures.loops(written.text),
        "stopped": written.generated["looped"],
        "cut": answer.truncated,
        "copied": measures.copied(written.text, "\n".join(hit.text for hit in answer.chunks)),
    }
    if answer.stats.cached_tokens < answer.stats.prompt_tokens / 4:
        values["seconds"] = answer.stats.first_token_seconds
    return values


def _by_labels(question: Question, answer: Answer, read: list[Lines], is_refusal: bool) -> dict[str, float]:
    if question.kind == ABSENT:
        return {"denies": measures.denies(answer.text)}
    values: dict[str, float] = {"score": measures.paper_score(question, answer.text)}
    if question.must:
        values["right"] = measures.is_right(question, answer.text, is_refusal=is_refusal)
    if question.terms:
        values["terms"] = measures.terms_found(question, answer.text) / len(question.terms)
    if question.spans:
        values["spans"] = measures.spans_seen(question, read)
    if len({span.path for span in question.spans}) > 1:
        values["across"] = values["spans"]
    if question.spans and question.kind != PREMISE:  # no lines show that something is not there
        values["evidence"] = measures.shows_evidence(question, _quoted(answer))
        values["evidence_read"] = measures.reads_evidence(question, read)
        values["first_cited"] = measures.cites_evidence(question, _cited(answer))
    return values


def _quoted(answer: Answer) -> list[Lines]:
    return [Lines(each.path, each.start, each.end) for each in answer.evidence]


def _cited(answer: Answer) -> list[Lines]:
    return [Lines(answer.chunks[each.chunk].path, each.start, each.end) for each in answer.citations]


def _ranked(question: Question, hits: list[Hit]) -> Trial:
    ranking = [Lines(hit.path, hit.start, hit.end) for hit in hits]
    values = {"files": measures.file_ndcg(question, ranking)} if question.files else {}
    if question.spans:
        values["recall"] = measures.span_recall(question, ranking, [len(hit.text) for hit in hits])
    return Trial(values)
