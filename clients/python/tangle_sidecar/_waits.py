from collections.abc import Callable
from dataclasses import dataclass

from ._events import Attributes, Stamp


@dataclass(slots=True)
class Wait:
    target: str
    resource: str
    # None while the sidecar has not been told of it.
    since: Stamp | None = None
    # Several instances of an agent may wait for one target, which the sidecar sees as one wait.
    holders: int = 0
    # The holders that hold up a turn which would otherwise count as at work.
    pauses: int = 0

    def attributes(self) -> Attributes:
        label: Attributes = {"tangle.resource": self.resource} if self.resource else {}
        return label | {"tangle.target.agent": self.target}


class Waits:
    """One agent's waits.

    They are stated only while no instance of the agent is at work: a pool is not stuck because one
    of its workers is idle.
    """

    def __init__(self, emit: Callable[[str, Attributes, Stamp | None], Stamp]) -> None:
        self._emit = emit
        self._waits: dict[str, Wait] = {}
        # The running turns that do not wait from start to end, less the pauses in them.
        self._working = 0

    def __bool__(self) -> bool:
        return bool(self._waits)

    def add(self, target: str, resource: str, *, is_pause: bool) -> Wait:
        wait = self._waits.setdefault(target, Wait(target, resource))
        # The sidecar may have ended it since, on hearing that its target had finished.
        if wait.since:
            self._emit("wait_for", wait.attributes(), None)
        wait.holders += 1
        wait.pauses += is_pause
        self.change_working(-is_pause)
        self._tell(wait)
        return wait

    def drop(self, wait: Wait, *, is_pause: bool) -> None:
        """Ends one holder's part in the wait."""
        if self._waits.get(wait.target) is not wait:
            return
        wait.holders -= 1
        if wait.holders == 0:
            self.release(wait.target)
        else:
            wait.pauses -= is_pause
            self.change_working(is_pause)

    def release(self, target: str) -> None:
        wait = self._waits.pop(target, None)
        if wait is None or wait.since:
            self._emit("release", {"tangle.target.agent": target}, None)
        self.change_working(wait.pauses if wait else 0)

    def clear(self) -> None:
        """The agent has finished, which ends them all."""
        self._working += sum(wait.pauses for wait in self._waits.values())
        self._waits.clear()

    def change_working(self, change: int) -> None:
        was_working = self._working > 0
        self._working += change
        if was_working != (self._working > 0):
            for wait in self._waits.values():
                self._tell(wait)

    def is_open_since(self, target: str, sequence: int) -> bool:
        """Whether it has been open without a break since the event with this number."""
        wait = self._waits.get(target)
        return bool(wait and wait.since and wait.since.sequence <= sequence)

    def stated(self) -> list[Wait]:
        return [wait for wait in self._waits.values() if wait.since]

    def restate(self) -> None:
        for wait in self.stated():
            self._emit("wait_for", wait.attributes(), wait.since)

    def _tell(self, wait: Wait) -> None:
        if self._working <= 0:
            wait.since = wait.since or self._emit("wait_for", wait.attributes(), None)
        elif wait.since:
            wait.since = None
            self._emit("release", wait.attributes(), None)
