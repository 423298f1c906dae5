"""Mentions, spans and links, against reference values and a naive evaluator."""

import json
import logging
import random
import re
import tracemalloc

import polars as pl
import pytest
from mention_studies import TEXTS, WORKED_MENTIONS, MentionStudy, mention, table_of
from repetitions import times
from studies import ROOT, study_of, value, write_thesaurus

from evalgraph import EvalgraphWarning, InputError, Workspace

# Level and several; then exact and overlap on the worked case, and on BC5CDR's diseases.
REFERENCE = [
    ("span", "each", (3, 3, 3), (5, 1, 1), (303, 105, 121), (362, 46, 62)),
    ("mention", "each", (1, 5, 5), (3, 3, 3), (263, 145, 164), (292, 116, 135)),
    ("mention", "any", (1, 5, 4), (3, 3, 2), (263, 145, 160), (292, 116, 131)),
    ("link", "each", (1, 1, 5), None, (263, 40, 164), None),
    ("text", "each", (4, 1, 1), None, (149, 57, 65), None),
]


def totals(evaluation):
    return evaluation.counts().select("tp", "fp", "fn").row(0)


@pytest.fixture(scope="module")
def case():
    return study_of({"e": WORKED_MENTIONS[0]}, {"x": WORKED_MENTIONS[1]})


@pytest.fixture(scope="module", params=["PubTator", "BioC.xml"])
def bc5cdr(request, corpora):
    study, options = Workspace.memory(), {"type": "Disease", "strip_prefix": "MESH"}
    study.add_expert(corpora / f"bc5cdr/CDR_sample.gold.{request.param}", **options)
    study.add_algorithm(corpora / f"bc5cdr/CDR_sample.test.DNER.{request.param}", **options)
    return study


@pytest.mark.filterwarnings("error::evalgraph.EvalgraphWarning")
def test_reference_values(case, bc5cdr):
    for level, several, *expected in REFERENCE:
        for (study, match), counts in zip(
            [(s, m) for s in (case, bc5cdr) for m in ("exact", "overlap")], expected, strict=True
        ):
            if counts:
                assert totals(study.evaluate(level=level, several=several, match=match)) == counts, (
                    level,
                    several,
                    match,
                )
    for level in ("text", "mention", "link"):
        assert [round(value(one.evaluate(level=level), "char_iou"), 6) for one in (case, bc5cdr)] == [
            0.294372,
            0.470947,
        ]


@pytest.mark.parametrize("seed", range(times(1, 40)))
def test_every_protocol_equals_the_naive_evaluator(seed, tmp_path):
    naive = MentionStudy.of(seed)
    study = naive.load(tmp_path)
    for protocol in naive.protocols(seed, 12):
        evaluation, expected = study.evaluate(**protocol), naive.table(**protocol)
        assert table_of(evaluation) == expected, protocol
        sums = [tuple(sum(expected[name, text][n] for text in TEXTS) for n in range(3)) for name in "xy"]
        assert study.evaluate(**protocol).counts().select("tp", "fp", "fn").rows() == sums, protocol
        errors = evaluation.errors().filter(algorithm="x")["outcome"]
        assert ((errors == "fp").sum(), (errors == "fn").sum()) == sums[0][1:], protocol
        if protocol["level"] != "span":
            assert evaluation.counts("concept").filter(algorithm="x").select("tp", "fp", "fn").sum().row(0) == sums[0]
        if not (protocol["threshold"] or protocol["top"]):
            for threshold, *counts in (
                evaluation.curves().filter(algorithm="x").select("threshold", "tp", "fp", "fn").drop_nulls().rows()
            ):
                cut = [naive.counts("x", text, **protocol | {"threshold": threshold}) for text in TEXTS]
                assert counts == [sum(column) for column in zip(*cut, strict=True)], (protocol, threshold)


