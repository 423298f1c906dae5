"""Keys come from the environment, and are kept out of every file and message."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote_plus

from evalgraph.errors import InputError

_HOLDS_KEY = re.compile(r"(?i)(^|_)(\w*key|token|secret|password|passwd|credentials?)(_|$)")
_NAMES_KEY = re.compile(
    r"(?i)(\w+[_-])?(api[_-]?key|secret|password|authorization)|((access|api|auth|bearer|hf)[_-]?)?token"
)
# A shorter value, such as `true`, is a setting that only has such a name.
_LEAST_LENGTH = 12
_OWN_VARIABLE = re.compile(r"EVALGRAPH_\w+_TOKEN")


def token_variable(kind: str) -> str:
    """Each kind of service has its own, so that the key for one is never sent to another."""
    return f"EVALGRAPH_{kind.upper()}_TOKEN"


class ApiKeys:
    """The values of the environment's variables that are named like keys. A function may quote any in an error."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}
        for name, written in os.environ.items():
            least, value = 4 if _OWN_VARIABLE.fullmatch(name) else _LEAST_LENGTH, written.strip()
            if _HOLDS_KEY.search(name) and len(value) >= least:
                spellings = value, quote_plus(value, errors="replace"), json.dumps(value)[1:-1]
                self._variables |= dict.fromkeys(spellings, name)

    def hidden_in(self, text: str) -> str:
        for key in sorted(self._variables, key=len, reverse=True):
            text = text.replace(key, f"${self._variables[key]}")
        return text

    def hidden_within(self, value: Any) -> Any:
        """Return a JSON value with the keys hidden in all its strings."""
        if isinstance(value, dict):
            return {self.hidden_in(key): self.hidden_within(one) for key, one in value.items()}
        if isinstance(value, list):
            return list(map(self.hidden_within, value))
        return self.hidden_in(value) if isinstance(value, str) else value


def refuse_keys(parameters: Mapping[str, Any], cure: str) -> None:
    """Raise for a parameter that is a key, since parameters are written to the answers' file."""
    keys = ApiKeys()
    for name, value in parameters.items():
        if _NAMES_KEY.fullmatch(name) or keys.hidden_within(value) != value:
            raise InputError(f"The parameter {name!r} holds a key, which would be written to the file; {cure}.")
