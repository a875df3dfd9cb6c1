"""What every request and socket passes first: its Host, its Origin and its session are checked."""

from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from handrail.traces.limits import LIMITS
from handrail_web.sessions import Sessions
from handrail_web.site import Site, host_name

_OPEN = ("/sign-in", "/static/workbench.css", "/static/icon.svg")
_MOST_FORM_BYTES = 1 << 14
_HEADERS = {
    # NiceGUI needs inline scripts and `eval`. Nothing may be loaded from, or sent to, another site.
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; img-src 'self' data:; "
        "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def cookie_name(site: Site) -> str:
    """Browsers share cookies between the ports of a host."""
    return f"handrail-{site.port}"


class Gate:
    def __init__(self, application: ASGIApp, site: Site, sessions: Sessions) -> None:
        self._application = application
        self._site = site
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer: ASGIApp | None = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer is not None and scope["type"] == "websocket":
            answer = WebSocketClose()
        await (answer or self._application)(scope, receive, with_headers)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """None lets it through."""
        path, host, origin = (
            request.scope["path"],
            request.headers.get("host", ""),
            request.headers.get("origin"),
        )
        if path == "/health":
            return PlainTextResponse("ok")
        if host_name(host) not in self._site.host_names:
            return PlainTextResponse(
                "The workbench does not answer to this host name: list it in --public-hosts.", 421
            )
        only_reads = request.scope.get("method") in ("GET", "HEAD")
        if origin not in (f"http://{host}", f"https://{host}") and (origin or not only_reads):
            return PlainTextResponse("The request came from a page that is not the workbench's.", 403)
        if not only_reads and request.scope["type"] == "http":
            length, most = request.headers.get("content-length", ""), LIMITS["bytes"]
            if not length.isdecimal() or int(length) > (most := _MOST_FORM_BYTES if path in _OPEN else most):
                return PlainTextResponse(f"A request must state its length, of at most {most:,} bytes.", 413)
        if path in _OPEN:
            return None
        visitor = self._sessions.find(request.cookies.get(cookie_name(self._site), ""))
        if visitor is None:
            asked = f"{path}?{request.scope['query_string'].decode('latin-1')}".removesuffix("?")
            return RedirectResponse(f"/sign-in?{urlencode({'next': asked})}", 303)
        request.state.visitor = visitor
        return None
