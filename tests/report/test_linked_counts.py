"""One set of figures: under rankings, cuts and levels, every count on every page is the naive evaluators'."""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from urllib.parse import parse_qsl

import numpy as np
import pytest
from mention_studies import TEXTS, MentionStudy
from playwright.sync_api import expect
from repetitions import times
from studies import RandomStudy, f1_of, plain

from evalgraph import Workspace

OUTCOMES = ("tp", "fp", "fn")
# The whole numbers that lead nowhere, by table and heading.
WITHOUT_ROWS = {
    ("ranking", "Tier"),
    ("ranking", "Top"),
    ("rates", "TN"),
    ("texts-needed", "*"),
    ("matrices", "tn"),
    *(("cutoffs", heading) for heading in ("Best threshold", "Best k")),
    *(("costs", heading) for heading in ("Ratio", "Cost", "At threshold")),
    ("costs", "False alarms of predicting every concept"),
    *((ranks, "*") for ranks in ("judged-ranking", "robustness")),
    ("judges", "Both judged"),  # These are lines of the judges' sheets.
    ("finding", "Times"),  # These are lines of the input files.
}
# Each table's cells, and each run's rows. A cell with a link comes with what the explorer shows for that link.
PAGE = """async () => {
  const study = await loadStudy();
  const page = { lastOverview: {}, link: (_, ...children) => element("a", {}, ...children) };
  const [rows, texts] = [rowsView, overviewView].map((view) => view(study, page, explorerParts(study, page)));
  function followed(link) {
    page.state = new URLSearchParams(link.hash.split("?")[1]);
    const listsRows = Object.keys(study.meanings).some((name) => page.state.has(name));
    const shown = element("div", {}, (listsRows ? rows : texts)().filter(Boolean));
    const counts = [0, 0, 0];
    for (const [, row] of listsRows ? study.find(page.state) : []) counts[study.outcome[row]]++;
    return { query: String(page.state), status: shown.querySelector("[role=status]").textContent, counts };
  }
  const cells = [...document.querySelectorAll(".table[id] :is(td, thead small), .matrices td, .facts a")].map((cell) => {
    const [table, link] = [cell.closest("table"), cell.closest("a") ?? cell.querySelector("a")];
    return {
      table: cell.closest(".table")?.id.slice(6).replace(/^finding.*/, "finding") ?? (table ? "matrices" : "facts"),
      row: (table?.caption ?? cell.closest("tr")?.cells[0])?.textContent,
      name: (table?.caption ?? cell.closest("tr"))?.querySelector(".pick")?.lastChild.textContent ?? null,
      heading: table?.tHead?.rows[0].cells[cell.cellIndex]?.textContent ?? (cell.className || "tn"),
      line: cell.closest("tr")?.textContent,
      words: (link ?? cell.firstChild)?.textContent.trim() ?? "",
      link: link && (/^#explorer\\?(?!(a|text)=)/.test(link.hash) ? followed(link) : {}),
    };
  });
  const all = [...study.texts.keys()].flatMap((text) => study.rowsOf(text).map((row) =>
    [study.runs[study.algorithm[row]], study.texts[text], study.concepts[study.concept[row]] ?? null, study.outcome[row]]));
  const byText = study.algorithms.flatMap((name, n) => study.texts.map((id, text) => [name, id, ...study.countsOf(text, n)]));
  return JSON.stringify([cells, all, byText]);
}"""


