"""Middleware that requires the page's secret, and lets through only the routes that it needs."""

import re
import secrets

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Gradio's other routes read and take files, fetch addresses and edit code.
_ROUTES = re.compile(
    r"|config|theme\.css|(assets|static)(/[\w@-][\w.@-]*)+"
    r"|gradio_api/(info|component_server|run/predict)/?"
)
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; manifest-src 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    """Refuses a request whose path does not start with the secret.

    A cookie would not do: a browser sends it to every port of the machine, and so to other users.
    """

    def __init__(self, application: ASGIApp, secret: str) -> None:
        self._application, self._secret = application, secret.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        if scope["type"] == "lifespan":
            await self._application(scope, receive, send)
        elif scope["type"] == "http":
            await self._responder(scope["path"])(scope, receive, send_with_headers)

    def _responder(self, path: str) -> ASGIApp:
        given, _, route = path.removeprefix("/").partition("/")
        if not secrets.compare_digest(given.encode(errors="replace"), self._secret):
            advice = "Open the whole link from the terminal. Each start has its own.\n"
            return PlainTextResponse(advice, 403)
        if not _ROUTES.fullmatch(route):
            return PlainTextResponse("There is no such page.\n", 404)
        return self._application
