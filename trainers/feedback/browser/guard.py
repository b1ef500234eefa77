"""The door in front of Gradio: a secret on every request, and only the routes that a page needs."""

import re
import secrets
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]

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
    """The secret is the first part of every path. A cookie would not do: a browser sends it to
    every port of the machine, and so to its other users' servers."""

    def __init__(self, application: Application, secret: str) -> None:
        self._application, self._secret = application, secret.encode()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        async def refuse(status: int, text: str) -> None:
            headers = [(b"content-type", b"text/plain; charset=utf-8")]
            start = {"type": "http.response.start", "status": status, "headers": headers}
            await send_with_headers(start)
            await send({"type": "http.response.body", "body": f"{text}\n".encode()})

        if scope["type"] == "lifespan":
            return await self._application(scope, receive, send)
        if scope["type"] != "http":
            return None
        given, _, route = scope["path"].removeprefix("/").partition("/")
        if not secrets.compare_digest(given.encode(errors="replace"), self._secret):
            return await refuse(
                403, "Open the whole link from the terminal. Each start has its own."
            )
        if not _ROUTES.fullmatch(route):
            return await refuse(404, "There is no such page.")
        return await self._application(scope, receive, send_with_headers)
