"""What `run` reads: inputs, each with the reading options that are its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Input:
    role: str  # thesaurus, texts, expert or algorithm
    given: object  # paths, or data from Python
    name: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # as keywords
