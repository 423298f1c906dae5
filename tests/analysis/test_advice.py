"""`advise` and `combine`. Each `how` is run as it stands, and compared with a plain calculation."""

import csv
import html
import io
import random
import re
import shlex
import shutil
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from mention_studies import WORKED_MENTIONS, mention
from repetitions import times
from scipy.stats import bootstrap
from studies import WORKED_PARENTS, RandomStudy, f1_of, read_tsv, steps_up, study_of, write_thesaurus

from benchmarks.simulated_advice import advised, break_even, independent_errors, lesser_copies, ten_always_wrong
from evalgraph import InputError, Workspace
from evalgraph.analysis.advice.recipes import Recipe
from evalgraph.exchange.protocol_files import with_files
from evalgraph.report.plain_changes import in_words

PARENTS = {"R": []} | {f"g{n}": ["R"] for n in range(5)} | {f"c{n}": [f"g{n % 5}"] for n in range(30)} | {"bad": ["R"]}


def picks_of(chance, gold, recall):
    """Hits score higher. It also picks the parents of some, and `bad` on half of the texts."""
    picks = {f"c{chance.randrange(30)}": 0.7 * chance.random() for _ in range(3)}
    for concept in (one for one in gold if chance.random() < recall):
        picks |= {concept: 0.3 + 0.7 * chance.random()}
        picks |= {PARENTS[concept][0]: 0.9} if chance.random() < 0.4 else {}
    return {
        concept: round(score, 3)
        for concept, score in (picks | ({"bad": 0.95} if chance.random() < 0.5 else {})).items()
    }


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    chance, folder = random.Random(0), tmp_path_factory.mktemp("advice")
    gold = {f"t{n}": [f"c{n}" for n in chance.sample(range(30), 3)] for n in range(60)}
    runs = {
        name: {text: picks_of(chance, own, recall) for text, own in gold.items()}
        for name, recall in (("-a b", 0.85), ("x", 0.7), ("y", 0.6))
    }
    study = study_of({"e": gold}, runs, write_thesaurus(folder, PARENTS), Workspace.open(folder / "s"))
    (folder / "texts.csv").write_text("id,split\n" + "".join(f"t{n},{'dev' if n % 2 else 'test'}\n" for n in range(60)))
    study.add_texts(folder / "texts.csv")
    return gold, runs, folder / "s"


def micro_f1(gold, picks):
    hits = sum(len(set(gold[text]) & set(picks[text])) for text in gold)
    return 2 * hits / sum(len(gold[text]) + len(picks[text]) for text in gold)


def cut(picks, threshold=None, top=None, without=()):
    best_first = sorted((one for one in picks.items() if one[0] not in without), key=lambda one: -one[1])
    return {concept: score for concept, score in best_first[:top] if threshold is None or score >= threshold}


def by_hand(words, runs, top, without):
    """Return what the arguments of `combine` ask for."""
    values = dict(pairwise(words))
    weights = dict(words[n + 1].rsplit("=", 1) for n, word in enumerate(words) if word == "--weight")
    names, found = sorted(weights) or [word for word in words if word in runs], {}
    for text in runs["x"]:
        sums = Counter()
        for name in names:
            for concept, score in cut(runs[name][text], top=top, without=without).items():
                sums[concept] += float(weights[name]) * score if weights else 1
        kept = cut(
            {c: round(s, 9) for c, s in sums.items()}, float(values.get("--vote") or values.get("--least-score", 0))
        )
        above = {one for concept in kept for one in steps_up(PARENTS, concept) if one != concept}
        found[text] = {c: s for c, s in kept.items() if c not in above or "--specific" not in words}
    return found


def rows_of(printed):
    return list(csv.DictReader(io.StringIO(printed.stdout)))