@dataclass
class JudgedStudy(RandomStudy):
    """It also has repeats, an algorithm that covers few texts, judgements, and groups of texts."""

    judged: dict = None

    @classmethod
    def at(cls, folder):
        case = cls.of(5, texts=17)
        runs = {f"seeded#{n}": RandomStudy.of(n, texts=17).algorithms["scores-all"] for n in (1, 2, 3)}
        # These are two likely omissions. One repeat in three chose the first, and two chose the second.
        for rows in (*case.algorithms.values(), runs["seeded#1"]):
            rows["t0"] += [("c3", 1.0), ("c4", 1.0)]
        runs["seeded#2"]["t0"] += [("c4", 1.0)]
        study = case.load(folder, Workspace.open(folder / "s"))
        case.algorithms |= runs | {"thin": {"t0": [("c2", 0.5), ("c9", 0.4)]}}
        rows = [
            {"algorithm": name.partition("#")[0], "seed": name.partition("#")[2], "text": t, "concept": c, "score": s}
            for name in runs
            for t, own in runs[name].items()
            for c, s in own or [(None, None)]
        ]
        study.add_algorithm(rows)
        study.add_algorithm({"t0": {"c2": 0.5, "c9": 0.4}}, name="thin")
        alarms = sorted({(text, concept) for _, text, concept, outcome in case.cells() if outcome == 1})
        case.judged = {pair: n % 3 / 2 for n, pair in enumerate([pair for pair in alarms if pair[0] != "t0"][::3])}
        for judge in ("j", "k"):
            study.add_judgements([(*pair, value) for pair, value in case.judged.items()], name=judge)
        (folder / "texts.csv").write_text("id,genre\n" + "".join(f"t{n},g{n % 2}\n" for n in range(18)))
        study.add_texts(folder / "texts.csv")
        return case

    def gold(self, judged=False, **protocol):
        right = [pair for pair, value in self.judged.items() if value == 1] if judged else []
        return {t: own | {c for text, c in right if text == t} for t, own in super().gold(**protocol).items()}

    def predictions(self, name, text, cross_validated=None, **protocol):
        own = {"threshold": cross_validated[name][text]} if cross_validated else {}
        return super().predictions(name, text, **protocol | own)

    def cross_validated(self, name):
        """Each text's threshold is the strictest that is best on the nine other folds."""
        gold = self.gold()
        folds = dict(
            zip(
                sorted(gold, key=lambda t: int(t[1:])),
                np.random.default_rng(0).permutation(len(gold)) % 10,
                strict=True,
            )
        )

        def merit(threshold, fold):
            pairs = [(gold[t], set(self.predictions(name, t, threshold=threshold))) for t in gold if folds[t] != fold]
            return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)

        tried = [np.inf, *sorted({s for t in gold for s in self.predictions(name, t).values()} - {None}, reverse=True)]
        best = {fold: max(tried, key=lambda threshold: merit(threshold, fold)) for fold in range(10)}
        return {text: best[fold] if merit(best[fold], fold) else None for text, fold in folds.items()}

    def table(self, **protocol):
        return {key: tuple(counts[:3]) for key, counts in self.counts("text", **protocol).items()}


@pytest.fixture(scope="module")
def study_with(tmp_path_factory):
    @cache
    def made(has_spans):
        folder = tmp_path_factory.mktemp("counts")
        if not has_spans:
            return JudgedStudy.at(folder), folder / "s"
        case = MentionStudy.of(5)
        case.load(folder, Workspace.open(folder / "s")).add_texts(dict.fromkeys(TEXTS, "abcdefghijklmnopqrstuvwxyz"))
        return case, folder / "s"

    return made


def totals_of(by_text):
    """Each run's counts, and for an algorithm with repeats their mean."""
    runs = {name: np.sum([own for (run, _), own in by_text.items() if run == name], axis=0) for name, _ in by_text}
    owners = {name.partition("#")[0] for name in runs}
    means = {one: np.mean([runs[name] for name in runs if name.partition("#")[0] == one], axis=0) for one in owners}
    return runs | means, {name: pytest.approx(counts.tolist()) for name, counts in means.items()}


def shown(count):
    return f"{count:,.1f}".removesuffix(".0")


def check_verdict(said, totals):
    leader, recall, precision = re.search(r"(\S+) finds (\d+%) of the gold's \w+, and (\d+%) of its", said).groups()
    runs = [totals[name] for name in totals if name.startswith(f"{leader}#")] or [totals[leader]]
    assert recall == f"{fmean(tp / (tp + fn) for tp, _, fn in runs):.0%}"
    assert precision == f"{fmean(tp / (tp + fp) for tp, fp, _ in runs):.0%}"
    second, *amounts = re.search(r"Beside (\S+) it has (.+?) hits? and (.+?) false alarm", said).groups()
    for amount, lead in zip(amounts, totals[leader] - totals[second], strict=False):
        assert amount == (f"{shown(abs(lead))} {'more' if lead > 0 else 'fewer'}" if lead else "as many")


