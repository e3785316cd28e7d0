"""Four agents each need the next one's work before they can do their own.

They leave it in a folder, so that some of them can run in circular-wait.ts.
"""

import operator
import tempfile
import uuid
from argparse import ArgumentParser
from pathlib import Path
from typing import Annotated, TypedDict

import langsmith
from langgraph.graph import START, StateGraph
from tangle_sidecar import TangleMonitor, cancel_event, tangle_node

NEEDS = {"researcher": "writer", "writer": "reviewer", "reviewer": "editor", "editor": "researcher"}

# Otherwise a key in the environment would send this run to LangSmith.
langsmith.configure(enabled=False)

parser = ArgumentParser()
parser.add_argument("--endpoint", default="http://127.0.0.1:4318")
parser.add_argument("--agents", default=",".join(NEEDS))
parser.add_argument("--workflow", default=str(uuid.uuid4()))
parser.add_argument("--folder")
options = parser.parse_args()
folder = Path(options.folder or tempfile.mkdtemp(prefix="circular-wait-"))


class State(TypedDict):
    tangle_workflow_id: str
    results: Annotated[list[str], operator.add]


def say(line: str) -> None:
    """In one write, since the agents are threads."""
    print(f"{line}\n", end="", flush=True)


monitor = TangleMonitor(
    options.endpoint,
    service="circular-wait",
    on_cancel=lambda cancel: say(f"{cancel.agent} was cancelled. {cancel.reason}"),
)
graph = StateGraph(State)


def add_agent(name: str) -> None:
    needs = NEEDS[name]

    def deliver(how: str) -> dict[str, list[str]]:
        (folder / name).write_text(how)
        return {"results": [f"{name} finished {how}"]}

    @tangle_node(monitor, agent_id=name, waits_for=needs, fallback=lambda *_: deliver("alone"))
    def work(state: State) -> dict[str, list[str]]:
        say(f"{name} is waiting for {needs}")
        while not (folder / needs).exists():
            if cancel_event().wait(0.01):
                raise InterruptedError
        return deliver(f"with {needs}'s work")

    graph.add_node(name, work).add_edge(START, name)


for name in options.agents.split(","):
    add_agent(name)
final = graph.compile().invoke({"tangle_workflow_id": options.workflow, "results": []})
say("\n".join(final["results"]))