@pytest.mark.parametrize("seed", range(times(1, 30)))
def test_the_order_of_rows_does_not_matter(seed, tmp_path):
    naive = MentionStudy.of(seed)
    first = naive.load(tmp_path)
    for rows in (*naive.experts.values(), *naive.algorithms.values()):
        random.Random(seed).shuffle(rows)
    second = naive.load(tmp_path)
    for protocol in naive.protocols(seed, 6):
        assert table_of(first.evaluate(**protocol | {"top": None})) == table_of(
            second.evaluate(**protocol | {"top": None})
        )


def test_the_query_shown_gives_the_counts(case):
    for level, several, expected, *_ in REFERENCE:
        query = case.evaluate(level=level, several=several).counts_query()
        assert case.query(query).select("tp", "fp", "fn").row(0) == expected
    with pytest.raises(InputError, match="pairs spans one to one"):
        case.evaluate(level="span", match="overlap").counts_query()


def test_kinds_of_error(case):
    errors = case.evaluate(level="mention").errors()
    assert errors.select("text", "offsets", "concept", "outcome", "kind").rows() == [
        ("t1", "0-4", "a", "fp", "boundary"),
        ("t1", "0-10", "a", "fn", "boundary"),
        ("t1", "5-15", "a", "fp", "boundary"),
        ("t1", "12-20", "a", "fn", "boundary"),
        ("t1", "30-40", "c", "fn", "missed"),
        ("t1", "50-55", "c", "fp", "spurious"),
        ("t2", "0-8", "a", "fp", "wrong-concept"),
        ("t2", "0-8", "b", "fn", "wrong-concept"),
        ("t2", "20-25", "c", "fn", "missed"),
        ("t2", "40-44", "b", "fp", "spurious"),
    ]


def test_an_error_has_its_words_and_a_wrong_concept_its_relation(tmp_path):
    gold = [mention("t", (0, 4), "leaf"), mention("t", [[0, 4], [15, 19]], "other")]
    picks = [mention("t", (0, 4), "top"), mention("t", (9, 19), "leaf")]
    study = study_of({"e": gold}, {"x": picks}, write_thesaurus(tmp_path, {"top": [], "leaf": ["top"], "other": []}))
    study.add_texts({"t": "left and right lung"})
    evaluation = study.evaluate(level="mention")
    assert evaluation.errors().select("words", "kind", "relation", "nearest").rows() == [
        ("left", "wrong-concept", "broader", "leaf"),
        ("left", "wrong-concept", "broader", "top"),
        ("left … lung", "both", None, "top"),
        ("right lung", "both", None, "other"),
    ]
    assert evaluation.errors("words").select("words", "count").rows() == [
        ("left", 1),
        ("left … lung", 1),
        ("right lung", 1),
    ]
    assert evaluation.errors("confusions").select("gold", "predicted", "kind").rows() == [("leaf", "top", "broader")]


def test_each_gold_mention_is_a_query():
    gold = [mention("t1", (0, 4), "a"), mention("t1", (5, 9), "b"), mention("t2", (0, 4), "c")]
    scored = [("t1", (0, 4), "z", 0.9), ("t1", (0, 4), "a", 0.2), ("t1", (5, 9), "b", 0.1), ("t2", (7, 9), "c", 0.9)]
    study = study_of({"e": gold}, {"x": [mention(*row[:3], score=row[3]) for row in scored]})
    found = study.evaluate(level="link").metrics("mrr", "hit@1", "hit@2", "precision@1")
    assert found["value"].to_list() == pytest.approx([(1 / 2 + 1 + 0) / 3, 1 / 3, 2 / 3, 1 / 2])
    assert found["average"].to_list() == ["mention"] * 3 + ["micro"]


def test_breakdown_by_type():
    gold = [mention("t", (0, 4), "a", type="Drug"), mention("t", (5, 9), "b", type="Sign")]
    picks = [
        mention("t", (0, 4), "a", type="Sign"),
        mention("t", (6, 9), "b"),
        mention("t", (20, 24), "b", type="drug"),
    ]
    counts = study_of({"e": gold}, {"x": picks}).evaluate(level="mention").counts(breakdown="type", baselines=True)
    assert counts.filter(algorithm="x").select("group", "tp", "fp", "fn").rows() == [
        ("Drug", 1, 1, 0),
        ("Sign", 0, 1, 1),
    ]


