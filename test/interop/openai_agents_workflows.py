"""Runs a lettings office in the OpenAI Agents SDK, traced by OpenInference.

The exporter reads its endpoint from the usual OTEL_* variables.
"""

import json
import sys
import time
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from threading import Thread
from uuid import uuid4

from agents import (
    Agent,
    MaxTurnsExceeded,
    OpenAIResponsesModel,
    Runner,
    function_tool,
    set_trace_processors,
)
from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

Item = dict[str, object]

# Enough for the history to overflow a span's 128 attributes, as it does in real runs.
MAX_TURNS = 16
REPAIRS = [
    "Dripping kitchen tap, washer replaced",
    "Boiler loses pressure overnight",
    "Cracked pane in the stairwell window",
    "Wasps nesting under the eaves",
    "Front door lock sticks in wet weather",
    "Mould behind the bedroom wardrobe",
    "Smoke alarm chirps despite a new battery",
    "Gutter overflowing onto the bicycle shed",
]


def say(text: str) -> Item:
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "role": "assistant", "content": content}


def call(name: str, **arguments: object) -> Item:
    return {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}


def with_fresh_ids(item: Item) -> Item:
    ids = ["id", "call_id"] if item["type"] == "function_call" else ["id"]
    return {**item, "status": "completed", **{name: uuid4().hex for name in ids}}


def scripted_model(script: Iterable[list[Item]]) -> OpenAIResponsesModel:
    """The SDK's own ScriptedModel puts neither output nor usage on its spans, hence a server."""
    answers = iter(script)

    class Responses(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            input_tokens = len(self.rfile.read(int(self.headers["content-length"]))) // 4
            response = {
                "id": f"resp_{uuid4().hex}",
                "object": "response",
                "created_at": int(time.time()),
                "model": "scripted",
                "status": "completed",
                "output": [with_fresh_ids(item) for item in next(answers)],
                "parallel_tool_calls": False,
                "tool_choice": "auto",
                "tools": [],
                "usage": {
                    "input_tokens": input_tokens,
                    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                    "output_tokens": 30,
                    "output_tokens_details": {"reasoning_tokens": 0},
                    "total_tokens": input_tokens + 30,
                },
            }
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(response).encode())

        def log_message(self, format: str, *args: object) -> None:
            """A failing test shows stderr, where a line for each request would bury the cause."""

    server = HTTPServer(("127.0.0.1", 0), Responses)
    Thread(target=server.serve_forever, daemon=True).start()
    client = AsyncOpenAI(
        base_url=f"http://127.0.0.1:{server.server_port}",
        api_key="unused",
        # A developer's proxy could not reach this server.
        http_client=DefaultAsyncHttpxClient(trust_env=False),
    )
    return OpenAIResponsesModel("scripted", client)


@function_tool
def list_repairs(page: int) -> str:
    return json.dumps({"repairs": [REPAIRS[page - 1]], "more": page < len(REPAIRS)})


def stuck() -> Agent[None]:
    lap = [
        [say("A broken boiler is a matter for maintenance."), call("transfer_to_maintenance")],
        [say("Lettings must approve the cost before we come out."), call("transfer_to_lettings")],
    ]
    model = scripted_model(cycle(lap))
    lettings = Agent[None]("lettings", model=model)
    lettings.handoffs.append(Agent[None]("maintenance", model=model, handoffs=[lettings]))
    return lettings


def healthy() -> Agent[None]:
    pages = [[call("list_repairs", page=at + 1)] for at in range(len(REPAIRS))]
    model = scripted_model(
        [
            [call("transfer_to_maintenance")],
            *pages,
            [say("The boiler was reported before, so a plumber will come today.")],
        ]
    )
    maintenance = Agent[None]("maintenance", model=model, tools=[list_repairs])
    return Agent[None]("lettings", model=model, handoffs=[maintenance])


def main(scenario: str) -> None:
    # By default the SDK uploads every trace to OpenAI.
    set_trace_processors([])
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_export_batch_size=8))
    OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)
    agent = {"stuck": stuck, "healthy": healthy}[scenario]()
    try:
        Runner.run_sync(agent, "My flat has no hot water.", max_turns=MAX_TURNS)
        print("finished")
    except MaxTurnsExceeded:
        print("cut off")
    provider.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
