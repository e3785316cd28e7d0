import asyncio
import itertools
import json
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.types import Command, Send, interrupt
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic import BaseModel
from tangle_sidecar import TangleCancelledError, cancel_event, tangle_conditional_edge, tangle_node

DIGESTS = json.loads((Path(__file__).parents[2] / "client/digests.json").read_text())
INPUT = {"tangle_workflow_id": "w", "messages": [HumanMessage("Go.")]}
LAPS = 8


class State(MessagesState):
    tangle_workflow_id: str
    status: str


class Model(BaseModel):
    tangle_workflow_id: str
    messages: Annotated[list[AnyMessage], add_messages]


@dataclass(slots=True)
class Slotted:
    tangle_workflow_id: str
    messages: Annotated[list[AnyMessage], add_messages]


def say(text):
    """A node that says this, with the number of its turn in place of any braces."""
    turns = itertools.count()

    def node(state):
        time.sleep(0.001)
        return {"messages": [AIMessage(text.format(next(turns)))]}

    return node


def laps(count):
    turns = itertools.count(1)
    return lambda _: "first" if next(turns) < count else END


def ring(first, second, route=None, state=State):
    graph = StateGraph(state).add_node("first", first).add_node("second", second)
    graph.add_edge(START, "first").add_edge("first", "second")
    return graph.add_conditional_edges("second", route or laps(LAPS)).compile()


def alone(node):
    return StateGraph(State).add_node("node", node).add_edge(START, "node").compile(InMemorySaver())


@pytest.mark.parametrize("case", DIGESTS, ids=lambda case: case["differingIn"])
def test_digests_agree_with_the_shared_cases(connect, recorder, case):
    with connect(recorder.endpoint) as monitor:
        for turn in case["turns"]:
            node = tangle_node(monitor, "a")(lambda _, turn=turn: turn["update"])
            node(turn.get("state", {}) | {"tangle_workflow_id": "w"})
    first, second = filter(None, recorder.read("message.hash"))
    assert (first == second) == case["areSame"]


def test_the_graph_is_otherwise_unchanged(connect, recorder):
    with connect(recorder.endpoint) as monitor:

        class Team:
            @tangle_node(monitor, agent_id="boss", waits_for=lambda state: state["status"])
            def lead(self, state: State, config: RunnableConfig) -> Command[Literal["work"]]:
                return Command(update={"status": config["configurable"]["word"]}, goto="work")

        graph = StateGraph(State).add_node(Team().lead).add_node("work", say("Done."))
        graph = graph.add_edge(START, "lead").compile()
        config = {"configurable": {"word": "go"}}
        assert graph.invoke(INPUT | {"status": "owner"}, config)["status"] == "go"
        assert graph.invoke({"messages": []}, config)["status"] == "go"
    assert ("lead", "work") in [edge[:2] for edge in graph.get_graph().edges]
    assert recorder.read("event.type", "target.agent") == [
        "register",
        "wait_for owner",
        "release owner",
        "send",
        "handoff work",
    ]


def test_a_failure_is_a_cancel_and_a_pause_for_a_person_is_not(connect, recorder):
    config = {"configurable": {"thread_id": "1"}}
    with connect(recorder.endpoint) as monitor:
        alone(tangle_node(monitor, "pauses")(lambda _: interrupt("Go on?"))).invoke(INPUT, config)
        with pytest.raises(ZeroDivisionError):
            alone(tangle_node(monitor, "fails")(lambda _: 1 / 0)).invoke(INPUT, config)
    assert recorder.read("agent.id", "event.type") == [
        "pauses register",
        "fails register",
        "fails cancel",
    ]


def test_a_state_that_cannot_be_read_fails_no_node(connect, recorder):
    class Closed(dict):
        def values(self):
            raise OSError

    with connect(recorder.endpoint) as monitor:
        graph = ring(tangle_node(monitor, "a")(say("x")), say("y"), laps(1))
        graph.invoke(INPUT | {"status": Closed()})
    assert recorder.read("event.type") == ["register", "send"]


def fan_out(node, monitor):
    route = tangle_conditional_edge(monitor, "plan")(lambda state: [Send("work", state)] * 20)
    graph = StateGraph(State).add_node("plan", node("plan", say("Plan.")))
    graph.add_node("work", node("work", say("Done."))).add_edge(START, "plan")
    return graph.add_conditional_edges("plan", route).compile().with_config(max_concurrency=1)


