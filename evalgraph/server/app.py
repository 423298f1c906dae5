"""The web application, and starting it."""

import asyncio
import logging
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evalgraph.errors import EvalgraphError, InputError
from evalgraph.feedback import LOGGER
from evalgraph.options.report import ReportOptions
from evalgraph.options.serving import Settings, is_loopback
from evalgraph.progress import end_progress
from evalgraph.protocol import Protocol
from evalgraph.server import browse, endpoint, finding, query_page, resources
from evalgraph.server.guard import Guard
from evalgraph.server.lists import page
from evalgraph.server.live import Live
from evalgraph.server.pool import Pool
from evalgraph.store.interface import Backend


def _error_response(request: Request, error: Exception) -> Response:
    """Answer a browser with a page that leads back, and a program with plain text."""
    if not isinstance(error, HTTPException):
        error = HTTPException(499 if isinstance(error, ClientDisconnect) else 500, str(error))
    response: Response = PlainTextResponse(f"{error.detail}\n", error.status_code)
    if request.headers.get("accept", "").startswith("text/html"):
        title = "Not found" if error.status_code == 404 else "No answer"
        words = "There is no page at this address." if error.detail == "Not Found" else error.detail
        root = "../" * (request.scope["raw_path"].count(b"/") - 1)
        response = page("error", error.status_code, title=title, error=words, root=root)
    response.headers.update({"X-Content-Type-Options": "nosniff", "Vary": "Accept", **(error.headers or {})})
    return response


def _stopping_quietly(app: ASGIApp) -> ASGIApp:
    """Answer 503 to a request that shutdown cancels. uvicorn would answer 500 and print a traceback."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def sending(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await app(scope, receive, sending)
        except asyncio.CancelledError:
            if has_begun or scope["type"] != "http":
                raise
            await PlainTextResponse("The server is stopping.\n", 503)(scope, receive, send)

    return wrapped


def application(backend: Backend, settings: Settings, protocol: Protocol, options: ReportOptions) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        app.state.pool = Pool(settings)
        yield
        await app.state.pool.close()

    routes = [
        Route("/", browse.report),
        Route("/sparql", endpoint.sparql, methods=["GET", "POST"]),
        Route("/graphs", endpoint.graph_store),
        Route("/query", query_page.query_page, methods=["GET", "POST"]),
        Route("/resource", resources.resource),
        Route("/find", finding.find),
        Route("/vocabulary.ttl", browse.vocabulary),
        Route("/shapes.ttl", browse.vocabulary),
    ]
    middleware = [Middleware(Guard, settings), Middleware(_stopping_quietly)]
    if settings.cors:  # outermost, since a browser's preflight carries no token
        origins = [origin.rstrip("/") for origin in settings.cors]
        cors = Middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], allow_headers=["Authorization"]
        )
        middleware.insert(0, cors)
    handlers = dict.fromkeys((HTTPException, EvalgraphError, ClientDisconnect), _error_response)
    app = Starlette(routes=routes, middleware=middleware, exception_handlers=handlers, lifespan=lifespan)
    app.state.settings, app.state.current_study = settings, backend.study
    app.state.live = Live(app.state.current_study, protocol, options)
    return app


def serve(backend: Backend, settings: Settings, protocol: Protocol, options: ReportOptions) -> None:
    backend.require_servable()
    made_token = secrets.token_urlsafe(24) if settings.token is None and not is_loopback(settings.host) else None
    app = application(backend, replace(settings, token=made_token or settings.token), protocol, options)
    app.state.live.check_options()  # report bad options or a missing store at startup, not on the first request
    end_progress()  # show no progress while waiting for requests
    is_ipv6 = ":" in settings.host
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port} ({error.strerror or error})."
        ) from error
    address = f"http://{f'[{settings.host}]' if is_ipv6 else settings.host}:{listener.getsockname()[1]}"
    key = f"?token={made_token}" if made_token else ""
    # Log a generated token as a warning, which Python shows without any logging setup, since users need it to get in.
    LOGGER.log(
        logging.WARNING if made_token else logging.INFO,
        f"Serving {address}/{key} with the SPARQL endpoint at {address}/sparql{key} (stop it with Ctrl-C).",
    )
    config = uvicorn.Config(
        app,
        http="h11",
        log_level="warning",
        h11_max_incomplete_event_size=3 * settings.max_query * 2**10 + 2**16,
        timeout_graceful_shutdown=2,
    )
    with listener:
        uvicorn.Server(config).run([listener])
