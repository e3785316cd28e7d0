import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import override

from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor

from ._events import Attributes, EventLog, Stamp
from ._scopes import current_scope

MAX_OPEN = 50_000
WORKFLOW_ID = "tangle.workflow.id"
AGENT_ID = "tangle.agent.id"
# Where each kind of instrumentation says what a span is, and where it names the tool and the agent.
KIND_KEYS = (
    "gen_ai.operation.name",
    "openinference.span.kind",
    "traceloop.span.kind",
    "llm.request.type",
    "langsmith.span.kind",
)
TOOL_KEYS = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name")
AGENT_KEYS = (AGENT_ID, "gen_ai.agent.name", "agent.name")
MODEL_KIND = re.compile("llm|chat|completion|generate_content|embedding|model")


@dataclass(slots=True)
class Entry:
    span: Span
    parent: Entry | None
    started_at: float
    # Kept here too, since a span at its limit drops its oldest attributes.
    workflow_id: str | None
    open_children: int = 0
    has_had_children: bool = False
    is_announced: bool = False

    def text(self, *keys: str) -> str | None:
        attributes = self.span.attributes or {}
        return next((value for key in keys if isinstance(value := attributes.get(key), str)), None)

    def kind(self) -> str | None:
        kind = (self.text(*KIND_KEYS) or "").lower()
        return "tool" if "tool" in kind else "model" if MODEL_KIND.search(kind) else None

    def line(self) -> Iterator[Entry]:
        """Itself and the open spans around it."""
        entry: Entry | None = self
        while entry and entry.span.end_time is None:
            yield entry
            entry = entry.parent

    def stamp(self, workflow_id: str) -> None:
        self.workflow_id = workflow_id
        self.span.set_attribute(WORKFLOW_ID, workflow_id)


class OpenSpanProcessor(SpanProcessor):
    """Stamps the application's spans with their workflow, and announces the calls that stay open."""

    def __init__(self, events: Callable[[], EventLog], after: float) -> None:
        self._events = events
        self._after = after
        self._open: dict[int, Entry] = {}
        self._stopped = threading.Event()
        self._sweeper: threading.Thread | None = None

    @override
    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        scope = current_scope()
        with self._events().lock:
            parent = self._open.get(span.parent.span_id) if span.parent else None
            entry = self._open[span.context.span_id] = Entry(span, parent, time.monotonic(), None)
            inherited = parent.workflow_id if parent else None
            if (
                workflow_id := entry.text(WORKFLOW_ID)
                or inherited
                or (scope.workflow_id if scope else None)
            ):
                entry.stamp(workflow_id)
            if scope and scope.workflow_id == workflow_id and not entry.text(AGENT_ID):
                span.set_attribute(AGENT_ID, scope.agent)
            if parent:
                parent.open_children += 1
                parent.has_had_children = True
            if len(self._open) > MAX_OPEN:
                self.on_end(next(iter(self._open.values())).span)
            # It starts here so that a forked process gets one too.
            if not (self._sweeper and self._sweeper.is_alive()) and not self._stopped.is_set():
                self._sweeper = threading.Thread(
                    target=self._sweep, name="tangle-spans", daemon=True
                )
                self._sweeper.start()

    @override
    def on_end(self, span: ReadableSpan) -> None:
        with self._events().lock:
            entry = self._open.pop(span.context.span_id, None)
            if entry is None:
                return
            if entry.parent:
                entry.parent.open_children -= 1
            if entry.is_announced:
                self._emit("span_close", entry, {})
            entry.parent = None

    @override
    def shutdown(self) -> None:
        self._stopped.set()

    @override
    def force_flush(self, timeout_millis: int = 0) -> bool:
        return True

    def adopt(self, span_id: int, workflow_id: str) -> None:
        """A span turns out to be part of a workflow, and so are those around it."""
        if inner := self._open.get(span_id):
            for entry in inner.line():
                entry.stamp(workflow_id)

    def restate(self) -> None:
        for entry in self._open.values():
            if entry.is_announced:
                self._announce(entry)

    def _sweep(self) -> None:
        while not self._stopped.wait(self._after / 2):
            started_by = time.monotonic() - self._after
            with self._events().lock:
                for leaf in self._open.values():
                    if leaf.started_at > started_by:
                        break
                    entry = None if leaf.open_children else _culprit_of(leaf)
                    if entry and not entry.is_announced:
                        self._announce(entry)

    def _announce(self, entry: Entry) -> None:
        kind = entry.kind()
        entry.is_announced = True
        attributes: Attributes = {
            AGENT_ID: next(filter(None, (each.text(*AGENT_KEYS) for each in entry.line())), ""),
            "tangle.span.kind": kind or "",
            "tangle.resource": (kind == "tool" and entry.text(*TOOL_KEYS)) or entry.span.name,
        }
        self._emit("span_open", entry, attributes, entry.span.start_time)

    def _emit(
        self, kind: str, entry: Entry, attributes: Attributes, nanos: int | None = None
    ) -> None:
        events = self._events()
        now = events.stamp()
        if entry.workflow_id:
            attributes[WORKFLOW_ID] = entry.workflow_id
        events.emit(kind, entry.span.context, attributes, Stamp(nanos or now.nanos, now.sequence))


def _culprit_of(leaf: Entry) -> Entry | None:
    """The nearest tool or model call, or else a span in an agent's work with nothing inside it.

    One around a whole conversation, or in a server's other work, may rightly stay open for hours.
    """
    line = list(leaf.line())
    is_in_agent_work = leaf.text(AGENT_ID) or any(
        each.workflow_id or each.text(*KIND_KEYS) for each in line[1:]
    )
    bare = leaf if is_in_agent_work and not leaf.has_had_children else None
    return next((entry for entry in line if entry.kind()), bare)
