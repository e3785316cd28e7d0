import threading
import time
from collections.abc import Callable
from hashlib import sha256
from random import Random
from typing import NamedTuple

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, TraceFlags

# No two events share a time, and the sidecar has room to put one of its own between them.
TICK_NANOS = 4000
SAMPLED = TraceFlags(TraceFlags.SAMPLED)
SCOPE = InstrumentationScope("tangle_sidecar")

type Attributes = dict[str, str | int]


class Stamp(NamedTuple):
    """An event's place in this client's order."""

    nanos: int
    sequence: int


def derived_parent(workflow_id: str) -> SpanContext:
    """For a workflow that nothing traces. Every process derives the same one."""
    digest = sha256(workflow_id.encode(errors="replace")).digest()
    return SpanContext(int.from_bytes(digest[:16]), int.from_bytes(digest[16:24]), True, SAMPLED)


class EventLog:
    """Makes finished spans of events. A tracer would sample them, and take longer than all else."""

    def __init__(self, resource: Resource, send: Callable[[ReadableSpan], None]) -> None:
        # It guards all that the client knows, so that events are stamped in the order of changes.
        self.lock = threading.RLock()
        self._resource = resource
        self._send = send
        # The application may have seeded the shared generator, alike in every process.
        self._random = Random()
        self._last = Stamp(0, 0)

    def stamp(self) -> Stamp:
        nanos, sequence = self._last
        self._last = Stamp(max(time.time_ns(), nanos + TICK_NANOS), sequence + 1)
        return self._last

    def emit(self, kind: str, parent: SpanContext, attributes: Attributes, stamp: Stamp) -> None:
        attributes["tangle.event.type"] = kind
        attributes["tangle.event.sequence"] = stamp.sequence
        span = ReadableSpan(
            f"tangle.{kind}",
            SpanContext(parent.trace_id, self._random.getrandbits(64), False, SAMPLED),
            parent,
            self._resource,
            attributes,
            start_time=stamp.nanos,
            end_time=self._last.nanos,
            instrumentation_scope=SCOPE,
        )
        self._send(span)
