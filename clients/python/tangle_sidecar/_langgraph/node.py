import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, cast

from .._cancellation import TangleCancelledError
from .._monitor import TangleMonitor
from .._scopes import Scope, TaskScope, ThreadScope
from .shapes import workflow_id_of
from .signature import Function, is_async, place_of_state
from .turn import Turn

type Targets = str | Sequence[str] | None
type Args = tuple[object, ...]


def tangle_node[F: Function](
    monitor: TangleMonitor,
    agent_id: str,
    *,
    waits_for: Targets | Callable[[Any], Targets] = None,
    fallback: Callable[[Any, TangleCancelledError], object] | None = None,
    same_thread: bool = False,
) -> Callable[[F], F]:
    """Lets the sidecar see a node's turns, and cancel it or break its loop.

    It does nothing for a state with no `tangle_workflow_id`.

    Args:
        waits_for: The agent or agents that it blocks on, or a function of the state that gives
            them. The wait lasts for as long as the node runs.
        fallback: Gives what a cancelled node returns, so that the graph goes on. Without it, the
            node raises `TangleCancelledError`.
        same_thread: Keeps a synchronous node with `waits_for` in its caller's thread, where it
            must heed `cancel_event()`.
    """

    def targets_of(state: object) -> Sequence[str]:
        targets = (waits_for(state) if callable(waits_for) else waits_for) or ()
        return [targets] if isinstance(targets, str) else targets

    def recover(state: object, error: TangleCancelledError) -> object:
        if fallback is None or error.agent != agent_id:
            raise error
        return fallback(state, error)

    def decorate(node: F) -> F:
        if not callable(node):
            raise TypeError("tangle_node takes a function, such as one that calls runnable.invoke")
        place = place_of_state(node)

        def tracked(*args: object, **kwargs: object) -> object:
            if not (workflow_id := workflow_id_of(state := _at(args, place))):
                return node(*args, **kwargs)
            targets = targets_of(state)
            runner = ThreadScope if targets and not same_thread else Scope
            scope = runner(workflow_id, agent_id, "waiting_turn" if targets else "turn")
            try:
                with Turn(monitor._host, scope, state, targets) as turn:
                    return turn.succeed(
                        scope.run(lambda: node(*_with(args, place, turn.state), **kwargs))
                    )
            except TangleCancelledError as error:
                return recover(state, error)

        async def tracked_async(*args: object, **kwargs: object) -> object:
            if not (workflow_id := workflow_id_of(state := _at(args, place))):
                return await node(*args, **kwargs)
            targets = targets_of(state)
            scope = TaskScope(workflow_id, agent_id, "waiting_turn" if targets else "turn")
            try:
                with Turn(monitor._host, scope, state, targets) as turn:
                    return turn.succeed(
                        await scope.arun(lambda: node(*_with(args, place, turn.state), **kwargs))
                    )
            except TangleCancelledError as error:
                update = recover(state, error)
                return await update if inspect.isawaitable(update) else update

        return cast(F, wraps(node)(tracked_async if is_async(node) else tracked))

    return decorate


def _at(args: Args, place: int) -> object:
    return args[place] if len(args) > place else None


def _with(args: Args, place: int, state: object) -> Args:
    return *args[:place], state, *args[place + 1 :]
