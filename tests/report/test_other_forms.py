"""The brief page, the workbook, the notebook's view, and one set of counts in all of them."""

import csv
import io
import re

import openpyxl
import polars as pl
import pytest
from bs4 import BeautifulSoup
from mention_studies import MentionStudy
from repetitions import times
from studies import EXAMPLES, RandomStudy, example_sets, study_of

from evalgraph import InputError
from evalgraph.measures.registry import DECLARATIONS, measure_named
from evalgraph.protocol import Protocol
from evalgraph.report.plain_measures import meaning_of

LEADER = "tfidf-stem-synonyms"


def words_of(path):
    return " ".join(BeautifulSoup(path.read_text(), "html.parser").main.get_text(" ").split())


def sheets_of(path):
    workbook = openpyxl.load_workbook(path)
    return {
        sheet.title: [dict(zip(header, row, strict=True)) for row in rows]
        for sheet in workbook
        for header, *rows in [sheet.values]
    }


def test_the_brief_page_has_the_figures_and_no_jargon(example, tmp_path):
    a, b = map(example_sets, sorted(EXAMPLES.glob("references/*.tsv")))
    picks = example_sets(EXAMPLES / f"algorithms/{LEADER}.tsv")
    hits = sum(len((a[text] | b[text]) & picks[text]) for text in a)
    wanted, offered = sum(len(a[text] | b[text]) for text in a), sum(len(picks[text]) for text in a)
    words = words_of(example.report(tmp_path / "brief.html", brief=True))
    assert f"{LEADER} comes closest to the experts." in words and "could be chance" in words
    assert (
        f"finds {100 * hits / wanted:.0f}. Of 100 that it picks, the experts also chose {100 * hits / offered:.0f}."
        in words
    )
    assert "They reach 0.776" in words and "Most often missed" in words
    assert not re.search(r"(?i)--|\b(f1|micro|precision|recall|gold|tier|interval|significant)\b", words)
    with (EXAMPLES / "texts.tsv").open(encoding="utf-8") as file:
        assert not any(row["title"] in words for row in csv.DictReader(file, delimiter="\t"))


@pytest.mark.long
def test_the_fullest_brief_page_prints_on_one_sheet(window, tmp_path):
    case = RandomStudy.of(2, texts=30)
    case.algorithms = {f"{n} {name} {'long ' * 15}x": rows for n in range(4) for name, rows in case.algorithms.items()}
    evaluation = case.load(tmp_path).evaluate(top=4, threshold=0.0, within="c0", gold="majority")
    page = window.new_page()
    page.goto(evaluation.report(tmp_path / "brief.html", brief=True, rank_by="map").as_uri())
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))) == 1
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.close()


def test_every_measure_has_plain_words():
    for declared in DECLARATIONS:
        measure = measure_named(declared.name.replace("β", "1") + "@2", None, Protocol().rules)
        assert ("Lower is better" in meaning_of(measure)) == declared.lower_is_better


@pytest.mark.parametrize(("level", "top"), [("text", 2), ("mention", 1), *times([], [("text", None), ("link", None)])])
def test_every_table_has_the_counts_at_the_rankings_cut(level, top, tmp_path):
    naive = MentionStudy.of(3)
    expected = naive.table(level=level, top=top)
    due = {
        name: tuple(map(sum, zip(*(n for (own, _), n in expected.items() if own == name), strict=True)))
        for name in "xy"
    }
    evaluation, rank_by = naive.load(tmp_path).evaluate(level=level), f"f1@{top}" if top else "f1"
    assert {
        name: tuple(counts) for name, *counts in evaluation.ranking(rank_by)["algorithm", "tp", "fp", "fn"].rows()
    } == due
    sheets = sheets_of(evaluation.report(tmp_path / "tables.xlsx", rank_by=rank_by))

    def total(sheet, column, **filters):
        return sum(row[column] for row in sheets[sheet] if filters.items() <= row.items())

    for name, counts in due.items():
        for sheet in ("ranking", "rates", "breakdown-2"):  # That breakdown is by frequency.
            assert tuple(total(sheet, column, algorithm=name) for column in ("tp", "fp", "fn")) == counts, sheet
        assert tuple(total("error-kinds", "count", algorithm=name, outcome=one) for one in ("fp", "fn")) == counts[1:]
    _, alarms, misses = map(sum, zip(*due.values(), strict=True))
    assert (total("overpredicted", "count"), total("missed", "count")) == (alarms, misses)
    assert total("branch-confusions", "count") - total("branch-confusions", "count", gold="(nothing)") == misses
    tp, fp, _ = due[next(row["algorithm"] for row in sheets["ranking"] if row["rank"] == 1)]
    assert f"{tp / (tp + fp):.0%} of its picks" in next(
        row["text"] for row in sheets["verdict"] if row["topic"] == "Why"
    )


