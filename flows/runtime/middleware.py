"""ASGI middleware around Prefect's server."""

import asyncio
from http import HTTPStatus

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

RETRY_DELAYS_SECONDS = 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 4
# Prefect's UI reads its Basic credentials from this key of the browser's local storage.
LOGIN_PAGE = """<!doctype html><title>mediastance</title><script>
if (location.hash) localStorage.setItem("prefect-password", location.hash.slice(1));
location.replace(location.pathname.replace("/login/", "/v2/"));
</script>"""


class LoginMiddleware:
    """Serves /login/PAGE, which stores the credentials in the URL's fragment and opens PAGE. It holds no secret."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_login = scope["type"] == "http" and scope["path"].startswith("/login/")
        await (HTMLResponse(LOGIN_PAGE) if is_login else self.app)(scope, receive, send)


class BusyRetryMiddleware:
    """Repeats a request that got status 503, as Prefect's Python client does and its UI does not.

    The server answers 503 when SQLite rolls a transaction back because another one wrote first.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        for delay in RETRY_DELAYS_SECONDS:
            if await self._respond_unless_busy(scope, _replay_body(body, receive), send):
                return
            await asyncio.sleep(delay)
        await self.app(scope, _replay_body(body, receive), send)

    async def _respond_unless_busy(self, scope: Scope, receive: Receive, send: Send) -> bool:
        is_busy = False

        async def send_unless_busy(message: Message) -> None:
            nonlocal is_busy
            is_busy = is_busy or message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE
            if not is_busy:
                await send(message)

        try:
            # Routing modifies the scope.
            await self.app(dict(scope), receive, send_unless_busy)
        except Exception:
            # Starlette raises the database's error again after it has sent the error response.
            if not is_busy:
                raise
        return not is_busy


def _replay_body(body: bytes, receive: Receive) -> Receive:
    messages: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_replayed() -> Message:
        return messages.pop() if messages else await receive()

    return receive_replayed
