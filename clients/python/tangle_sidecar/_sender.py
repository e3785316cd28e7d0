import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable

import requests
from opentelemetry import context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.util.re import parse_env_headers

from ._outage import Outage
from ._tls import TlsFiles

MAX_QUEUED = 8192
MAX_RETRIED = 1024
RETRY_SECONDS = 1
# Lets the call that emitted an event finish before an export takes the interpreter from it.
LINGER_SECONDS = 0.005
# The sidecar knows a span that comes again for five minutes.
RETRY_FOR_NANOS = 240 * 10**9
# Also the longest that closing waits for a sidecar that does not answer.
EXPORT_TIMEOUT_SECONDS = 2


class Sender:
    """Exports each event at once, with any others that are waiting.

    A failed request's events go with the next one and never ahead of it: a sidecar whose backend
    is down refuses requests that it has acted on.
    """

    def __init__(
        self, url: str, headers: dict[str, str], tls: TlsFiles, on_gap: Callable[[], None]
    ) -> None:
        session = requests.Session()
        # A proxy for the internet is no way to a sidecar.
        session.trust_env = False
        self._exporter: SpanExporter = OTLPSpanExporter(
            url,
            certificate_file=tls.ca,
            client_certificate_file=tls.cert,
            client_key_file=tls.key,
            headers=_blanked_headers() | headers,
            timeout=EXPORT_TIMEOUT_SECONDS,
            session=session,
        )
        self._on_gap = on_gap
        self._queue: deque[ReadableSpan] = deque(maxlen=MAX_QUEUED)
        self._has_gap = False
        self._has_work = threading.Event()
        self._closing = threading.Event()
        self._outage = Outage("events are not getting through")
        self._problem = ""
        self._thread = threading.Thread(target=self._pump, name="tangle-events", daemon=True)
        logging.getLogger(OTLPSpanExporter.__module__).addFilter(self._keep_problem)
        self._thread.start()

    def send(self, span: ReadableSpan) -> None:
        self._has_gap |= len(self._queue) == MAX_QUEUED
        self._queue.append(span)
        if not self._has_work.is_set():
            self._has_work.set()

    def close(self) -> None:
        self._closing.set()
        self._has_work.set()
        self._thread.join(EXPORT_TIMEOUT_SECONDS)

    def _pump(self) -> None:
        context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
        failed: list[ReadableSpan] = []
        while not self._closing.is_set():
            if not failed:
                self._has_work.wait()
            self._closing.wait(RETRY_SECONDS if failed else LINGER_SECONDS)
            self._has_work.clear()
            failed = self._export(failed)
        self._export([])
        self._exporter.shutdown()
        logging.getLogger(OTLPSpanExporter.__module__).removeFilter(self._keep_problem)

    def _export(self, failed: list[ReadableSpan]) -> list[ReadableSpan]:
        """Returns the events to try again."""
        batch = failed + [self._queue.popleft() for _ in range(len(self._queue))]
        if not batch:
            return []
        if self._exporter.export(batch) is SpanExportResult.SUCCESS:
            self._outage.end()
            if self._has_gap:
                self._has_gap = False
                self._on_gap()
            return []
        self._outage.begin(self._problem)
        oldest = time.time_ns() - RETRY_FOR_NANOS
        kept = [span for span in batch[-MAX_RETRIED:] if (span.end_time or 0) > oldest]
        self._has_gap |= len(kept) < len(batch)
        return kept

    def _keep_problem(self, record: logging.LogRecord) -> bool:
        """The exporter would log every attempt of an outage."""
        if record.thread != self._thread.ident:
            return True
        self._problem = record.getMessage()
        return False


def _blanked_headers() -> dict[str, str]:
    """The exporter would add these from the environment, where they are most often a vendor's key."""
    lists = (os.getenv(f"OTEL_EXPORTER_OTLP_{signal}HEADERS", "") for signal in ("", "TRACES_"))
    return {name: "" for text in lists for name in parse_env_headers(text, liberal=True)}
