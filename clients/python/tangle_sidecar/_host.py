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
from ._workflows import Agent, Workflows


@dataclass(frozen=True, kw_only=True)
class Settings:
    endpoint: str
    actions: str | None
    token: str | None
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


class Host:
    """The parts behind a monitor, put together for one process."""

    def __init__(self, settings: Settings, processors: list[OpenSpanProcessor]) -> None:
        self.pid = os.getpid()
        client_id = str(uuid.uuid4())
        headers = {"authorization": f"Bearer {settings.token}"} if settings.token else {}
        stream_url = _url_of(settings.actions or settings.endpoint, "/v1/actions").replace(
            "http", "ws", 1
        )
        service = {"service.name": settings.service} if settings.service else {}
        self._processors = processors
        self._sender = Sender(_url_of(settings.endpoint, "/v1/traces"), headers, self._restate)
        self.events = EventLog(
            Resource.create({"tangle.client.id": client_id, **service}), self._sender.send
        )
        self.lock = self.events.lock
        self.workflows = Workflows(self.events)
        self._actions = Actions(
            self.events, self.workflows, settings.on_detection, settings.on_cancel
        )
        self._streams = Streams(
            f"{stream_url}?client={client_id}", headers, self._actions.answer, self._restate
        )
        if settings.actions:
            self._streams.from_all()
        else:
            self._streams.from_one()

    def agent_of(self, workflow_id: str, name: str, span: SpanContext | None = None) -> Agent:
        """Its events will go under `span`, which brings the rest of that trace into its workflow."""
        agent = self.workflows.agent_of(str(workflow_id), name)
        self._actions.loop = asyncio._get_running_loop() or self._actions.loop
        around = span or trace.get_current_span().get_span_context()
        if around.is_valid:
            agent.workflow.parent = around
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
