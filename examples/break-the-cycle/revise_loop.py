"""A writer sends the same draft for ever, until a system message tells it so."""

import asyncio
import time
import uuid
from argparse import ArgumentParser
from collections.abc import Callable

import langsmith
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, MessagesState, StateGraph
from tangle_sidecar import TangleCancelledError, TangleMonitor, tangle_conditional_edge, tangle_node

# Otherwise a key in the environment would send this run to LangSmith.
langsmith.configure(enabled=False)

parser = ArgumentParser()
parser.add_argument("--endpoint", default="http://127.0.0.1:4318")
parser.add_argument("--stubborn", action="store_true")
parser.add_argument("--thinking-ms", type=int, default=500)
options = parser.parse_args()


class ScriptedModel(SimpleChatModel):
    script: Callable[[list[BaseMessage]], str]

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _call(self, messages: list[BaseMessage], *_: object, **__: object) -> str:
        time.sleep(options.thinking_ms / 1000)
        return self.script(messages)


def draft(messages: list[BaseMessage]) -> str:
    nudge = next((message for message in messages[1:] if message.type == "system"), None)
    if nudge:
        print(f"system: {nudge.text}", flush=True)
    if nudge and not options.stubborn:
        return "Exports run in the background, and you get a link by email."
    return "Exports are better."


def verdict(messages: list[BaseMessage]) -> str:
    return "Approved." if "link" in messages[-1].text else "Too vague. Revise it."


class State(MessagesState):
    tangle_workflow_id: str


monitor = TangleMonitor(options.endpoint, service="revise-loop")
graph = StateGraph(State)


def add_agent(name: str, instructions: str, model: ScriptedModel) -> None:
    @tangle_node(monitor, agent_id=name)
    async def speak(state: State) -> dict[str, list[BaseMessage]]:
        answer = await model.ainvoke([SystemMessage(instructions), *state["messages"]])
        print(f"{name}: {answer.text}", flush=True)
        return {"messages": [answer]}

    graph.add_node(name, speak)


@tangle_conditional_edge(monitor, from_agent="reviewer")
def route(state: State) -> str:
    return END if state["messages"][-1].text == "Approved." else "writer"


add_agent("writer", "Write the release note.", ScriptedModel(script=draft))
add_agent("reviewer", "Approve it only if it is specific.", ScriptedModel(script=verdict))
graph.add_edge(START, "writer").add_edge("writer", "reviewer").add_conditional_edges(
    "reviewer", route
)

start = State(
    messages=[HumanMessage("Announce the new exports.")], tangle_workflow_id=str(uuid.uuid4())
)
try:
    asyncio.run(graph.compile().ainvoke(start, {"recursion_limit": 200}))
except (TangleCancelledError, GraphRecursionError) as error:
    print(error)
