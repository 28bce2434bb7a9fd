"""The web application, and the server that runs it."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from analyzers.errors import MoodwatchError
from streamer.monitor import Monitor
from streamer.scoring.scorer import Scorer
from streamer.sinks.files import csv_lines
from streamer.store.database import StoreUnavailableError, TooSlowError
from streamer.web import health
from streamer.web.api import COUNTING, Api
from streamer.web.downloads import Downloads
from streamer.web.guard import Guard, is_loopback
from streamer.web.operations import Operation, openapi, operations

QUERY_SECONDS, QUERIES_AT_ONCE, MOST_WAITING, LARGEST_BODY = 30, 4, 300, 1 << 20
STATIC = Path(__file__).with_name("static")
PAGES = "/ /alerts /alerts/{id} /posts /post /themes /compare /authors /author /trends /report /watches".split()
BYTE_ORDER_MARK = "\ufeff"  # it tells Excel that a file is UTF-8

log = logging.getLogger(__name__)


def _error(message: object, status: int) -> Response:
    return JSONResponse({"error": str(message)}, status)


def _attachment(operation: Operation) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{operation.method.__name__}.csv"'}


def _page(_: Request, status: int = 200) -> Response:
    return FileResponse(STATIC / "index.html", status)


def _not_found(request: Request, _: Exception) -> Response:
    is_for_programs = request.url.path.startswith(("/api/", "/static/"))
    return _error("there is no such address", 404) if is_for_programs else _page(request, 404)


def application(api: Api, token: str = "", names: Collection[str] = ()) -> ASGIApp:
    threads, downloads = ThreadPoolExecutor(QUERIES_AT_ONCE, "query"), Downloads()  # each thread keeps a connection

    async def answered(answer: Awaitable[Response]) -> Response:
        try:
            return await answer
        except (TooSlowError, StoreUnavailableError) as error:
            return _error(error, 503)
        except (MoodwatchError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            return _error(error, 400)

    def in_thread(work: Callable[[], Response]) -> Awaitable[Response]:
        return answered(asyncio.wrap_future(threads.submit(work)))

    def perform(operation: Operation, request: Request, body: bytes) -> Response:
        arguments = operation.arguments(request, body)
        style = arguments.pop("format")
        with (
            api.monitor.db.time_limit(QUERY_SECONDS if operation.verb == "GET" else float("inf")),
            api.monitor.snapshot() if operation.method.__name__ in COUNTING else nullcontext() as as_of,
        ):
            result = operation.method(api, **arguments)
        if style == "json":
            headers = {} if as_of is None else {"As-Of": str(as_of)}
            return Response(msgspec.json.encode(result), headers=headers, media_type="application/json")
        lines = csv_lines(result if isinstance(result, list) else [result], operation.row)
        return StreamingResponse(chain([BYTE_ORDER_MARK], lines), headers=_attachment(operation), media_type="text/csv")

    async def download(operation: Operation, request: Request) -> Response:
        arguments = operation.arguments(request, b"")
        del arguments["format"]
        pieces = downloads.pieces(operation.method(api, **arguments))
        header = await anext(pieces)  # a bad query fails here, while the status can still say so

        async def whole() -> AsyncIterator[str]:
            async with aclosing(pieces):
                yield BYTE_ORDER_MARK + header
                async for piece in pieces:
                    yield piece

        return StreamingResponse(whole(), headers=_attachment(operation), media_type="text/csv")

    def endpoint(operation: Operation) -> Callable[[Request], Awaitable[Response]]:
        async def handle(request: Request) -> Response:
            if operation.is_download:
                return await answered(download(operation, request))
            body = bytearray()
            async for piece in request.stream():
                body += piece
                if len(body) > LARGEST_BODY:
                    return _error(f"the request is larger than {LARGEST_BODY >> 20} MiB", 413)
            return await in_thread(partial(perform, operation, request, bytes(body)))

        return handle

    def check_health() -> Response:
        problems = health.problems(api.monitor.status())
        return JSONResponse({"healthy": not problems, "problems": problems}, 503 if problems else 200)

    async def healthz(_: Request) -> Response:
        return await in_thread(check_health)

    async def metrics(_: Request) -> Response:
        return await in_thread(
            lambda: Response(generate_latest(health.Metrics(api.monitor)), media_type=CONTENT_TYPE_LATEST)
        )

    routes = [
        *(Route(one.path, endpoint(one), methods=[one.verb]) for one in operations()),
        *(Route(page, _page) for page in PAGES),
        Route("/openapi.json", lambda _: JSONResponse(openapi())),
        Route("/healthz", healthz),
        Route("/metrics", metrics),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={404: _not_found}), token, names)


class PortError(MoodwatchError):
    pass


def serve(
    monitor: Monitor,
    scorer: Scorer | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str = "",
    allowed_hosts: Collection[str] = (),
) -> None:
    """Serves the dashboard and the HTTP API until Ctrl-C or SIGTERM. Any host but this machine needs a `token`.

    Without a `scorer`, texts are scored and explained as the store's posts are at the time.
    """
    with _listen(host, port, token) as listener:
        _run(application(Api(monitor, scorer), token, (host, *allowed_hosts)), listener)


def _listen(host: str, port: int, token: str) -> socket.socket:
    if not token and not is_loopback(host):
        raise MoodwatchError(f"serving on {host} needs a token; set MOODWATCH_TOKEN to a long random text")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise PortError(f"cannot listen on {host} port {port}: {error.strerror}; choose another with --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else a small answer waits 40 ms
    return listener


def _run(app: ASGIApp, listener: socket.socket) -> None:
    host, port, *_ = listener.getsockname()
    log.info("the dashboard is at http://%s:%d/ (Ctrl-C stops it)", f"[{host}]" if ":" in host else host, port)
    logging.getLogger("analyzers.search").setLevel(logging.ERROR)  # the page shows hints to whoever typed the query
    config = uvicorn.Config(
        app,
        log_level="error",
        lifespan="off",
        ws="none",
        limit_concurrency=MOST_WAITING,
        timeout_graceful_shutdown=3,
        server_header=False,
    )
    uvicorn.Server(config).run([listener])
