"""What all web services share: one address, a key, a time limit, and no answer that is not whole."""

import json
import os
import re
import ssl
import threading
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import httpx

from evalgraph import __version__
from evalgraph.annotators.annotator import Annotator, CallError, Reply
from evalgraph.annotators.keys import ApiKeys, refuse_keys, token_variable
from evalgraph.annotators.refusals import PASSING_STATUSES, is_used_up, rate_limit_in
from evalgraph.errors import InputError
from evalgraph.http_body import whole_body
from evalgraph.options.annotating import SERVICE_TIMEOUT

_MOST_BYTES = 2**28


def json_in(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        is_cut_off = body.lstrip()[:1] in (b"", b"[", b"{")
        cause = "the answer is cut off" if is_cut_off else f"the answer is no JSON: {_words_in(body)}"
        raise CallError(cause, may_pass=is_cut_off) from None


def _words_in(body: bytes) -> str:
    return re.sub(r"</?[a-zA-Z!][^<>]*>", " ", body[:100_000].decode(errors="replace"))


def _address(kind: str, written: str) -> httpx.URL:
    """The messages do not quote the address, since it may hold a key."""
    with suppress(httpx.InvalidURL, UnicodeError):
        url, cure = httpx.URL(written), f"set {token_variable(kind)} instead"
        if url.userinfo or ApiKeys().hidden_in(written) != written:
            raise InputError(f"The service's address must not hold credentials; {cure}.")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            refuse_keys(dict(url.params), cure)
            return url
    raise InputError(f"After {kind}: comes the service's URL, starting with http:// or https://.")


class Service(Annotator):
    kind: str
    authorization = "Bearer {}"
    own_parameters: tuple[str, ...] = ()  # those that evalgraph sets, or that would make the service ignore the text

    def __init__(self, address: str, parameters: Mapping[str, Any], timeout: float | None) -> None:
        url = _address(self.kind, address)
        super().__init__(f"{self.kind}:{address}", parameters)
        refuse_keys(parameters, f"set {token_variable(self.kind)} instead")
        self.url, self._timeout = url.copy_with(query=None, fragment=None), timeout or SERVICE_TIMEOUT
        self.fields = {key: url.params.get_list(key) for key in url.params}
        for key, value in parameters.items():
            values = value if isinstance(value, list) else [value]
            self.fields[key] = [one if isinstance(one, str) else json.dumps(one) for one in values]
        self.check_fields()
        headers = {"User-Agent": f"evalgraph/{__version__}"}
        if token := os.environ.get(token_variable(self.kind), "").strip():
            if not (token.isascii() and token.isprintable()):
                raise InputError(f"{token_variable(self.kind)} holds characters that no key has; set it again.")
            headers["Authorization"] = self.authorization.format(token)
        # httpx's context obeys SSL_CERT_FILE. Plain HTTP gets one that trusts nobody, which loads no certificates.
        tls = httpx.create_ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # A redirect, or a proxy that the environment names, would take the texts and the key elsewhere.
        self._new_client = partial(
            httpx.Client,
            headers=headers,
            timeout=self._timeout,
            follow_redirects=False,
            trust_env=False,
            verify=tls,
        )
        self._clients: dict[int, httpx.Client] = {}

    @property
    def _client(self) -> httpx.Client:
        """Each thread has its own, since a shared one polls all of its connections for every request."""
        if (thread := threading.get_ident()) not in self._clients:
            self._clients[thread] = self._new_client()
        return self._clients[thread]

    def check_fields(self) -> None:
        for key in self.fields.keys() & self.own_parameters:
            raise InputError(f"{self.kind} cannot be given the parameter {key!r}; leave it out.")

    @abstractmethod
    def request(self, texts: Sequence[str]) -> dict[str, Any]:
        """Return the keywords of httpx for a POST about these words."""

    @abstractmethod
    def answers(self, body: bytes, texts: Sequence[str]) -> list[list[dict[str, Any]]]:
        """Return each text's records. A body of another shape may raise whatever reading it raises."""

    def _exchange(self, client: httpx.Client, request: dict[str, Any]) -> tuple[httpx.Response, bytes]:
        deadline = time.monotonic() + self._timeout
        try:
            with client.stream("POST", request.pop("url", self.url), **request) as response:
                if (body := whole_body(response, deadline, _MOST_BYTES)) is None:
                    raise CallError(f"the answer is over {_MOST_BYTES // 2**20} MiB, which is the limit")
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise CallError(f"{self.url} cannot be reached: {error}", may_pass=True, is_unreachable=True) from None
        except httpx.TimeoutException:
            raise CallError(
                f"no whole answer came in {self._timeout:g} seconds; see --timeout", may_pass=True
            ) from None
        except httpx.HTTPError as error:
            raise CallError(f"the answer is cut off: {error}", may_pass=True) from None
        return response, body

    def _refusal(self, response: httpx.Response, body: bytes) -> CallError:
        status = response.status_code
        if 300 <= status < 400:
            place = response.headers.get("location", "another address").partition("?")[0]
            return CallError(f"status {status}: it redirects to {place}, which is not followed", is_unreachable=True)
        hint = f" (its key is read from {token_variable(self.kind)})" * (status in (401, 403))
        is_limited = status == 429 or (status == 503 and "retry-after" in response.headers)
        return CallError(
            f"status {status}{hint}: {_words_in(body).strip() or response.reason_phrase}",
            may_pass=status in PASSING_STATUSES,
            is_unreachable=status in (401, 404, 405),
            limit=rate_limit_in(response.headers) if is_limited else None,
        )

    def ask(self, texts: Sequence[str]) -> Reply:
        client, request = self._client, self.request(texts)
        began = time.perf_counter()  # Making the client is no part of the service's time.
        response, body = self._exchange(client, request)
        seconds = time.perf_counter() - began
        if response.status_code not in (200, 201):
            raise self._refusal(response, body)
        try:
            answers = self.answers(body, texts)
        except (LookupError, TypeError, ValueError, AttributeError, InputError):
            raise CallError(
                f"the answer is not as {self.kind} gives it: {_words_in(body).strip() or 'it is empty'}"
            ) from None
        return Reply(answers, seconds, rate_limit_in(response.headers) if is_used_up(response.headers) else None)

    def close(self) -> None:
        for client in [*self._clients.values()]:
            client.close()


def record(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
