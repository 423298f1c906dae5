"""How good the gold is: agreement, the human level and likely omissions."""

from dataclasses import replace

import polars as pl

from evalgraph.analysis import agreement
from evalgraph.analysis.methods import measure_words
from evalgraph.output.tables import usual_decimals
from evalgraph.report import tables
from evalgraph.report.data import ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Cell, Table, count, explorer_link, number
from evalgraph.report.text_sets import OF_SEVERAL_EXPERTS, covered_by

_OMISSIONS_SHOWN = 20
_OMISSIONS_DOWNLOADED = 1_000


def pairs(report: ReportData) -> Table:
    data = agreement.pairs(report.scored, [report.measure("f1", "micro"), report.measure("f1", "text")])
    rows = [
        [
            Cell("All experts" if a == "all" else f"{a} and {b}", style="strong" if a == "all" else ""),
            *(number(value, 3) for value in pair["value"]),
            count(pair["support"][-1], explorer_link(texts=OF_SEVERAL_EXPERTS if a == "all" else covered_by(a, b))),
        ]
        for (a, b), pair in data.group_by("a", "b", maintain_order=True)
    ]
    note = (
        "On the texts that both cover. Krippendorff's alpha, with MASI distance, "
        "is 1 for full agreement and 0 for chance."
    )
    return Table(
        "agreement",
        "Agreement",
        ["Experts", "Micro F1", "Text-averaged F1", "Alpha", "Texts"],
        rows,
        data,
        note,
    )


def human_level(report: ReportData, data: pl.DataFrame) -> Table:
    held_out = data["held_out"].unique(maintain_order=True).to_list()
    values = {
        (out, "all" if role == "expert" else source): value
        for out, source, role, value in data.select("held_out", "source", "role", "value").iter_rows()
    }
    rows = [
        [
            Cell("The expert held out", style="strong") if source == "all" else tables.algorithm(report, source),
            *(number(values[out, source], 3, shade=out == "all") for out in held_out),
        ]
        for source in data.filter(held_out="all")["source"]
    ]
    measure = measure_words(report.measure(data["measure"][0], data["average"][0]))
    headings = ["", *("Mean" if out == "all" else f"Without {out}" for out in held_out)]
    cut = f", {report.cut_words}" * bool(report.cut_words)
    note = f"Each expert in turn is scored against the others' gold, and so is every algorithm{cut}."
    note += " The judgements play no part here, since no expert's concepts were judged." * report.scored.protocol.judged
    return Table("human-level", f"The human level, by {measure}", headings, rows, data, note)


def robustness(report: ReportData) -> Table:
    data = agreement.robustness(report.uncut, report.comparison.measure)
    golds = data["gold"].unique(maintain_order=True).to_list()
    decimals = usual_decimals(data["value"])
    cells = {
        (gold, name): replace(count(rank), aside=number(value, decimals).text, style="strong" if rank == 1 else "")
        for gold, rank, name, value in data.select("gold", "rank", "algorithm", "value").iter_rows()
    }
    rows = [[tables.algorithm(report, name), *(cells[gold, name] for gold in golds)] for name in report.series]
    leaders = set(data.filter(rank=1)["algorithm"])
    note = "The same algorithm leads under every gold." if len(leaders) == 1 else "The lead depends on the gold."
    return Table("robustness", "Rank under each gold", ["Algorithm", *golds], rows, data, note)


def omissions(report: ReportData) -> Table | None:
    if len(report.series) < 2 or report.scored.level.why_not("sets"):
        return None
    data, repeats = agreement.omissions(report.scored), report.repeats.words("most") or None
    titles = dict(report.words.select("id", pl.col("title").str.replace(r"(?s)^(.{79}).{2,}", "${1}…")).rows())
    rows = [
        [
            Cell(row["text"], link=explorer_link(text=row["text"]), aside=titles.get(row["text"]), style="words"),
            tables.concept(row["concept"], row["code"], row["label"]),
            count(
                row["algorithms"],
                explorer_link(concept=row["concept"], outcome="fp", on=row["text"], repeats=repeats, per="algorithm"),
            ),
        ]
        for row in data.head(_OMISSIONS_SHOWN).iter_rows(named=True)
    ]
    note = (
        f"Concepts that most of the {len(report.series)} algorithms chose and no expert did: {data.height:,} in all. "
        "Similar algorithms also err alike, so these are for an expert to review."
        + report.repeats.words(" An algorithm with repeats counts if most of them chose the concept.")
    )
    return Table(
        "omissions",
        "Likely omissions",
        ["Text", "Concept", "Algorithms"],
        rows,
        tables.with_rest(data.head(_OMISSIONS_DOWNLOADED), "text", data.height),
        note,
    )


def _build(report: ReportData) -> Variables:
    # Compute the pairs first, since the verdict's thread is computing the human level meanwhile.
    in_pairs = pairs(report) if report.experts_share_texts else None
    level = report.human_level
    shown = {
        "agreement": in_pairs,
        "human_level": None if level is None else human_level(report, level),
        "robustness": None if level is None else robustness(report),
        "omissions": omissions(report),
    }
    return {"tables": shown}


SECTION = Section("experts", "Experts", _build)