@pytest.mark.parametrize("top", [None, 4])
def test_each_how_runs_as_it_stands_and_gives_what_a_plain_calculation_gives(made, command, top):
    gold, runs, store = made
    own, given = "-a b", ["--store", store, *(["--top", top] if top else [])]
    advice = rows_of(command("advise", *given, "--format", "csv"))
    assert [row["change"] for row in advice] == ["threshold", "top", "exclude", "ancestors", "vote", "sum", "together"]
    before = micro_f1(gold, {text: cut(picks, top=top) for text, picks in runs[own].items()})
    for row in (row for row in advice if row["how"]):
        assert float(row["before"]) == pytest.approx(before)
        *first, last = (shlex.split(step) for step in row["how"].split(" && "))
        for step in first:
            command(*step[1:])
        without = Path("a-b-exclude.txt").read_text().split() if first else ()
        assert not first or "bad" in without
        if "combine" in last:
            command(*last[1:])
            found = {text: {} for text in gold}
            for line in (line for line in read_tsv(last[last.index("-o") + 1]) if line["concept"]):
                found[line["text"]][line["concept"]] = float(line["score"])
            expected = by_hand(last, runs, top, without)
            assert found == expected
        else:
            cuts = {
                flag[2:]: last[n + 1].split("=")[1]
                for n, flag in enumerate(last[:-1])
                if last[n + 1].startswith(f"{own}=")
            }
            at = float(cuts.get("threshold", 0)), int(cuts.get("top", top or 99))
            expected = {text: cut(picks, *at, without) for text, picks in runs[own].items()}
            ranking = rows_of(command(*(last[1:] if first else ["ranking", *given, *last]), "--format", "csv"))
            assert [float(one["value"]) for one in ranking if own in one["algorithm"]] == [
                pytest.approx(micro_f1(gold, expected))
            ]
    assert {row["change"] for row in advice if row["helps"] == "true"} >= {"exclude", "ancestors", "together"}


def test_a_threshold_is_chosen_on_the_other_folds(made):
    gold, runs, store = made
    fold = dict(zip(gold, np.random.default_rng(3).permutation(60) % 5, strict=True))
    scores = sorted({score for picks in runs["x"].values() for score in picks.values()}, reverse=True)

    def best(held_out):
        others = {text: own for text, own in gold.items() if fold[text] != held_out}
        return max(scores, key=lambda at: micro_f1(others, {text: cut(runs["x"][text], at) for text in others}))

    chosen = [best(held_out) for held_out in range(6)]
    row = Workspace.open(store).evaluate().advise("x", seed=3).row(0, named=True)
    assert row["after"] == pytest.approx(micro_f1(gold, {t: cut(runs["x"][t], chosen[fold[t]]) for t in gold}))
    assert row["how"] == f"--threshold x={chosen[5]}"


@pytest.mark.parametrize(
    "options",
    [
        *("", "--rank-by f1@2 --average text", "--tune top", "--tune top --rank-by recall --threshold 0.2"),
        *("--roll-up 2", "--roll-up 2 --tune top", "--convention trec --top 2"),
    ],
)
def test_under_tune_on_each_how_gives_the_promised_figure_exactly(made, command, options):
    shutil.copytree(made[2], "s")
    given = ["--store", "s", "--tune-on", "split=dev", *options.split(), "--format", "csv"]

    def figure(name, *line):
        return next(float(row["value"]) for row in rows_of(command(*line)) if row["algorithm"] == name)

    before = figure("x", "ranking", *given)
    for row in (row for row in rows_of(command("advise", "x", *given)) if row["how"]):
        *first, last = (shlex.split(step, comments=True) for step in row["how"].split(" && "))
        for step in first:
            command(*step[1:])
        if "combine" in last:
            command(*last[1:])
            command("add", "algorithm", last[last.index("-o") + 1], "--name", "new", "--store", "s")
            after = figure("new", "ranking", *given)
            command("remove", "new", "--store", "s")
        else:
            after = figure("x", *([*last[1:], "--format", "csv"] if first else ["ranking", *given, *last]))
        assert (float(row["before"]), float(row["after"])) == pytest.approx((before, after)), row


