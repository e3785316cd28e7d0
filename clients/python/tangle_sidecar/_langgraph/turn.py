import time
from collections.abc import Sequence
from typing import Self

from .._cancellation import TangleCancelledError
from .._events import Attributes
from .._host import Host
from .._scopes import Scope
from .digest import digest_of
from .history import Briefing, Histories
from .run import as_list, begin_turn, route
from .shapes import fields_of, is_command, is_control_flow, surroundings


class Turn:
    """One call of a node. Making one raises if a cancel has been waiting for it."""

    def __init__(self, host: Host, scope: Scope, state: object, targets: Sequence[str]) -> None:
        self._started_at = time.perf_counter_ns()
        self._host = host
        self._scope = scope
        self._fields = fields_of(state)
        self._histories = Histories(self._fields)
        self._position, span = surroundings()
        with host.lock:
            agent = self._agent = host.agent_of(scope.workflow_id, scope.agent, span)
            agent.takes_turns = True
            begin_turn(agent, self._position)
            blind_writes = agent.workflow.blind_writes
            self._counts_input = blind_writes.may_precede(self._fields, self._position)
            agent.emit(
                "register",
                {"tangle.node.namespace": self._position.namespace} if self._position else {},
            )
            if cancel := agent.queued_cancel:
                agent.finish("cancel")
                raise agent.cancellation(cancel.text)
            tiebreaker = agent.take_tiebreaker()
            self._briefing = Briefing(state, tiebreaker) if tiebreaker else None
            self._waits = agent.enter(scope, targets)
        self.state = self._briefing.state if self._briefing else state

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            return
        agent = self._agent
        is_ours = isinstance(error, TangleCancelledError) and error.agent == agent.name
        with self._host.lock:
            agent.leave(self._scope, self._waits)
            # Other instances of the agent may still be waiting, and a `cancel` would end their waits.
            has_failed = not (is_ours or is_control_flow(error) or agent.scopes)
            # A cancel that could interrupt nothing has not been reported yet.
            if has_failed or (is_ours and agent.queued_cancel):
                agent.finish("cancel")

    def succeed[T](self, result: T) -> T:
        if self._briefing:
            self._briefing.strip(result)
        is_list = isinstance(result, list | tuple) and any(map(is_command, result))
        commands = [
            fields_of(part) if is_command(part) else {"update": part, "goto": ()}
            for part in (as_list(result) if is_list else [result])
        ]
        produced = [(self._histories.drop_from(each["update"]), each["goto"]) for each in commands]
        destinations = [node for each in commands for node in as_list(each["goto"])]
        send = self._attributes_of(produced)
        with self._host.lock:
            self._agent.leave(self._scope, self._waits)
            for each in commands:
                self._agent.workflow.blind_writes.note_update(each["update"])
            if send:
                self._agent.emit("send", send)
            if destinations:
                route(self._host.workflows, self._agent, destinations, self._position)
        return result

    def _attributes_of(self, produced: object) -> Attributes | None:
        digest = digest_of(produced, self._fields, counts_input=self._counts_input)
        if digest is None:
            return None
        attributes: Attributes = {
            "tangle.message.hash": digest.hash,
            "tangle.node.figures": digest.figures,
            "tangle.node.duration_us": (time.perf_counter_ns() - self._started_at) // 1000,
        }
        if digest.is_pending:
            attributes["tangle.node.outcome"] = "pending"
        if self._position:
            attributes["tangle.node.namespace"] = self._position.namespace
            attributes["tangle.node.step"] = self._position.step
        return attributes
