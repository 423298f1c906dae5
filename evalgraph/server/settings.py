"""What whoever starts the server can choose."""

import ipaddress
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = None
    cors: tuple[str, ...] = ()
    allow_host: tuple[str, ...] = ()
    timeout: float = 60
    max_memory: int = 2048  # MiB for each worker
    max_query: int = 256  # KiB
    max_result: float = 256  # MiB
    workers: int = 4


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
