"""A change that `advise` tries, in plain words."""

from evalgraph.analysis.advice.recipes import Recipe
from evalgraph.feedback import listing, plural


def in_words(recipe: Recipe, algorithm: str, place: str, with_scores: bool = True) -> str:
    """Return a phrase such as "keeping its first 3 picks on each text". Without `with_scores` it names no score."""
    others = listing((name for name in recipe.members if name != algorithm), 3)
    least = (
        f"picks that score about {recipe.threshold:.3g} or more" if with_scores and recipe.threshold else "surer picks"
    )
    weighted = (pair for pair in zip(recipe.members, recipe.weights, strict=False) if pair[0] != algorithm)
    scores = listing((f"{weight:g} times " * (weight != 1) + f"the scores of {name}" for name, weight in weighted), 3)
    steps = {
        f"a vote with {others} that takes {plural(int(recipe.threshold or 0), 'vote')}": others and not recipe.weights,
        f"adding {scores if with_scores else f'the weighted scores of {others}'} to its own": others and recipe.weights,
        f"keeping only the {least}": recipe.threshold is not None and (recipe.weights or not recipe.members),
        f"keeping only its first {plural(recipe.top or 0, 'pick')} on each {place}": recipe.top,
        f"leaving out {plural(len(recipe.excluded), 'concept')} that it nearly always gets wrong": recipe.excluded,
        "dropping a general concept where it also picks a more specific one": recipe.is_specific,
    }
    return listing((words for words, applies in steps.items() if applies), len(steps))
