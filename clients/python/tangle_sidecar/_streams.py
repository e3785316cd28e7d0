import json
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from random import Random
from ssl import SSLContext

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.uri import parse_uri

from ._actions import Json
from ._outage import Outage

RESOLVE_EVERY_SECONDS = 5
FIRST_RETRY_SECONDS = 0.1
MAX_RETRY_SECONDS = 2
HANDSHAKE_SECONDS = 5
CLOSE_SECONDS = 0.2
MAX_MESSAGE_BYTES = 64 * 2**20


class Streams:
    """The streams on which actions come. They reconnect by themselves."""

    def __init__(
        self,
        url: str,
        headers: dict[str, str],
        tls: SSLContext | None,
        answer: Callable[[Json], Future[Json]],
        on_reconnect: Callable[[], None],
    ) -> None:
        self._url = url
        self._uri = parse_uri(url)
        self._headers = headers
        self._tls = tls
        self._answer = answer
        self._on_reconnect = on_reconnect
        self._closed = threading.Event()
        self._wanted: set[str] = set()
        self._open: set[ClientConnection] = set()
        self._outage = Outage("actions cannot be received")

    def from_one(self) -> None:
        self._wanted = {self._uri.host}
        _spawn(partial(self._hold, self._uri.host, is_late=False))

    def from_all(self) -> None:
        """Holds a stream from each address that the URL's name resolves to, as those change."""
        _spawn(self._follow_name)

    def close(self) -> None:
        self._closed.set()
        for connection in list(self._open):
            connection.close()

    def _follow_name(self) -> None:
        threads: dict[str, threading.Thread] = {}
        is_late = False
        while not self._closed.is_set():
            try:
                found = socket.getaddrinfo(self._uri.host, self._uri.port, type=socket.SOCK_STREAM)
                self._wanted = {str(address[0]) for *_, address in found}
            except OSError as error:
                self._note_failure(error)
            threads = {address: thread for address, thread in threads.items() if thread.is_alive()}
            for address in self._wanted - threads.keys():
                threads[address] = _spawn(partial(self._hold, address, is_late=is_late))
            is_late = True
            self._closed.wait(RESOLVE_EVERY_SECONDS)

    def _hold(self, address: str, *, is_late: bool) -> None:
        """A replica that leaves the name keeps its stream, since it may still have our workflows."""
        delay = FIRST_RETRY_SECONDS
        while address in self._wanted and not self._closed.is_set():
            try:
                with self._connect(address) as connection:
                    delay = FIRST_RETRY_SECONDS
                    self._outage.end()
                    if is_late:
                        self._on_reconnect()
                    self._serve(connection)
            except (OSError, ValueError, LookupError, RuntimeError, WebSocketException) as error:
                self._note_failure(error)
            is_late = True
            self._closed.wait(delay * Random().uniform(0.5, 1))
            delay = min(2 * delay, MAX_RETRY_SECONDS)

    def _connect(self, address: str) -> ClientConnection:
        # The name stays in the URL, for TLS to check.
        link = socket.create_connection((address, self._uri.port), HANDSHAKE_SECONDS)
        link.settimeout(None)
        return connect(
            self._url,
            sock=link,
            ssl=self._tls,
            additional_headers=self._headers,
            compression=None,
            open_timeout=HANDSHAKE_SECONDS,
            close_timeout=CLOSE_SECONDS,
            max_size=MAX_MESSAGE_BYTES,
        )

    def _serve(self, connection: ClientConnection) -> None:
        self._open.add(connection)
        try:
            with suppress(ConnectionClosed):
                while not self._closed.is_set():
                    request = json.loads(connection.recv())
                    self._answer(request).add_done_callback(
                        partial(_reply, connection, request["id"])
                    )
        finally:
            self._open.discard(connection)

    def _note_failure(self, error: Exception) -> None:
        if not self._open and not self._closed.is_set():
            self._outage.begin(error)


def _reply(connection: ClientConnection, request_id: str, answer: Future[Json]) -> None:
    with suppress(ConnectionClosed):
        connection.send(json.dumps({"id": request_id, **answer.result()}))


def _spawn(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="tangle-actions", daemon=True)
    thread.start()
    return thread
