"""Microsoft Agent Framework, with its native instrumentation."""

import offline  # noqa: F401

# isort: split
import asyncio
from itertools import count

from agent_framework import (
    Agent,
    AgentExecutorResponse,
    Workflow,
    WorkflowBuilder,
    WorkflowContext,
    executor,
    tool,
)
from agent_framework.observability import configure_otel_providers
from agent_framework.openai import OpenAIChatCompletionClient
from agent_framework.orchestrations import ConcurrentBuilder, HandoffBuilder

import scenarios
from recorder import Capture, Stack, main, with_defaults, without_content
from scenarios import MODEL, ROUNDS, Call, Scenario, instructions

SENSITIVE_DATA = "ENABLE_SENSITIVE_DATA"


def make_agent(name: str, scenario: Scenario) -> Agent:
    client = OpenAIChatCompletionClient(model=MODEL)
    # By default the tools are withdrawn after three errors in a row.
    client.function_invocation_configuration["max_consecutive_errors_per_request"] = ROUNDS + 1
    confirm = scenario.shape == "approval"
    return Agent(
        client,
        name=name,
        instructions=instructions(name),
        tools=[
            tool(function, approval_mode="always_require" if confirm else "never_require")
            for function in scenario.toolbox
        ],
        require_per_service_call_history_persistence=scenario.shape == "handoff",
    )


def review(scenario: Scenario, writer: Agent, reviewer: Agent) -> Workflow:
    rounds = count(1)

    @executor(id="decide")
    async def decide(review: AgentExecutorResponse, context: WorkflowContext[str, str]) -> None:
        verdict = review.agent_response.text
        if scenario.review_is_over(verdict, next(rounds)):
            await context.yield_output(verdict)
        else:
            await context.send_message(verdict)

    builder = WorkflowBuilder(name="review", start_executor=writer, output_from=[decide])
    return builder.add_chain([writer, reviewer, decide]).add_edge(decide, writer).build()


def build(scenario: Scenario) -> Agent | Workflow:
    agents = [make_agent(name, scenario) for name in scenario.agents]
    match scenario.shape:
        case "review":
            return review(scenario, *agents)
        case "parallel":
            return ConcurrentBuilder(participants=agents).build()
        case "handoff":
            builder = HandoffBuilder(name="help_desk", participants=agents)
            return builder.with_start_agent(agents[0]).build()
        case _:
            return agents[0]


async def run(scenario: Scenario) -> None:
    configure_otel_providers()
    await build(scenario).run(scenario.prompt)


STACK = Stack(
    "agent-framework",
    ["agent-framework-core", "agent-framework-openai", "agent-framework-orchestrations"],
    [
        *(
            Capture(scenario, {SENSITIVE_DATA: "true"})
            for scenario in [
                *scenarios.COMMON,
                *scenarios.HANDOFFS,
                scenarios.STALL,
                scenarios.PAUSED,
            ]
        ),
        without_content({SENSITIVE_DATA: "false"}),
        with_defaults(),
    ],
    lambda scenario: asyncio.run(run(scenario)),
    lambda work: Call(f"handoff_to_{work.to}", {}),
)

if __name__ == "__main__":
    main(STACK)
