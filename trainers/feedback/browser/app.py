"""A Gradio app that can only be launched on loopback and behind a secret."""

import re
import secrets
import threading
from contextlib import suppress
from typing import Any

import fastapi
import gradio
import uvicorn
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coachbox.trainers.errors import StartError
from coachbox.trainers.feedback.browser.address import LOOPBACK, Address, check_private

_ICON = (
    '<link rel="icon" href="data:image/svg+xml,'
    "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'>"
    "<text y='14' font-size='17' fill='orange'>★</text></svg>\">"
)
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
    """Middleware that requires the secret in the path, and passes only the routes that are needed.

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


class PrivateApp(gradio.Blocks):  # type: ignore[misc]
    """A `gradio.Blocks` that is served by uvicorn, behind a `Guard`.

    Gradio's own `launch` is not used, because it obeys GRADIO_* variables and leaves routes open.
    """

    def __init__(self, title: str, css: str = "") -> None:
        super().__init__(title=title, analytics_enabled=False)
        self.vibe_mode = False
        self._style = css
        self._serving: tuple[uvicorn.Server, threading.Thread] | None = None

    def launch(
        self,
        *,
        server_name: str | None = None,
        server_port: int | None = None,
        share: bool | None = None,
        prevent_thread_lock: bool = False,
        quiet: bool = False,
    ) -> tuple[Any, str, None]:
        """Print the link and serve until Ctrl-C, or with `prevent_thread_lock` until `close`.

        It returns what Gradio's does: the application, the link and no share link.
        """
        check_private(server_name, share)
        address = Address(server_port)
        application = self.serve(address)
        if not quiet:
            print(address.directions, flush=True)
        if not prevent_thread_lock:
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
            self.close()
        return application, address.link, None

    def serve(self, address: Address) -> Guard:
        """Serve on a thread. The link works once this returns."""
        self.close()
        application = Guard(self._mounted(address), address.secret)
        config = uvicorn.Config(
            application,
            log_config=None,
            log_level="error",
            access_log=False,  # It would hold the secret.
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=3,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([address.socket],), daemon=True)
        self._serving = server, thread
        thread.start()
        while not server.started:
            thread.join(0.01)
            if not thread.is_alive():
                address.socket.close()
                raise StartError("Gradio did not start. constraints.txt has the tested version.")
        self.local_url = address.link
        return application

    def close(self, verbose: bool = True) -> None:
        """Stop serving, once the requests in progress are answered."""
        if self._serving:
            (server, thread), self._serving = self._serving, None
            server.should_exit = True
            thread.join()

    def _mounted(self, address: Address) -> Any:
        # Every setting that a GRADIO_* variable could change is given.
        return gradio.mount_gradio_app(
            fastapi.FastAPI(openapi_url=None),
            self,
            f"/{address.secret}",
            server_name=LOOPBACK,
            server_port=address.port,
            root_path="",
            footer_links=[],
            run_history=False,
            show_error=False,
            ssr_mode=False,
            enable_monitoring=False,
            pwa=False,
            mcp_server=False,
            trusted_origins=[],
            # Gradio's themes name fonts on other hosts.
            theme=gradio.themes.Base(
                neutral_hue="neutral",
                font=["system-ui", "sans-serif"],
                font_mono=["ui-monospace", "monospace"],
            ),
            css=self._style,
            head=_ICON,
        )
