"""Lists within a list may be paths down a hierarchy, of which only the last step is the concept."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import polars as pl

from evalgraph.options.reading import ReadingOptions, Rule
from evalgraph.questions import Answer
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.model import SAMPLE_SIZE, FlatView, UnfitOptionError
from evalgraph.readers.rows import Annotations

STEP = "#step"  # a field that is `last` where an item ends its list, and `inner` before that
LAST_STEPS = Answer.of("each is a path, whose last step is the concept", keep=f"{STEP}=last")


def rule_on_steps(options: ReadingOptions) -> str | None:
    return next((rule for rule in options.keep if Rule.of(rule).field == STEP), None)


def are_paths(lists: Iterable[Sequence[object]], parents: float = 1.1) -> bool:
    """Return whether the lists branch like a hierarchy in which an item has at most so many parents, on average."""
    links = {link for steps in lists for link in pairwise([None, *steps])}
    forks = [above for above, _ in links if above is not None]
    return len(set(forks)) < len(forks) and len(links) <= parents * len({step for _, step in links})


def lists_in(found: Annotations) -> list[list[str]]:
    """Return the first lists within lists, if there are any and they are no mentions' candidates."""
    if STEP not in found.more.columns or found.rows["start"].count() or found.rows["words"].count():
        return []
    ends = (found.more[STEP] == "last").shift(fill_value=False)
    rows = found.rows.select("concept", path=ends.cum_sum()).head(SAMPLE_SIZE).drop_nulls()
    return rows.group_by("path").agg("concept")["concept"].to_list()


def steps_of(decision: Decision, view: FlatView) -> dict[str, pl.Series]:
    """Return the field STEP, if some concepts are in lists within a list. Any other is a path of one step."""
    concept, depth = decision.roles["concept"], len(decision.roles["text"].level.chain)
    nested = [one for one in decision.concepts if len(one.level.chain) > depth + 1]
    if not nested and (rule := rule_on_steps(decision.options)):
        message = f"{decision.fields.label}: --keep {rule!r} does not apply, since it has no lists in lists."
        raise UnfitOptionError(message, "keep", rule)
    if not nested:
        return {}
    paths = view.places(concept.level.chain[-2 if concept in nested else -1])
    items = pl.DataFrame({"path": paths, "is_filled": view[concept].is_not_null()})
    step = pl.when(pl.struct(pl.all()).is_last_distinct()).then(pl.lit("last")).otherwise(pl.lit("inner"))
    return {STEP: items.select(step).to_series()}
