"""Lists within a list may be paths down a hierarchy, of which only the last step is the concept."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, ask

STEP = "#step"
LAST_STEPS = Answer.of("each is a path, whose last step is the concept", keep=f"{STEP}=last")


def chosen_steps(options: ReadingOptions) -> str | None:
    """Return `last` or `*`, as --keep says."""
    return options.kept_of(STEP, "last")


def _id_in(step: Any) -> str | None:
    return next((one for one in (step.values() if isinstance(step, dict) else [step]) if isinstance(one, str)), None)


def last_step(path: list[Any]) -> Any:
    """Short paths may be padded to the length of the others."""
    return next((step for step in reversed(path) if step not in (None, "")), None)


def are_paths(lists: Sequence[Sequence[Any]], parents: float) -> bool:
    """Return whether the lists branch like a hierarchy in which an item has at most so many parents, on average."""
    links = {link for steps in lists for link in pairwise([None, *filter(None, map(_id_in, steps))])}
    forks = [above for above, _ in links if above is not None]
    return len(set(forks)) < len(forks) and len(links) <= parents * len({step for _, step in links})


def ask_about_paths(name: str, lists: Sequence[Sequence[Any]]) -> None:
    """Ask only where the lists form a tree with few roots, since a few lists of concepts branch by chance."""
    roots = [_id_in(steps[0]) for steps in lists if steps]
    if 5 * len(set(roots)) <= len(roots) and are_paths(lists, parents=1):
        answers = [LAST_STEPS, Answer.of("all of them count", keep=f"{STEP}=*")]
        ask(f"the lists in `{name}` branch like paths in a hierarchy. Which steps count?", answers)
