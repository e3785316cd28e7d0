"""What the decorators remember of a workflow's way through its graphs."""

from collections.abc import Iterable

from .._workflows import Agent, Workflows
from .shapes import Position

END = "__end__"
MAX_GRAPHS = 16


def begin_turn(agent: Agent, position: Position | None) -> bool:
    """Says whether something that we do not see may have changed the node's input."""
    workflow = agent.workflow
    workflow.unfinished[agent] = None
    if position is None:
        return True
    node, namespace, step = position
    graph = namespace.rpartition("|")[0]
    last_step, follows_gap = workflow.steps.pop(graph, (step - 1, False))
    if last_step != step:
        follows_gap = last_step != step - 1
    workflow.nodes[node] = agent.name
    workflow.steps[graph] = step, follows_gap
    if len(workflow.steps) > MAX_GRAPHS:
        del workflow.steps[next(iter(workflow.steps))]
    return follows_gap


def as_list(destinations: object) -> list[object]:
    return list(destinations) if isinstance(destinations, list | tuple) else [destinations]


def route(
    workflows: Workflows, source: Agent, destinations: Iterable[object], position: Position | None
) -> None:
    """Each destination is a node's name or a `Send`."""
    workflow = source.workflow
    names = (getattr(each, "node", each) for each in destinations)
    nodes = dict.fromkeys(name for name in names if isinstance(name, str))
    if list(nodes) == [END] and position and "|" not in position.namespace:
        for agent in [agent for agent in workflow.unfinished if not agent.is_busy]:
            agent.finish("complete")
            del workflow.unfinished[agent]
    for node in nodes:
        if node != END:
            target = workflow.nodes.get(node, node)
            source.emit("handoff", {"tangle.target.agent": target})
            workflow.unfinished |= {source: None, workflows.agent_of(workflow.id, target): None}
