"""What to do next: the changes that help the leader, what its errors are worth, and how many texts it takes."""

from pathlib import Path

import polars as pl

from evalgraph.analysis.advice.advising import USUAL_DIFFERENCE
from evalgraph.analysis.advice.changes import FOLDS
from evalgraph.analysis.methods import measure_words
from evalgraph.output.tables import usual_decimals
from evalgraph.protocol import Argument, Protocol
from evalgraph.report import tables
from evalgraph.report.data import ReportData
from evalgraph.report.plain_changes import in_words
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Cell, Table, count, explorer_link, interval_text, number

_NAMES = {
    "threshold": "A threshold",
    "top": "A top k",
    "exclude": "Leaving out concepts",
    "ancestors": "Dropping ancestors",
    "vote": "A vote",
    "sum": "A weighted sum",
    "together": "The best together",
}


def _changes(report: ReportData, data: pl.DataFrame) -> Table:
    advice, decimals = report.advice, usual_decimals(data["after"])
    rows = [
        [
            Cell(_NAMES[one.name], style="strong" * (one is advice.best)),
            *(number(value, decimals) for value in (one.before, one.after)),
            Cell("yes" if one.helps else "no", style="significant" if one.helps else "unclear"),
            Cell(interval_text(one.low, one.high, decimals), style="quiet"),
            Cell(
                in_words(one.recipe, advice.algorithm, report.scored.level.place) or "no change is best", style="words"
            ),
        ]
        for one in advice.changes
    ]
    chosen = "the texts of `--tune-on`" if report.uncut.tuning else f"{FOLDS - 1} of {FOLDS} folds of the texts in turn"
    note = (
        f"Each change is chosen on {chosen}, and scored on the others. It helps if its gain passes a paired test, "
        f"corrected for the {len(rows)} changes tried."
    )
    headings = ["Change", "Before", "After", "Helps", "95% interval of the gain", "What it does"]
    return Table(
        "advice", f"Changes to {advice.algorithm}, by {measure_words(advice.measure)}", headings, rows, data, note
    )


def _worth(report: ReportData) -> Table:
    data, name = report.advice.worth(), report.advice.algorithm
    rows = [
        [
            Cell(kind),
            count(errors, explorer_link(algorithm=name, kind=kind, outcome="fn" if kind == "missed" else "fp")),
            number(after, 3),
            number(gain, 3, shade=True),
        ]
        for kind, errors, after, gain in data.select("kind", "errors", "after", "gain").iter_rows()
    ]
    note = "A false alarm turns into a missed concept near it, or is dropped. Misses are added. Gains do not add up."
    return Table(
        "worth", f"If {name} made no error of a kind", ["Kind", "Errors", "Micro F1", "Gain"], rows, data, note
    )


def _texts_needed(report: ReportData) -> Table | None:
    if not report.is_tested or (data := report.advice.texts_needed(USUAL_DIFFERENCE)).is_empty():
        return None
    rows = [
        [tables.algorithm(report, name), count(needed), number(least, 3)]
        for name, needed, least in data.select("algorithm", "needed", "least").iter_rows()
    ]
    headings = ["Algorithm", f"Texts to show {USUAL_DIFFERENCE}", f"Least that {data['texts'][0]:,} texts show"]
    note = (
        "A difference of that size is then significant four times in five, for one pair that is named beforehand. "
        "`advise --show texts-needed --difference D` gives it for another."
    )
    return Table(
        "texts-needed", f"Telling {report.advice.leader} from those that tie with it", headings, rows, data, note
    )


def _by_names(arguments: list[Argument] | None) -> list[Argument] | None:
    """Cut the paths to their names, since a report is passed on. Return None if names alone cannot give the study."""
    if arguments is None or any(one.text_in or one.words[0] in ("--endpoint", "--for") for one in arguments):
        return None
    with_paths = {"--store", "--study", *(one.on_command_line for one in Protocol.declared() if one.kind is object)}
    return [
        one._replace(words=(one.words[0], Path(one.words[1]).name)) if one.words[0] in with_paths else one
        for one in arguments
    ]


def _build(report: ReportData) -> Variables:
    advice = report.advice
    shown = {"advice": None, "worth": _worth(report), "texts_needed": _texts_needed(report)}
    if advice.obstacle or not advice.changes:
        return {"tables": shown, "no_advice": advice.obstacle or "No change applies to this algorithm.", "how": []}
    by_names = _by_names(report.arguments)
    data = advice.table(arguments := report.scored.protocol.arguments(but=Protocol()) if by_names is None else by_names)
    how = [(_NAMES[name], words) for name, words in data.filter("helps").select("change", "how").iter_rows()]
    notes = {"has_data": any(one.stands_for_data for one in arguments), "names_study": by_names is not None}
    return {"tables": shown | {"advice": _changes(report, data)}, "no_advice": None, "how": how, **notes}


SECTION = Section("advice", "Next", _build, is_slow=True)
