"""Serves a player over HTTP, on loopback only."""

import gzip
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .apis import ROUTES
from .player import Player
from .request import Request
from .script import Json

_SECRET_HEADERS = {"authorization", "x-api-key", "x-goog-api-key"}


@contextmanager
def serve(player: Player, port: int = 0) -> Iterator[str]:
    """Serve the scripted model from a thread, and yield its base URL."""
    with _Server(player, port) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    def __init__(self, player: Player, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.player = player


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # A stopped host drops its requests.
            super().handle()

    def log_message(self, *_: object) -> None:
        """Keep the terminal clear for the host."""

    def do_GET(self) -> None:
        self._refuse(HTTPStatus.NOT_FOUND, "not served by the scripted model")

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        raw, route = self._read_body(), self.path.split("?")[0]
        if route.endswith(("/count_tokens", ":countTokens")):
            return self._send_json(HTTPStatus.OK, {"input_tokens": 1000, "totalTokens": 1000})
        api = next((api for ending, api in ROUTES.items() if route.endswith(ending)), None)
        if api is None:
            return self.do_GET()
        try:
            body = json.loads(raw)
        except ValueError:
            return self._refuse(HTTPStatus.BAD_REQUEST, "the body is not JSON")
        headers = {name.lower(): value for name, value in self.headers.items()}
        headers |= dict.fromkeys(_SECRET_HEADERS & headers.keys(), "<redacted>")
        request = Request(api.__name__, self.path, headers, body)
        reply = self.server.player.answer(request)
        time.sleep(reply.delay)
        if reply.status != HTTPStatus.OK:
            return self._refuse(reply.status, reply.text or "scripted error")
        response = api(reply, request.model)
        if body.get("stream") or route.endswith((":streamGenerateContent", "-stream")):
            return self._send(HTTPStatus.OK, response.stream_type, response.stream, reply.headers)
        return self._send_json(HTTPStatus.OK, response.whole)

    def _read_body(self) -> bytes:
        if self.headers.get("transfer-encoding", "").lower() == "chunked":
            raw = b""
            while size := int(self.rfile.readline().split(b";")[0], 16):
                raw += self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        else:
            raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        return gzip.decompress(raw) if self.headers.get("content-encoding") == "gzip" else raw

    def _refuse(self, status: int, message: str) -> None:
        error = {"type": "invalid_request_error", "code": status, "message": message}
        self._send_json(status, {"type": "error", "error": error})

    def _send_json(self, status: int, body: Json) -> None:
        self._send(status, "application/json", json.dumps(body))

    def _send(
        self, status: int, content_type: str, body: str | bytes, more: dict[str, str] | None = None
    ) -> None:
        data = body.encode() if isinstance(body, str) else body
        self.server.player.sent.append(data.decode(errors="replace"))
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        for name, value in (more or {}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)
