"""The saved queries under a protocol give what the naive evaluators count."""

from collections import Counter

import pytest
from mention_studies import TEXTS, WORKED_MENTIONS, MentionStudy
from repetitions import times
from studies import RandomStudy, counts_by_key, f1_of, plain, study_of

from evalgraph import InputError, Workspace


def rows_of(answer, columns):
    rows = answer.select(columns.split()).rows()
    return [tuple(plain(value) if isinstance(value, str) else value for value in row) for row in rows]


def assert_ranking(answer, by_text):
    totals = {}
    for (name, _), counts in by_text.items():
        totals[name] = [before + more for before, more in zip(totals.get(name, [0, 0, 0]), counts[:3], strict=True)]
    assert {name: counts for name, *counts in answer["algorithm", "tp", "fp", "fn"].rows()} == totals
    assert answer["f1"].to_list() == pytest.approx([f1_of(*totals[name]) for name in answer["algorithm"]])
    assert answer.get_column("value", default=answer["f1"]).round(12).is_sorted(descending=True)


@pytest.mark.parametrize("seed", range(5, times(6, 15)))
def test_at_the_level_of_texts(seed, tmp_path):
    case = RandomStudy.of(seed)
    study = case.load(tmp_path)
    for number, protocol in enumerate(case.protocols(seed, times(2, 4))):
        # A measure's @k keeps what --top keeps, so every other protocol makes its cut that way.
        options = protocol | (
            {"top": None, "rank_by": f"f1@{protocol['top']}"} if number % 2 and protocol["top"] else {}
        )
        due = case.counts("text", **protocol)
        counted = counts_by_key(study.query("counts-by-text", **options), "text")
        assert {(name, plain(text)): row for (name, text), row in counted.items()} == due, protocol
        assert_ranking(study.query("ranking", **options), due)

        gold = {(text, concept) for text, wanted in case.gold(**protocol).items() for concept in wanted}
        chosen = {(name, t, c): s for name, t in due for c, s in case.predictions(name, t, **protocol).items()}
        votes = Counter(key[1:] for key in chosen)
        by_any_expert = {(text, concept) for text, wanted in case.gold().items() for concept in wanted}
        answers = {
            "missed-by-all": ("text concept", gold - set(votes)),
            "found-by-one": ("finder text concept", [key for key in chosen if key[1:] in gold and votes[key[1:]] == 1]),
            "likely-omissions": ("text concept", {pair for pair in votes if votes[pair] > 1} - by_any_expert),
            "confident-false-positives": (
                "algorithm text concept score",
                [(*key, score) for key, score in chosen.items() if score is not None and key[1:] not in gold],
            ),
            "too-broad": (
                "algorithm text concept parent",
                [
                    (name, text, concept, parent)
                    for name in case.algorithms
                    for text, concept in gold
                    for parent in case.parents.get(concept, [])
                    if (name, text, parent) in chosen and (name, text, concept) not in chosen
                ],
            ),
        }
        for name, (columns, rows) in answers.items() if number % 2 else ():
            assert sorted(rows_of(study.query(name, **options), columns)) == sorted(rows), (name, protocol)


@pytest.mark.parametrize("seed", range(5, times(6, 15)))
def test_at_every_level(seed, tmp_path):
    case = MentionStudy.of(seed)
    study = case.load(tmp_path)
    for protocol in case.protocols(seed, times(4, 12)):
        due = case.table(**protocol)
        counted = rows_of(study.query("counts-by-text", **protocol), "algorithm text tp fp fn")
        assert {row[:2]: row[2:] for row in counted} == due, protocol
        if protocol["level"] != "text":
            missed = study.query("missed-by-all", algorithms="x", **protocol)
            assert Counter(map(plain, missed["text"])) == Counter({text: due["x", text][2] for text in TEXTS}), protocol


@pytest.fixture(scope="module")
def mentions():
    gold, predicted = WORKED_MENTIONS
    study = study_of({"e": gold, "f": gold[1:]}, {"x": predicted})
    study.add_texts({"t2": "Melanoma is seen in lungs and in the left foot."})
    return study


def test_a_mention_is_given_with_its_concept_offsets_and_words(mentions):
    assert rows_of(mentions.query("missed-by-all", level="mention", match="overlap"), "text concept offsets words") == [
        ("t1", "c", "30-40", None),
        ("t2", "b", "0-8", "Melanoma"),
        ("t2", "c", "20-25", "lungs"),
    ]
    disagreements = mentions.query("expert-disagreements", level="mention")
    assert rows_of(disagreements, "text concept offsets votes experts chosenBy") == [("t1", "a", "0-10", 1, 2, "e")]
    frequent = mentions.query("frequent-gold-concepts", level="mention")
    assert rows_of(frequent, "concept texts") == [("b", 2), ("c", 2), ("a", 1)]


