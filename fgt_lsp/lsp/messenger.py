"""The engine's events as messages to the editor. They come from any thread, and are sent from the event loop."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from fgt_lsp.events import Listener, Progress, size_in_words
from fgt_lsp.results import Status
from fgt_lsp.text import printable

log = logging.getLogger(__name__)

STATUS = "fgt/status"
REPORT_SECONDS = 0.2  # between two reports of status or progress
MAX_SKIPPED = 100  # in a notification, which the editor has to read each time
_ALLOW, _DECLINE = "Download", "Not now"


@dataclass
class _Work:
    latest: Progress
    changed: asyncio.Event


class Messenger(Listener):
    def __init__(
        self, server: LanguageServer, status: Callable[[], Status | None], on_settings: Callable[[], None]
    ) -> None:
        self._server = server
        self._status = status
        self._on_settings = on_settings
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._work: dict[str, _Work] = {}
        self._sent: Status | None = None
        self._sent_at = 0.0
        self._status_due = False

    def later(self, call: Callable[..., object], *arguments: object) -> None:
        """Calls run on the event loop, in the order in which they were made."""
        self._loop.call_soon_threadsafe(call, *arguments)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = self._loop.create_task(work)
        self._tasks.add(task)  # the loop holds only a weak reference
        task.add_done_callback(self._tasks.discard)
        return task

    def request(self, answer: Coroutine[Any, Any, Any] | asyncio.Future[Any]) -> asyncio.Task[Any]:
        """The editor's answer to a request of ours, or None if it has none."""

        async def tolerant() -> Any:
            try:
                return await answer
            except JsonRpcException as error:
                log.info("The editor refused a request: %s", error)
                return None

        return self.spawn(tolerant())

    def notice(self, message: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        self.later(self._server.window_show_message, types.ShowMessageParams(kind, _unlinked(message)))

    def settings_changed(self) -> None:
        self.later(self._on_settings)

    def allow_download(self, name: str, size: int) -> bool:
        needed = f"FGT needs the model {_unlinked(name)} ({size_in_words(size)})."
        return self._agrees(f"{needed} It is fetched once, and runs on this machine.")

    def offer(self, better: str, kept: str) -> bool:
        return self._agrees(
            f"{better} answers better on this machine than {kept}. It is a download of several GB. "
            "To keep your model and not be asked again, name it in the `model` setting."
        )

    def _agrees(self, text: str) -> bool:
        async def ask() -> bool:
            actions = [types.MessageActionItem(_ALLOW), types.MessageActionItem(_DECLINE)]
            question = types.ShowMessageRequestParams(types.MessageType.Info, text, actions)
            choice = await self.request(self._server.window_show_message_request_async(question))
            return choice is not None and choice.title == _ALLOW

        return asyncio.run_coroutine_threadsafe(ask(), self._loop).result()

    def changed(self) -> None:
        self.later(self._plan_status)

    def _plan_status(self) -> None:
        if not self._status_due:
            self._status_due = True
            self._loop.call_later(max(0, self._sent_at + REPORT_SECONDS - time.monotonic()), self._send_status)

    def _send_status(self) -> None:
        self._status_due = False
        if (status := self._status()) and status != self._sent:
            self._sent, self._sent_at = status, time.monotonic()
            self._server.protocol.notify(STATUS, replace(status, skipped=status.skipped[:MAX_SKIPPED]).to_json())

    def progress(self, progress: Progress) -> None:
        window = self._server.client_capabilities.window
        if window and window.work_done_progress:
            self.later(self._note_progress, progress)

    def _note_progress(self, progress: Progress) -> None:
        if work := self._work.get(progress.title):
            work.latest = progress
            work.changed.set()
            if progress.finished:
                del self._work[progress.title]
        elif not progress.finished:
            work = self._work[progress.title] = _Work(progress, asyncio.Event())
            self.spawn(self._show_progress(work))

    async def _show_progress(self, work: _Work) -> None:
        bar, token = self._server.work_done_progress, str(uuid.uuid4())
        try:
            await bar.create_async(token)
        except JsonRpcException:
            return
        title = _unlinked(work.latest.title)
        bar.begin(token, types.WorkDoneProgressBegin(title, percentage=0 if work.latest.total else None))
        while not (now := work.latest).finished:
            work.changed.clear()
            if now.total:
                bar.report(
                    token, types.WorkDoneProgressReport(message=now.amount, percentage=100 * now.done // now.total)
                )
                await asyncio.sleep(REPORT_SECONDS)
            await work.changed.wait()
        bar.end(token, types.WorkDoneProgressEnd())
        bar.tokens.pop(token, None)


def _unlinked(text: str) -> str:
    """VS Code makes links of "[text](target)" in a notice, and a file's name or a comment can spell that."""
    return printable(text).replace("](", "] (")
