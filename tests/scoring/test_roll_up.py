"""--roll-up and --exclude, against a naive evaluator that rewrites the study by hand."""

import json
import random
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from mention_studies import mention
from repetitions import times
from studies import (
    WORKED_GOLD,
    WORKED_PARENTS,
    WORKED_PREDICTIONS,
    RandomStudy,
    counts_by_key,
    depths_of,
    f1_of,
    plain,
    read_tsv,
    steps_up,
    study_of,
    value,
    write_thesaurus,
)

from evalgraph import InputError, Workspace
from evalgraph.analysis.depths import f1_by_depth


def rewritten(case, targets, kept):
    def rolled(concepts):
        return [target for concept in concepts for target in sorted(targets(concept))]

    experts = {name: {text: rolled(own) for text, own in texts.items()} for name, texts in case.experts.items()}
    algorithms = {
        name: {text: [(to, score) for concept, score in own for to in rolled([concept])] for text, own in texts.items()}
        for name, texts in case.algorithms.items()
    }
    return RandomStudy({concept: [] for concept in kept}, experts, algorithms)


def at_depth(case, depth):
    depths = depths_of(case.parents)

    def targets(concept):
        is_deeper = depths.get(concept, 1) > depth
        return [one for one in steps_up(case.parents, concept) if depths[one] == depth] if is_deeper else [concept]

    return rewritten(case, targets, [concept for concept in depths if depths[concept] <= depth])


def at_list(case, listed):
    def is_above(one, other):
        return one in steps_up(case.parents, other) and other not in steps_up(case.parents, one)

    def targets(concept):
        reached = [one for one in steps_up(case.parents, concept) if one in listed]
        lowest = [one for one in reached if not any(is_above(one, other) for other in reached)]
        return [concept] if concept in listed else lowest

    return rewritten(case, targets, listed)


@pytest.fixture
def small(tmp_path):
    return study_of({"expert": WORKED_GOLD}, {"system": WORKED_PREDICTIONS}, write_thesaurus(tmp_path, WORKED_PARENTS))


def counts(study, **protocol):
    return study.evaluate(**protocol).counts().row(0)[1:]


def test_the_worked_case(worked, small):
    # N is 3 and the 89,992 concepts without links, on six texts.
    assert counts(worked, roll_up=2) == (4, 2, 2, 6 * 89_995 - 8)
    assert counts(small, roll_up="2") == (4, 2, 2, 6 * 3 - 8)
    assert counts(small, roll_up=3) == counts(small, roll_up=99) == (3, 4, 4, 37)
    # With A as a further root, a1 becomes A and R, b1 becomes R, and A stays as it is.
    assert counts(small, roll_up=1, root="A") == (5, 1, 3, 6 * 2 - 9)


@pytest.mark.parametrize("seed", range(times(2, 60)))
def test_a_naive_evaluator_agrees_on_hierarchies_with_several_parents_and_a_cycle(seed, tmp_path):
    case, chance = RandomStudy.of(seed, cycles=True), random.Random(seed)
    study, listed = case.load(tmp_path), chance.sample(sorted(case.parents), 5)
    crosswalk = {concept: chance.sample(["X", "Y", "Z"], chance.randint(1, 2)) for concept in ["c2", "u1", *listed]}
    ways = [(depth, at_depth(case, depth)) for depth in (1, 2, 3)] + [(listed, at_list(case, listed))]
    targets = {target for own in crosswalk.values() for target in own}
    ways.append((crosswalk, rewritten(case, lambda concept: crosswalk.get(concept, []), targets)))
    for (roll_up, naive), protocol in zip(ways, case.protocols(seed, len(ways)), strict=True):
        evaluation = study.evaluate(roll_up=roll_up, **protocol)
        for by in ("text", "concept"):
            assert counts_by_key(evaluation.counts(by), by) == naive.counts(by, **protocol), (roll_up, protocol)


@pytest.mark.parametrize("seed", range(times(1, 30)))
@pytest.mark.parametrize("protocol", [{}, {"skipped": "ignore"}, {"top": 2, "gold": "majority"}], ids=str)
def test_the_chart_of_depths_has_the_figure_of_each_roll_up(seed, protocol, tmp_path):
    case = RandomStudy.of(seed, cycles=True, concepts=20)
    rows = f1_by_depth(case.load(tmp_path).evaluate(**protocol)._scored).rows()
    assert len({depth for _, depth, _ in rows}) > 2
    for name, depth, f1 in rows:
        assert f1 == pytest.approx(f1_of(*at_depth(case, depth).counts("algorithm", **protocol)[name,]))