def test_repeats_judgements_and_chosen_texts(write):
    study = study_of({"e": {"t1": ["a", "b"], "t2": ["a"]}}, {"x": {"t1": ["a", "c"], "t2": ["a"]}})
    study.add_algorithm(write("y.csv", "text,concept,seed\nt1,a,1\nt1,b,1\nt2,a,1\nt1,b,2\nt1,d,2\nt2,d,2\n"))
    study.add_texts(write("texts.csv", "id,split\nt1,test\nt2,dev\n"))
    study.add_judgements([("t1", "c", 1)], name="judge")
    columns = "algorithm tp fp fn"
    # One repeat of y is perfect, but their mean is below x.
    assert rows_of(study.query("ranking"), columns) == [("x", 2, 1, 1), ("y", 2, 1, 1)]
    assert study.query("ranking")["f1"].to_list() == pytest.approx([2 / 3, (1 + 1 / 3) / 2])
    assert rows_of(study.query("ranking", where="split=test"), columns) == [("y", 1.5, 0.5, 0.5), ("x", 1, 1, 1)]
    assert rows_of(study.query("ranking", judged=True), columns) == [("x", 3, 0, 1), ("y", 2, 1, 2)]
    assert rows_of(study.query("found-by-one"), "finder text concept") == [("y", "t1", "b")]


def test_a_rejected_concept_is_no_likely_omission():
    study = study_of({"e": {"t": ["a"]}}, {name: {"t": ["a", "b", "c", "d"]} for name in "xy"})
    study.add_judgements([("t", "b", 0), ("t", "c", 0)], name="strict")
    study.add_judgements([("t", "c", 1)], name="mild")
    for options in ({}, {"top": 4}):
        assert rows_of(study.query("likely-omissions", **options), "concept") == [("c",), ("d",)]


ODD_NAME = 'a "b" \\u0022 } SERVICE'


@pytest.mark.parametrize(
    ("options", "measure", "standings"),
    [
        ({"rank_by": "recall"}, "micro recall", [(1, "wide", 1), (2, "long", 0.8), (3, ODD_NAME, 0.2), (4, "mute", 0)]),
        ({"rank_by": "precision@1"}, "micro precision@1", [(1, ODD_NAME, 1), (1, "long", 1), (3, "wide", 0.5)]),
        ({"rank_by": "fnr"}, "micro fnr", [(1, "wide", 0), (2, "long", 0.2), (3, ODD_NAME, 0.8), (4, "mute", 1)]),
        (
            {"average": "text"},
            "text-averaged f1",
            [(1, "wide", (8 / 11 + 2 / 3) / 2), (2, ODD_NAME, 0.5), (2, "long", 0.5)],
        ),
    ],
)
def test_the_ranking_has_the_order_of_the_measure(options, measure, standings):
    wide = {"t": dict.fromkeys("xyz", 0.9) | dict.fromkeys("abcd", 0.5), "u": {"e": 0.9, "x": 0.5}}
    picks = {ODD_NAME: {"u": {"e": 1}}, "long": {"t": dict.fromkeys("abcd", 1)}, "mute": {"t": []}, "wide": wide}
    answer = study_of({"e": {"t": list("abcd"), "u": ["e"]}}, picks).query("ranking", **options)
    assert answer.select("rank", "algorithm", "value").rows()[: len(standings)] == list(map(pytest.approx, standings))
    assert answer["measure"].to_list() == [measure] * 4


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("ASK {}", {"top": 1}, "--top is for saved queries"),
        ("ASK {}", {"rank_by": "f1"}, "--rank-by is for saved queries"),
        ("sources", {"level": "mention"}, "--level cannot change the answer of the query sources"),
        ("frequent-gold-concepts", {"top": 1}, "--top cannot change"),
        ("expert-disagreements", {"gold": "majority"}, "--gold cannot change"),
        ("ranking", {"concept_count": 9}, "--concept-count cannot change"),
        ("hardest-texts", {"rank_by": "recall"}, "recall makes none"),
        ("hardest-texts", {"average": "text"}, "--average cannot change"),
        ("too-broad", {"level": "mention"}, "too-broad has no meaning at --level"),
        (
            "frequent-gold-concepts",
            {"level": "span"},
            "frequent-gold-concepts has no meaning at --level span: no concepts",
        ),
    ],
)
def test_what_cannot_be_obeyed_is_refused(mentions, query, options, message):
    with pytest.raises(InputError, match=message):
        mentions.query(query, **options)


def test_labels_come_from_the_files_where_the_thesaurus_has_none(write, tmp_path):
    study = study_of({"e": write("e.csv", "text,concept,label\nt1,C1,Cat\nt1,C2,Dog\n")}, {"x": {"t1": ["C3"]}})
    for options in ({}, {"top": 1}):
        assert study.query("missed-by-all", **options)["label"].to_list() == ["Cat", "Dog"]
    study.export(output=tmp_path / "study.nq")
    restored = Workspace.memory()
    restored.restore(tmp_path / "study.nq")
    restored.add_thesaurus(write("t.csv", "id,label\nC1,House cat\nC3,Eel\n"))
    assert restored.query("missed-by-all")["label"].to_list() == ["House cat", "Dog"]