@pytest.mark.parametrize("options", ["", "--roll-up 2", "--tune top", "--roll-up 2 --tune top"])
def test_a_vote_and_a_list_go_together_under_any_roll_up_and_tuning(command, options):
    """Each algorithm has errors of its own, which a vote removes, and all pick `bad`, which only a list does."""
    chance, groups = random.Random(4), [f"g{n}" for n in range(60)]
    parents = {"R": [], "junk": ["R"], "bad": ["junk"]} | {g: ["R"] for g in groups} | {f"{g}c": [g] for g in groups}
    gold = {f"t{n}": [f"{one}c" for one in chance.sample(groups, 3)] for n in range(80)}

    def picks(own):
        found = [*(one for one in own if chance.random() < 0.9), *(f"{one}c" for one in chance.sample(groups, 2))]
        return {concept: round(chance.random(), 2) for concept in (*found, "bad")}

    runs = {name: {text: picks(own) for text, own in gold.items()} for name in "xyz"}
    study = study_of({"e": gold}, runs, write_thesaurus(Path(), parents), Workspace.open("s"))
    Path("texts.csv").write_text("id,split\n" + "".join(f"t{n},{'dev' if n % 2 else 'test'}\n" for n in range(80)))
    study.add_texts("texts.csv")
    given = ["--store", "s", "--tune-on", "split=dev", *options.split(), "--format", "csv"]
    advice = {row["change"]: row for row in rows_of(command("advise", "x", *given))}
    first, last = (shlex.split(step)[1:] for step in advice["together"]["how"].split(" && "))
    assert last[0] == "combine" and "--exclude" in last
    command(*first), command(*last), command("add", "algorithm", "x-together.tsv", "--store", "s")
    (value,) = (float(row["value"]) for row in rows_of(command("ranking", *given)) if "together" in row["algorithm"])
    assert float(advice["together"]["after"]) == pytest.approx(value)
    assert value > max(float(advice[name]["after"]) for name in ("vote", "exclude"))


@pytest.mark.parametrize(
    ("values", "measure"),
    [
        ({"exclude": ["c1", "g2"]}, "f1"),
        ({"roll_up": {f"c{n}": f"kind {n % 7}; or so" for n in range(30)}}, "f1"),
        ({"roll_up": ["g0", "g1", "c2", "bad"], "exclude": {"c3"}}, "f1"),
        ({"training": {f"old {n}": [f"c{one}" for one in range(n)] for n in range(20)}}, "psp@3"),
    ],
)
def test_a_how_names_files_for_the_values_that_python_gave(made, command, values, measure):
    advice = Workspace.open(made[2]).evaluate(tune_on="split=dev", threshold={"x": 0.01}, **values)
    advice = advice.advise("x", rank_by=measure).drop_nulls("how")
    commands = advice.filter(advice["how"].str.starts_with("evalgraph")).select("how", "after")
    assert commands["how"].str.contains("evalgraph ranking").any()
    for how, after in commands.iter_rows():
        *first, last = (shlex.split(step, comments=True)[1:] for step in how.split(" && "))
        for step in first:
            command(*step)
        if last[0] == "ranking":
            rows = rows_of(command(*last, "--format", "csv"))
            assert next(float(row["value"]) for row in rows if row["algorithm"] == "x") == pytest.approx(after)
        else:
            command(*last)


def test_weights_that_python_gave_are_saved_for_a_command(made, command):
    weights = {concept: n / 7 for n, concept in enumerate(PARENTS)}
    evaluation = Workspace.open(made[2]).evaluate(information=weights)
    words = [word for one in with_files(evaluation._scored, evaluation._arguments) for word in one.words]
    rows = rows_of(command("ranking", *words, "--rank-by", "smin", "--format", "csv"))
    assert [float(row["value"]) for row in rows] == pytest.approx(evaluation.ranking(rank_by="smin")["value"].to_list())


