"""What this process hosts. Everything here is used under the event log's lock."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from opentelemetry.trace import SpanContext

from ._cancellation import TangleCancelledError
from ._events import Attributes, EventLog, Stamp, derived_parent
from ._langgraph.blind_writes import BlindWrites
from ._scopes import Scope
from ._waits import Wait, Waits

# Beyond this many agents, the workflows used longest ago are forgotten.
MAX_IDLE_AGENTS = 20_000
# Busy ones are spared up to this many.
MAX_BUSY_AGENTS = 200_000
# A larger workflow leaves its waits where they are, since each of its calls might move them all.
MAX_AGENTS_MOVED = 64


class Queued(NamedTuple):
    """What an agent is to be told at its next turn."""

    detection_id: str
    text: str


class Agent:
    def __init__(self, name: str, workflow: Workflow) -> None:
        self.name = name
        self.workflow = workflow
        self.scopes: set[Scope] = set()
        self.waits = Waits(self.emit)
        # It is a node, so between its turns it can be neither interrupted nor told.
        self.takes_turns = False
        self.queued_cancel: Queued | None = None
        self.queued_tiebreaker: Queued | None = None
        self._joined: Stamp | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self.scopes or self.waits)

    def emit(self, kind: str, attributes: Attributes, stamp: Stamp | None = None) -> Stamp:
        workflow = self.workflow
        stamp = stamp or workflow.events.stamp()
        self._joined = self._joined or stamp
        attributes["tangle.workflow.id"] = workflow.id
        attributes["tangle.agent.id"] = self.name
        workflow.parent = workflow.parent or derived_parent(workflow.id)
        workflow.events.emit(kind, workflow.parent, attributes, stamp)
        return stamp

    def enter(self, scope: Scope, targets: Sequence[str], resource: str = "") -> list[Wait]:
        self.scopes.add(scope)
        self.waits.change_working(scope.kind == "turn")
        return [
            self.waits.add(target, resource, is_pause=scope.kind == "wait") for target in targets
        ]

    def leave(self, scope: Scope, waits: Sequence[Wait]) -> None:
        self.scopes.discard(scope)
        for wait in waits:
            self.waits.drop(wait, is_pause=scope.kind == "wait")
        self.waits.change_working(-(scope.kind == "turn"))

    def finish(self, kind: Literal["complete", "cancel"]) -> None:
        self.waits.clear()
        self.queued_cancel = self.queued_tiebreaker = None
        self.emit(kind, {})

    def interrupt(self, reason: str) -> None:
        """Interrupts its waits if it has any, and leaves the code around them to go on."""
        for scope in [scope for scope in self.scopes if scope.kind != "turn"] or self.scopes:
            scope.interrupt(self.cancellation(reason), was_waiting=bool(self.waits))

    def cancellation(self, reason: str) -> TangleCancelledError:
        return TangleCancelledError(self.workflow.id, self.name, reason)

    def take_tiebreaker(self) -> str | None:
        queued, self.queued_tiebreaker = self.queued_tiebreaker, None
        return queued.text if queued else None

    def restate(self) -> None:
        """For a sidecar that may have missed it. A deadlocked agent would never say it again."""
        if self.waits:
            self.emit("register", {}, self._joined)
        self.waits.restate()


class Workflow:
    def __init__(self, workflow_id: str, events: EventLog) -> None:
        self.id = workflow_id
        self.events = events
        self.agents: dict[str, Agent] = {}
        # The span that its events go under.
        self.parent: SpanContext | None = None
        # The rest is for the decorators. The agent of each node that has run:
        self.nodes: dict[str, str] = {}
        self.blind_writes = BlindWrites()
        # Those that have had control since the graph last ended, in that order.
        self.unfinished: dict[Agent, None] = {}

    def go_under(self, span: SpanContext, *, is_routed: bool) -> None:
        """If traces are routed, this one's replica must take over the open waits."""
        before, self.parent = self.parent, span
        if not is_routed or before is None or len(self.agents) > MAX_AGENTS_MOVED:
            return
        if before.trace_id == span.trace_id:
            return
        for agent in self.agents.values():
            for wait in agent.waits.stated():
                names: Attributes = {"tangle.workflow.id": self.id, "tangle.agent.id": agent.name}
                # With one stamp they cancel out, at a sidecar that gets both.
                stamp = self.events.stamp()
                self.events.emit("wait_for", span, wait.attributes() | names, stamp)
                self.events.emit("release", before, wait.attributes() | names, stamp)


class Workflows:
    def __init__(self, events: EventLog) -> None:
        self._events = events
        self._workflows: OrderedDict[str, Workflow] = OrderedDict()
        self._size = 0
        self._tidy_at = MAX_IDLE_AGENTS

    def __iter__(self) -> Iterator[Workflow]:
        return iter(self._workflows.values())

    def find(self, workflow_id: str) -> Workflow | None:
        return self._workflows.get(workflow_id)

    def agent_of(self, workflow_id: str, name: str) -> Agent:
        if self._size > self._tidy_at:
            self._tidy()
        workflow = self._workflows.get(workflow_id)
        if workflow is None:
            workflow = self._workflows[workflow_id] = Workflow(workflow_id, self._events)
        self._workflows.move_to_end(workflow_id)
        if name not in workflow.agents:
            workflow.agents[name] = Agent(name, workflow)
            self._size += 1
        return workflow.agents[name]

    def _tidy(self) -> None:
        for workflow in list(self):
            if self._size <= MAX_IDLE_AGENTS // 2:
                break
            agents = workflow.agents.values()
            if self._size > MAX_BUSY_AGENTS or not any(agent.is_busy for agent in agents):
                del self._workflows[workflow.id]
                self._size -= len(agents)
        self._tidy_at = self._size + MAX_IDLE_AGENTS // 2
