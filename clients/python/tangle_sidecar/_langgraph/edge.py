from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, cast

from .._monitor import TangleMonitor
from .run import as_list, route
from .shapes import surroundings, workflow_id_of
from .signature import Function, is_async, place_of_state


def tangle_conditional_edge[F: Function](
    monitor: TangleMonitor, from_agent: str, *, routes: Mapping[Any, str] | None = None
) -> Callable[[F], F]:
    """Makes a routing function emit a `handoff` to each node that it chooses.

    Args:
        routes: If the function returns labels and not nodes, the map that `add_conditional_edges`
            is given.
    """

    def node_of(label: object) -> object:
        return routes.get(label, label) if routes and not hasattr(label, "node") else label

    def decorate(edge: F) -> F:
        place = place_of_state(edge)

        def note(args: tuple[object, ...], chosen: object) -> object:
            if len(args) > place and (workflow_id := workflow_id_of(args[place])):
                position, span = surroundings()
                host = monitor._host
                with host.lock:
                    source = host.agent_of(workflow_id, from_agent, span)
                    route(host.workflows, source, map(node_of, as_list(chosen)), position)
            return chosen

        def tracked(*args: object, **kwargs: object) -> object:
            return note(args, edge(*args, **kwargs))

        async def tracked_async(*args: object, **kwargs: object) -> object:
            return note(args, await edge(*args, **kwargs))

        return cast(F, wraps(edge)(tracked_async if is_async(edge) else tracked))

    return decorate