@pytest.mark.parametrize(("level", "f1"), [("span", 6 / 12), ("mention", 2 / 12), ("link", 2 / 5)])
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_agreement_between_experts(level, f1, names):
    study = study_of(dict(zip(names, WORKED_MENTIONS, strict=True)), {})
    assert study.evaluate(level=level).agreement().filter(measure="f1", average="micro")[
        "value"
    ].item() == pytest.approx(f1)


def test_what_has_no_meaning_is_undefined_and_explained(case):
    evaluation = case.evaluate(level="span")
    assert evaluation.counts()["tn"].to_list() == [None]
    for measure, average, why in [
        ("accuracy", None, "no true negatives"),
        ("h_f1", None, "each text's set"),
        ("f1", "concept", "no concepts"),
    ]:
        with pytest.warns(EvalgraphWarning, match=why):
            assert value(evaluation, measure, average) is None
    with pytest.raises(InputError, match="give --level"):
        case.evaluate(match="overlap")


def test_a_source_without_spans_is_refused_by_name():
    with pytest.raises(InputError, match="algorithm plain has no spans"):
        study_of({"e": WORKED_MENTIONS[0]}, {"plain": {"t1": ["a"]}}).evaluate(level="span")


def test_what_format_1_did_not_keep_is_asked_for():
    study = Workspace.memory()
    study.restore(ROOT / "tests/stores/format-1-spans.nq.gz")
    for protocol in ({"level": "mention"}, {"min_grade": 2}):
        with pytest.raises(InputError, match="add this source again"):
            study.evaluate(**protocol)
    study.add_expert(WORKED_MENTIONS[0], name="e"), study.add_algorithm(WORKED_MENTIONS[1], name="x")
    assert totals(study.evaluate(level="mention")) == (1, 5, 5)


def test_spans_without_any_concept_can_be_scored(write):
    write("e/t.ann", "T1\tSign 0 4\tpain\nT2\tDrug 9 12\tpen\n")
    folder = write("x/t.ann", "T1\tDrug 0 4\tpain\n").parent
    assert totals(Workspace.memory().run(folder, experts=folder.with_name("e"), level="span")) == (1, 0, 1)
    assert totals(
        Workspace.memory().run(folder, experts=folder.with_name("e"), level="mention", concept_column="type")
    ) == (0, 1, 2)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("a.tsv", "table"),
        ("a.json", "table"),
        ("a.jsonld", "web-annotation"),
        ("a.ttl", "web-annotation"),
        ("a.ttl", "nif"),
        ("a.nq", None),
    ],
)
def test_mentions_keep_their_identity_through_export(name, shape, tmp_path):
    naive = MentionStudy.of(1)
    study = naive.load(tmp_path)
    study.export("x" if shape else None, tmp_path / name, shape=shape)
    if shape:
        study.add_algorithm(tmp_path / name, name="x")
    else:
        study.restore(tmp_path / name, replace=True)
    for protocol in (
        {"level": "span", "threshold": 0.5},
        {"level": "span"},
        {"level": "mention", "threshold": 0.7},
        {"level": "mention", "unlinked": "count", "threshold": 0.5},
    ):
        assert table_of(study.evaluate(**protocol)) == naive.table(**protocol)


TITLE, BODY = "Über Hühner", "Blue fever and pale cough and dry rash and sore throat."
_WHOLE = f"{TITLE} {BODY}"
_SPANS = [
    (_WHOLE.index(words), _WHOLE.index(words) + len(words)) for words in ("Blue fever", "cough", "dry rash", "throat")
]