@pytest.mark.parametrize("seed", range(times(1, 20)))
def test_excluded_concepts_go_before_the_cut_and_stay_in_the_gold(seed, tmp_path):
    case, excluded = RandomStudy.of(seed), ["c2", "c9", "c12", "u1"]
    naive = rewritten(case, lambda concept: [concept] * (concept not in excluded), case.parents)
    naive.experts, study = case.experts, case.load(tmp_path)
    for protocol in case.protocols(seed, 2):
        found = study.evaluate(exclude=excluded, **protocol).counts("text")
        assert counts_by_key(found, "text") == naive.counts("text", **protocol)


@pytest.mark.parametrize("seed", range(times(1, 20)))
def test_excluding_is_like_deleting_from_the_files_before_the_roll_up(seed, tmp_path):
    case, excluded = RandomStudy.of(seed, concepts=20), ["c0", "c1", "c2", "c9"]
    without = rewritten(case, lambda concept: [concept] * (concept not in excluded), case.parents)
    without.experts, without.parents, study = case.experts, case.parents, case.load(tmp_path)
    for name, depth, f1 in f1_by_depth(study.evaluate(exclude=excluded)._scored).rows():
        assert f1 == pytest.approx(f1_of(*at_depth(without, depth).counts("algorithm")[name,]))
    due, options = at_depth(without, 2).counts("text"), {"roll_up": 2, "exclude": excluded}
    assert counts_by_key(study.evaluate(**options).counts("text"), "text") == due
    asked = counts_by_key(study.query("counts-by-text", **options), "text")
    assert {(name, plain(text)): row for (name, text), row in asked.items()} == due


LABELLED = (
    "id,label,parents\nR,Root,\nA:1,Heart parts,R\nB:1,Lung parts,R\na1,Left valve,A:1\nb1,Left lobe,B:1\nb2,Apex,B:1\n"
)
LISTS = [
    "A:1\nB:1\n",
    "\ufeffconcept\r\n\r\nA:1\r\nB:1\r\nA:1\r\n",
    "A:1\tHeart parts\nB:1\tLung parts\n",
    "Heart parts,A:1\nLung parts,B:1\n",
    "My slim\nID;Name\nA:1;the heart\nB:1;the lungs\n",
    "A:1 ! Heart parts\nB:1 ! Lung parts\n",
    "Heart parts\nlung parts\n",
    "# from the wiki\nA:1\nB:1\nC:7\n",
    "id,label,Remarks,count\nA:1,Heart parts,new,7\nB:1,Lung parts,,7\n",
    "a1,A:1\nb1,B:1\nb2,B:1\n",
    "a1 A:1\nb1 B:1\nb2  B:1\n",
    "'code','group'\n'a1','A:1'\n'b1','B:1'\n'b2','B:1'\n",
    "icd10,ccs\na1,A:1\nb1,B:1\nb2,B:1\n",
    "source,target\na1,K1\nb1,K2\nb2,K2\nR,#N/A\n",
    "A:1  # too broad\nB:1\n",
    ",concept\n0,A:1\n1,B:1\n",
    '"","x"\n"1","A:1"\n"2","B:1"\n',
    "code,meaning\nA:1,Part 1\nB:1,Part 2\n",
    "concept  label         tp\n-------  ------------  --\nA:1      Heart, parts   0\nB:1      Lung parts\n",
    "target\tsource\nA:1\ta1\nB:1\tb1\nB:1\tb2\n",
    "code,label,category\na1,Left valve,Of the heart\nb1,Left lobe,Of the lungs\nb2,Apex,Of the lungs\n",
]


@pytest.fixture
def labelled(write):
    return study_of({"e": {"t1": ["a1", "b1"]}}, {"x": {"t1": ["b2"]}}, write("labelled.csv", LABELLED))


@pytest.mark.parametrize("content", LISTS)
def test_a_list_or_crosswalk_is_read_as_people_write_it(content, labelled, write):
    assert counts(labelled, roll_up=write("slim.txt", content)) == (1, 0, 1, 0)


@pytest.mark.parametrize("first", ["lung", "term"])
def test_a_first_concept_is_not_taken_for_a_header(first, write):
    study = study_of(
        {"e": {"t": ["C1"]}}, {"x": {"t": ["C1", "C2", "C3", first]}}, write("t.csv", "id\nC1\nC2\nC3\nlung\nterm\n")
    )
    assert counts(study, exclude=write("not.txt", f"{first}\nC2\nC3\n"))[:2] == (1, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,label,namespace\nA:1,Heart parts,body\nB:1,Lung parts,body\n", "called `target`"),
        ("concept,target\na1,\nb1,\n", "'target' is empty"),
        ("concept\n", "no rows"),
        ("a1  K1  10000\nb1  K2  00000\n", "several columns"),
        ("code,include\nA:1,yes\nB:1,no\n", "yes or no"),
        ("A:1,12\nB:1,7\n", "no place for any"),
    ],
)
def test_a_file_that_may_be_a_list_or_a_crosswalk_is_refused(content, cause, labelled, write):
    with pytest.raises(InputError, match=cause):
        labelled.evaluate(roll_up=write("slim.csv", content))


