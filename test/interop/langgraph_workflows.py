"""Runs a copywriter and a proofreader in LangGraph, traced by OpenInference.

The exporter reads its endpoint from the usual OTEL_* variables.
"""

import sys
from collections.abc import Iterable
from itertools import repeat
from uuid import uuid4

import langsmith
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, MessagesState, StateGraph
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

LEAFLET = [
    "The island ferry leaves from the north quay.",
    "Bicycles travel free on the lower deck.",
    "Tickets are sold at the kiosk beside the lighthouse.",
    "Dogs must stay on a lead during the crossing.",
    "In fog, a bus runs over the causeway instead.",
    "Hot soup is served from October until March.",
    "Wheelchair users board first, by the stern ramp.",
    "Lost property is kept for a month at the harbour office.",
]
REJECTION = "Passengers will still have questions. Please add what is missing."
APPROVAL = "Ready to print."


class Speaker:
    def __init__(self, texts: Iterable[str]) -> None:
        answers = (
            AIMessage(
                text,
                id=str(uuid4()),
                usage_metadata={"input_tokens": 90, "output_tokens": 30, "total_tokens": 120},
            )
            for text in texts
        )
        self.model = GenericFakeChatModel(messages=answers)

    def __call__(self, state: MessagesState) -> MessagesState:
        return {"messages": [self.model.invoke(state["messages"])]}


def after_proofreading(state: MessagesState) -> str:
    return END if state["messages"][-1].content == APPROVAL else "copywriter"


def write_leaflet(drafts: Iterable[str], verdicts: Iterable[str]) -> None:
    graph = StateGraph(MessagesState)
    graph.add_node("copywriter", Speaker(drafts))
    graph.add_node("proofreader", Speaker(verdicts))
    graph.add_edge(START, "copywriter")
    graph.add_edge("copywriter", "proofreader")
    graph.add_conditional_edges("proofreader", after_proofreading)
    request: MessagesState = {"messages": [HumanMessage("Write a leaflet about the ferry.")]}
    graph.compile().invoke(request, {"recursion_limit": 2 * len(LEAFLET) + 2})


def stuck() -> None:
    write_leaflet(repeat(LEAFLET[0]), repeat(REJECTION))


def healthy() -> None:
    drafts = [" ".join(LEAFLET[: at + 1]) for at in range(len(LEAFLET))]
    # The proofreader repeats itself as in the stuck run, so only the drafts tell the two apart.
    write_leaflet(drafts, [*repeat(REJECTION, len(drafts) - 1), APPROVAL])


def main(scenario: str) -> None:
    # A developer's own LANGSMITH_* variables must not send the run to LangSmith.
    langsmith.configure(enabled=False)
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_export_batch_size=8))
    LangChainInstrumentor().instrument(tracer_provider=provider)
    try:
        {"stuck": stuck, "healthy": healthy}[scenario]()
        print("finished")
    except GraphRecursionError:
        print("cut off")
    provider.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
