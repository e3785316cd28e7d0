import atexit
import os
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Self

from opentelemetry.sdk.trace import SpanProcessor

from ._actions import OnCancel, OnDetection
from ._events import Attributes
from ._host import Host, Settings
from ._open_spans import OpenSpanProcessor
from ._scopes import Scope, TaskScope, ThreadScope
from ._tls import Path, TlsFiles
from ._workflows import Agent


class TangleMonitor:
    """An application's link to the sidecar. One serves a whole process, from any thread or task.

    No method waits for the network, apart from `close`.

    Args:
        endpoint: The OTLP/HTTP URL of the sidecar, or of a Collector in front of it.
        actions: Behind a Collector, the sidecars' own OTLP/HTTP URL. Every address that its name
            resolves to is used.
        token: The sidecar's `auth.token`.
        ca_file: For https://, whose certificates the sidecar may show. By default, from
            OTEL_EXPORTER_OTLP_CERTIFICATE.
        cert_file: The client certificate. By default, from OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE.
        key_file: Its key. By default, from OTEL_EXPORTER_OTLP_CLIENT_KEY.
        service: By default, from OTEL_SERVICE_NAME.
        on_detection: Called by the `alert` resolver. If it is missing or raises, the chain moves on.
        on_cancel: Called for each agent that is cancelled. It must stop one that is in no decorated
            node or scoped wait.
    """

    def __init__(
        self,
        endpoint: str = "http://127.0.0.1:4318",
        *,
        actions: str | None = None,
        token: str | None = None,
        ca_file: Path | None = None,
        cert_file: Path | None = None,
        key_file: Path | None = None,
        service: str | None = None,
        on_detection: OnDetection | None = None,
        on_cancel: OnCancel | None = None,
    ) -> None:
        self._settings = Settings(
            endpoint=endpoint,
            actions=actions,
            token=token,
            tls=TlsFiles.of(ca_file, cert_file, key_file),
            service=service,
            on_detection=on_detection,
            on_cancel=on_cancel,
        )
        self._processors: list[OpenSpanProcessor] = []
        self._forking = threading.Lock()
        self._own_host = Host(self._settings, self._processors)
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def register(self, workflow_id: str, agent: str) -> None:
        """The order of joining decides who is youngest."""
        self._emit("register", workflow_id, agent, {})

    def wait_for(
        self, workflow_id: str, from_agent: str, to_agent: str, resource: str = ""
    ) -> None:
        with self._agent(workflow_id, from_agent) as agent:
            agent.waits.add(to_agent, resource, is_pause=True)

    def release(self, workflow_id: str, from_agent: str, to_agent: str) -> None:
        with self._agent(workflow_id, from_agent) as agent:
            agent.waits.release(to_agent)

    def send(
        self, workflow_id: str, from_agent: str, to_agent: str, body: str | bytes = ""
    ) -> None:
        """Only a hash of the body leaves the process. With no body, nothing is compared."""
        content = body.encode(errors="surrogatepass") if isinstance(body, str) else body
        digest = sha256(content).hexdigest() if content else ""
        self._emit(
            "send",
            workflow_id,
            from_agent,
            {"tangle.target.agent": to_agent, "tangle.message.hash": digest},
        )

    def handoff(self, workflow_id: str, from_agent: str, to_agent: str) -> None:
        self._emit("handoff", workflow_id, from_agent, {"tangle.target.agent": to_agent})

    def complete(self, workflow_id: str, agent: str) -> None:
        with self._agent(workflow_id, agent) as hosted:
            hosted.finish("complete")

    def cancel(self, workflow_id: str, agent: str) -> None:
        """Says that the agent has given up. It interrupts nothing."""
        with self._agent(workflow_id, agent) as hosted:
            hosted.finish("cancel")

    def progress(self, workflow_id: str) -> None:
        """The workflow has advanced, and its repeats so far are forgotten."""
        self._emit("progress", workflow_id, "", {})

    def waiting[T](
        self,
        workflow_id: str,
        from_agent: str,
        to_agent: str,
        work: Callable[[], T],
        resource: str = "",
        *,
        same_thread: bool = False,
    ) -> T:
        """Calls `work` in another thread, as a wait that is always released.

        A cancel sets `cancel_event()` in there, and raises `TangleCancelledError` here at once.
        With `same_thread`, for objects that are bound to theirs, `work` must heed that event.
        """
        scope = (Scope if same_thread else ThreadScope)(str(workflow_id), from_agent, "wait")
        with self._within(scope, to_agent, resource):
            return scope.run(work)

    async def awaiting[T](
        self,
        workflow_id: str,
        from_agent: str,
        to_agent: str,
        work: Awaitable[T],
        resource: str = "",
    ) -> T:
        """Awaits `work` as a wait that is always released.

        A cancel cancels it, and raises `TangleCancelledError`.
        """
        scope = TaskScope(str(workflow_id), from_agent, "wait")
        with self._within(scope, to_agent, resource):
            return await scope.arun(lambda: work)

    def take_tiebreaker(self, workflow_id: str, agent: str) -> str | None:
        """The message that a tiebreaker has left for the agent, once. A decorated node takes its own."""
        with self._agent(workflow_id, agent) as hosted:
            return hosted.take_tiebreaker()

    def span_processor(self, announce_after: float = 30) -> SpanProcessor:
        """For the application's tracer provider.

        It stamps spans with their workflow, and announces calls that stay open for that many seconds.
        """
        self._processors.append(OpenSpanProcessor(lambda: self._host.events, announce_after))
        return self._processors[-1]

    def close(self) -> None:
        """Sends what is left, and takes no more actions. It is also called at exit."""
        atexit.unregister(self.close)
        if self._own_host.pid == os.getpid():
            self._own_host.close()

    @property
    def _host(self) -> Host:
        # A forked process has none of our threads, and must not answer for its parent.
        if self._own_host.pid != os.getpid():
            with self._forking:
                if self._own_host.pid != os.getpid():
                    self._own_host = Host(self._settings, self._processors)
                    # multiprocessing starts its workers with no exit handlers.
                    atexit.register(self.close)
        return self._own_host

    def _emit(self, kind: str, workflow_id: str, name: str, attributes: Attributes) -> None:
        with self._agent(workflow_id, name) as agent:
            agent.emit(kind, attributes)

    @contextmanager
    def _agent(self, workflow_id: str, name: str) -> Iterator[Agent]:
        host = self._host
        with host.lock:
            yield host.agent_of(workflow_id, name)

    @contextmanager
    def _within(self, scope: Scope, target: str, resource: str) -> Iterator[None]:
        with self._agent(scope.workflow_id, scope.agent) as agent:
            waits = agent.enter(scope, [target], resource)
        try:
            yield
        finally:
            with agent.workflow.events.lock:
                agent.leave(scope, waits)