@pytest.mark.parametrize(
    "given",
    [["A:1", "B:1"], {"a1": 1, "b1": 2, "b2": [2], "R": None}, [{"id": "A:1"}, {"id": "B:1", "comment": "new"}]],
)
def test_a_list_or_a_crosswalk_in_json(given, labelled, write):
    assert counts(labelled, roll_up=write("slim.json", json.dumps(given))) == (1, 0, 1, 0)
    with pytest.raises(InputError, match="pairs of a concept and its target"):
        labelled.evaluate(roll_up=write("deep.json", json.dumps({"a1": {"code": "K1"}})))


def test_two_codes_that_omop_maps_to_0_are_not_one_concept(write):
    study = study_of({"e": {"t": ["A1", "A2"]}}, {"x": {"t": ["A1", "A4"]}})
    rows = "A1,201826\nA2,0\nA4,0\n"
    assert counts(study, roll_up=write("omop.csv", "source_code,target_concept_id\n" + rows))[:3] == (1, 0, 0)
    assert counts(study, roll_up=write("classes.csv", "code,group\n" + rows))[:3] == (2, 0, 0)


def test_a_list_from_python_or_as_an_ontology(labelled, write):
    frame = {"concept": ["A:1", "B:1"]}
    crosswalks = {"a1": 1, "b1": 2, "b2": 2, "R": float("nan")}, [("a1", "K1"), ("b1", "K2"), ("b2", "K2")]
    for given in ({"A:1", "B:1"}, pl.DataFrame(frame), pd.DataFrame(frame), *crosswalks):
        assert counts(labelled, roll_up=given) == (1, 0, 1, 0)
    terms = "".join(f"[Term]\nid: GO:{n}\n{'is_a: GO:1' * (n > 1)}\n" for n in (1, 2, 3))
    study = study_of({"e": {"t": ["GO:2"]}}, {"x": {"t": ["GO:3"]}}, write("go.obo", terms))
    slim = write("slim.obo", "format-version: 1.2\n[Term]\nid: GO:1\n[Term]\nid: GO:2\nis_obsolete: true\n")
    assert counts(study, roll_up=slim) == (1, 0, 0, 0)


@pytest.mark.parametrize(
    ("protocol", "cause"),
    [
        ({"roll_up": 0}, "a depth of 1 or more"),
        ({"roll_up": "2.5"}, "a depth of 1 or more"),
        ({"roll_up": True}, "a depth of 1 or more"),
        ({"roll_up": "absent.txt"}, "absent.txt"),
        ({"roll_up": []}, "lists no concept"),
        ({"roll_up": ["Q1", "Q2"]}, "No concept of --roll-up"),
        ({"roll_up": {"a1": "the heart", "b1": "the lungs"}}, "labels or a crosswalk's targets"),
        ({"roll_up": 2, "within": "a1"}, "one that --roll-up keeps"),
        ({"roll_up": 2, "level": "span"}, "no concepts are compared"),
        ({"exclude": {"a1": "X1", "b1": "X1"}}, "one column"),
    ],
    ids=str,
)
def test_what_cannot_be_rolled_up_is_refused(protocol, cause, labelled):
    with pytest.raises(InputError, match=cause):
        labelled.evaluate(**protocol)


def test_a_crosswalk_needs_no_thesaurus_and_keeps_its_targets(caplog):
    study = Workspace.memory()
    study.add_expert({"t1": ["X:I10.1", "X:J20"], "t2": ["X:Z9"]}, name="e", strip_prefix="X:")
    study.add_algorithm({"t1": [{"concept": "I10.2", "label": "Not that of I10"}, {"concept": "J20"}]}, name="x")
    with caplog.at_level("INFO"):
        evaluation = study.evaluate(roll_up={"I10.1": "I10", "I10.2": "I10", "J20.9": "J20"})
    assert evaluation.counts("concept").select("concept", "tp", "label").rows() == [("I10", 1, None), ("J20", 1, None)]
    assert "no place for 1 of the experts' 3 concepts" in caplog.text and "no place for 1" in evaluation.methods()
    with pytest.raises(InputError, match="needs a hierarchy"):
        study.evaluate(roll_up=2)


