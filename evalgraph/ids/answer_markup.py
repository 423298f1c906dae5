"""What a model's answer says, without its markup: JSON, code fences, tags and the reasoning before the answer."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

CLOSING_TAG = re.compile(r"</[A-Za-z_]\w*>")
_REASONING = re.compile(r"<(think|thinking|reasoning)>(?:(?!<\1>).)*?</\1>", re.DOTALL | re.IGNORECASE)
# Some servers leave out the opening tag, and an answer that was cut off lacks the closing one.
_OPEN_REASONING = re.compile(r"\A.*</(think|thinking|reasoning)>|<(think|thinking)>.*", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z_]\w*>")
# Other tags, such as <absent>, may change what the ids in them mean.
_ANSWER_TAG = re.compile(r"(?i)</?(final_?)?(answer|output|result|response|code|concept|label|id)s?>")
_LIST_MARK = re.compile(r"(?m)^[ \t]*(\d{1,3}[.)]|[-*•+])[ \t]+")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # A model that ran in a terminal leaves these.
_FENCE = re.compile(r"```[A-Za-z]*(.*?)(?:```|$)", re.DOTALL)
_JSON_START = re.compile(r"""[\[{]\s*["'\[{]""")
_MOST_FAILURES = 20  # at reading JSON within one answer, each of which may scan the rest of it
_COMMENTARY = re.compile(r"reason|explan|rationale|justif|evidence|comment|quote|thought|^notes?$", re.IGNORECASE)
_AFFIRMING = re.compile(r"^(is_?)?(present|applies|applicable|relevant|mentioned|affirmed)$", re.IGNORECASE)
_FLAGS = {"true": 1, "yes": 1, "present": 1, "false": 0, "no": 0, "absent": 0}


def _degree(value: object) -> float | None:
    """Return a score as it is, a yes as 1 and a no as 0."""
    if isinstance(value, int | float):
        return value
    return _FLAGS.get(value.strip().lower()) if isinstance(value, str) else None


@cache
def _role(key: str) -> str | None:
    from evalgraph.readers.fields import names  # Commands that only read the store need no reader.

    if names.is_about_negation(key):
        return "negation"
    if names.is_score(key):
        return "distance" if names.is_distance(key) else "score"
    return "affirmation" if _AFFIRMING.match(key) else "commentary" if _COMMENTARY.search(key) else None


def _denies(key: str, value: object) -> bool:
    if _role(key) == "negation":
        from evalgraph.readers.marks import negates

        return negates(key, str(value))
    return _role(key) == "affirmation" and _degree(value) == 0


def _sureness(item: object) -> float | None:
    """Return the score of a record or of a pair, so that higher is surer."""
    if isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[1], float):
        return item[1]
    for key, value in item.items() if isinstance(item, dict) else ():
        if _role(str(key)) in ("score", "distance") and isinstance(value, int | float):
            return value if _role(str(key)) == "score" else -value
    return None


def _said_by_mapping(data: dict[Any, Any]) -> list[object]:
    """A key is only a field's name, unless all the mapping holds are scores and flags."""
    if any(_denies(str(key), value) for key, value in data.items()):
        return []
    own = {key: value for key, value in data.items() if _role(str(key)) is None}
    degrees = {key: degree for key, value in own.items() if (degree := _degree(value)) is not None}
    if len(degrees) == len(own):
        return sorted(filter(degrees.get, degrees), key=lambda key: -degrees[key])
    return list(own.values())


def _said_by(data: object) -> Iterator[str]:
    """Yield what JSON says, the surest first."""
    if isinstance(data, dict):
        data = _said_by_mapping(data)
    if isinstance(data, list | tuple | set):
        scores = list(map(_sureness, data))
        ranked = sorted(zip(scores, data, strict=True), key=lambda one: -(one[0] or 0)) if None not in scores else ()
        for item in [item for _, item in ranked] or data:
            yield from _said_by(item)
    elif isinstance(data, str | int) and not isinstance(data, bool):
        yield str(data)


def _value_at(words: str, start: int) -> tuple[object, int] | None:
    """Return the JSON or Python value that starts here, and where it ends."""
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder().raw_decode(words, start)
    end = words.rfind("]" if words[start] == "[" else "}") + 1
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(words[start:end]), end
    return None


def _without_json(words: str) -> str:
    pieces, done, position, failures = [], 0, 0, 0
    while failures < _MOST_FAILURES and (start := _JSON_START.search(words, position)):
        if value := _value_at(words, start.start()):
            pieces += [words[done : start.start()], *_said_by(value[0])]
            done = position = value[1]
        else:
            position, failures = start.start() + 1, failures + 1
    return "\n".join([*pieces, words[done:]])


def _without_reasoning(answer: str) -> str:
    """Return what follows the last reasoning, which may itself speak of tags, unless the answer comes first."""
    after, first = _OPEN_REASONING.sub("", answer), _REASONING.search(answer)
    before = answer[: first.start()] if first else ""
    comes_first = CLOSING_TAG.search(before) or (before.strip() and not _TAG.sub("", after).strip())
    return _OPEN_REASONING.sub("", _REASONING.sub("\n", answer)) if comes_first else after


def within_tags(answer: str) -> str:
    """Return an answer without its reasoning, and without tags such as <codes> that only say where it is."""
    return _ANSWER_TAG.sub("\n", _without_reasoning(answer)).strip()


def plain_words(answer: str) -> str:
    answer = _COLOUR.sub("", answer)
    if "<" in answer:
        answer = _without_reasoning(answer)
        answer = _TAG.sub("\n", answer) if CLOSING_TAG.search(answer) else answer
    return _LIST_MARK.sub("", _without_json(_FENCE.sub(lambda fence: f"\n{fence[1]}\n", answer)))
