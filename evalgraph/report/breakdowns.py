"""Which breakdowns a report shows, and which of their groups."""

from collections.abc import Iterator
from dataclasses import dataclass

from evalgraph.analysis.breakdowns import Group, groupings_at, groups, merged
from evalgraph.scoring.scored_study import ScoredStudy

GROUPS_SHOWN = 12  # doubled if the groups are rows. The explorer has a bit for each in one 32-bit number.
_FIELDS_SHOWN = 3


@dataclass(frozen=True)
class Breakdown:
    position: int
    by: str  # as --breakdown takes it
    words: str
    shown: list[Group]
    count: int
    is_long: bool  # whether the groups are rows, and the algorithms columns


def _groupings(scored: ScoredStudy) -> list[str]:
    """Return the text fields that form groups. Of fields that group alike, as a code and its name do, keep the last."""
    by_partition = {}
    for field in scored.study.group_fields:
        values = scored.study.text_fields.filter(field=field)
        # A field whose values rarely repeat is free text, not a grouping.
        if 1 < values["value"].n_unique() <= values.height / 2:
            by_partition[frozenset(map(frozenset, values.group_by("value").agg("text")["text"].to_list()))] = field
    return list(by_partition.values())


def _is_telling(scored: ScoredStudy, by: str) -> bool:
    if by == "type":
        return scored.arrays.mentions.types(scored.setup.experts).drop_nulls().n_unique() > 1
    return by == "frequency" or scored.concepts.hierarchy is not None


def _words(scored: ScoredStudy, by: str) -> str:
    words = {"branch": "branch of the thesaurus", "depth": "depth in the thesaurus", "type": "type of mention"}
    return f"by {words.get(by, scored.level.words.frequency)}"


def breakdowns(scored: ScoredStudy) -> Iterator[Breakdown]:
    kinds = {by: _words(scored, by) for by in groupings_at(scored.level) if _is_telling(scored, by)}
    kinds |= {f"texts:{field}": f"by {field}" for field in _groupings(scored)[:_FIELDS_SHOWN]}
    for position, (by, words) in enumerate(kinds.items(), 1):
        found, is_long = list(groups(scored, by)), len(scored.repeats) <= 5
        shown = found if by in ("frequency", "depth") else sorted(found, key=lambda group: -len(group.gold.text))
        if len(shown) > (most := GROUPS_SHOWN * (1 + is_long)) + 1:
            shown[most:] = [merged(scored, f"({len(shown) - most:,} more)", shown[most:])]
        yield Breakdown(position, by, words, shown, len(found), is_long)