def test_under_a_roll_up_the_list_names_picks_and_spares_what_others_still_stand_for(write, command):
    """`odd` is below two groups that are never gold, and `off` below one that `fine` is right about."""
    parents = {"R": [], "odd": ["B", "C"], "off": ["A"], "fine": ["A"], "both": ["A", "C"], "rare": ["B"]}
    parents |= {group: ["R"] for group in "ABCD"} | {"other": ["D"]}
    gold = {f"t{n}": ["fine" if n % 2 else "other"] for n in range(40)}
    picks = {text: {"odd": 0.9, "both" if own == ["fine"] else "off": 0.8, own[0]: 0.5} for text, own in gold.items()}
    picks["t0"]["rare"] = 0.7
    study_of({"e": gold}, {"x": picks}, write_thesaurus(Path(), parents), Workspace.open("s"))
    given = ["--store", "s", "--roll-up", "2", "--format", "csv"]
    listed = rows_of(command("advise", "--show", "exclude", *given))
    assert [(row["concept"][-3:], row["tp"], row["fp"]) for row in listed] == [("odd", "0", "40"), ("off", "0", "20")]
    (row,) = (row for row in rows_of(command("advise", *given)) if row["change"] == "exclude")
    # All 40 groups are found. `both` leaves C as a false alarm on 20 texts, and `rare` leaves B on one.
    assert float(row["after"]) == pytest.approx(80 / (80 + 21)) and row["helps"] == "true"
    first, last = (shlex.split(step)[1:] for step in row["how"].split(" && "))
    command(*first)
    assert float(rows_of(command(*last, "--format", "csv"))[0]["value"]) == pytest.approx(80 / (80 + 21))


@pytest.mark.parametrize("protocol", [{}, {"threshold": ["y=0.1", "x=0.01"], "exclude": ["c1"], "roll_up": 2}])
def test_for_a_study_in_memory_each_how_is_python_that_gives_the_promised_figure(made, tmp_path, monkeypatch, protocol):
    monkeypatch.chdir(tmp_path)
    gold, runs, store = made
    study = study_of({"e": gold}, runs, write_thesaurus(tmp_path, PARENTS))
    study.add_texts(store.parent / "texts.csv")
    evaluation = study.evaluate(tune_on="split=dev", tune="top", **protocol)
    advice = evaluation.advise("x", rank_by="f1@3").drop_nulls("how")
    assert {"exclude", "vote", "sum"} <= set(advice["change"])
    for how, after in advice.select("how", "after").iter_rows():
        found, name = [eval(step, {"evaluation": evaluation}) for step in how.split("; ")][-1], "x"
        if ".combine(" in how:
            study.add_algorithm(found, name=(name := "new"))
            found = study.evaluate(tune_on="split=dev", tune="top", **protocol).ranking(rank_by="f1@3")
            study.remove(name)
        assert found.filter(algorithm=name)["value"].item() == pytest.approx(after), how


@pytest.mark.parametrize("protocol", [{"unlinked": "count"}, {"convention": "gerbil"}])
def test_the_list_removes_just_what_was_promised_where_the_protocol_renames_picks(protocol, tmp_path):
    """`Bad` is spelt otherwise in the gold, and no list can name the mentions that have no concept."""
    good, bad = (f"http://dbpedia.org/resource/{name}" for name in ("Good", "Bad"))
    picks = [(0, good), (10, "https://en.wikipedia.org/wiki/Bad"), (20, "NIL")]
    texts, columns = [f"t{n}" for n in range(20)], ("text", "start", "end", "concept")
    gold, found = (
        [dict(zip(columns, (text, at, at + 5, concept), strict=True)) for text, at, concept in rows]
        for rows in ([("t0", 30, bad), *((t, 0, good) for t in texts)], [(t, *one) for t in texts for one in picks])
    )
    study = Workspace.memory()
    study.add_expert(gold, name="e")
    study.add_algorithm(found, name="x", fold="none")
    evaluation = study.evaluate(level="mention", **protocol)
    evaluation.advise(show="exclude", output=tmp_path / "list.txt")
    after = evaluation.advise().filter(change="exclude")["after"].item()
    assert after == pytest.approx(evaluation.changed(exclude=tmp_path / "list.txt").ranking()["value"].item())
    assert after > evaluation.ranking()["value"].item()


def test_a_how_takes_the_place_of_a_cut_that_the_command_has(made, command):
    given = ["--store", made[2], "--threshold", "x=0.01", "--format", "csv"]
    words = shlex.split(rows_of(command("advise", "x", *given))[0]["how"])
    assert words[:3] == ["evalgraph", "ranking", "--threshold"] and "x=0.01" not in words
    command(*words[1:])


