"""The two servers that a framework talks to: a scripted model and an OTLP receiver."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from uuid import uuid4

from scenarios import Call, Pass, Scenario, instructions

LATENCY_SECONDS = 0.02
BYTES_PER_TOKEN = 4


@contextmanager
def serve(answer: Callable[[str, bytes], bytes], content_type: str) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = answer(self.path, self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Receiver:
    def __init__(self) -> None:
        self.bodies: defaultdict[str, list[bytes]] = defaultdict(list)

    def answer(self, path: str, body: bytes) -> bytes:
        self.bodies[path.removeprefix("/v1/")].append(body)
        return b""


class MockModel:
    """Answers OpenAI chat completion requests with each agent's next scripted reply."""

    def __init__(self, scenario: Scenario, spell: Callable[[Pass], Call] | None) -> None:
        self.finished = Event()
        self._spell = spell
        self._replies = {agent: deque(replies) for agent, replies in scenario.replies.items()}

    def answer(self, _path: str, body: bytes) -> bytes:
        request = json.loads(body)
        message = self._next_message(str(request["messages"][0]["content"]))
        time.sleep(LATENCY_SECONDS)
        if not any(self._replies.values()):
            self.finished.set()
        read, written = len(body) // BYTES_PER_TOKEN, len(str(message)) // BYTES_PER_TOKEN
        reason = "tool_calls" if "tool_calls" in message else "stop"
        completion = {
            "id": f"chatcmpl-{uuid4().hex[:29]}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": read,
                "completion_tokens": written,
                "total_tokens": read + written,
            },
        }
        return json.dumps(completion).encode()

    def _next_message(self, system_prompt: str) -> dict[str, object]:
        (agent,) = (name for name in self._replies if instructions(name) in system_prompt)
        reply = self._replies[agent].popleft()
        if isinstance(reply, str):
            return {"role": "assistant", "content": reply}
        if isinstance(reply, Pass):
            assert self._spell, "this stack has no way to pass work to another agent"
            reply = self._spell(reply)
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"id": f"call_{uuid4().hex[:24]}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