def test_mentions_keep_their_spans_and_a_dropped_one_is_not_unlinked(tmp_path):
    gold = [mention("t", (0, 4), "a1"), mention("t", (5, 9), "m"), mention("t", (10, 14), "b1")]
    found = [mention("t", (0, 4), "a2"), mention("t", (5, 9), "b2"), mention("t", (20, 24), "b1")]
    study = study_of({"e": gold}, {"x": found}, write_thesaurus(tmp_path, WORKED_PARENTS))
    assert counts(study, level="mention", roll_up=2)[:3] == (2, 1, 2)
    assert counts(study, level="mention", roll_up=2, several="any")[:3] == (2, 1, 1)
    assert counts(study, level="link", roll_up=2)[:3] == (2, 0, 2)
    assert counts(study, level="mention", roll_up=["A"], unlinked="count")[:3] == (1, 0, 1)
    assert counts(study, level="mention", exclude=["a2", "b1", "b2"], unlinked="count")[:3] == (0, 0, 3)


def test_judgements_are_about_what_was_judged(small):
    """On t3, b1 is wrong but b2 still gives B. On t4, a1 was all that gave A. On t5, b1 is right and so is B."""
    small.add_judgements([("t3", "b1", 0), ("t4", "a1", 0), ("t5", "b1", 1), ("t2", "A", 0)], name="j")
    assert counts(small, roll_up=2, judged=True)[:3] == (5, 1, 1)


def test_a_branch_grades_and_training_follow_the_roll_up(small, tmp_path):
    assert counts(small, roll_up=2, within="B") == (2, 2, 0, 2)
    by_hand = study_of(
        {"e": {"t1": ["A", "B"], "t2": ["A"], "t3": ["A", "B"], "t4": ["A"], "t5": [], "t6": []}},
        {"x": {"t1": {"A": 0.9, "B": 0.35}, "t2": {"A": 0.7, "B": 0.2}, "t3": {"B": 0.8}, "t5": {"B": 0.5}}},
    )
    training = {"u": ["a1", "a2"], "v": ["m"], "w": ["a1"], "x": ["R"]}
    expected = value(by_hand.evaluate(training={"u": ["A"], "v": ["A", "B"], "w": ["A"], "x": ["R"]}), "psp@1")
    assert value(small.evaluate(roll_up=2, training=training), "psp@1") == pytest.approx(expected)
    graded = [{"text": "t", "concept": c, "grade": grade} for c, grade in (("a1", 1), ("a2", 3), ("b1", 1))]
    study = study_of({"e": graded}, {"x": {"t": ["A"]}}, write_thesaurus(tmp_path, WORKED_PARENTS))
    assert counts(study, roll_up=2, min_grade=2)[:3] == (1, 0, 0)


def test_saved_counts_and_the_signature_follow_the_content_of_the_file(small, write):
    first = small.evaluate(roll_up=write("slim.txt", "A\nB\n"))
    first.save()
    second = small.evaluate(roll_up=write("slim.txt", "A\n"))
    assert second.counts().row(0)[1:4] == (2, 0, 2) and first.signature != second.signature
    assert second.protocol["roll-up"] == "slim.txt"


def test_a_study_file_keeps_a_depth_and_finds_a_file(command, small_store, write, monkeypatch):
    write("sub/walk.tsv", "a\tX1\nb\tX1\nz\tX1\nc\tX2\n"), write("sub/not.txt", "z\n")
    flags = "--roll-up", "sub/walk.tsv", "--exclude", "sub/not.txt", "--write-study", "sub/s.toml"
    command("run", "-e", "gold.tsv", "bm25_k1.2.tsv", *flags, "-o", "r.xlsx")
    monkeypatch.chdir("sub")
    assert command("counts", "--study", "s.toml", "--format", "csv").stdout.endswith(",1,0,1,\n")


@pytest.mark.long
def test_the_three_characters_of_icd_10_cm(corpora):
    study = Workspace.memory()
    study.add_thesaurus(corpora / "icd10cm/icd10cm_tabular_2021.xml.gz")
    gold, found = {"t": ["E11.9", "E11.65", "S72.001A", "I10"]}, {"t": ["E11.8", "S72.91XA", "I11.0", "C50.911"]}
    ours, theirs = ({code[:3] for code in side["t"]} for side in (found, gold))
    assert counts(study_of({"e": gold}, {"x": found}, workspace=study), roll_up=3)[:3] == (
        len(ours & theirs),
        len(ours - theirs),
        len(theirs - ours),
    )


