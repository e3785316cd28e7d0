"""Pydantic AI, with its native instrumentation."""

import offline  # noqa: F401

# isort: split
import asyncio
import os
from functools import wraps

from opentelemetry import trace
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    InstrumentationSettings,
    ModelRetry,
    RunContext,
    Tool,
)

import scenarios
import tools
from recorder import Capture, Stack, export_spans, main, without_content
from scenarios import MODEL, ROUNDS, Call, Scenario, instructions

ShopAgent = Agent[None, str | DeferredToolRequests]
HIDE_CONTENT = "SHOP_HIDE_CONTENT"
tracer = trace.get_tracer("shop")


@wraps(tools.fetch_invoice)
def fetch_invoice(number: str) -> str:
    # An ordinary exception would end the run instead of reaching the model.
    try:
        return tools.fetch_invoice(number)
    except ConnectionError as error:
        raise ModelRetry(str(error)) from error


def delegate_to(worker: ShopAgent) -> Tool[None]:
    async def delegate(context: RunContext[None], task: str) -> str:
        """Have a colleague do a task."""
        return str((await worker.run(task, usage=context.usage)).output)

    return Tool(delegate, name=f"ask_{worker.name}")


def make_agent(name: str, scenario: Scenario, *delegations: Tool[None]) -> ShopAgent:
    own = [
        Tool[None](
            fetch_invoice if tool is tools.fetch_invoice else tool,
            max_retries=ROUNDS,
            requires_approval=scenario.shape == "approval",
        )
        for tool in scenario.toolbox
    ]
    return ShopAgent(
        f"openai-chat:{MODEL}",
        name=name,
        instructions=instructions(name),
        tools=[*own, *delegations],
        output_type=[str, DeferredToolRequests],
    )


@tracer.start_as_current_span("review")
async def review(scenario: Scenario, writer: ShopAgent, reviewer: ShopAgent) -> None:
    verdict, history, rounds = scenario.prompt, None, 0
    while not scenario.review_is_over(verdict, rounds):
        draft = await writer.run(verdict, message_history=history)
        history = draft.all_messages()
        verdict = str((await reviewer.run(str(draft.output))).output)
        rounds += 1


@tracer.start_as_current_span("quote")
async def side_by_side(scenario: Scenario, *agents: ShopAgent) -> None:
    await asyncio.gather(*(agent.run(scenario.prompt) for agent in agents))


def run(scenario: Scenario) -> None:
    export_spans()
    Agent.instrument_all(InstrumentationSettings(include_content=HIDE_CONTENT not in os.environ))
    first, *others = scenario.agents
    peers = [make_agent(name, scenario) for name in others]
    match scenario.shape:
        case "review":
            asyncio.run(review(scenario, make_agent(first, scenario), *peers))
        case "parallel":
            asyncio.run(side_by_side(scenario, make_agent(first, scenario), *peers))
        case _:
            make_agent(first, scenario, *map(delegate_to, peers)).run_sync(scenario.prompt)


STACK = Stack(
    "pydantic-ai",
    ["pydantic-ai-slim"],
    [
        *map(
            Capture, [*scenarios.COMMON, *scenarios.DELEGATIONS, scenarios.HANG, scenarios.PAUSED]
        ),
        without_content({HIDE_CONTENT: "1"}),
    ],
    run,
    lambda work: Call(f"ask_{work.to}", {"task": work.note}),
)

if __name__ == "__main__":
    main(STACK)
