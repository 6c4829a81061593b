"""Serving the viewer's page while a mission runs, with controls, to this machine only."""

import hmac
import json
import secrets
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from errandry.errors import InputError, Where
from errandry.orders.feeds import MAX_LINE_BYTES, read_json
from errandry.records.narrator import Narrator
from errandry.runtime.execution import Execution
from errandry.viewer.client import ADDRESS, HOSTS
from errandry.viewer.page import for_page, page

_BATCH_SECONDS = 0.1
_BATCH_ENTRIES = 5000
_LINGER_SECONDS = 1.5
_MAX_PATH_CHARACTERS = 4096
_CONTROLS = ("/pause", "/resume", "/step", "/stop")


@contextmanager
def serving(execution: Execution, narrator: Narrator, port: int = 0) -> Iterator[str]:
    """Serve the live page of a run that has not started yet, and give its URL. Port 0 picks a free one."""
    feed = _Feed()
    try:
        server = _Server(port, execution, feed)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port}: {getattr(error, 'strerror', error)}") from None
    with server:
        narrator.listeners.append(feed.add)
        if execution.context.orders:
            execution.context.orders.is_served = True
        threading.Thread(target=server.serve_forever, args=(0.05,), name="errandry-viewer", daemon=True).start()
        try:
            yield f"http://{ADDRESS}:{server.port}/?token={server.token}"
        finally:
            narrator.listeners.remove(feed.add)
            feed.finish()
            server.shutdown()


class _Feed:
    """The journal so far. The run only appends to it, and each page reads on from where it has got to."""

    def __init__(self) -> None:
        self._entries: list[str] = []
        self._over = threading.Event()
        self._last_heard: dict[str, float] = {}

    def add(self, entry: Mapping[str, Any]) -> None:
        self._entries.append(for_page(entry).decode())

    def read(self, reader: str, since: int) -> tuple[list[str], bool]:
        """Let entries gather for a moment, and give those from `since` on, and whether they are the last."""
        self._last_heard[reader] = time.monotonic()
        over = self._over.wait(0 if len(self._entries) > since + _BATCH_ENTRIES else _BATCH_SECONDS)
        entries = self._entries[since : since + _BATCH_ENTRIES]
        return entries, over and since + len(entries) >= len(self._entries)

    def dismiss(self, reader: str) -> None:
        self._last_heard.pop(reader, None)

    def finish(self) -> None:
        """Wait briefly for the pages that are still reading to get the last entry."""
        self._over.set()
        ended = time.monotonic()
        while time.monotonic() < ended + _LINGER_SECONDS:
            if all(heard < ended - _LINGER_SECONDS for heard in self._last_heard.copy().values()):
                return
            time.sleep(0.02)


class _Server(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # on Windows it would let two servers share the port

    def __init__(self, port: int, execution: Execution, feed: _Feed) -> None:
        super().__init__((ADDRESS, port), _Handler)
        self.port = self.server_address[1]
        self.token = secrets.token_urlsafe(24)
        self.execution = execution
        self.feed = feed

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Say nothing of a browser that went away."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        route, _, text = self.path.partition("?")
        query = dict(parse_qsl(text))
        if refusal := self._refusal(query.get("token", ""), MAX_LINE_BYTES if route == "/orders" else 0):
            self._reply(refusal)
        elif (self.command, route) == ("GET", "/"):
            self._reply(HTTPStatus.OK, b"".join(page(None)).decode(), "text/html")
        elif (self.command, route) == ("GET", "/journal"):
            self._send_journal(query.get("reader", ""), query.get("since", ""))
        elif (self.command, route) == ("POST", "/orders"):
            self._take_order()
        elif self.command == "POST":
            self._reply(self._control(route, query.get("node", "")))
        else:
            self._reply(HTTPStatus.NOT_FOUND)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Leave the terminal to the run."""

    def _refusal(self, token: str, max_bytes: int) -> HTTPStatus | None:
        if len(self.path) > _MAX_PATH_CHARACTERS:
            return HTTPStatus.REQUEST_URI_TOO_LONG
        length = self.headers.get("Content-Length", "0")
        if (
            not (length.isdecimal() and len(length) < 10 and int(length) <= max_bytes)
            or "Transfer-Encoding" in self.headers
        ):
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        # Any port will do, so that a tunnel may forward another one.
        if self.headers.get("Host", "").rsplit(":", 1)[0] not in HOSTS:
            return HTTPStatus.FORBIDDEN
        return None if hmac.compare_digest(token.encode(), self.server.token.encode()) else HTTPStatus.FORBIDDEN

    def _send_journal(self, reader: str, since: str) -> None:
        if not since.isdecimal():
            self._reply(HTTPStatus.BAD_REQUEST)
            return
        execution, feed = self.server.execution, self.server.feed
        entries, over = feed.read(reader, int(since))
        run = {
            "state": execution.state,
            "pausedAt": execution.paused_at,
            "breakpoints": sorted(execution.breakpoints.copy()),
            "over": over,
        }
        self._reply(HTTPStatus.OK, f'{{"run":{json.dumps(run)},"entries":[{",".join(entries)}]}}', "application/json")
        if over:
            feed.dismiss(reader)

    def _take_order(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        try:
            order = self.server.execution.order_book.submit(read_json(body, Where("the order")))
        except InputError as error:
            self._reply(HTTPStatus.BAD_REQUEST, error.cause)
        else:
            self._reply(HTTPStatus.OK, json.dumps(order.to_json()), "application/json")

    def _control(self, route: str, node: str) -> HTTPStatus:
        execution = self.server.execution
        if route in _CONTROLS:
            getattr(execution, route[1:])()
        elif route == "/break" and node in execution.node_ids.values():
            execution.breakpoints.add(node)
        elif route == "/unbreak":
            execution.breakpoints.discard(node)
        else:
            return HTTPStatus.NOT_FOUND
        return HTTPStatus.OK

    def _reply(self, status: HTTPStatus, text: str | None = None, kind: str = "text/plain") -> None:
        body = (text or status.phrase).encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)