def test_an_id_without_a_digit_may_have_its_label_behind_it(write):
    study = study_of(
        {"e": {"t": ["X:a"]}}, {"x": {"t": ["X:b"]}}, write("t.csv", "id,parents\nX:R,\nX:a,X:R\nX:b,X:R\n")
    )
    assert counts(study, roll_up=write("slim.txt", "X:R ! the root\nX:b ! a leaf\n"))[:3] == (0, 1, 1)


def test_an_algorithm_may_give_a_crosswalks_targets(small):
    crosswalk, picks = {"a1": "P", "a2": "P", "b1": "Q"}, {"t1": ["P"], "t2": ["Q"]}
    small.add_algorithm(picks, name="coarse")
    with pytest.raises(InputError, match="--roll-up if they are a crosswalk's targets"):
        small.evaluate()
    assert counts(small, roll_up=crosswalk, algorithms="coarse")[:3] == (1, 1, 4)
    small.add_algorithm(picks, name="coarse", fold="none")
    assert counts(small, roll_up=crosswalk, algorithms="coarse")[:3] == (1, 1, 4)


def test_a_sheet_has_the_concepts_as_they_were_chosen(small, tmp_path):
    """Rolled up, A is missed on t3 and t4, where the experts chose m and a1. B is a false alarm on t2 and t5."""
    sheet = read_tsv(small.evaluate(roll_up=2).review(tmp_path / "s.tsv", outcome=["fp", "fn"]))
    pairs = sorted((row["text"], row["concept"]) for row in sheet)
    assert pairs == [("t2", "b2"), ("t3", "m"), ("t4", "a1"), ("t5", "b1")]
    small.add_judgements([(*pair, 0) for pair in pairs], name="j", strict=True)
    assert counts(small, roll_up=2, judged=True)[:3] == (4, 2, 0)
    with pytest.raises(InputError, match="--sample is of the concepts as they were chosen"):
        small.evaluate(roll_up=2).review(tmp_path / "s.tsv", sample=1)


def test_nothing_is_combined_that_the_exclusion_would_drop_again(small):
    with pytest.raises(InputError, match="Picks roll up to 'A'"):
        small.evaluate(roll_up=2, exclude=["A"]).combine(vote=1)
    with pytest.raises(InputError, match="'A', which the crosswalk would map again"):
        small.evaluate(roll_up={"a1": "A", "a2": "A", "A": "R"}).combine(vote=1)


def test_nothing_is_combined_that_would_be_read_back_as_a_label(labelled, write):
    crosswalk = write("to.csv", "concept,target\na1,Cardiac\nb1,Pulmonary\nb2,Apex")
    with pytest.raises(InputError, match="'Apex', which the thesaurus takes for 'b2'"):
        labelled.evaluate(roll_up=crosswalk).combine(vote=1)


def test_a_listed_concept_with_none_below_it_is_a_branch(labelled):
    by_branch = labelled.evaluate(roll_up=["A:1", "B:1", "b2"]).counts(breakdown="branch")
    assert sorted(by_branch.select("group", "fp", "fn").rows()) == [("Heart parts", 0, 1), ("Lung parts", 1, 1)]


def test_a_definitions_distant_genus_does_not_shorten_a_depth(write):
    links = {1: "", 2: "is_a: GO:1", 3: "is_a: GO:2\nintersection_of: GO:1", 4: "intersection_of: GO:2"}
    terms = "".join(f"[Term]\nid: GO:{n}\n{own}\n" for n, own in links.items())
    study = study_of({"e": {"t": ["GO:3"]}}, {"x": {"t": ["GO:4"]}}, write("go.obo", terms))
    assert counts(study, roll_up=2) == (1, 0, 0, 1)


def test_a_study_file_keeps_a_list_that_is_called_like_a_depth(command, write, quick_reports):
    write("3", "A\n")
    write("one.txt", "a2\n")
    write("gold.csv", "text,concept\nt,a1\nt,b1\n")
    write("x.csv", "text,concept\nt,a2\n")
    given = ["-t", write_thesaurus(Path(), WORKED_PARENTS), "-e", "gold.csv", "x.csv", "--roll-up", "./3"]
    command("run", *given, "--write-study", "s.toml")
    assert ",1,0,0," in command("counts", "--study", "s.toml", "--format", "csv").stdout
    write("d.toml", Path("s.toml").read_text() + '[dataset.one]\nprotocol.exclude = "{dataset}.txt"\n')
    assert ",0,0,1," in command("counts", "--study", "d.toml", "--dataset", "one", "--format", "csv").stdout
