"""Running the engine's blocking calls beside the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_thread(work: Callable[[threading.Event], T]) -> T:
    """`work` gets an event that is set when the awaiting task is cancelled.

    Each call has a thread of its own. In a pool, questions that queue for the model would hold up a hover.
    """
    cancel = threading.Event()
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work(cancel))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="request", daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        cancel.set()
