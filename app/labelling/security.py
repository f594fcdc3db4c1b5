"""Rejects cross-origin requests, and restricts the page to its own scripts and styles."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

# Any port, so that the page works through an SSH tunnel.
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


async def require_same_origin(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    # Browsers send Origin with every POST, and with every cross-origin GET whose response a script can read.
    own_origin = f"http://{request.headers.get('host')}"
    if request.headers.get("origin", own_origin) != own_origin:
        return PlainTextResponse("Only the labelling page may use this server.", 403, SECURITY_HEADERS)
    response = await call_next(request)
    response.headers.update(SECURITY_HEADERS)
    return response
