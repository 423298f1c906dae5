"""What the user can say about how an annotator is asked."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evalgraph.errors import InputError
from evalgraph.options.declaration import Options, option
from evalgraph.options.reading import TEXTS_OPTIONS

SERVICE_TIMEOUT = 120


def _value_of(written: str) -> Any:
    """Return the JSON value, unless it is a number that would be spelt otherwise, as the version 1.10 would."""
    with suppress(ValueError, RecursionError):
        value = json.loads(written)
        if json.dumps(value, allow_nan=False) == written or not isinstance(value, int | float):
            return value
    return written


@dataclass(frozen=True)
class AnnotatingOptions(Options):
    param: tuple[str, ...] = option("A keyword of the function, or a parameter of the service.", metavar="KEY=VALUE")
    workers: int = option("How many calls run at once.", default=1, metavar="N")
    timeout: float | None = option(
        f"The limit on each call. By default a service has {SERVICE_TIMEOUT}, and a function none.", metavar="SECONDS"
    )
    again: bool = option("Ask about every text anew. The file stays as it is until all are answered.", default=False)
    keep_version: tuple[str, ...] = option(
        "Keep the answers of this earlier version of the function, since the edit would not change them.",
        metavar="CHECKSUM",
    )

    def __post_init__(self) -> None:
        given: object = self.param
        if isinstance(given, Mapping):
            try:
                written = [f"{key}={json.dumps(value, allow_nan=False)}" for key, value in given.items()]
            except (TypeError, ValueError) as error:
                raise InputError(f"param takes only what JSON can hold ({error}).") from error
            object.__setattr__(self, "param", written)
        super().__post_init__()
        if self.timeout is not None and not 0 < self.timeout <= 10**6:
            raise InputError(f"timeout cannot be {self.timeout:g}: give seconds, above 0 and up to 1,000,000.")
        _ = self.parameters

    @property
    def parameters(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, equals, written in (one.partition("=") for one in self.param):
            if not (equals and key.strip()):
                raise InputError("Each --param must be KEY=VALUE.")
            if found.setdefault(key.strip(), _value_of(written)) != _value_of(written):
                raise InputError(f"--param gives {key.strip()} two values; give one.")
        return dict(sorted(found.items()))


ANNOTATE_OPTIONS = (*AnnotatingOptions.declared(), *(one for one in TEXTS_OPTIONS if one.name != "text_base"))
