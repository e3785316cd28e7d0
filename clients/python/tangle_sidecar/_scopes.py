"""Work that a cancel can interrupt: a node's turn or a scoped wait."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import partial
from queue import SimpleQueue
from typing import Literal

from ._cancellation import TangleCancelledError
from ._threads import run_aside

# How long a synchronous node that is cancelled in a wait has to finish in its own way.
LAST_WORDS_SECONDS = 1

# A waiting turn waits from start to end.
type Kind = Literal["turn", "waiting_turn", "wait"]

_current: ContextVar[Scope | None] = ContextVar("tangle_scope", default=None)


def cancel_event() -> threading.Event:
    """Is set when the node or scoped wait that calls this is cancelled. Elsewhere it never is."""
    scope = _current.get()
    if scope is None:
        return threading.Event()
    # Code that asks for it is taken to heed it.
    scope.can_interrupt = True
    return scope.cancelled


def current_scope() -> Scope | None:
    return _current.get()


class Scope:
    """Runs synchronous code in the caller's thread, where a cancel can only be raised afterwards."""

    can_interrupt = False

    def __init__(self, workflow_id: str, agent: str, kind: Kind) -> None:
        self.workflow_id = workflow_id
        self.agent = agent
        self.kind = kind
        self.cancelled = threading.Event()
        self.error: TangleCancelledError | None = None
        self._last_words = 0 if kind == "wait" else LAST_WORDS_SECONDS

    def interrupt(self, error: TangleCancelledError, *, was_waiting: bool) -> None:
        """May be called from any thread."""
        # In a loop, a node that took no notice and returned would undo the cancel.
        self._last_words *= was_waiting
        self.error = error
        self.cancelled.set()

    def run[T](self, work: Callable[[], T]) -> T:
        with _current.set(self):
            try:
                return self._accept(work())
            except Exception as failure:
                if self.error is None or failure is self.error:
                    raise
                raise self.error from failure

    def _accept[T](self, result: T) -> T:
        if self.error and not self._last_words:
            raise self.error
        return result


class ThreadScope(Scope):
    """Python cannot interrupt a blocked thread, so the work gets one that can be left behind."""

    can_interrupt = True

    def __init__(self, workflow_id: str, agent: str, kind: Kind) -> None:
        super().__init__(workflow_id, agent, kind)
        self._woken: SimpleQueue[None] = SimpleQueue()

    def interrupt(self, error: TangleCancelledError, *, was_waiting: bool) -> None:
        super().interrupt(error, was_waiting=was_waiting)
        self._woken.put(None)

    def run[T](self, work: Callable[[], T]) -> T:
        outcome: Future[T] = Future()
        run_here = super().run

        def settle() -> None:
            try:
                outcome.set_result(run_here(work))
            except BaseException as failure:  # noqa: BLE001
                outcome.set_exception(failure)
            self._woken.put(None)

        run_aside(partial(copy_context().run, settle))
        self._woken.get()
        if self.error:
            try:
                outcome.exception(self._last_words)
            except TimeoutError:
                raise self.error from None
        return outcome.result()


class TaskScope(Scope):
    """Cancels the caller's task for as long as the work lasts, by way of `asyncio.timeout`."""

    can_interrupt = True

    def __init__(self, workflow_id: str, agent: str, kind: Kind) -> None:
        super().__init__(workflow_id, agent, kind)
        self._loop = asyncio.get_running_loop()
        self._timeout: asyncio.Timeout | None = None

    def interrupt(self, error: TangleCancelledError, *, was_waiting: bool) -> None:
        super().interrupt(error, was_waiting=was_waiting)
        # Its loop may have been closed.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._expire)

    async def arun[T](self, work: Callable[[], Awaitable[T]]) -> T:
        with _current.set(self):
            try:
                async with asyncio.timeout(None) as self._timeout:
                    return self._accept(await work())
            except Exception as failure:
                if self.error is None or failure is self.error:
                    raise
                raise self.error from None
            finally:
                self._timeout = None

    def _expire(self) -> None:
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)
