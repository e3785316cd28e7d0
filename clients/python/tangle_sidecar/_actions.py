import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ._cancellation import Cancellation
from ._events import EventLog
from ._outage import logger
from ._workflows import Agent, Queued, Workflow, Workflows

MAX_REMEMBERED = 4096
CALLBACK_THREADS = 4

type Json = dict[str, Any]
type OnDetection = Callable[[Json], object]
type OnCancel = Callable[[Cancellation], object]
# An answer, or what will give it once the application's callbacks have run.
type Outcome = Json | Callable[[], Json]


class Actions:
    """Applies what the sidecar asks for, each thing once."""

    def __init__(
        self,
        events: EventLog,
        workflows: Workflows,
        on_detection: OnDetection | None,
        on_cancel: OnCancel | None,
    ) -> None:
        # The application's latest, on which coroutine callbacks run.
        self.loop: asyncio.AbstractEventLoop | None = None
        self._lock = events.lock
        self._workflows = workflows
        self._on_detection = on_detection
        self._on_cancel = on_cancel
        self._answers: dict[str, Future[Json]] = {}
        self._callbacks = ThreadPoolExecutor(CALLBACK_THREADS, "tangle-callback")

    def answer(self, request: Json) -> Future[Json]:
        """A request whose answer was lost comes again under the same id."""
        with self._lock:
            if known := self._answers.get(request["id"]):
                return known
            outcome = self._apply(request)
            if callable(outcome):
                answer = self._callbacks.submit(_guarded, outcome)
            else:
                answer = Future()
                answer.set_result(outcome)
            if request["type"] != "check":
                self._answers[request["id"]] = answer
            if len(self._answers) > MAX_REMEMBERED:
                del self._answers[next(iter(self._answers))]
            return answer

    def close(self) -> None:
        self._callbacks.shutdown(wait=False)

    def _apply(self, request: Json) -> Outcome:
        if request["type"] == "alert":
            return lambda: self._alert(request["detection"])
        workflow = self._workflows.find(request.get("workflow_id", ""))
        if workflow is None:
            return {"outcome": "not_hosted"}
        agents = [
            workflow.agents[name] for name in request.get("agents", ()) if name in workflow.agents
        ]
        match request["type"]:
            case "check":
                return {"outcome": "done", "open": _are_open(workflow, request["waits"])}
            case "cancel" | "tiebreaker" if not agents:
                return {"outcome": "not_hosted"}
            case "cancel" if not all(_are_open(workflow, request["waits"])):
                return {"outcome": "wait_over"}
            case "cancel":
                cancel = Queued(request["detection_id"], request["reason"])
                return self._cancel(agents, cancel, may_queue=request["may_queue"])
            case "tiebreaker":
                for agent in agents:
                    agent.queued_tiebreaker = Queued(request["detection_id"], request["message"])
                return {"outcome": "queued"}
            case "resolved":
                _withdraw(workflow, request["detection_id"])
                return {"outcome": "done"}
            case _:
                return {"outcome": "no_handler"}

    def _alert(self, detection: Json) -> Json:
        if self._on_detection is None:
            return {"outcome": "no_handler"}
        self._settle(self._on_detection(detection))
        return {"outcome": "done"}

    def _cancel(self, agents: list[Agent], cancel: Queued, *, may_queue: bool) -> Outcome:
        on_cancel = self._on_cancel
        stoppable = [
            agent for agent in agents if any(scope.can_interrupt for scope in agent.scopes)
        ]
        deferred = [
            agent
            for agent in agents
            if agent not in stoppable and agent.takes_turns and not agent.waits
        ]
        loose = [agent for agent in agents if agent not in stoppable and agent not in deferred]
        if deferred and not may_queue:
            return {"outcome": "uninterruptible"}
        if loose and on_cancel is None:
            return {"outcome": "no_handler"}
        for agent in agents:
            agent.interrupt(cancel.text)
            if agent in stoppable:
                agent.finish("cancel")
            elif agent in deferred:
                agent.queued_cancel = cancel

        def tell() -> Json:
            for agent in agents:
                if on_cancel:
                    self._settle(
                        on_cancel(Cancellation(agent.workflow.id, agent.name, cancel.text))
                    )
                # Only the callback can have stopped it, so it is not said to be cancelled if that raises.
                if agent in loose:
                    with self._lock:
                        agent.finish("cancel")
            return {"outcome": "queued" if deferred else "done"}

        return tell

    def _settle(self, result: object) -> None:
        if not inspect.isawaitable(result):
            return
        if self.loop and self.loop.is_running():
            asyncio.run_coroutine_threadsafe(_awaited(result), self.loop).result()
        else:
            asyncio.run(_awaited(result))


async def _awaited(result: Awaitable[object]) -> None:
    await result


def _guarded(work: Callable[[], Json]) -> Json:
    try:
        return work()
    except Exception:  # noqa: BLE001
        logger.exception("tangle-sidecar: a callback failed")
        return {"outcome": "failed"}


def _are_open(workflow: Workflow, waits: list[Json]) -> list[bool]:
    agents = workflow.agents
    return [
        wait["agent"] in agents
        and agents[wait["agent"]].waits.is_open_since(wait["target"], wait["sequence"])
        for wait in waits
    ]


def _withdraw(workflow: Workflow, detection_id: str) -> None:
    for agent in workflow.agents.values():
        if agent.queued_cancel and agent.queued_cancel.detection_id == detection_id:
            agent.queued_cancel = None
        if agent.queued_tiebreaker and agent.queued_tiebreaker.detection_id == detection_id:
            agent.queued_tiebreaker = None
