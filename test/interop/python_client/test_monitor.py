import asyncio
import json
import multiprocessing
import queue
import socket
import subprocess
import sys
import threading

import pytest
from opentelemetry.sdk.trace import TracerProvider
from tangle_sidecar import TangleCancelledError, cancel_event
from websockets.sync.server import serve


def forever():
    threading.Event().wait()


def deadlock(monitor):
    monitor.wait_for("w", "a", "b")
    monitor.wait_for("w", "b", "a")


def test_each_method_is_one_event_with_no_content_or_key(connect, recorder, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-vendor-key=hush")
    with connect(recorder.endpoint) as monitor:
        monitor.register("w", "a")
        with pytest.raises(ZeroDivisionError):
            monitor.waiting("w", "a", "b", lambda: 1 / 0)
        monitor.send("w", "a", "b", "hush")
        monitor.handoff("w", "a", "b")
        monitor.progress("w")
        monitor.cancel("w", "a")
        monitor.complete("w", "b")
    assert (
        " ".join(recorder.read("event.type"))
        == "register wait_for release send handoff progress cancel complete"
    )
    assert "hush" not in recorder.raw


def test_a_blocked_wait_is_interrupted_and_its_work_is_told(launch, connect):
    monitor = connect(launch().endpoint)
    events = queue.Queue()
    with pytest.raises(TangleCancelledError, match="a is waiting for itself"):
        monitor.waiting("w", "a", "a", lambda: (events.put(cancel_event()), forever()))
    assert events.get().is_set()


def test_an_async_wait_is_cancelled_and_its_task_goes_on(launch, connect):
    endpoint = launch().endpoint

    async def main():
        told = asyncio.Queue()
        monitor = connect(endpoint, on_cancel=told.put)
        older = asyncio.create_task(monitor.awaiting("w", "a", "b", asyncio.Event().wait()))
        await asyncio.sleep(0)
        with pytest.raises(TangleCancelledError):
            await monitor.awaiting("w", "b", "a", asyncio.Event().wait())
        assert (await told.get()).agent == "b"
        assert not older.done()
        assert not asyncio.current_task().cancelling()

    asyncio.run(main())


def test_a_timeout_inside_a_wait_stays_a_timeout(connect, recorder):
    with connect(recorder.endpoint) as monitor, pytest.raises(TimeoutError):
        asyncio.run(monitor.awaiting("w", "a", "b", asyncio.wait_for(asyncio.Event().wait(), 0)))
    assert recorder.read("event.type") == ["wait_for", "release"]


def test_on_detection_is_given_the_detection(launch, connect):
    told = queue.Queue()
    deadlock(
        connect(launch("alert", auth={"token": "t"}).endpoint, token="t", on_detection=told.put)
    )
    assert told.get(timeout=20)["agents"] == ["a", "b"]


@pytest.mark.parametrize(
    ("on_cancel", "detail"),
    [(None, "no callback"), (lambda _: 1 / 0, "callback failed"), (lambda _: None, "has done it")],
)
def test_only_on_cancel_can_stop_an_agent_in_no_scope(launch, connect, on_cancel, detail):
    sidecar = launch()
    deadlock(connect(sidecar.endpoint, on_cancel=on_cancel))
    assert detail in sidecar.attempts()[0]["detail"]


def test_a_wait_whose_release_is_lost_is_not_cancelled_for(launch, connect):
    sidecar = launch("cancel_all", detectors={})
    cancels = []
    late, prompt = (connect(sidecar.endpoint, on_cancel=cancels.append) for _ in range(2))
    late.wait_for("w", "a", "b")
    sidecar.until(lambda: sidecar.get("/v1/stats")["graph_edges"])
    late._host._sender.close()
    late.release("w", "a", "b")
    prompt.wait_for("w", "b", "a")
    sidecar.until(lambda: sidecar.get("/v1/stats")["suspicions_dropped"])
    assert (sidecar.detections(), cancels) == ([], [])


def test_a_deadlock_from_before_a_restart_is_still_broken(launch, connect):
    before = launch("alert")
    told = queue.Queue()
    deadlock(connect(before.endpoint, actions=before.endpoint, on_cancel=told.put))
    before.attempts()
    before.stop()
    launch(http=before.addresses["http"])
    assert told.get(timeout=20).agent == "b"


def test_an_action_is_applied_once_across_a_reconnect(connect):
    answers, detections = queue.Queue(), []

    def repeat(connection):
        connection.send(json.dumps({"id": "1", "type": "alert", "detection": {}}))
        answers.put(json.loads(connection.recv()))

    with serve(repeat, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monitor = connect(
            f"http://127.0.0.1:{server.socket.getsockname()[1]}", on_detection=detections.append
        )
        assert [answers.get(timeout=20) for _ in range(2)] == [{"id": "1", "outcome": "done"}] * 2
        monitor.close()
    assert detections == [{}]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_is_a_client_of_its_own(launch, connect):
    monitor = connect(launch().endpoint)

    def work():
        with pytest.raises(TangleCancelledError):
            monitor.waiting("w", "a", "a", forever)

    worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    worker.start()
    worker.join(20)
    assert worker.exitcode == 0


def test_with_a_sidecar_that_never_answers_the_application_ends_in_bounded_memory():
    with socket.create_server(("127.0.0.1", 0)) as server:
        program = f"""
import sys, tangle_sidecar
monitor = tangle_sidecar.TangleMonitor("http://127.0.0.1:{server.getsockname()[1]}")
for run in range(120_000):
    monitor.register(f"w{{run}}", "a")
print(sys.getallocatedblocks())"""
        result = subprocess.run(
            [sys.executable, "-c", program], capture_output=True, text=True, check=True
        )
    assert int(result.stdout) < 1_200_000
    assert len(result.stderr.splitlines()) <= 2


def test_the_span_processor_makes_a_hang_a_warning_that_names_the_tool(launch, connect):
    sidecar = launch("alert", detectors={"grace": 0, "stall": {"after": "200ms"}})
    provider = TracerProvider()
    provider.add_span_processor(connect(sidecar.endpoint).span_processor(announce_after=0.02))
    tracer = provider.get_tracer("app")
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "crawl"}
    with (
        tracer.start_as_current_span("run", attributes={"gen_ai.agent.name": "researcher"}),
        tracer.start_as_current_span("execute_tool", attributes=tool),
        tracer.start_as_current_span("GET"),
    ):
        sidecar.attempts()
        (stall,) = sidecar.detections()
    assert (stall["severity"], stall["agents"], stall["tool"]) == (
        "warning",
        ["researcher"],
        "crawl",
    )
    sidecar.until(lambda: sidecar.detections()[0]["status"] == "resolved")
