"""Runs each of a stack's scenarios in a process of its own, and saves what it exports."""

import gzip
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.message import Message
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from loopback import MockModel, Receiver, serve
from scenarios import TOOL_REPEAT, Call, Pass, Report, Scenario

GENERATORS = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 90
# Long enough for the batch processor's five second timer to fire.
HANG_SECONDS = 7
REQUESTS: Mapping[str, type[Message]] = {
    "traces": ExportTraceServiceRequest,
    "logs": ExportLogsServiceRequest,
}
LOCAL_FOLDERS = {sys.prefix: "<venv>", sys.base_prefix: "<python>", str(GENERATORS): "<app>"}


@dataclass(frozen=True)
class Capture:
    scenario: Scenario
    environment: Mapping[str, str] = field(default_factory=dict)

    def variant(self, suffix: str, remark: str, must_report: Report) -> "Capture":
        name, story = f"{self.scenario.name}_{suffix}", f"{self.scenario.story} {remark}"
        scenario = replace(self.scenario, name=name, story=story, must_report=must_report)
        return replace(self, scenario=scenario)


@dataclass(frozen=True)
class Stack:
    name: str
    packages: Sequence[str]
    captures: Sequence[Capture]
    run: Callable[[Scenario], object]
    spell: Callable[[Pass], Call] | None = None


def without_content(environment: Mapping[str, str], scenario: Scenario = TOOL_REPEAT) -> Capture:
    return Capture(scenario, environment).variant("no_content", "Content is off.", None)


def with_defaults() -> Capture:
    return Capture(TOOL_REPEAT).variant("defaults", "No content option is set.", None)


def export_spans() -> TracerProvider:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    return provider


def main(stack: Stack) -> None:
    """Records the captures named on the command line, or all of them."""
    captures = {capture.scenario.name: capture for capture in stack.captures}
    match sys.argv[1:]:
        case ["--run", name]:
            stack.run(captures[name].scenario)
        case names:
            for name in names or captures:
                save(stack, captures[name].scenario, record(stack, captures[name]))
                print(f"{stack.name}/{name}", flush=True)


def record(stack: Stack, capture: Capture) -> Receiver:
    scenario = capture.scenario
    model, receiver = MockModel(scenario, stack.spell), Receiver()
    with (
        serve(model.answer, "application/json") as model_url,
        serve(receiver.answer, "application/x-protobuf") as receiver_url,
        TemporaryDirectory() as home,
    ):
        # Nothing is inherited, so that no real key, endpoint or saved setting can take part.
        environment = {
            "HOME": home,
            "PATH": os.defpath,
            "OPENAI_API_KEY": "unused",
            "OPENAI_BASE_URL": f"{model_url}/v1",
            "OTEL_EXPORTER_OTLP_ENDPOINT": receiver_url,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_SERVICE_NAME": "shop",
            **capture.environment,
        }
        command = [sys.executable, str(Path(sys.argv[0]).resolve()), "--run", scenario.name]
        child = subprocess.Popen(command, env=environment, cwd=home, stdin=subprocess.DEVNULL)
        try:
            if scenario.shape == "parallel":
                model.finished.wait(TIMEOUT_SECONDS)
                time.sleep(HANG_SECONDS)
                assert child.poll() is None, "the run did not hang"
            else:
                assert child.wait(TIMEOUT_SECONDS) == 0, "the run failed"
        finally:
            # A gentler signal would let the framework end its open spans and export them.
            child.kill()
            child.wait()
    assert model.finished.is_set(), "the run left scripted replies unused"
    return receiver


def save(stack: Stack, scenario: Scenario, receiver: Receiver) -> None:
    folder = GENERATORS.parent / stack.name / scenario.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for signal, request_type in REQUESTS.items():
        requests = [request_type.FromString(body) for body in receiver.bodies[signal]]
        for request in requests:
            scrub(request)
        if data := b"".join(request.SerializeToString() for request in requests):
            assert_anonymous(data)
            (folder / f"{signal}.pb.gz").write_bytes(gzip.compress(data, mtime=0))
    expectation = {
        "stack": stack.name,
        "versions": {name: version(name) for name in [*stack.packages, "opentelemetry-sdk"]},
        "story": scenario.story,
        "difficulty": scenario.difficulty,
        "agents": scenario.agents,
        "must_report": scenario.must_report,
    }
    # The project's formatter keeps a short array on one line.
    text = re.sub(r"\[[^]]*]", json.dumps(scenario.agents), json.dumps(expectation, indent=2))
    (folder / "expect.json").write_text(f"{text}\n")


def scrub(message: Message) -> None:
    for descriptor, value in message.ListFields():
        if isinstance(value, str):
            for folder, placeholder in LOCAL_FOLDERS.items():
                value = value.replace(folder, placeholder)
            setattr(message, descriptor.name, value)
        elif descriptor.message_type:
            for child in [value] if isinstance(value, Message) else value:
                scrub(child)


def assert_anonymous(data: bytes) -> None:
    host = re.escape(socket.gethostname())
    # A host name can be short enough to occur by chance in a binary id, so it must be a value.
    found = re.search(rf'/(home|root|tmp|Users)/|host\.name|"{host}"'.encode(), data)
    assert not found, f"the capture gives away {found[0]!r}"
