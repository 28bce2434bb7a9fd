"""Servers that stand in for outside services, on 127.0.0.1."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from websockets.sync.server import serve


@contextmanager
def _serving(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()


@contextmanager
def webhook(*replies):
    """Records what is posted. It gives the `replies`, each a status and headers, and then 200."""
    received, waiting = [], list(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            received.append(
                SimpleNamespace(
                    at=time.time(), path=self.path, headers=dict(self.headers), body=body, json=json.loads(body)
                )
            )
            status, headers = waiting.pop(0) if waiting else (200, {})
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, _serving(server):
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/secret-path", received=received)


@contextmanager
def websocket(handler, process_request=None):
    with serve(handler, "127.0.0.1", 0, process_request=process_request) as server, _serving(server):
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"
