"""The web server, and the check that every request comes from the app's own page."""

import socket
from pathlib import Path

import uvicorn
from shiny import App
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from testalloc.app import page, uploads

LOOPBACK = "127.0.0.1"

_NO_FRAMING = ("Content-Security-Policy", "frame-ancestors 'self'")
_CLOSING_SECONDS = 3  # for downloads and uploads that are under way at Ctrl-C


def serve(listener: socket.socket) -> None:
    """Answer requests until the process is interrupted.

    Args:
        listener: A socket that is listening.
    """
    shiny = App(page.layout(), page.server, static_assets=Path(__file__).with_name("static"))
    routes = [Route(uploads.ROUTE, uploads.receive, methods=["POST"]), Mount("/", shiny)]
    config = uvicorn.Config(
        _own_page_only(Starlette(routes=routes)),
        log_level="warning",
        headers=[_NO_FRAMING],
        timeout_graceful_shutdown=_CLOSING_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def is_own(headers: Headers) -> bool:
    """Whether a request is addressed to this computer, and comes from no other site's page.

    Another site can point its name at this computer, which shows in Host. Or its page can call
    our address, which shows in Origin. Any port will do, so that an SSH tunnel works.

    Args:
        headers: The request's.

    >>> is_own(Headers({"host": "localhost:80", "origin": "http://localhost:81"}))
    False
    """
    host = headers.get("host", "")
    name, _, port = host.partition(":")
    is_here = name in (LOOPBACK, "localhost") and (port.isdecimal() or not port)
    return is_here and headers.get("origin") in (None, f"http://{host}")


def _own_page_only(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or is_own(Headers(scope=scope)):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Only the app's own page may use it.", 403)(
                scope, receive, send
            )

    return guarded