@pytest.mark.parametrize("has_text", [True, False])
@pytest.mark.parametrize(
    ("steps", "named"),
    [
        ((0, -1), "include the last character"),
        ((1, 1), "count from 1"),
        ((2, 2), "count bytes"),
        ((-12, -12), "le(ave|ft) the title out"),
    ],
)
def test_a_shift_is_named(steps, named, has_text):
    sides = (
        [mention("t", (start + by[0], end + by[1]), f"c{start}") for start, end in _SPANS] for by in ((0, 0), steps)
    )
    study = study_of({"e": next(sides)}, {"x": next(sides)})
    if has_text:
        study.add_texts(pl.DataFrame({"id": ["t"], "title": [TITLE], "body": [_WHOLE]}))
    with pytest.raises(InputError, match=named if has_text or steps[0] in (0, 1) else "shifted within each text"):
        study.evaluate(level="mention")


@pytest.mark.long
def test_one_text_with_many_mentions_takes_little_memory(write):
    size = times(10_000, 50_000)  # tracing every allocation is slow
    gold, picks = (
        "text,concept,start,end\n" + "".join(f"t,c,{5 * n + by},{5 * n + 4 + by}\n" for n in range(size))
        for by in (0, 3)
    )
    study = study_of({"e": write("e.csv", gold)}, {"x": write("x.csv", picks)})
    tracemalloc.start()
    try:
        assert totals(study.evaluate(level="mention", match="overlap")) == (size, 0, 0)
        assert tracemalloc.get_traced_memory()[1] < 4_200 * size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("step", [0, len(TITLE) + 1])
def test_spans_that_count_the_title_on_both_sides_are_noticed(step, recwarn):
    spans = [
        mention("t", (found.start() + step, found.end() + step), found[0]) for found in re.finditer(r"\w{4,}", BODY)
    ]
    study = study_of({"e": spans}, {"x": spans[1:]})
    study.add_texts(pl.DataFrame({"id": ["t"], "title": [TITLE], "body": [BODY]}))
    study.evaluate(level="mention")
    assert ["seem to count the title too" in str(one.message) for one in recwarn] == [True] * bool(step)


def test_unlinked_gold_is_named_wherever_it_is_left_out(case, write, tmp_path, caplog):
    gold, picks = (
        write(name, json.dumps(rows)) for name, rows in zip(("e.json", "x.json"), WORKED_MENTIONS, strict=True)
    )
    caplog.set_level(logging.INFO, "evalgraph")
    for protocol, is_said in [({}, True), ({"level": "link"}, True), ({"level": "span"}, False)]:
        caplog.clear()
        run = Workspace.memory().run(picks, experts=gold, **protocol)
        (line,) = (message for message in caplog.messages if message.startswith("Protocol:"))
        assert ("1 of 6 gold mentions has no concept and is left out" in line) == is_said
        assert ("(1 of 6 in the gold)" in run.methods()) == is_said
    assert "1 of 6 gold mentions" in case.evaluate(level="mention").report(tmp_path / "a.html").read_text()
    counted = case.evaluate(level="mention", unlinked="count")
    assert totals(counted) == (1, 5, 6) and "left out" not in counted.methods()
    assert counted.errors(outcome="fn", concept="NIL").select("kind", "start").rows() == [("wrong-concept", 50)]
    with pytest.raises(InputError, match="graphs of its own"):
        counted.counts_query()


def test_slack_is_the_sum_over_both_ends():
    study = study_of({"e": [mention("t", (10, 20), "a")]}, {})
    for number, span in enumerate([(11, 20), (10, 19), (9, 21), (12, 20)]):
        study.add_algorithm([mention("t", span, "a")], name=f"x{number}", offsets="as-written")
    for slack, hits in ((0, [0, 0, 0, 0]), (1, [1, 1, 0, 0]), (2, [1, 1, 1, 1]), (2**52, [1, 1, 1, 1])):
        assert study.evaluate(level="mention", slack=slack).counts()["tp"].to_list() == hits


@pytest.mark.parametrize(
    "protocol",
    [
        {"slack": 1},
        {"unlinked": "count"},
        {"level": "span", "unlinked": "ignore"},
        {"level": "mention", "slack": 1, "match": "overlap"},
        {"level": "mention", "unlinked": "count", "within": "a"},
    ],
)
def test_choices_about_mentions_that_cannot_be_obeyed(case, protocol):
    with pytest.raises(InputError, match=r"--slack|--unlinked"):
        case.evaluate(**protocol)
