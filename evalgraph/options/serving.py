"""What whoever starts the server can choose."""

import ipaddress
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from evalgraph.errors import InputError
from evalgraph.options.declaration import as_tuple


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    token: str | bool | None = None  # False turns off the token that is generated for a host other than loopback
    cors: tuple[str, ...] = ()
    allow_host: tuple[str, ...] = ()
    timeout: float = 60
    max_memory: int = 2048  # MiB for each worker
    max_query: int = 256  # KiB
    max_result: float = 256  # MiB
    workers: int = 4

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """From keywords as users give them, such as a string for a list."""
        lists: dict[str, Any] = {name: as_tuple(keywords.get(name)) for name in ("cors", "allow_host")}
        return cls(**{**keywords, **lists})

    def __post_init__(self) -> None:
        if self.token is True:
            raise InputError("token cannot be True: give the token itself, or False to decline one.")
        if isinstance(self.token, str) and not self.token.strip():
            raise InputError(
                "The token is empty, which would leave the server open; give one, or --no-token to mean that."
            )
        if not self.host.strip():
            raise InputError("--host is empty; give an address such as 127.0.0.1.")
        if not 0 <= self.port <= 65535:
            raise InputError(f"--port cannot be {self.port}: give a number from 0 to 65535.")
        for name in ("timeout", "max_memory", "max_query", "max_result", "workers"):
            if not 0 < (value := getattr(self, name)) < math.inf:
                raise InputError(f"--{name.replace('_', '-')} cannot be {value}: give a number above 0.")
        for origin in self.cors:
            if not re.fullmatch(r"\*|null|[a-z][a-z0-9+.-]*://[^/\s?#]+/*", origin):
                raise InputError(f"--cors {origin!r} is no origin; write it as in https://example.org, with no path.")


class _Host(str):
    __slots__ = ()


class _Port(int):
    pass


# These defaults are objects of their own, so that the same values, if a caller gives them, overrule a study file.
USUAL_HOST, USUAL_PORT = _Host(Settings.host), _Port(Settings.port)


def is_given(value: object) -> bool:
    return not (value is None or value is USUAL_HOST or value is USUAL_PORT)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
