"""Servers that stand in for outside services, on 127.0.0.1."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from aiosmtpd.controller import Controller
from websockets.sync.server import serve

from tests.support import free_port


@contextmanager
def _serving(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()


@contextmanager
def webhook(*replies):
    """Records what is posted. It gives the `replies`, each a status, headers and perhaps a body, then 200."""
    received, waiting = [], list(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            received.append(
                SimpleNamespace(
                    at=time.time(), path=self.path, headers=dict(self.headers), body=body, json=json.loads(body)
                )
            )
            status, headers, *content = waiting.pop(0) if waiting else (200, {})
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, _serving(server):
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/secret-path", received=received)


@contextmanager
def web_server(answer):
    """`answer` takes a request and gives a status, what to send as JSON, and perhaps headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            parts, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
            query = dict(parse_qsl(parts.query or body.decode()))
            status, content, *headers = answer(SimpleNamespace(path=parts.path, query=query, headers=self.headers))
            self.send_response(status)
            for name, value in dict(*headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, _serving(server):
        yield f"127.0.0.1:{server.server_port}"


@contextmanager
def mail_server(refused=(), data_reply="250 OK", **options):
    """Records the mail that it takes."""

    class Mailbox(list):
        async def handle_RCPT(self, server, session, envelope, address, _):  # noqa: N802
            if address in refused:
                return "550 No such user"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append(envelope)
            return data_reply

    (server := Controller(mailbox := Mailbox(), "127.0.0.1", free_port(), **options)).start()
    try:
        yield SimpleNamespace(address=f"127.0.0.1:{server.port}", received=mailbox)
    finally:
        server.stop()


@contextmanager
def websocket(handler, process_request=None):
    with serve(handler, "127.0.0.1", 0, process_request=process_request) as server, _serving(server):
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"
