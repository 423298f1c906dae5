"""Access control by the Host header and the token."""

import base64
import binascii
import hmac
import re
import secrets
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evalgraph.options.serving import Settings, is_loopback


def _offered_token(authorization: str) -> bytes:
    """A bearer token, or the password of Basic authentication, which is what a browser can send."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except (binascii.Error, ValueError):
        return b""


def _take_token(scope: Scope) -> bytes:
    """Remove the token from the query string and return it, so that no route sees it or writes it into a link."""
    parameters = scope["query_string"].split(b"&")
    tokens = [one for one in parameters if one.startswith(b"token=")]
    scope["query_string"] = b"&".join(one for one in parameters if one not in tokens)
    return unquote_to_bytes(tokens[0].removeprefix(b"token=")) if tokens else b""


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        # A browser that has opened the address with its token gets a cookie, since a page's links have no token.
        # Cookies are shared among a host's ports, so each server names its own.
        self._cookie, self._session = f"evalgraph-{secrets.token_hex(4)}", secrets.token_hex(24)

    def _is_foreign_host(self, headers: Headers) -> bool:
        """Return whether the Host header is not allowed. This blocks DNS rebinding to 127.0.0.1."""
        settings = self._settings
        host = re.sub(r":\d*$", "", headers.get("host", "").lower()).strip("[]")
        checks_host = is_loopback(settings.host) or bool(settings.allow_host)
        return checks_host and not (is_loopback(host) or host in map(str.lower, settings.allow_host))

    def _is_token(self, offered: bytes) -> bool:
        return isinstance(token := self._settings.token, str) and hmac.compare_digest(offered, token.encode())

    def _has_credentials(self, request: HTTPConnection) -> bool:
        has_cookie = hmac.compare_digest(request.cookies.get(self._cookie, "").encode(), self._session.encode())
        return has_cookie or self._is_token(_offered_token(request.headers.get("authorization", "")))

    def _with_cookie(self, send: Send) -> Send:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{self._cookie}={self._session}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        return sending

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            request = HTTPConnection(scope)
            if self._is_foreign_host(request.headers):
                answer = PlainTextResponse("This Host is not served; start the server with --allow-host.\n", 403)
            elif self._is_token(_take_token(scope)):
                send = self._with_cookie(send)
            elif self._settings.token and not self._has_credentials(request):
                advice = "Send the token as ?token=… in the address, as a bearer token, or as any user's password.\n"
                answer = PlainTextResponse(
                    advice, 401, {"WWW-Authenticate": 'Basic realm="evalgraph", charset="UTF-8"'}
                )
        await answer(scope, receive, send)