def check_tables(cells, totals):
    headings = dict(zip(("Hits", "False alarms", "Misses", "TP", "FP", "FN", *OUTCOMES), [0, 1, 2] * 3, strict=True))
    for table in ("ranking", "rates", "matrices"):
        own = [cell for cell in cells if cell["table"] == table and cell["name"] and cell["heading"] in headings]
        assert own
        for cell in own:
            run = cell["name"] + "".join(re.findall(r"#\d", cell["row"]))
            assert cell["words"] == shown(totals[run][headings[cell["heading"]]]), cell


def check_links(cells):
    """Each count has a link, and the explorer lists as many as it says."""
    for cell in cells:
        table, heading, link = cell["table"], cell["heading"], cell["link"]
        if link is None and re.fullmatch(r"(n = )?(?!0$)[\d,]+(\.\d)?", cell["words"]):
            heading += " of predicting every concept" * (heading == "False alarms" and "every concept" in cell["line"])
            assert {(table, heading), (table, "*")} & WITHOUT_ROWS, cell
        elif link:
            repeats = 3 if re.match(r"seeded($|,)", dict(parse_qsl(link["query"])).get("algorithm", "")) else 1
            listed, unit = re.search(r"([\d,]+) (\w+)$", link["status"]).groups()
            if table.startswith("breakdown") and not cell["words"].startswith("n ="):
                assert repeats > 1 or cell["words"] == f"{f1_of(*link['counts']):.2f}", cell
                continue
            assert re.search(r"[\d,.]+", cell["words"])[0] == shown(int(listed.replace(",", "")) / repeats), cell
            counted = re.search("Algorithms|Texts|texts$", cell["words"] if table == "facts" else heading)
            assert unit == (counted[0].lower() if counted else "rows"), cell


def check_rows(rows, case, protocol, at_cut):
    """The runs that the explorer holds have the naive counts on each text, and at the level of texts its very rows."""
    for name in {row[0] for row in rows}:
        run, _, how = name.partition(", ")
        if run.startswith("baseline") or how.startswith("in "):
            continue
        threshold = float(how.split()[-1]) if how.startswith("at threshold") else np.inf
        own = {"": at_cut, "before judging": at_cut | {"judged": False}}.get(how, protocol | {"threshold": threshold})
        held = [(text, concept, outcome) for one, text, concept, outcome in rows if one == name]
        due = {(t, n): own for (one, t), all in case.table(**own).items() if one == run for n, own in enumerate(all)}
        assert Counter((text, outcome) for text, _, outcome in held) == Counter(due), name
        if isinstance(case, RandomStudy):
            assert set(held) == {cell[1:] for cell in case.cells(**own) if cell[0] == run and cell[3] < 3}, name


USUAL = [
    ("cv_f1", {}, "at cross-validated thresholds"),
    ("f1", {"level": "mention", "match": "overlap", "several": "any"}, "all predictions."),
]
FURTHER = [
    ("f1@3", {"threshold": 0.2, "judged": True}, "among the first 3 on each text, after the cut by --threshold 0.2"),
    ("recall@1", {"level": "link"}, "among the first 1"),
    ("f1", {}, "all predictions."),
    ("ap", {"top": 4, "gold": "majority"}, "all predictions, after the cut by --top 4"),
    ("precision@2", {"unknown": "ignore"}, "among the first 2"),
    ("f1", {"level": "mention", "threshold": 0.5}, "after the cut by --threshold 0.5"),
    ("f1@1", {"level": "mention", "several": "any"}, "among the first 1"),
    ("f1", {"level": "span", "match": "overlap"}, "all predictions."),
]
TABLES = {"facts", "ranking", "rates", "matrices", "costs", "error-kinds", "agreement", "worth"}