def test_a_cross_validated_cut_holds_on_the_terminal_too(example, tmp_path):
    leader = example.ranking("cv_f1").row(0, named=True)
    assert 2 * leader["tp"] / (2 * leader["tp"] + leader["fp"] + leader["fn"]) == pytest.approx(leader["value"])
    kinds = sheets_of(example.report(tmp_path / "tables.xlsx", rank_by="cv_f1"))["error-kinds"]
    alarms = [row["count"] for row in kinds if (row["algorithm"], row["outcome"]) == (leader["algorithm"], "fp")]
    assert sum(alarms) == leader["fp"] < example.counts().filter(algorithm=leader["algorithm"])["fp"].item()


def test_what_is_cut_short_has_a_row_for_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr("evalgraph.report.sections.errors._ROWS_DOWNLOADED", 5)
    study = study_of(
        {"e": {f"t{n}": ["a", f"g{n}"] for n in range(60)}}, {"x": {f"t{n}": ["a", "b"] for n in range(60)}}
    )
    study.add_texts(pl.DataFrame([{"id": f"t{n}", "shelf": f"s{n // 2}"} for n in range(60)]), name="shelves")
    sheets = sheets_of(study.evaluate().report(tmp_path / "tables.xlsx"))
    assert [(row["concept"], row["count"]) for row in sheets["missed"][5:]] == [("(55 more)", 55)]
    assert [(row["group"], row["tp"], row["fp"], row["fn"]) for row in sheets["breakdown-2"][24:]] == [
        ("(6 more)", 12, 12, 12)
    ]


def test_a_workbook_keeps_text_as_text_and_replaces_only_an_unedited_one(tmp_path):
    evaluation = study_of({"e": {"t": ["=1+1", "007", "b"]}}, {"x": {"t": ["b"]}}).evaluate()
    path = evaluation.report(evaluation.report(tmp_path / "tables.xlsx"))
    workbook = openpyxl.load_workbook(path)
    assert {(cell.value, cell.data_type) for cell in workbook["missed"]["A"][1:]} == {("=1+1", "s"), ("007", "s")}
    workbook.save(path)
    with pytest.raises(InputError, match="--force"):
        evaluation.report(path)
    with pytest.raises(InputError, match="about a page"):
        evaluation.report(path, brief=True)


def test_a_notebook_shows_the_verdict_the_ranking_and_charts(example):
    shown = BeautifulSoup(example._repr_html_(), "html.parser")
    assert f"{LEADER} leads, with micro F1 0.572" in shown.get_text()
    assert {len(row.find_all(["th", "td"])) for row in shown.find_all("tr")} == {9}
    assert [cell.get_text() for cell in shown.tbody.tr.find_all("td")[:2]] == [LEADER, "0.572"]
    odd = study_of({"e": {"t": ["a"]}}, {"<b>x": {"t": ["a"]}}).evaluate()
    assert "<b>" not in odd._repr_html_()
    assert study_of({"e": {"t": ["a"]}}, {}).evaluate()._repr_html_() is None
    charts = odd.charts()
    assert charts["precision-recall"].axes[0].lines[0].get_xydata().tolist() == [[1, 1]]
    charts["ranking"].savefig(saved := io.BytesIO(), format="pdf")
    assert saved.getvalue().startswith(b"%PDF") and charts["pr-curves"]._repr_png_().startswith(b"\x89PNG")