@pytest.fixture
def study_file(write, monkeypatch, tmp_path):
    """The picks of `bad` are always wrong, and every other mention is a character too long."""
    monkeypatch.chdir(tmp_path)
    head, texts = "text,concept,start,end\n", range(30)
    write("gold.csv", head + "".join(f"t{n},c{k},{10 * k},{10 * k + 4}\n" for n in texts for k in range(1 + n % 3)))
    write("x.csv", head + "".join(f"t{n},c0,0,{4 + n % 2}\nt{n},bad,50,55\nt{n},d{n},60,65\n" for n in texts))
    write("texts.csv", "id,split\n" + "".join(f"t{n},{'dev' if n < 15 else 'test'}\n" for n in texts))
    inputs = 'expert = "gold.csv"\nalgorithm = "x.csv"\ntexts = "texts.csv"\n'
    return lambda lines: write("s.toml", f'{inputs}[protocol]\ntune_on = "split=dev"\nlevel = "mention"\n{lines}')


@pytest.mark.parametrize(
    ("lines", "flags"),
    [
        ("", "--level text"),
        ('match = "overlap"', "--match exact"),
        ("slack = 2", "--slack 0"),
        ('[report]\nrank_by = "f2"', "--rank-by f1"),
        ('[report]\naverage = "text"', "--level text --average micro"),
    ],
)
def test_a_how_keeps_a_flag_that_puts_a_default_back(study_file, command, lines, flags):
    advice = rows_of(command("advise", "--study", study_file(lines), *flags.split(), "--format", "csv"))
    (row,) = (row for row in advice if row["change"] == "exclude")
    first, last = (shlex.split(step)[1:] for step in row["how"].split(" && "))
    command(*first)
    assert float(rows_of(command(*last, "--format", "csv"))[0]["value"]) == pytest.approx(float(row["after"]))


@pytest.mark.parametrize("further", [["y.csv"], ["--nil", "d3"], ["y.csv", "--level", "text"]])
def test_a_how_in_a_study_files_table_runs_though_run_was_given_more(study_file, command, quick_reports, further):
    study = study_file('[[advise]]\noutput = "advice.csv"')
    Path("y.csv").write_text(Path("x.csv").read_text().replace(",d1", ",c1"))
    command("run", "--study", study, *further)
    (row,) = (row for row in csv.DictReader(Path("advice.csv").read_text().splitlines()) if row["change"] == "exclude")
    first, last = (shlex.split(step)[1:] for step in row["how"].split(" && "))
    command(*first)
    assert float(rows_of(command(*last, "--format", "csv"))[0]["value"]) == pytest.approx(float(row["after"]))


def test_the_study_file_that_is_saved_for_a_how_leaves_out_the_annotator(study_file, command, quick_reports, write):
    annotator = '[[algorithm]]\npath = "x.csv"\nannotator = "annif:http://localhost/v1?key=hidden"\n'
    study = study_file(f'{annotator}[[advise]]\noutput = "advice.csv"')
    write("s.toml", Path(study).read_text().replace('algorithm = "x.csv"\n', ""))
    command("run", "--study", study, "--nil", "d3")
    saved = re.search(r"--study (\S+)", Path("advice.csv").read_text())[1]
    assert "x.csv" in Path(saved).read_text() and "hidden" not in Path(saved).read_text()


def test_a_how_is_python_where_the_study_file_was_given_an_input_from_python(study_file):
    gold = [{"expert": "e", **mention(f"t{n}", (0, 4), "c0")} for n in range(30)]
    advice = Workspace.memory().run(experts=gold, study=study_file("")).advise().filter(change="exclude")
    assert advice["how"].item().startswith("evaluation.advise('x'")


def test_the_reports_commands_name_the_study_file_and_not_its_folder(study_file, command, tmp_path):
    command("run", "--study", study_file('exclude = ["d1"]'), "-o", "r.html")
    page = html.unescape(Path("r.html").read_text())
    steps = re.search(r"<code>(evalgraph advise .*?)</code>", page)[1].split(" && ")
    assert str(tmp_path) not in page and len(steps) == 2
    for step in steps:
        command(*shlex.split(step)[1:])


