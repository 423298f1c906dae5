"""Each figure and claim of the verdict, against the tables, over a grid of studies, measures and protocols."""

import random
import re
from functools import cache
from itertools import product

import polars as pl
import pytest
from mention_studies import mention
from repetitions import times
from studies import EXAMPLES, study_of

from evalgraph import Workspace
from evalgraph.analysis.errors import Errors
from evalgraph.options.report import ReportOptions
from evalgraph.report.data import ReportData
from evalgraph.report.sections import curves, ranking
from evalgraph.report.sentences import Verdict

TEXTS = [f"t{number}" for number in range(18)]
GOLD = [
    mention(text, (start, start + 3), concept) for text in TEXTS for start, concept in ((0, "a"), (5, "b"), (9, text))
]


def picks(seed, recall, seeds=(None,)):
    chance, rows = random.Random(seed), []
    for repeat, row in product(seeds, GOLD):
        is_right = chance.random() < recall
        wrong = chance.choice([{"concept": "x"}, mention(row["text"], (20, 24), row["concept"] + "x")])
        rows.append((row if is_right else row | wrong) | {"score": chance.random() + 0.4 * is_right, "seed": repeat})
    return rows


@cache
def study(kind):
    if kind == "example":
        made = Workspace.memory()
        algorithms = [EXAMPLES / f"algorithms/{name}.tsv" for name in ("trigram", "dictionary", "overlap-plain-labels")]
        made.run(algorithms, experts=EXAMPLES / "references/*.tsv", thesaurus=EXAMPLES / "thesaurus.ttl")
        texts = [f"t{number:02}" for number in range(1, 33)]
    else:
        algorithms = {
            "ties": {"first": picks(1, 0.8), "twin": picks(1, 0.8), "close": picks(2, 0.7), "poor": picks(3, 0.1)},
            "one": {"only": picks(1, 0.6)},
            "no hits": {"lost": picks(1, 0), "astray": picks(2, 0)},
            "repeats": {"seeded": picks(1, 0.9, (1, 2, 3)), "plain": picks(2, 0.3)},
        }[kind]
        made, texts = study_of({"e": GOLD}, algorithms), TEXTS
    made.add_texts(pl.DataFrame({"id": texts, "split": [("dev", "test", "test")[n % 3] for n in range(len(texts))]}))
    return made


PROTOCOLS = [{}, {"threshold": 0.5}, {"top": 2}, {"tune_on": "split=dev"}, {"where": "split=test"}]
LEVELS = [{"level": "mention"}, {"level": "span", "match": "overlap"}, {"level": "link", "tune_on": "split=dev"}]
MEASURES = [
    ("f1", None),
    ("f1@1", None),
    ("cv_f1", None),
    ("precision", None),
    ("ap", None),
    ("recall", "text"),
    ("fnr", None),
    ("ndcg@2", None),
    ("f1", "concept"),
]
GRID = [
    (kind, protocol, *measure)
    for kind in ("example", "ties", "one", "no hits", "repeats")
    for protocol in PROTOCOLS + LEVELS * (kind != "example")
    for measure in MEASURES
    if not ("@" in measure[0] and protocol.get("level") == "span")  # Spans have no first concepts.
]


def report_of(evaluation, rank_by="f1", average=None):
    comparison = evaluation._rankings.comparison(rank_by, average, 0)
    return ReportData(evaluation._scored, comparison, ReportOptions(rank_by=rank_by, average=average))


def is_shown(shown, value):
    """Whether a figure such as 0.572, 45% or `under 1%` is this value."""
    if shown in ("under 1%", "over 99%"):
        return 0 < (value if shown[0] == "u" else 1 - value) < 0.01
    digits, scale = shown.rstrip("%"), 100 if shown.endswith("%") else 1
    return abs(float(digits) - scale * value) <= 0.5001 * 10 ** -len(digits.partition(".")[2])


PERCENT = r"((?:under |over )?[\d.]+%)"


def check_certainty(said, evaluation, rank_by, average, leaders):
    pairs = evaluation.compare(rank_by, average=average)
    if not pairs["p"].count():
        assert "There is no test" in said and "significant" not in said
        return
    own = pairs.filter(~pl.col("b").is_in(leaders), a=leaders[0]).drop_nulls("p_adjusted")
    close, behind = (
        own.filter(is_so)["b"].to_list() for is_so in (pl.col("p_adjusted") > 0.05, pl.col("p_adjusted") <= 0.05)
    )
    untold = re.search(rf"cannot tell {leaders[0]} from (.+?)\.( |$)", said)
    assert (re.split(", | and ", untold[1]) if untold else []) == close
    ahead = re.search(rf"{leaders[0]} is significantly ahead of (.+)\.", said)
    everyone = ["every other algorithm"] * (not close and len(leaders) == 1)
    assert (ahead[1] in [*everyone, f"the other {len(behind)}", *behind[: len(behind) == 1]]) if behind else not ahead


def check_reason(said, rows):
    leader = rows[0]
    recall, precision = re.search(
        rf"{leader['algorithm']} finds {PERCENT} of the gold's \w+, and {PERCENT} of", said
    ).groups()
    assert is_shown(recall, leader["recall"]) and is_shown(precision, leader["precision"])
    for outcome, noun in (("tp", "hit"), ("fp", "false alarm")) if rows[1:] else ():
        size, sense = re.search(
            rf"Beside {rows[1]['algorithm']} it has .*?(?:([\d.]+) (more|fewer)|as many) {noun}", said
        ).groups()
        assert is_shown("-" * (sense == "fewer") + (size or "0.0"), leader[outcome] - rows[1][outcome])


