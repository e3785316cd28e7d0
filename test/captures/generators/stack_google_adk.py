"""Google's Agent Development Kit, with its native tracing."""

import offline  # noqa: F401

# isort: split
import asyncio
from itertools import count

from google.adk import Agent, Event, Workflow
from google.adk.apps import App
from google.adk.events import EventActions
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import InMemoryRunner
from google.adk.telemetry.setup import maybe_set_otel_providers
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext
from google.adk.workflow import JoinNode

import scenarios
from recorder import Capture, Stack, main, with_defaults, without_content
from scenarios import MODEL, Call, Scenario, instructions

MESSAGES = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
CONTENT_ON = {MESSAGES: "SPAN_ONLY"}
CONTENT_OFF = {MESSAGES: "NO_CONTENT", "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS": "false"}
LEGACY = {"ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN": "1"}


def report_error(
    tool: BaseTool, args: dict[str, object], tool_context: ToolContext, error: Exception
) -> dict[str, object]:
    # Without this callback the first exception in a tool ends the run.
    return {"error": str(error)}


def make_agent(name: str, scenario: Scenario, sub_agents: list[Agent] | None = None) -> Agent:
    confirm = scenario.shape == "approval"
    return Agent(
        name=name,
        model=OpenAILlm(model=MODEL),
        instruction=instructions(name),
        tools=[FunctionTool(tool, require_confirmation=confirm) for tool in scenario.toolbox],
        sub_agents=[*(sub_agents or [])],
        on_tool_error_callback=report_error,
    )


def review(scenario: Scenario, writer: Agent, reviewer: Agent) -> Workflow:
    rounds = count(1)

    def decide(node_input: str) -> Event:
        over = scenario.review_is_over(node_input, next(rounds))
        return Event(output=node_input, actions=EventActions(route="done" if over else "revise"))

    def publish() -> str:
        return "The review is over."

    return Workflow(
        name="review",
        edges=[("START", writer, reviewer, decide), (decide, {"revise": writer, "done": publish})],
    )


def build(scenario: Scenario) -> Agent | Workflow:
    first, *others = scenario.agents
    peers = [make_agent(name, scenario) for name in others]
    match scenario.shape:
        case "review":
            return review(scenario, make_agent(first, scenario), *peers)
        case "parallel":
            agents = (make_agent(first, scenario), *peers)
            return Workflow(name="quote", edges=[("START", agents, JoinNode(name="join"))])
        case _:
            return make_agent(first, scenario, peers)


def run(scenario: Scenario) -> None:
    maybe_set_otel_providers()
    runner = InMemoryRunner(app=App(name="shop", root_agent=build(scenario)))
    asyncio.run(runner.run_debug(scenario.prompt, quiet=True))


CURRENT = [*scenarios.COMMON, *scenarios.HANDOFFS, scenarios.HANG, scenarios.PAUSED]
OLDER = [scenarios.TOOL_REPEAT, scenarios.HANDOFF_PINGPONG, scenarios.STALL, scenarios.PAUSED]
STACK = Stack(
    "google-adk",
    ["google-adk"],
    [
        *(Capture(scenario, CONTENT_ON) for scenario in CURRENT),
        *(
            Capture(old, LEGACY).variant("legacy", "The schema is version 1.", old.must_report)
            for old in OLDER
        ),
        without_content(CONTENT_OFF),
        with_defaults(),
    ],
    run,
    lambda work: Call("transfer_to_agent", {"agent_name": work.to}),
)

if __name__ == "__main__":
    main(STACK)
