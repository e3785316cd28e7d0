import json
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import langsmith
import pytest
import requests
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from tangle_sidecar import TangleMonitor

MAIN = Path(__file__).parents[3] / "dist/cli/main.js"
ANY_PORT = {"endpoint": "127.0.0.1:0"}

langsmith.configure(enabled=False)


class Sidecar:
    """The real one, as a process. With no grace, it believes what it is told at once."""

    def __init__(self, file, resolver, http, config):
        protocols = {"grpc": ANY_PORT, "http": {"endpoint": http}}
        defaults = {"detectors": {"grace": 0}, "resolvers": [{"type": resolver}]}
        file.write_text(
            json.dumps(
                {"receivers": {"otlp": {"protocols": protocols}}, "admin": ANY_PORT}
                | defaults
                | config
            )
        )
        self.process = subprocess.Popen(
            ["node", MAIN, "serve", "--config", file],
            stdout=subprocess.PIPE,
            cwd=tempfile.mkdtemp(dir=file.parent),  # So that each starts with no stored data.
        )
        self.addresses = json.loads(self.process.stdout.readline())
        self.endpoint = f"http://{self.addresses['http']}"

    def get(self, path):
        return requests.get(f"http://{self.addresses['admin']}{path}", timeout=10).json()

    def detections(self, kind=""):
        return self.get(f"/v1/detections?status=all&type={kind}")["items"]

    def until(self, read):
        """Returns the first truthy value that `read` gives."""
        deadline = time.monotonic() + 20
        while not (value := read()):
            assert time.monotonic() < deadline, self.detections()
            time.sleep(0.01)
        return value

    def attempts(self):
        return self.until(
            lambda: [each for found in self.detections() for each in found["attempts"]]
        )

    def stop(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def launch(tmp_path, request):
    def start(resolver="cancel_youngest", http="127.0.0.1:0", **config):
        sidecar = Sidecar(tmp_path / "tangle.yaml", resolver, http, config)
        request.addfinalizer(lambda: sidecar.process.poll() is None and sidecar.stop())
        return sidecar

    return start


@pytest.fixture
def connect(request):
    def start(endpoint, **options):
        monitor = TangleMonitor(endpoint, **options)
        request.addfinalizer(monitor.close)
        return monitor

    return start


@pytest.fixture
def recorder():
    """An OTLP backend. `read(*keys)` gives those attributes of each event as one text."""
    spans = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.raw += f"{self.headers} {body}"
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                spans.extend(span for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    def read(*keys):
        values = ({each.key: each.value.string_value for each in span.attributes} for span in spans)
        return [" ".join(each.get(f"tangle.{key}", "") for key in keys).strip() for each in values]

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.raw, server.read, server.endpoint = "", read, f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