def test_a_top_comes_with_the_threshold_that_was_tuned_for_it(write, command, quick_reports):
    """The first pick is right and the others never are, and no one threshold tells them apart."""
    chance = random.Random(1)
    firsts = {f"t{n}": round(chance.uniform(0.2, 1), 3) for n in range(40)}
    picks = "".join(f"{text},a,{at}\n{text},b,{at - 0.01}\n{text},c,{at - 0.02}\n" for text, at in firsts.items())
    write("x.csv", f"text,concept,score\n{picks}")
    write("gold.csv", "text,concept\n" + "".join(f"{text},{'a' if at > 0.3 else 'z'}\n" for text, at in firsts.items()))
    write("texts.csv", "id,split\n" + "".join(f"t{n},{'dev' if n % 2 else 'test'}\n" for n in range(40)))
    write("s.toml", 'expert = "gold.csv"\nalgorithm = "x.csv"\ntexts = "texts.csv"\n[report]\noutput = "r.html"\n')
    given = ["--study", "s.toml", "--tune-on", "split=dev", "--format", "csv"]
    assert "--study s.toml" in Workspace.memory().run(study="s.toml").advise()["how"].str.join(" ").item()
    (row,) = (row for row in rows_of(command("advise", *given)) if row["change"] == "top")
    assert "--threshold" in row["how"] and "--top x=1" in row["how"]
    assert rows_of(command("ranking", *given, *shlex.split(row["how"])))[0]["value"] == row["after"]


@pytest.mark.long
def test_a_planted_gain_is_found_and_none_is_made_up():
    rng = np.random.default_rng(2)
    found = advised(rng, ten_always_wrong, 300)["exclude"]
    assert found.helps and found.recipe.excluded >= set(range(400, 410))
    assert advised(rng, independent_errors, 300)["vote"].helps
    for kind in (break_even, lesser_copies):
        studies = [advised(rng, kind, 60) for _ in range(times(20, 300))]
        assert np.mean([any(one.helps for one in changes.values()) for changes in studies]) <= 0.05


def test_what_each_kind_of_error_is_worth(worked):
    rows = worked.evaluate().advise(show="worth").select("kind", "before", "after").rows()
    assert {kind: round(after, 6) for kind, _, after in rows} == {
        "missed": 0.705882,
        "broader": 0.571429,
        "unrelated": 0.5,
        "sibling": 0.461538,
    }
    assert {round(before, 6) for _, before, _ in rows} == {0.428571}


def test_each_miss_is_mended_once_also_by_a_false_alarm_that_is_nearer_to_a_hit(tmp_path):
    """On t1, m is a sibling of the hit a1 and of the miss b1. On t2, two siblings stand for one miss."""
    gold, found = {"t1": ["a1", "b1"], "t2": ["a1"]}, {"t1": ["a1", "m"], "t2": ["a2", "m"]}
    study = study_of({"e": gold}, {"x": found}, write_thesaurus(tmp_path, WORKED_PARENTS))
    assert study.evaluate().advise(show="worth").select("kind", "errors", "after").rows() == [("sibling", 3, 1.0)]


def test_what_each_kind_of_error_is_worth_for_mentions():
    """It has 1 hit, 5 false alarms and 5 misses. Two overlap the same miss, of which one can take the other."""
    study = study_of({"e": WORKED_MENTIONS[0]}, {"x": WORKED_MENTIONS[1]})
    after = dict(study.evaluate(level="mention").advise(show="worth").select("kind", "after").rows())
    expected = {"boundary": (3, 3, 3), "wrong-concept": (2, 4, 4), "spurious": (1, 3, 5), "missed": (3, 5, 3)}
    assert after == {kind: pytest.approx(f1_of(*counts)) for kind, counts in expected.items()}


def test_the_texts_needed_follow_from_the_paired_bootstrap_error(made):
    gold, runs, store = made
    evaluation = Workspace.open(store).evaluate()
    counts = {
        name: np.array([(2 * len(set(gold[t]) & set(own[t])), len(gold[t]) + len(own[t])) for t in gold])
        for name, own in runs.items()
    }

    def lead(texts):
        ours, theirs = (np.divide(*counts[name][texts].sum(axis=0)) for name in ("-a b", "y"))
        return ours - theirs

    error = bootstrap([np.arange(60)], lead, n_resamples=3000, method="basic", random_state=0).standard_error
    row = evaluation.advise("y", show="texts-needed", difference=0.01).row(0, named=True)
    assert (row["texts"], row["least"]) == (60, pytest.approx(2.8 * error, rel=0.05))
    assert row["needed"] == pytest.approx(60 * (2.8 * error / 0.01) ** 2, rel=0.1)
    tied = evaluation.ranking().filter(tier=1)["algorithm"][1:].to_list()
    assert evaluation.advise(show="texts-needed")["algorithm"].to_list() == tied


