"""Who may ask: the Host header and the token."""

import base64
import binascii
import hmac
import re

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from evalgraph.server.settings import Settings, is_loopback


def _offered_token(authorization: str) -> bytes:
    """A bearer token, or the password of Basic authentication, which is what a browser can send."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except (binascii.Error, ValueError):
        return b""


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    def _refusal(self, headers: Headers) -> Response | None:
        settings = self._settings
        host = re.sub(r":\d*$", "", headers.get("host", "").lower()).strip("[]")
        # A web page can point its own name at 127.0.0.1, and would then read the study as its own origin.
        checks_host = is_loopback(settings.host) or settings.allow_host
        if checks_host and not (is_loopback(host) or host in map(str.lower, settings.allow_host)):
            return PlainTextResponse("This Host is not served; start the server with --allow-host.\n", 403)
        if settings.token and not hmac.compare_digest(
            _offered_token(headers.get("authorization", "")), settings.token.encode()
        ):
            challenge = {"WWW-Authenticate": 'Basic realm="evalgraph", charset="UTF-8"'}
            return PlainTextResponse("Send the token as a bearer token, or as any user's password.\n", 401, challenge)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)
