import asyncio
import os
import re
import uuid
from dataclasses import dataclass
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.trace import SpanContext

from ._actions import Actions, OnCancel, OnDetection
from ._events import EventLog
from ._open_spans import OpenSpanProcessor
from ._sender import Sender
from ._streams import Streams
from ._tls import TlsFiles
from ._workflows import Agent, Workflows


@dataclass(frozen=True, kw_only=True)
class Settings:
    endpoint: str
    actions: str | None
    token: str | None
    tls: TlsFiles
    service: str | None
    on_detection: OnDetection | None
    on_cancel: OnCancel | None


def _url_of(base: str, path: str) -> str:
    url = urlsplit(base)
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("endpoint and actions must be http:// or https:// URLs")
    return url._replace(
        path=re.sub("(/v1/traces)?/*$", "", url.path) + path, query="", fragment=""
    ).geturl()


def _headers_of(token: str | None) -> dict[str, str]:
    token = (token or "").strip()
    # The HTTP libraries would quote it in their own errors, which we log.
    if not (token.isascii() and token.isprintable()):
        raise ValueError("token must be printable ASCII text")
    return {"authorization": f"Bearer {token}"} if token else {}


class Host:
    """The parts behind a monitor, put together for one process."""

    def __init__(self, settings: Settings, processors: list[OpenSpanProcessor]) -> None:
        self.pid = os.getpid()
        client_id = str(uuid.uuid4())
        headers = _headers_of(settings.token)
        stream_url = _url_of(settings.actions or settings.endpoint, "/v1/actions").replace(
            "http", "ws", 1
        )
        service = {"service.name": settings.service} if settings.service else {}
        events_url = _url_of(settings.endpoint, "/v1/traces")
        # With no TLS to the sidecar, the variables are meant for another exporter.
        stream_tls = settings.tls.context() if stream_url.startswith("wss:") else None
        self._processors = processors
        self._is_behind_collector = bool(settings.actions)
        self._sender = Sender(events_url, headers, settings.tls, self._restate)
        self.events = EventLog(
            Resource.create({"tangle.client.id": client_id, **service}), self._sender.send
        )
        self.lock = self.events.lock
        self.workflows = Workflows(self.events)
        self._actions = Actions(
            self.events, self.workflows, settings.on_detection, settings.on_cancel
        )
        self._streams = Streams(
            f"{stream_url}?client={client_id}",
            headers,
            stream_tls,
            self._actions.answer,
            self._restate,
        )
        if self._is_behind_collector:
            self._streams.from_all()
        else:
            self._streams.from_one()

    def agent_of(self, workflow_id: str, name: str, span: SpanContext | None = None) -> Agent:
        """Its events will go under `span`, which brings the rest of that trace into its workflow."""
        agent = self.workflows.agent_of(str(workflow_id), name)
        self._actions.loop = asyncio._get_running_loop() or self._actions.loop
        around = span or trace.get_current_span().get_span_context()
        if around.is_valid:
            agent.workflow.go_under(around, is_routed=self._is_behind_collector)
            for processor in self._processors:
                processor.adopt(around.span_id, agent.workflow.id)
        return agent

    def close(self) -> None:
        for processor in self._processors:
            processor.shutdown()
        self._sender.close()
        self._streams.close()
        self._actions.close()

    def _restate(self) -> None:
        with self.lock:
            for workflow in self.workflows:
                for agent in workflow.agents.values():
                    agent.restate()
            for processor in self._processors:
                processor.restate()
