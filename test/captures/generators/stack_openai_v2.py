"""Agents written on the bare OpenAI client, whose instrumentation puts content in log records."""

import offline  # noqa: F401

# isort: split
import asyncio
import inspect
import json
from typing import Any, cast

from openai import AsyncOpenAI, omit
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam
from opentelemetry import logs, trace
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from pydantic import TypeAdapter

import scenarios
from recorder import Capture, Stack, export_spans, main, with_defaults, without_content
from scenarios import MODEL, Scenario, instructions
from tools import Tool

MESSAGES = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
LATEST = {MESSAGES: "event_only", "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental"}
tracer = trace.get_tracer("shop")


def describe(tool: Tool) -> ChatCompletionFunctionToolParam:
    parameters = TypeAdapter(cast(Any, tool)).json_schema()
    return {"type": "function", "function": {"name": tool.__name__, "parameters": parameters}}


async def call(tool: Tool, arguments: str) -> str:
    try:
        result = tool(**json.loads(arguments))
        return str(await result if inspect.isawaitable(result) else result)
    except ConnectionError as error:
        return f"Error: {error}"


class Agent:
    def __init__(self, name: str, client: AsyncOpenAI, toolbox: list[Tool]) -> None:
        self._name = name
        self._client = client
        self._tools = {tool.__name__: tool for tool in toolbox}
        self._history: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": instructions(name)}
        ]

    async def take_turn(self, prompt: str) -> str:
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": self._name}
        with tracer.start_as_current_span(f"invoke_agent {self._name}", attributes=attributes):
            self._history.append({"role": "user", "content": prompt})
            while (answer := await self._step()) is None:
                pass
            return answer

    async def _step(self) -> str | None:
        completion = await self._client.chat.completions.create(
            model=MODEL,
            messages=self._history,
            tools=[describe(tool) for tool in self._tools.values()] or omit,
        )
        message = completion.choices[0].message
        self._history.append(cast(ChatCompletionMessageParam, message.to_dict()))
        for request in message.tool_calls or []:
            assert request.type == "function"
            result = await call(self._tools[request.function.name], request.function.arguments)
            self._history.append({"role": "tool", "tool_call_id": request.id, "content": result})
        return None if message.tool_calls else message.content


async def review(scenario: Scenario, writer: Agent, reviewer: Agent) -> None:
    verdict, rounds = scenario.prompt, 0
    while not scenario.review_is_over(verdict, rounds):
        verdict = await reviewer.take_turn(await writer.take_turn(verdict))
        rounds += 1


async def run(scenario: Scenario) -> None:
    export_spans()
    provider = LoggerProvider()
    provider.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    logs.set_logger_provider(provider)
    OpenAIInstrumentor().instrument()  # type: ignore[no-untyped-call]
    async with AsyncOpenAI() as client:
        agents = [Agent(name, client, scenario.toolbox) for name in scenario.agents]
        with tracer.start_as_current_span("request"):
            if scenario.shape == "review":
                await review(scenario, *agents)
            else:
                await asyncio.gather(*(agent.take_turn(scenario.prompt) for agent in agents))


STACK = Stack(
    "openai-v2",
    ["openai", "opentelemetry-instrumentation-openai-v2", "opentelemetry-util-genai"],
    [
        *(
            Capture(scenario, {MESSAGES: "true"})
            for scenario in [*scenarios.COMMON, scenarios.STALL]
        ),
        *(
            Capture(scenario, LATEST).variant(
                "latest", "The latest conventions are on.", scenario.must_report
            )
            for scenario in [scenarios.TOOL_REPEAT, scenarios.PAGINATION]
        ),
        without_content({MESSAGES: "false"}),
        with_defaults(),
    ],
    lambda scenario: asyncio.run(run(scenario)),
)

if __name__ == "__main__":
    main(STACK)
