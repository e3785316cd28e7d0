import threading
import time
from hashlib import sha256
from typing import NamedTuple

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import NonRecordingSpan, SpanContext, TraceFlags

# No two events share a time, and the sidecar has room to put one of its own between them.
TICK_NANOS = 4000

type Attributes = dict[str, str | int]


class Stamp(NamedTuple):
    """An event's place in this client's order."""

    nanos: int
    sequence: int


def parent_of(span: SpanContext) -> Context:
    return trace.set_span_in_context(NonRecordingSpan(span), Context())


def derived_parent(workflow_id: str) -> Context:
    """For a workflow that nothing traces. Every process derives the same one."""
    digest = sha256(workflow_id.encode(errors="replace")).digest()
    trace_id, span_id = int.from_bytes(digest[:16]), int.from_bytes(digest[16:24])
    return parent_of(SpanContext(trace_id, span_id, True, TraceFlags(TraceFlags.SAMPLED)))


class EventLog:
    """Makes spans of events, with its own provider: the application's samples and batches."""

    def __init__(self, resource: Resource, sender: SpanProcessor) -> None:
        # It guards all that the client knows, so that events are stamped in the order of its changes.
        self.lock = threading.RLock()
        limits = SpanLimits(
            max_span_attributes=SpanLimits.UNSET, max_span_attribute_length=SpanLimits.UNSET
        )
        provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, span_limits=limits)
        provider.add_span_processor(sender)
        self._tracer = provider.get_tracer("tangle_sidecar")
        self._last = Stamp(0, 0)

    def stamp(self) -> Stamp:
        nanos, sequence = self._last
        self._last = Stamp(max(time.time_ns(), nanos + TICK_NANOS), sequence + 1)
        return self._last

    def emit(self, kind: str, parent: Context, attributes: Attributes, stamp: Stamp) -> None:
        attributes["tangle.event.type"] = kind
        attributes["tangle.event.sequence"] = stamp.sequence
        span = self._tracer.start_span(
            f"tangle.{kind}", parent, attributes=attributes, start_time=stamp.nanos
        )
        span.end(self._last.nanos)