@pytest.mark.parametrize("seed", range(times(3, 40)))
def test_a_vote_is_the_naive_one_under_any_cut(seed, tmp_path):
    case = RandomStudy.of(seed)
    study, protocol = case.load(tmp_path), next(case.protocols(seed, 1))
    texts = {text for own in case.algorithms.values() for text in own}
    votes = Counter((t, c) for name in case.algorithms for t in texts for c in case.predictions(name, t, **protocol))
    rows = study.evaluate(**protocol).combine(vote=2)
    assert set(rows["text"]) == texts
    assert {(t, c): score for t, c, score in rows.drop_nulls().rows()} == {
        pair: n for pair, n in votes.items() if n > 1
    }


def test_repeats_have_one_vote_and_their_mean_score():
    picks = [(1, "a", 0.9), (1, "b", 0.6), (2, "a", 0.6), (3, "c", 0.3)]
    study = study_of({"e": {"t": ["a"]}}, {"plain": {"t": ["b", "c"]}})
    study.add_algorithm([{"algorithm": "net", "seed": n, "text": "t", "concept": c, "score": s} for n, c, s in picks])
    assert study.evaluate().combine(vote=1).rows() == [("t", "a", 1), ("t", "b", 1), ("t", "c", 1)]
    summed = study.evaluate().combine(weight={"net": 2, "plain": 0.5})
    assert summed.rows() == [("t", "a", 1.0), ("t", "b", 0.9), ("t", "c", 0.7)]


@pytest.mark.parametrize(("level", "counts"), [("mention", (1, 0, 2)), ("span", (2, 0, 1))])
def test_combined_mentions_are_read_back_with_their_spans(level, counts, tmp_path):
    split = [[5, 7], [9, 12]]
    gold = [mention("t 1", (0, 4), "A"), mention("t 1", split, "B"), mention("t2", (0, 3), "C")]
    first = [mention("t 1", (0, 4), "A"), mention("t 1", split, "B"), mention("t2", (4, 6), "C")]
    second = [mention("t 1", (0, 4), "C"), mention("t 1", split, "B"), mention("t2", (5, 8), "C")]
    study = study_of({"e": gold}, {"x": first, "y": second})
    study.evaluate(level=level).combine(vote=2, output=tmp_path / "both.csv")
    found = study_of({"e": gold}, {"both": tmp_path / "both.csv"}).evaluate(level=level).counts()
    assert found.select("tp", "fp", "fn").row(0) == counts


def test_a_combination_of_token_files_is_read_beside_them_with_no_option(write, command, quick_reports):
    def tagged(name, *tags):
        tokens = ("@Ann", "met", "Bob", "Lee", "in", "Rome")
        return write(name, "".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, tags, strict=True)))

    gold = tagged("g.conll", "B-PER", "O", "B-PER", "I-PER", "O", "B-LOC")
    first = tagged("x.conll", "B-PER", "O", "B-PER", "I-PER", "B-LOC", "O")
    second = tagged("y.conll", "B-PER", "O", "B-PER", "I-PER", "B-LOC", "B-LOC")
    command("add", "expert", gold), command("add", "algorithm", first, second)
    command("combine", "--vote", 2, "--level", "span", "-o", "both.tsv")
    (row,) = rows_of(command("run", "-e", gold, "both.tsv", "--level", "span", "--format", "csv"))
    assert (row["tp"], row["fp"], row["fn"]) == ("2", "1", "1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("combine -o v.tsv", "Give either"),
        ("combine --vote 1 --weight x=1 -o v.tsv", "Give either"),
        ("combine x y --vote 3 -o v.tsv", "needs as many"),
        ("combine x x --vote 1 -o v.tsv", "named twice"),
        ("combine x z --vote 1 -o v.tsv", "'z' names no algorithm"),
        ("combine x y --weight x=1 -o v.tsv", "but not both"),
        ("combine --weight x=0 -o v.tsv", "above 0"),
        ("combine --weight 2 -o v.tsv", "NAME=W"),
        ("combine --vote 1 -o v.json", "end its name in"),
        ("combine --vote 1 -o mine.tsv", "would be lost"),
        ("advise z", "'z' names no algorithm"),
        ("advise --rank-by ap", "cannot be tested"),
        ("advise --difference 0.1", "is for --show texts-needed"),
        ("advise --show texts-needed --difference 0", "above 0"),
        ("advise --show exclude -o mine.tsv", "would be lost"),
    ],
)
def test_what_cannot_be_done_is_refused(line, cause, made, command, write):
    write("mine.tsv", "text\tconcept\n")
    assert cause in command(*line.split(), "--store", made[2], status=1).stderr


