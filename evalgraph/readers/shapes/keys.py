"""What the keys of nested records mean, by their usual names and by those that the options give."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from evalgraph.markers import STATUS
from evalgraph.options.reading import JOINER, SOURCE_FIELDS, ReadingOptions, Rule
from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import FILE
from evalgraph.readers.fields.values import PAIRS
from evalgraph.readers.paths import STEP
from evalgraph.readers.shapes.items import LOOKED_AT, is_number
from evalgraph.readers.tables.header import fold

_SCORES_BY_CLASS = frozenset({"scores", "probs", "probabilities", "logits", "confidences"})


def _name_lists_of_ids(mappings: list[dict[Any, Any]]) -> bool:
    """Return whether a few words, such as `present` and `absent`, lead to lists or mappings of ids."""
    keys = {str(key) for mapping in mappings for key in mapping}
    lists = (one for mapping in mappings for one in mapping.values() if isinstance(one, list | dict))
    items = [item for one in lists for item in one]
    are_ids = bool(items) and all(isinstance(item, str) and re.search(r"\d\d", item) for item in items)
    are_ids = are_ids and not all(re.match(PAIRS, item) for item in items)
    are_few = len(keys) <= min(2 * max(map(len, mappings)), max(4, len(mappings)))
    return are_ids and are_few and not re.search(r"\d", "".join(keys)) and max(map(len, keys)) > 1


class Keys:
    def __init__(self, options: ReadingOptions) -> None:
        given = options.fields(SOURCE_FIELDS)
        self.span_names = {
            *names.SPAN_NAMES,
            *(fold(given.get(role, "").split(".")[-1]) for role in ("start", "end")),
        } - {""}

        def parts(*choices: str | None) -> set[str]:
            written = (part for choice in choices if choice for part in choice.replace(JOINER, ".").split("."))
            return {fold(part) for part in written if not (part.isdecimal() or part in (FILE, STEP))}

        self._by_class = frozenset[str]()
        self.text_names = parts(options.text_column)
        self._concept_names = parts(*options.concept_column)
        self.names_a_number = any(re.search(r"\.\d+\.", name) for name in options.concept_column)  # as `codes.1.id`
        self._chosen = self.text_names | parts(options.score_column, *given.values())
        self._chosen |= self._concept_names | parts(*(Rule.of(rule).field for rule in options.keep))

    def holds_concepts(self, name: str) -> bool:
        return name in self._concept_names or names.concept_rank(name) is not None

    def note_records(self, keys: Iterable[Any]) -> None:
        """If nothing else in the records can be a concept, the keys of `"scores": {"law": 0.9}` are."""
        others = {fold(str(key)) for key in keys} - _SCORES_BY_CLASS
        if not self._concept_names and others <= {*names.TEXT_NAMES, "title", "body"}:
            self._by_class = _SCORES_BY_CLASS

    def are_data(self, mappings: list[dict[Any, Any]], path: tuple[str, ...]) -> bool:
        """Return whether the keys are data, as in `{"C1": 0.9}`, or field names, as in `{"code": "C1"}`."""
        mappings = list(islice(filter(None, mappings), LOOKED_AT))
        counts = Counter(chain.from_iterable(mappings))
        usual = [fold(str(key)) for key, count in counts.items() if 2 * count >= len(mappings)]
        is_scores = all(map(is_number, chain.from_iterable(mapping.values() for mapping in mappings)))
        is_named = [names.is_known(name) or (bool(path) and name in names.WRAPPER_NAMES) for name in usual]
        named = usual if is_scores or not path else (fold(str(key)) for key in counts)
        if not self._chosen.isdisjoint(named) or (any(is_named) and not is_scores):
            return False
        if is_scores and usual and 2 * sum(map(names.is_known, usual)) >= len(counts):
            return False
        is_one_name = len(counts) == 1 and not any(character.isdigit() for character in "".join(usual))
        are_lists = all(isinstance(one, list) for mapping in mappings for one in mapping.values())
        if is_one_name and are_lists:
            return False
        are_statuses = path and are_lists and all(re.match(STATUS, str(key)) for key in counts)
        if (are_statuses and counts) or (len(mappings) > 1 and usual and _name_lists_of_ids(mappings)):
            return False
        # Under keys that are data, the values are all of one kind.
        kinds = {isinstance(one, list | dict) for mapping in mappings for one in mapping.values() if one is not None}
        are_inner = path or (len(mappings) > 1 and usual)
        if are_inner and len(kinds) > 1 and not any(character.isdigit() for character in "".join(usual)):
            return False
        if not path or self.holds_concepts(fold(path[-1])) or (is_scores and fold(path[-1]) in self._by_class):
            return True
        like_ids = sum(any(character.isdigit() for character in str(key)) for key in counts)
        return 2 * like_ids > len(counts) or len(counts) > 200