def each_item(node, _):
    grade = node("grader", lambda _: {"status": "relevant"})
    grader = StateGraph(State).add_node("grade", grade).add_edge(START, "grade").compile()

    def grade_all(state):
        for item in range(LAPS):
            grader.invoke(INPUT | {"messages": [HumanMessage(f"Item {item}.")]})

    return ring(node("caller", grade_all), say("Done."), laps(1))


def beside_a_worker(node, _):
    items, go_on = itertools.count(), laps(LAPS)
    graph = StateGraph(State).add_node("audit", node("audit", say("In order.")))
    graph.add_node("work", lambda _: {"status": f"item {next(items)}"})
    graph.add_edge(START, "audit").add_edge(START, "work")
    return graph.add_conditional_edges(
        "work", lambda state: END if go_on(state) == END else ["audit", "work"]
    ).compile()


GRAPHS = {
    "a subgraph for each item": (each_item, []),
    "a report beside a worker": (beside_a_worker, []),
    "a loop": (lambda node, _: ring(node("a", say("Draft.")), node("b", say("No."))), [["a", "b"]]),
    "one decorated node in a loop": (
        lambda node, _: ring(node("a", say("Go.")), say("No.")),
        [["a"]],
    ),
    "a changing draft": (
        lambda node, _: ring(node("a", say("Draft {}.")), node("b", say("No."))),
        [],
    ),
    "news from elsewhere": (lambda node, _: ring(node("a", say("Next.")), say("Page {}.")), []),
    "a poll": (
        lambda node, _: ring(node("a", lambda _: {"status": "queued"}), node("b", lambda _: None)),
        [],
    ),
    "a fan-out": (fan_out, []),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_only_loops_raise_an_alarm(launch, connect, name):
    build, expected = GRAPHS[name]
    sidecar = launch("alert")
    with connect(sidecar.endpoint) as monitor:
        build(lambda agent, act: tangle_node(monitor, agent)(act), monitor).invoke(INPUT)
    assert [
        each["agents"] for each in sidecar.detections() if each["severity"] != "info"
    ] == expected


@pytest.mark.parametrize("is_async", [False, True])
def test_a_cancel_stops_a_loop(launch, connect, is_async):
    sidecar = launch()
    monitor = connect(sidecar.endpoint)

    async def review(state):
        await asyncio.sleep(0.001)
        return {"messages": [AIMessage("No.")]}

    reviewer = tangle_node(monitor, "b")(review if is_async else say("No."))
    graph = ring(tangle_node(monitor, "a")(say("Draft.")), reviewer, laps(2000))
    with pytest.raises(TangleCancelledError, match="Cancelled b"):
        asyncio.run(graph.ainvoke(INPUT)) if is_async else graph.invoke(INPUT)
    sidecar.until(lambda: sidecar.detections("livelock")[0]["resolution"] == "cycle_broken")


def test_a_node_may_trim_a_history_that_has_a_tiebreaker_in_it(launch, connect):
    monitor = connect(launch("tiebreaker").endpoint)
    told = []

    def trim(state):
        told.extend(filter(None, [state.get("tangle_tiebreaker")]))
        old = [RemoveMessage(id=message.id) for message in state["messages"][:-1]]
        return {"messages": [*old, AIMessage("Draft.")]}

    nodes = tangle_node(monitor, "a")(trim), tangle_node(monitor, "b")(say("No."))
    assert len(ring(*nodes, lambda _: END if told else "first").invoke(INPUT)["messages"]) == 3


def test_a_pool_is_deadlocked_only_once_its_last_worker_waits_too(launch, connect):
    sidecar = launch()
    monitor = connect(sidecar.endpoint)

    @tangle_node(monitor, "worker", fallback=lambda *_: "cancelled")
    async def worker(state):
        await state["job"]
        await monitor.awaiting("w", "worker", "boss", asyncio.Event().wait())

    async def main():
        monitor.wait_for("w", "boss", "worker")
        work = asyncio.Event()
        workers = asyncio.gather(
            *(worker(INPUT | {"job": job}) for job in (work.wait(), asyncio.sleep(0)))
        )
        await asyncio.to_thread(
            sidecar.until, lambda: sidecar.get("/v1/stats")["events_processed"] >= 3
        )
        assert sidecar.detections() == []
        work.set()
        assert await workers == ["cancelled"] * 2

    asyncio.run(main())


def test_a_node_may_stay_in_its_thread_if_it_heeds_its_event(launch, connect):
    @tangle_node(connect(launch().endpoint), "a", waits_for="a", same_thread=True)
    def node(state):
        cancel_event().wait()
        return {"status": threading.get_ident()}

    assert node(INPUT) == {"status": threading.get_ident()}


def test_a_stall_that_cannot_be_interrupted_is_not_cancelled_once_it_recovers(launch, connect):
    resolvers = [{"type": "cancel_all", "certainty": ["timeout"]}]
    sidecar = launch(resolvers=resolvers, detectors={"grace": 0, "stall": {"after": "200ms"}})
    monitor = connect(sidecar.endpoint)
    provider = TracerProvider()
    provider.add_span_processor(monitor.span_processor(announce_after=0.02))

    @tangle_node(monitor, "a")
    def node(state):
        with provider.get_tracer("app").start_as_current_span("query"):
            return {"status": sidecar.attempts()[0]["detail"]}

    assert "can interrupt" in node(INPUT)["status"]


def test_a_blocked_node_is_left_behind(launch, connect):
    node = tangle_node(connect(launch().endpoint), "a", waits_for="a")(
        lambda _: threading.Event().wait()
    )
    with pytest.raises(TangleCancelledError):
        node(INPUT)


def test_an_async_node_with_a_scoped_wait_in_it_gets_its_fallback(launch, connect):
    monitor = connect(launch().endpoint)

    @tangle_node(monitor, "a", waits_for="a", fallback=lambda _, error: {"status": error.agent})
    async def node(state):
        await monitor.awaiting("w", "a", "b", asyncio.Event().wait())

    assert asyncio.run(node(INPUT)) == {"status": "a"}


@pytest.mark.parametrize("state", [State, Model, Slotted])
def test_a_tiebreaker_reaches_any_kind_of_state_and_is_never_stored(launch, connect, state):
    monitor = connect(launch("tiebreaker").endpoint)
    seen = []

    def write(given):
        messages = given["messages"] if state is State else given.messages
        seen.extend(message for message in messages if message.type == "system")
        time.sleep(0.001)
        return {"messages": [*messages, AIMessage("Draft.")]}

    nodes = tangle_node(monitor, "a")(write), tangle_node(monitor, "b")(say("No."))
    final = ring(*nodes, lambda _: END if seen else "first", state).invoke(INPUT)
    assert "a -> b -> a" in seen[0].text
    assert "system" not in [message.type for message in final["messages"]]


@pytest.mark.parametrize("has_processor", [False, True])
def test_beside_openinference_a_loop_is_one_detection(launch, connect, request, has_processor):
    sidecar = launch("alert", detectors={"grace": "1s"})
    monitor = connect(sidecar.endpoint)
    provider = TracerProvider()
    if has_processor:
        provider.add_span_processor(monitor.span_processor())
    provider.add_span_processor(
        BatchSpanProcessor(OTLPSpanExporter(f"{sidecar.endpoint}/v1/traces"))
    )
    LangChainInstrumentor().instrument(tracer_provider=provider)
    request.addfinalizer(LangChainInstrumentor().uninstrument)

    def agent(name, answer):
        model = FakeListChatModel(responses=[answer])
        return tangle_node(monitor, name)(
            lambda state: {"messages": [model.invoke(state["messages"])]}
        )

    route = tangle_conditional_edge(monitor, "reviewer")(laps(LAPS))
    ring(agent("writer", "Exports are better."), agent("reviewer", "Too vague."), route).invoke(
        INPUT
    )
    monitor.close()
    provider.shutdown()
    sidecar.until(lambda: sidecar.detections("livelock")[0]["status"] == "resolved")
    found = {
        (each["type"], each["workflow_id"], *sorted(each["agents"], reverse=True), each["laps"])
        for each in sidecar.detections()
    }
    assert found == {
        ("livelock", "w", "writer", "reviewer", LAPS),
        ("coordination_deadlock", "w", "writer", "reviewer", LAPS - 1),
    }