@pytest.mark.parametrize(("rank_by", "protocol", "cut"), times(USUAL, USUAL + FURTHER), ids=str)
def test_every_count_is_the_same_everywhere_and_leads_to_its_rows(visit, command, study_with, rank_by, protocol, cut):
    has_spans = "level" in protocol
    case, store = study_with(has_spans)
    at_cut = protocol | ({"top": int(rank_by[-1])} if "@" in rank_by else {})
    if rank_by == "cv_f1":
        at_cut["cross_validated"] = {name: case.cross_validated(name) for name in case.algorithms}
    due = case.table(**at_cut)
    totals, of_algorithms = totals_of(due)

    flags = [word for name, value in protocol.items() for word in (f"--{name}", value) if word is not True]

    def printed(*arguments):
        answer = command(*arguments, "--store", store, *flags, "--format", "csv").stdout
        return [(row, [float(row[name]) for name in OUTCOMES]) for row in csv.DictReader(io.StringIO(answer))]

    # A saved query refuses a measure that cannot change its answer.
    cutting = ["--rank-by", rank_by] * (at_cut != protocol)
    for arguments in (["ranking"], ["query", "ranking"]):
        ranking = {row["algorithm"]: counts for row, counts in printed(*arguments, "--rank-by", rank_by)}
        assert ranking == of_algorithms
    by_text = printed("query", "counts-by-text", *cutting)
    assert {(row["algorithm"], plain(row["text"])): tuple(counts) for row, counts in by_text} == due

    command("report", "--store", store, *flags, "--rank-by", rank_by, "-o", "r.html")
    page = visit(Path("r.html").resolve())
    cells, rows, by_text = json.loads(page.evaluate(PAGE))
    assert cut in page.inner_text("#explorer-cut")
    assert {(name, text): tuple(counts) for name, text, *counts in by_text} == due
    check_verdict(page.inner_text("#verdict"), totals)
    on_page = dict.fromkeys(cell["name"] for cell in cells if cell["table"] == "ranking" and cell["name"])
    assert list(on_page) == list(ranking)
    check_tables(cells, totals)
    check_rows(rows, case, protocol, at_cut)
    check_links(cells)
    wanted = TABLES | ({"wrong-words"} if has_spans else {"judgements", "omissions", "breakdown-3"})
    wanted |= {"missed", "confusions", "branch-confusions", "breakdown-1"} if protocol.get("level") != "span" else set()
    assert wanted <= {cell["table"] for cell in cells if cell["link"]}


@pytest.mark.long
def test_a_count_of_texts_or_algorithms_or_at_another_cut_leads_on_to_rows_and_text(visit, study_with, tmp_path):
    case, store = study_with(False)
    page = visit(Workspace.open(store).evaluate().report(tmp_path / "r.html"))
    times_missed, *units = page.locator("#table-missed tbody tr").first.locator("td a").all()[:3]
    for link, unit in zip(units, ("algorithms", "texts"), strict=True):
        link.click()
        expect(page.get_by_role("status")).to_have_text(re.compile(f"of {link.inner_text()} {unit}$"))
        parts = page.locator(".rows td a").all_text_contents()
        assert sum(map(int, parts)) == int(times_missed.inner_text())
        page.locator(".rows td a").first.click()
        expect(page.get_by_role("status")).to_have_text(re.compile(f"of {parts[0]} rows$"))

    page.click("summary >> text=Where to cut")
    page.locator("#table-costs a[href*='threshold'][href$='fn']").first.click()
    page.locator(".rows th a").first.click()
    expect(page.locator(".passage, .sides").first).to_be_visible()
    view = dict(parse_qsl(page.url.partition("?")[2]))
    run, threshold = view["a"].split(", at threshold ")
    counts = case.table(threshold=float(threshold))[run, view["text"]]
    expect(page.locator(".side").first).to_contain_text("Hits {}, false alarms {}, misses {}".format(*counts))
