"""Asking someone else's SPARQL server: credentials, time limits, retries, and no partial answers."""

import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx
from SPARQLWrapper import JSON, POST, SPARQLWrapper

from evalgraph.errors import StoreError
from evalgraph.http_body import whole_body

DEFAULT_TIMEOUT = 600
MAX_ANSWER_BYTES = 2**30
_RETRY_DELAYS = (0.5, 2)
_RETRIED_STATUSES = (429, 502, 503, 504)


@dataclass(frozen=True)
class HttpReply:
    status: int
    headers: httpx.Headers
    body: bytes


class Connection:
    """Credentials come from the variables PREFIX_USER and PREFIX_PASSWORD, or PREFIX_TOKEN."""

    def __init__(self, prefix: str, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._prefix, self._timeout = prefix, timeout
        token = os.environ.get(f"{prefix}_TOKEN", "").strip()
        if not (token.isascii() and token.isprintable()):
            raise StoreError(f"{prefix}_TOKEN holds characters that no token has; set it again.")
        # Redirects are not followed, since they would take the credentials elsewhere.
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
        )

    def close(self) -> None:
        self._client.close()

    def _once(self, method: str, url: str, **request: Any) -> HttpReply:
        deadline = time.monotonic() + self._timeout
        with self._client.stream(method, url, **request) as response:
            if (body := whole_body(response, deadline, MAX_ANSWER_BYTES)) is None:
                raise StoreError(f"{url} sent over {MAX_ANSWER_BYTES // 2**20:,} MiB, the limit; narrow the query.")
        return HttpReply(response.status_code, response.headers, body)

    def _authorised(self, method: str, url: str, **request: Any) -> HttpReply:
        """Send the request, and after a 401 again with credentials: by Digest if that is offered, else by Basic."""
        had_scheme = self._client.auth is not None
        reply = self._once(method, url, **request)
        user = os.environ.get(f"{self._prefix}_USER")
        if reply.status != 401 or had_scheme or not user:
            return reply
        is_digest = "digest" in reply.headers.get("www-authenticate", "").lower()
        self._client.auth = (httpx.DigestAuth if is_digest else httpx.BasicAuth)(
            user, os.environ.get(f"{self._prefix}_PASSWORD", "")
        )
        return self._once(method, url, **request)

    def send(self, method: str, url: str, *, retry: bool = True, **request: Any) -> HttpReply:
        """Send a request, and retry on transient failures. Pass `retry=False` unless the request is idempotent."""
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise StoreError(f"The server's address is no URL ({error}); correct it.") from error
        if address.userinfo:
            raise StoreError(f"A URL must not hold credentials; set {self._prefix}_USER and {self._prefix}_PASSWORD.")
        for delay in (*(_RETRY_DELAYS if retry else ()), None):
            try:
                reply = self._authorised(method, url, **request)
            except httpx.ReadTimeout as error:
                raise StoreError(f"{url} gave no whole answer in {self._timeout:g} seconds, the time limit.") from error
            except httpx.HTTPError as error:
                if delay is None:
                    raise StoreError(f"{url} cannot be reached or broke off ({error}); check the server.") from error
            else:
                if delay is None or reply.status not in _RETRIED_STATUSES:
                    break
            time.sleep(delay)
        if reply.status in (401, 403):
            raise StoreError(
                f"{url} refused access ({reply.status}); set {self._prefix}_USER and {self._prefix}_PASSWORD, "
                f"or {self._prefix}_TOKEN."
            )
        # Virtuoso marks an answer that its time limit cut short, COUNTs included, only in this header.
        if reply.status == 206 or (reply.status == 200 and "x-sql-state" in reply.headers):
            raise StoreError(f"{url} gave a partial answer, probably at its time limit; raise that limit.")
        if reply.status >= 300:
            words = re.sub(r"</?[a-zA-Z!][^<>:]*>|<!DOCTYPE[^>]*>", " ", reply.body[:4000].decode(errors="replace"))
            cause = reply.headers.get("location") or " ".join(words.split())[:400]
            raise StoreError(f"{url} answered {reply.status}: {cause}")
        return reply


def _value(name: str, term: dict[str, str]) -> str:
    return term["value"]


class Endpoint(SPARQLWrapper):
    """SPARQLWrapper, sending through a Connection: its own Digest support would change every request of the process."""

    def __init__(self, connection: Connection, url: str, update_url: str | None = None) -> None:
        super().__init__(url, update_url, returnFormat=JSON)
        self._connection = connection
        self.setMethod(POST)
        self.setOnlyConneg(True)

    def ask(self, query: str, may_be_capped: bool = False, retry: bool = True) -> HttpReply:
        self.setQuery(query)
        # No public method builds the request without sending it, so pyproject.toml bounds the version.
        request = self._createRequest()
        headers = dict(request.header_items())
        reply = self._connection.send("POST", request.full_url, retry=retry, content=request.data, headers=headers)
        if (cap := reply.headers.get("x-sparql-maxrows")) and not may_be_capped:
            raise StoreError(
                f"{self.endpoint} cut its answer off at {cap} rows; narrow the query, or raise that limit."
            )
        return reply

    def select(
        self, query: str, may_be_capped: bool = False, value_of: Callable[[str, dict[str, str]], str | None] = _value
    ) -> dict[str, list[str | None]]:
        """Return each variable's values. `value_of` takes a variable's name and a term that is bound to it."""
        reply = self.ask(query, may_be_capped)
        try:
            answer = json.loads(reply.body)
            rows, names = answer["results"]["bindings"], answer["head"]["vars"]
            return {name: [value_of(name, row[name]) if name in row else None for row in rows] for name in names}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise StoreError(
                f"{self.endpoint} gave an answer that is cut off or no SPARQL JSON; check the URL and its time limit."
            ) from error
