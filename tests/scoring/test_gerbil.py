"""--convention gerbil, against the figures that GERBIL's own evaluators gave on the same random studies."""

import random

import pytest
from mention_studies import mention
from repetitions import times
from studies import study_of

from evalgraph import InputError

DBPEDIA = "http://dbpedia.org/resource/"
ENTITIES = [
    [f"{DBPEDIA}Paris", "http://www.wikidata.org/entity/Q90", "http://en.wikipedia.org/wiki/Paris"],
    [f"{DBPEDIA}Zürich", f"{DBPEDIA}Z%C3%BCrich"],
    [f"{DBPEDIA}Oslo"],
    ["http://aksw.org/notInWiki/Ann", "http://example.org/unknown/Ann"],
]
# GERBIL 358e5e4e gave these micro and macro F1: for A2KB and D2KB those of InKB and overall, and for ERec overall.
GERBIL = {
    0: [0.266667, 0.416667, 0.380952, 0.315476, 0.363636, 0.583333, 0.533333, 0.583333, 0.571429, 0.44881],
    1: [0.363636, 0.190476, 0.413793, 0.246032, 0.444444, 0.482143, 0.521739, 0.544643, 0.62069, 0.384921],
    2: [0.307692, 0.6, 0.333333, 0.607143, 0.4, 0.75, 0.428571, 0.75, 0.421053, 0.657143],
    3: [0.380952, 0.395833, 0.384615, 0.354167, 0.333333, 0.458333, 0.380952, 0.433333, 0.384615, 0.354167],
    4: [0.285714, 0.291667, 0.26087, 0.279167, 0.352941, 0.3125, 0.333333, 0.3125, 0.26087, 0.279167],
    5: [0.363636, 0.320833, 0.358974, 0.317262, 0.413793, 0.370833, 0.411765, 0.380357, 0.666667, 0.51756],
    6: [0.4, 0.491667, 0.322581, 0.202381, 0.454545, 0.5, 0.37037, 0.333333, 0.451613, 0.27381],
}
TASKS = [("mention", None), ("mention", "count"), ("link", None), ("link", "count"), ("span", None)]


def random_sides(seed):
    """Each side has, for each text, a list of start, IRIs and score. Every span has four characters."""
    chance = random.Random(seed)
    scores = [[None], [0.2, 0.4, 0.6, 0.8], [n / 50 for n in range(51)], [None, -1, 0, 0.5, 2]][seed % 4]
    gold, picks = {}, {}
    for text in (f"d{n}" for n in range(8)):
        meant = {5 * place: chance.choice(ENTITIES) for place in chance.sample(range(6), chance.randint(0, 4))}
        gold[text] = [(start, chance.sample(iris, chance.randint(1, len(iris))), None) for start, iris in meant.items()]
        picks[text] = []
        for start in chance.sample([*meant, 31, 37], chance.randint(0, len(meant) + 1)):
            iris = meant[start] if start in meant and chance.random() < 0.6 else chance.choice(ENTITIES)
            picks[text].append((start, chance.sample(iris, chance.randint(1, len(iris))), chance.choice(scores)))
    return gold, picks


def study_from(seed):
    gold, picks = (
        [{"text": text, "concept": None} for text in side]
        + [
            mention(text, (start, start + 4), iri, **{"score": score} if score is not None else {})
            for text, own in side.items()
            for start, iris, score in own
            for iri in iris
        ]
        for side in random_sides(seed)
    )
    study = study_of({}, {})
    study.add_expert(gold, name="e", fold="none"), study.add_algorithm(picks, name="x", fold="none")
    return study


def figures(study):
    evaluations = (study.evaluate(convention="gerbil", level=level, unlinked=unlinked) for level, unlinked in TASKS)
    return [one.metrics("f1", average=average)["value"].item() for one in evaluations for average in ("micro", "text")]


@pytest.mark.parametrize("seed", list(GERBIL)[:: times(3, 1)])
def test_figures_equal_gerbils(seed):
    assert figures(study_from(seed)) == pytest.approx(GERBIL[seed], abs=1e-6)


def test_a_threshold_by_hand_stands_and_a_chosen_one_is_shown():
    picks = [mention("t", (0, 4), "a", score=0.9), mention("t", (5, 9), "b", score=0.2)]
    study = study_of({"e": [mention("t", (0, 4), "a")], "f": {"u": []}}, {"x": picks})
    for threshold, expected in ((None, (0.9, 0)), (0.1, (0.1, 1)), ("x=0.2", (0.2, 1))):
        ranking = study.evaluate(convention="gerbil", level="mention", threshold=threshold).ranking()
        assert (ranking["threshold"].item() if "threshold" in ranking else threshold, ranking["fp"].item()) == expected


def test_texts_with_several_ids_on_a_mention_are_refused():
    study = study_of({"e": [mention("t", (0, 4), "a"), mention("t", (0, 4), "b")]}, {"x": {"t": ["a"]}})
    with pytest.raises(InputError, match="give --level mention"):
        study.evaluate(convention="gerbil")