def test_distances_are_not_summed():
    study = study_of({"e": {"t": ["a"]}}, {"x": {"t": {"a": -0.1, "b": -2}}, "y": {"t": {"c": 1}}})
    with pytest.raises(InputError, match="scores below 0"):
        study.evaluate().combine(weight={"x": 1, "y": 1})


def test_the_verdict_and_the_brief_page_name_the_best_change_or_none(made, tmp_path):
    evaluation = Workspace.open(made[2]).evaluate()
    best = evaluation.advise().filter("helps").sort("after").row(-1, named=True)
    for page in (evaluation._repr_html_(), evaluation.report(tmp_path / "b.html", brief=True).read_text()):
        assert f"goes from {best['before']:.3f} to {best['after']:.3f}" in page
    exact = study_of({"e": made[0]}, {"x": {text: own[:2] for text, own in made[0].items()}}).evaluate()
    assert "No change that needs no retraining is shown to help x" in exact._repr_html_()


def test_a_threshold_on_large_scores_does_not_cut_the_vote(made, tmp_path):
    gold, runs, _ = made
    large = {name: {t: {c: 10 * s for c, s in own.items()} for t, own in run.items()} for name, run in runs.items()}
    study = study_of({"e": gold}, large, None, Workspace.open(tmp_path / "s"))
    row = study.evaluate(threshold=4).advise("x").filter(change="vote").row(0, named=True)
    words = shlex.split(row["how"], comments=True)
    voters, needed = [large[word] for word in words if word in large], int(dict(pairwise(words))["--vote"])
    votes = {text: Counter(concept for run in voters for concept in cut(run[text], 4)) for text in gold}
    due = micro_f1(gold, {text: cut(own, needed) for text, own in votes.items()})
    assert row["after"] == pytest.approx(due, abs=0.03) and "without --threshold" in row["how"]


def test_the_words_for_a_sum_give_its_weights():
    words = in_words(Recipe(members=("a", "b", "c"), weights=(1, 0.3, 1), threshold=0.2), "a", "text")
    assert words.startswith("adding 0.3 times the scores of b and the scores of c to its own")


@pytest.mark.parametrize("is_open", [True, False])
def test_no_k_is_chosen_while_the_order_is_an_open_question(is_open, tmp_path):
    gold = {f"d{n}": ["C01"] for n in range(40)}
    picks = pl.DataFrame(
        [(text, *pick) for text in gold for pick in (("C01", 4), (f"C{text}", 9), (f"X{text}", 7))],
        ["doc_id", "code", "count"],
        orient="row",
    )
    workspace = Workspace.memory()
    workspace.add_expert(gold, name="e")
    workspace.add_algorithm(picks, name="x", unused=[] if is_open else ["count"])
    evaluation = workspace.evaluate()
    # By the rows' order the first pick is always right, and by the counts never.
    after = dict(evaluation.advise().select("change", "after").iter_rows())
    assert (after.get("top"), max(after.values())) == ((None, 0.5) if is_open else (1, 1))
    evaluation.report(tmp_path / "r.html")
    assert ("There is no best k for x" in (tmp_path / "r.html").read_text()) == is_open
