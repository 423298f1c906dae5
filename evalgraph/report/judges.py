"""The sections on what the figures rest on: the experts, the audit and the inputs."""

from dataclasses import replace

import polars as pl

from evalgraph.analysis import experts
from evalgraph.analysis.frames import table
from evalgraph.report import tables
from evalgraph.report.subject import Subject
from evalgraph.report.tables import Cell, Table, count, explorer_link, number

_OMISSIONS_SHOWN = 20
_OMISSIONS_DOWNLOADED = 1_000


def agreement(subject: Subject) -> Table:
    data = experts.pairs(subject.trial, [subject.measure("f1", "micro"), subject.measure("f1", "text")])
    rows = [
        [
            Cell("All experts" if a == "all" else f"{a} and {b}", style="strong" if a == "all" else ""),
            *(number(value, 3) for value in pair["value"]),
            count(pair["support"][-1]),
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


def human_level(subject: Subject, data: pl.DataFrame) -> Table:
    held_out = data["held_out"].unique(maintain_order=True).to_list()
    values = {
        (out, "all" if role == "expert" else source): value
        for out, source, role, value in data.select("held_out", "source", "role", "value").iter_rows()
    }
    rows = [
        [
            Cell("The expert held out", style="strong") if source == "all" else tables.algorithm(subject, source),
            *(number(values[out, source], 3, shade=out == "all") for out in held_out),
        ]
        for source in data.filter(held_out="all")["source"]
    ]
    measure = tables.measure_words(subject.measure(data["measure"][0], data["average"][0]))
    headings = ["", *("Mean" if out == "all" else f"Without {out}" for out in held_out)]
    note = "Each expert in turn is scored against the others' gold, and so is every algorithm."
    return Table("human-level", f"The human level, by {measure}", headings, rows, data, note)


def robustness(subject: Subject) -> Table:
    data = experts.robustness(subject.trial, subject.comparison.measure)
    golds = data["gold"].unique(maintain_order=True).to_list()
    decimals = tables.usual_decimals(data["value"])
    cells = {
        (gold, name): replace(count(rank), aside=number(value, decimals).text, style="strong" if rank == 1 else "")
        for gold, rank, name, value in data.select("gold", "rank", "algorithm", "value").iter_rows()
    }
    rows = [[tables.algorithm(subject, name), *(cells[gold, name] for gold in golds)] for name in subject.series]
    leaders = set(data.filter(rank=1)["algorithm"])
    note = "The same algorithm leads under every gold." if len(leaders) == 1 else "The lead depends on the gold."
    return Table("robustness", "Rank under each gold", ["Algorithm", *golds], rows, data, note)


def omissions(subject: Subject) -> Table | None:
    if len(subject.series) < 2:
        return None
    data = experts.omissions(subject.trial)
    titles = dict(subject.words.select("id", pl.col("title").str.head(80)).rows())
    rows = [
        [
            Cell(row["text"], link=explorer_link(text=row["text"]), aside=titles.get(row["text"]), style="words"),
            tables.concept(row["concept"], row["code"], row["label"]),
            count(row["algorithms"], explorer_link(concept=row["concept"], outcome="fp", on=row["text"])),
        ]
        for row in data.head(_OMISSIONS_SHOWN).iter_rows(named=True)
    ]
    note = (
        f"Concepts that most of the {len(subject.series)} algorithms chose and no expert did: {data.height:,} in all. "
        "Similar algorithms also err alike, so these are for an expert to review."
    )
    return Table(
        "omissions",
        "Likely omissions",
        ["Text", "Concept", "Algorithms"],
        rows,
        data.head(_OMISSIONS_DOWNLOADED),
        note,
    )


def audit(subject: Subject) -> Table:
    rows = [
        [
            Cell(row["source"]),
            Cell(row["finding"]),
            count(row["count"]),
            Cell(row["example"][:120], style="id"),
            Cell(row["meaning"], style="words"),
        ]
        for row in subject.audit.iter_rows(named=True)
    ]
    headings = ["Source", "Finding", "Count", "Example", "What it means"]
    return Table("audit", "Input audit", headings, rows, subject.audit, "`evalgraph check --details` lists every one.")


def inputs(subject: Subject) -> Table:
    catalog = subject.trial.study.catalog
    entries = (*catalog.of("thesaurus", "texts", "expert"), *subject.trial.algorithms)
    files = [(e.name, e.role, *file) for e in entries for file in e.files or [("(from Python)", e.checksum)]]
    rows = [
        [Cell(name), Cell(role), Cell(file, style="words"), Cell(digest, style="id")]
        for name, role, file, digest in files
    ]
    return Table(
        "inputs",
        "Inputs",
        ["Name", "Role", "File", "SHA-256"],
        rows,
        table(files, name=str, role=str, file=str, sha256=str),
    )
