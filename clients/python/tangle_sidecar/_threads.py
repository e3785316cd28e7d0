"""Threads that can be left blocked for ever. An executor's would hold up the process's exit."""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue

MAX_IDLE = 16

type Task = Callable[[], None]

_idle: list[SimpleQueue[Task]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def run_aside(task: Task) -> None:
    """The task must not raise."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=[inbox], name="tangle-wait", daemon=True).start()
    inbox.put(task)


def _serve(inbox: SimpleQueue[Task]) -> None:
    while True:
        inbox.get()()
        if len(_idle) >= MAX_IDLE:
            return
        _idle.append(inbox)
