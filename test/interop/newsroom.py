"""Plays a stuck workflow through Python's stock OTLP exporter, and prints its trace id.

The exporter reads its endpoint and compression from the usual OTEL_* variables.
"""

import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

NEWSROOM = ["researcher", "writer", "reviewer", "editor"]
SCENARIOS = {
    "deadlock": [
        ("wait_for", agent, NEWSROOM[(at + 1) % len(NEWSROOM)]) for at, agent in enumerate(NEWSROOM)
    ],
    "loop": [("send", "writer", "reviewer"), ("send", "reviewer", "writer")] * 100,
}


def main(protocol: str, scenario: str) -> None:
    exporter = grpc.OTLPSpanExporter() if protocol == "grpc" else http.OTLPSpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter, max_export_batch_size=32))
    tracer = provider.get_tracer("newsroom")
    # Never ended, like the root of any run that is stuck.
    root = tracer.start_span("article")
    for event, agent, target in SCENARIOS[scenario]:
        attributes = {
            "tangle.workflow.id": "article",
            "tangle.event.type": event,
            "tangle.agent.id": agent,
            "tangle.target.agent": target,
            "tangle.message.hash": f"what {agent} always says",
        }
        tracer.start_span(event, trace.set_span_in_context(root), attributes=attributes).end()
    provider.shutdown()
    print(trace.format_trace_id(root.get_span_context().trace_id))


if __name__ == "__main__":
    main(*sys.argv[1:])
