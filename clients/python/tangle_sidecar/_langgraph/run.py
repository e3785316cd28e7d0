"""What the decorators remember of a workflow's way through its graphs."""

from collections.abc import Iterable

from .._workflows import Agent, Workflows
from .shapes import Position

END = "__end__"


def begin_turn(agent: Agent, position: Position | None) -> None:
    agent.workflow.unfinished[agent] = None
    if position:
        agent.workflow.nodes[position.node] = agent.name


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
