"""What an HTTP status and its headers say about trying again. A function's errors may hold them too."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from evalgraph.annotators.annotator import RateLimit

PASSING_STATUSES = (408, 425, 500, 502, 503, 504, 529)
_EARLIEST_CLOCK_TIME = 10**9  # Some services give the time of the reset, and not the seconds until it.


def _seconds_until(written: str) -> float | None:
    try:
        seconds = float(written)
        seconds -= time.time() if seconds > _EARLIEST_CLOCK_TIME else 0
    except ValueError:
        try:
            seconds = parsedate_to_datetime(written).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None


def _about_limit(headers: Mapping[str, str], name: str) -> str:
    return headers.get(f"ratelimit-{name}") or headers.get(f"x-ratelimit-{name}") or ""


def rate_limit_in(headers: Mapping[str, str]) -> RateLimit:
    calls = re.match(r"\d{1,9}", _about_limit(headers, "limit"))
    seconds = _seconds_until(headers.get("retry-after") or _about_limit(headers, "reset"))
    return RateLimit(seconds, int(calls[0]) if calls else None)


def is_used_up(headers: Mapping[str, str]) -> bool:
    return _about_limit(headers, "remaining") == "0"
