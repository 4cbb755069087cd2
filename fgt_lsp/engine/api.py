"""The one front door, and the public Python API: searching, references, the map, history, questions and status."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from fgt_lsp.answering import pipeline
from fgt_lsp.answering.context.prompt import MAX_TURNS, Turn
from fgt_lsp.answering.context.topic import Topic
from fgt_lsp.answering.request import Callbacks, Means, Request
from fgt_lsp.engine.configuration import Configuration
from fgt_lsp.engine.lookups import COMMITS, MAX_LIMIT
from fgt_lsp.engine.runtime import Parts, Runtime
from fgt_lsp.engine.session import Session
from fgt_lsp.errors import BadQuestion, UsageError
from fgt_lsp.events import Listener, LoggingListener
from fgt_lsp.history.queries import Histories
from fgt_lsp.index.data.scope import Scope
from fgt_lsp.index.view import View
from fgt_lsp.models.protocol import text_of
from fgt_lsp.overview import survey
from fgt_lsp.question.reading import read
from fgt_lsp.references import calls, changes, impact, narrowing, targets, trace
from fgt_lsp.references.graph import graph_of
from fgt_lsp.references.symbols import call_of, symbol_of
from fgt_lsp.references.values import Defined
from fgt_lsp.results import (
    Answer,
    Calls,
    Evidence,
    History,
    Hit,
    Impact,
    Map,
    Place,
    Preview,
    Search,
    Status,
    Symbol,
    Trace,
)
from fgt_lsp.retrieval import related, selection
from fgt_lsp.retrieval.matched import with_matches
from fgt_lsp.retrieval.searcher import Searcher
from fgt_lsp.text import printable, unify_line_ends, well_formed
from fgt_lsp.workspace.credentials.masking import masked

StrPath = str | os.PathLike[str]
Target = str | Place
Globs = str | Sequence[str]
Only = Literal["source", "tests", "docs"]
Exchange = tuple[str, str, Symbol | None]  # a question, its answer, and the subject that it showed


class Engine:
    """Answers questions about one or more folders. Any thread may call it; setting `cancel` stops a call.

    `settings` has the keys of docs/settings.md. With `watch`, changes on disk show within a second; without it,
    they show after `reindex`. `path`, with globs as in a `.gitignore`, and `only` narrow a result to some files.
    """

    def __init__(
        self, roots: StrPath | Sequence[StrPath], settings: Mapping[str, object] | None = None, *, watch: bool = True
    ) -> None:
        folders = [Path(root) for root in ([roots] if isinstance(roots, str | os.PathLike) else roots)]
        configuration, listener = Configuration.read(folders, settings or {}, "the settings"), LoggingListener()
        for warning in configuration.checked().warnings:
            listener.notice(warning)
        self._session = Session(Runtime(configuration, listener, watch=watch))

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        path: Globs = (),
        only: Only | None = None,
        cancel: threading.Event | None = None,
    ) -> Search:
        """The chunks that bear on `query`, best first."""
        query, limit, cancel = self._question(query), _limit(limit), cancel or threading.Event()
        scope = self._scope(path, only)
        parts, view = self._read(cancel, query)
        view = view.within(scope)
        with parts.index.quiet():
            searcher = Searcher.of(view, parts.settings, read(query, looks_up=False), cancel)
            ranking = searcher.search(view.snapshot, limit)
        hits, found = with_matches(view.snapshot, searcher.query, ranking.best), ranking.found
        # The floor would only force noise in, where there is nothing to find.
        is_answered = found or searcher.is_on_topic
        selected = selection.selected_count(hits, searcher.intent, parts.settings, _budget(parts)) if is_answered else 0
        return Search(hits, selected, searcher.intent, found, searcher.is_complete(view))

    def related(self, place: Place, limit: int = 10, *, cancel: threading.Event | None = None) -> Search:
        """The chunks that define what the code at `place` uses, use what it defines, or are like it."""
        limit = _limit(limit)
        parts, view = self._read(cancel)
        hits, more = related.related(view.snapshot, view.spot(place), limit, cancel or threading.Event())
        selected = selection.selected_count(hits, "explain", parts.settings, _budget(parts))
        return Search(hits, selected, "explain", bool(hits), view.complete, more)

    def callers(
        self,
        target: Target,
        limit: int = MAX_LIMIT,
        *,
        path: Globs = (),
        only: Only | None = None,
        cancel: threading.Event | None = None,
    ) -> Calls:
        """Every place that calls a definition or hands it over. `target` is a name, "PATH:LINE" or a `Place`."""
        scope, (view, found) = self._scope(path, only), self._find(target, cancel := cancel or threading.Event())
        references = calls.callers(graph_of(view.snapshot), found, cancel)
        references = [each for each in references if narrowing.holds(scope, each.owner)]
        return calls.result_of(found, references, _limit(limit), view.complete)

    def callees(
        self,
        target: Target,
        limit: int = MAX_LIMIT,
        *,
        path: Globs = (),
        only: Only | None = None,
        cancel: threading.Event | None = None,
    ) -> Calls:
        """What a definition calls or hands over, as far as the workspace, or `path`, defines it."""
        scope, (view, found) = self._scope(path, only), self._find(target, cancel or threading.Event())
        references, unlisted = calls.callees(graph_of(view.snapshot), found)
        references = [each for each in references if narrowing.holds(scope, each.target)]
        return calls.result_of(found, references, _limit(limit), view.complete, unlisted)

    def trace(
        self,
        start: Target,
        to: Target | None = None,
        *,
        path: Globs = (),
        only: Only | None = None,
        cancel: threading.Event | None = None,
    ) -> Trace:
        """The chains of calls from one definition to another, or without `to` the main ways onward."""
        scope, (view, first) = self._scope(path, only), self._find(start, cancel := cancel or threading.Event())
        graph, goal = graph_of(view.snapshot), None if to is None else targets.find(view, to)
        paths, more = trace.between(graph, first, goal, cancel) if goal else trace.onward(graph, first, cancel)
        chains = [list(map(call_of, each)) for each in narrowing.paths(scope, paths, must_arrive=goal is not None)]
        return Trace(symbol_of(first), symbol_of(goal) if goal else None, chains, more, view.complete)

    def impact(
        self,
        target: Target | None = None,
        *,
        diff: str | bool | None = None,
        path: Globs = (),
        only: Only | None = None,
        cancel: threading.Event | None = None,
    ) -> Impact:
        """What a change to `target` reaches, or with `diff` the changes since that revision. True means "HEAD"."""
        scope, cancel = self._scope(path, only), cancel or threading.Event()
        if (target is None) == (diff in (None, False)):
            raise UsageError("Give either a definition or `diff`, which compares the files with a git revision.")
        if target is not None:
            view, found = self._find(target, cancel)
            return narrowing.impact(scope, impact.impact(graph_of(view.snapshot), [found], view.complete, cancel))
        view = self._session.files(cancel)
        made = changes.since(view, diff if isinstance(diff, str) else "HEAD", cancel)
        whole = impact.impact(graph_of(view.snapshot), made.changed, view.complete, cancel, made.removed, made.links)
        return narrowing.impact(scope, whole)

    def map(
        self, folder: StrPath = "", *, path: Globs = (), only: Only | None = None, cancel: threading.Event | None = None
    ) -> Map:
        """What the project, or one folder or file of it, says it is, its parts, and where to start reading."""
        scope, cancel = self._scope(path, only), cancel or threading.Event()
        return survey.map_of(replace(self._session.files(cancel), scope=scope), os.fspath(folder), cancel)

    def history(
        self,
        target: Target | None = None,
        limit: int = COMMITS,
        *,
        search: str | None = None,
        path: Globs = (),
        only: Only | None = None,
        cancel: threading.Event | None = None,
    ) -> History:
        """The commits behind a definition, lines, a file or a folder; those that match `search`; else the latest."""
        scope, limit, cancel = self._scope(path, only), _limit(limit), cancel or threading.Event()
        if target is not None and search is not None:
            raise UsageError("Give either a target or `search`, which looks in the commits' messages.")
        query, session = None if search is None else self._question(search), self._session
        view = replace(session.files(cancel), scope=scope)
        histories = Histories(view, session.messages, session.runtime.parts.settings.max_commits, limit, cancel)
        return histories.search(query) if query else histories.latest() if target is None else histories.of(target)

    def evidence(
        self, question: str, *, path: Globs = (), only: Only | None = None, cancel: threading.Event | None = None
    ) -> Evidence:
        """The few lines that answer a question, as `ask` shows them first. No answering model is loaded."""
        question, scope, cancel = self._question(question), self._scope(path, only), cancel or threading.Event()
        means = self._means(cancel)
        with means.view.index.quiet():
            blank = pipeline.prepare(Request(read(question)), replace(means, view=means.view.within(scope))).blank
        quotes = [each for each in blank.evidence if scope.holds(each.path)]  # a look-up is in the whole graph
        return Evidence(quotes, blank.found and bool(quotes or not scope), blank.complete, blank.caveat)

    def ask(
        self,
        question: str,
        *,
        id: str | None = None,
        location: Place | None = None,
        cursor: Place | None = None,
        follow_up: str | None = None,
        pin: Sequence[Place] = (),
        mute: Sequence[Place] = (),
        force: bool = False,
        on_preview: Callable[[Preview], object] = lambda preview: None,
        on_chunks: Callable[[list[Hit]], object] = lambda chunks: None,
        on_text: Callable[[str], object] = lambda text: None,
        cancel: threading.Event | None = None,
    ) -> Answer:
        """The answer of the index, the model, or both. The callbacks come in the order of the arguments.

        `on_preview` gets the evidence, `on_chunks` what the answer is made from, and `on_text` each piece of it.
        `follow_up` is an earlier answer's id, also a stopped one's. The question is about the code at `location`,
        and about that at `cursor` only if it says "this" or "here".
        If nothing is found, the model is only asked with `force`.
        """
        question, cancel, session = self._question(question), cancel or threading.Event(), self._session
        history = [] if follow_up is None else session.conversations.turns(follow_up)
        if follow_up is not None and not history:
            raise UsageError(f"There is no earlier answer `{follow_up[:80]}` to follow up; ask a new question.")
        request = Request(
            read(question), id or session.conversations.new_id(), history, location, cursor, pin, mute, force
        )

        def remember(turn: Turn) -> None:
            session.conversations.remember(request.id, [*history, turn])

        remember(Turn(question, "", topic=request.topic))
        means = self._means(cancel)
        callbacks = Callbacks(session.runtime.listener.notice, on_preview, on_chunks, on_text, remember)
        answer, turn = pipeline.respond(pipeline.prepare(request, means), means, callbacks)
        remember(turn)
        return answer

    def prompt(self, id: str) -> str:
        """All that the model read for an answer: each message under its role, without the chat template's markers."""
        turns = self._session.conversations.turns(id)
        if not (turns and turns[-1].messages):
            raise UsageError(f"The model has read nothing for an answer `{id[:80]}`; ask a question first.")
        return "\n\n".join(f"[{message['role']}]\n{text_of(message)}" for message in turns[-1].messages)

    def status(self) -> Status:
        """The state of the index and the model. It never waits."""
        parts = self._session.runtime.parts
        state, message = parts.index.state()
        snapshot = parts.index.snapshot
        model = replace(parts.model.status, name=printable(parts.model.status.name))
        counts = (snapshot.file_count, snapshot.chunk_count, snapshot.embedded_count)
        return Status(state, *counts, parts.index.skipped(), model, printable(message), parts.index.paused)

    def reindex(self, *, wait: bool = True, cancel: threading.Event | None = None) -> Status:
        """Look at every file again, and retry an embedder that failed. With `wait`, until every vector is there."""
        index, cancel = self._session.runtime.parts.index, cancel or threading.Event()
        index.rescan()
        index.await_files(None if wait else self._session.search_patience.files, cancel)
        if wait:
            index.await_vectors(None, cancel)
            if failure := index.embedder_failure:
                raise failure
        return self.status()

    def unload(self) -> Status:
        """Free the model's memory. The next question loads it again."""
        self._session.runtime.parts.model.unload()
        return self.status()

    def close(self) -> None:
        self._session.runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _question(self, text: str) -> str:
        if len(text) > (most := self._session.runtime.parts.settings.max_question_chars):
            raise BadQuestion(f"The question is over {most:,} characters; shorten it, or raise `max_question_chars`.")
        if not (text := unify_line_ends(well_formed(text)).strip()):
            raise BadQuestion("The question is empty; say what you want to know about the code.")
        return masked(text)  # a pasted log or setting is bound for an endpoint too

    def _scope(self, path: Globs, only: Only | None) -> Scope:
        return Scope.of(path, only, [each.root for each in self._session.runtime.parts.index.folders])

    def _means(self, cancel: threading.Event) -> Means:
        parts, view = self._session.read(self._session.ask_patience, cancel)
        return Means(view, parts.settings, parts.model, cancel, self._session.messages)

    def _find(self, target: Target, cancel: threading.Event) -> tuple[View, Defined]:
        return (view := self._session.files(cancel)), targets.find(view, target)

    def _read(self, cancel: threading.Event | None, text: str = "") -> tuple[Parts, View]:
        return self._session.read(self._session.search_patience, cancel or threading.Event(), text)


class SessionEngine(Engine):
    """For this package's own faces, which report in their own ways and also use the `session` itself."""

    def __init__(
        self, configuration: Configuration, listener: Listener, *, watch: bool, kind: type[Session] = Session
    ) -> None:
        self.session = self._session = kind(Runtime(configuration, listener, watch=watch))

    def restore(self, id: str, exchanges: Sequence[Exchange], cancel: threading.Event) -> None:
        """Makes questions and answers that a client has kept the conversation up to the answer `id`."""
        means, turns = self._means(cancel), list[Turn]()
        for question, text, subject in exchanges[-MAX_TURNS:]:
            request = Request(read(self._question(question)), history=turns.copy())
            turn = pipeline.turn_of(pipeline.prepare(request, means), masked(well_formed(text)))
            turns.append(replace(turn, topic=Topic(turn.question, subject)) if subject else turn)
        self.session.conversations.remember(id, turns)


def _budget(parts: Parts) -> int:
    return parts.settings.context_tokens or parts.model.context_tokens


def _limit(limit: int) -> int:
    if not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"Set the limit to a number from 1 to {MAX_LIMIT:,}.")
    return limit