@pytest.mark.parametrize(("kind", "protocol", "rank_by", "average"), GRID[:: times(29, 1)], ids=str)
def test_every_sentence_is_true(kind, protocol, rank_by, average):
    evaluation = study(kind).evaluate(**protocol)
    report = report_of(evaluation, rank_by, average)
    verdict, table = Verdict(report), evaluation.ranking(rank_by, average=average)
    said = {sentence.topic: sentence.text for sentence in verdict.sentences}
    leaders, leader = table.filter(rank=1)["algorithm"].to_list(), table.row(0, named=True)
    flags = {f"--{name.replace('_', '-')} {value}" for name, value in protocol.items()}
    assert all(flag in said["Protocol"] for flag in flags) and bool(flags) == ("Protocol" in said)
    if not leaders:
        assert "No ranking is possible" in verdict.headline and "Why" not in said
        return

    figures = re.findall(r"\d\.\d{3,}", verdict.headline)
    due = [
        leader[name]
        for name in ("value", "sd", "low", "high")[: 4 if len(leaders) == 1 else 1]
        if leader.get(name) is not None
    ]
    assert all(is_shown(*pair) for pair in zip(figures, due, strict=True))
    assert all(name in verdict.headline for name in leaders) and ("share the lead" in verdict.headline) == (
        len(leaders) > 1
    )
    assert not any(re.match(r"It |.*tell it ", text) for text in said.values())
    if table["value"].count() > 1:
        check_certainty(said.get("How sure", ""), evaluation, rank_by, average, leaders)
    assert ("Tier" in ranking.ranking(report).headings) == (rank_by != "ap" and average != "concept")

    # The counts are those of the ranking's own cut.
    rows = table.to_dicts()
    assert rank_by != "cv_f1" or rows[0]["f1"] == pytest.approx(leader["value"])
    if rows[0]["precision"] is not None:
        check_reason(said["Why"], rows)
        assert ("mong the first" in said["Why"], "cross-validated" in said["Why"]) == (
            "@" in rank_by,
            rank_by == "cv_f1",
        )
    assert "Cut-off" not in said or (rank_by, average) == ("f1", None)

    if guessing := re.search(r"frequent concepts gives .+? (\d\.\d+)", said.get("Baselines", "")):
        value = (
            evaluation.metrics(rank_by, average=average, baselines=True)
            .filter(algorithm="baseline:frequent")["value"]
            .item()
        )
        assert is_shown(guessing[1], value)
        test = (
            evaluation.compare(rank_by, average=average, baselines=True)
            .filter(a=leaders[0], b="baseline:frequent")
            .row(0, named=True)
        )
        is_ahead = (
            test["p_adjusted"] is not None
            and test["p_adjusted"] <= 0.05
            and (test["difference"] > 0) == (rank_by != "fnr")
        )
        assert (f"{leaders[0]} is significantly ahead of that" in said["Baselines"]) == is_ahead
    assert bool(guessing) == ("level" not in protocol)

    if kind == "example" and rank_by != "cv_f1":
        name, _, k = rank_by.partition("@")
        alike = study(kind).evaluate(**protocol | ({"top": min(int(k), protocol.get("top", 9))} if k else {}))
        if not (k and "tune_on" in protocol):  # with --top, another threshold would be tuned
            own = name if name not in ("ap", "ndcg") else "f1"
            level = alike.agreement("human-level", measure=own, average=average).filter(held_out="all")
            figures = re.findall(r"\d\.\d{3,}", said["Experts"])
            assert all(
                is_shown(shown, level.filter(source=who)["value"].item())
                for shown, who in zip(figures, ("all", leaders[0]), strict=True)
            )
            assert ("This is not" in said["Experts"]) == (own != name)
            accuracy = alike.metrics("accuracy").filter(algorithm=leaders[0])["value"].item()
            assert is_shown(re.search(rf"accurate, and {leaders[0]} {PERCENT}", said["Baselines"])[1], accuracy)
            kinds = alike.errors(outcome="fp").filter(algorithm=leaders[0])["kind"]
            near = re.search(rf"{PERCENT} are relatives", said["Why"])
            assert is_shown(near[1] if near else "0%", kinds.is_in(["broader", "narrower", "sibling"]).mean() or 0)


def test_a_threshold_that_is_shown_gives_the_counts_beside_it():
    scores = {"a": 0.12345678912, "x": 0.12345678911, "y": 0.1234567891, "b": 0.1, "z": 0.05}
    made = study_of({"e": {"t": ["a", "b"]}}, {"m": {"t": scores}})
    rows = curves.SECTION.build(report_of(made.evaluate()))["tables"]["costs"].rows
    ends = {tuple(cell.text for cell in row[3:6]) for row in rows}
    assert len(ends) == 2
    for threshold, tp, fp in ends:
        assert made.evaluate(threshold=threshold).counts().select("tp", "fp").row(0) == (int(tp), int(fp))


def test_a_confusion_is_shown_only_if_it_recurs_beyond_chance():
    gold = {f"t{n}": [f"g{n % 6}"] for n in range(30)} | {f"u{n}": ["mouse"] for n in range(5)}
    chosen = {f"t{n}": [f"p{n % 5 if n > 5 else 0}"] for n in range(30)} | {f"u{n}": ["rat"] for n in range(5)}
    evaluation = study_of({"e": gold}, {"x": chosen, "y": chosen}).evaluate()
    assert evaluation.errors("confusions").filter(pl.col("texts") > 1).height > 1
    assert Errors(evaluation._scored).confusions(only_real=True).select("gold", "predicted").rows() == [
        ("mouse", "rat")
    ]
