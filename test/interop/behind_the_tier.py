"""Deadlocks once on each replica, from a wait that began in the trace of another."""

import json
import socket
import sys
import threading
from contextlib import AbstractContextManager
from unittest.mock import patch

from opentelemetry import trace
from tangle_sidecar import TangleCancelledError, TangleMonitor

ADDRESSES = ("127.0.0.1", "127.0.0.2", "127.0.0.3")
look_up = socket.getaddrinfo


def look_up_replicas(host: str, port: int, *_: int, **__: int) -> list[object]:
    """No name that every machine has resolves to three loopback addresses."""
    hosts = ADDRESSES if host == "replicas.invalid" else (host,)
    return [found for each in hosts for found in look_up(each, port, type=socket.SOCK_STREAM)]


def in_trace(trace_id: str) -> AbstractContextManager[trace.Span]:
    span = trace.SpanContext(int(trace_id, 16), 1, is_remote=True)
    return trace.use_span(trace.NonRecordingSpan(span))


def main(endpoint: str, actions: str, token: str, traces: list[str]) -> None:
    with TangleMonitor(endpoint, actions=actions, token=token) as monitor:
        for place, trace_id in enumerate(traces):
            workflow = f"run-{place}"
            with in_trace(traces[place - 1]):
                monitor.wait_for(workflow, "a", "b")
            with in_trace(trace_id):
                try:
                    monitor.waiting(workflow, "b", "a", threading.Event().wait)
                except TangleCancelledError as error:
                    print(error.agent)
                monitor.release(workflow, "a", "b")


with patch("socket.getaddrinfo", look_up_replicas):
    main(**json.loads(sys.argv[1]))
