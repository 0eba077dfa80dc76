"""An HTTP server that records what it is sent."""

import contextlib
import json
import ssl
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import eventually


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.receiver.requests.append(request)
        reply = self.server.receiver.respond(request)
        status, content, *headers = reply if isinstance(reply, tuple) else (reply, b"")
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        with contextlib.suppress(OSError):  # The client may have given up.
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


class Receiver:
    """Listens at `url`. Replace `respond` to answer with another status, or with (status, body)
    or (status, body, headers). `tls` is a (certificate, key) pair."""

    def __init__(self, port=0, *, tls=None):
        self.requests = []
        self.respond = lambda request: 200
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.receiver = self
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def hang(self, request):
        """A value for `respond` that does not answer while the receiver lives."""
        self._closing.wait()
        return 503

    def wait_for(self, count=1):
        """The requests, once there are at least `count`."""
        eventually(lambda: len(self.requests) >= count)
        return list(self.requests)

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
