"""The wide table for a paper: algorithms by measures, or by datasets, in LaTeX, Markdown, or as bare figures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from evalgraph.analysis.methods import as_heading, measure_words, signature
from evalgraph.analysis.overview import overview
from evalgraph.analysis.ranking import Rankings
from evalgraph.feedback import listing, plural, printable
from evalgraph.output.tables import FOR_PROGRAMS, escaped, format_table, usual_decimals

_BASELINES = {"baseline:nothing": "Predicting nothing", "baseline:frequent": "Most frequent concepts"}
_AS_IN_PAPERS = {name: name.upper() for name in ("ap", "map", "mrr", "mcc", "fpr", "fnr", "tnr", "psp")}
_AS_IN_PAPERS |= {"ndcg": "nDCG", "roc_auc": "ROC AUC"}
_MARKS = {
    "latex": {"bold": r"\textbf{{{}}}", "tied": r"$^\dagger$", "±": r"\,$\pm$\,", "undefined": "--"},
    "markdown": {"bold": "**{}**", "tied": "†", "±": " ± ", "undefined": "–"},
}
PAPER_STYLES = (*_MARKS, *FOR_PROGRAMS)


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    ranking: pl.DataFrame
    limit: str  # a sentence if too many algorithms limit the tests, else empty


def _text(words: str, style: str) -> str:
    return str(escaped(pl.Series([words]), style).item())


def _cell(row: Mapping[str, Any] | None, decimals: int, style: str) -> str:
    marks = _MARKS[style]
    if row is None or row["value"] is None:
        return marks["undefined"] if row else "missing"
    value = f"{row['value']:.{decimals}f}".replace("-", "$-$" if style == "latex" else "−")
    value = marks["bold"].format(value) if row["rank"] == 1 else value
    spread = f"{marks['±']}{row['sd']:.{decimals}f}" if row.get("sd") is not None else ""
    return value + spread + (marks["tied"] if row["tier"] == 1 and row["rank"] != 1 else "")


def _meaning_of_marks(columns: Sequence[Column], style: str) -> str:
    tested = [column for column in columns if column.ranking["tier"].count() > 1]
    untested = [column.heading for column in columns if column.ranking["rank"].count() > 1 and column not in tested]
    sentences = ["Bold: the best in its column."]
    if tested:
        sentences.append(
            _MARKS[style]["tied"]
            + _text(
                ": not significantly worse than the best (paired randomisation test, Holm's correction, 5% level).",
                style,
            )
        )
    sentences += dict.fromkeys(column.limit for column in columns if column.limit)
    if untested:
        sentences.append(_text(f"There is no test for {listing(untested, 99)}.", style))
    if any("sd" in column.ranking.columns for column in columns):
        sentences.append(
            f"With repeats: mean{_MARKS[style]['±']}standard deviation{', which the tests allow for' * bool(tested)}."
        )
    return " ".join(sentences)


def _laid_out(rows: list[list[str]], caption: str, signatures: Sequence[str], style: str) -> str:
    widths = [max(3, *map(len, cells)) for cells in zip(*rows, strict=True)]
    padded = [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
    if style == "markdown":
        padded.insert(1, ["-" * (width - 1) + ("-" if n == 0 else ":") for n, width in enumerate(widths)])
        lines = [*(f"| {' | '.join(row)} |" for row in padded), "", caption, ""]
        return "\n".join([*lines, *(f"Signature: {_text(one, style)}" for one in signatures)]) + "\n"
    head, *body = (" & ".join(row) + r" \\" for row in padded)
    return "\n".join(
        [
            *(f"% Signature: {printable(one)}" for one in signatures),
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{l{'l' * (len(widths) - 1)}}}",
            *(r"\hline", head, r"\hline", *body, r"\hline"),
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )


def _rows(names: Sequence[str], columns: Sequence[Column], style: str) -> list[list[str]]:
    rows = [["Algorithm"], *([_text(_BASELINES.get(name, name), style)] for name in names)]
    for column in columns:
        by_name = {row["algorithm"]: row for row in column.ranking.iter_rows(named=True)}
        decimals = usual_decimals(column.ranking["value"])
        cells = [_text(column.heading, style), *(_cell(by_name.get(name), decimals, style) for name in names)]
        rows = [[*row, cell] for row, cell in zip(rows, cells, strict=True)]
    return rows


def _figures(names: Sequence[str], columns: Sequence[Column]) -> pl.DataFrame:
    """Return the table for programs: unrounded, unmarked, and with an `sd` column where there are repeats."""
    table = pl.DataFrame({"algorithm": names})
    for column in {column.heading: column for column in columns}.values():
        headings = {"algorithm": "algorithm", "value": column.heading, "sd": f"{column.heading} sd"}
        own = column.ranking.select(pl.col(name).alias(headings[name]) for name in headings if name in column.ranking)
        table = table.join(own, on="algorithm", how="left", maintain_order="left")
    return table


def _column(rankings: Rankings, spelling: str, average: str | None, baselines: bool, seed: int) -> Column:
    comparison = rankings.comparison(spelling, average, seed)
    words = measure_words(comparison.measure)
    words = re.sub(r"\b[a-z_]+", lambda word: _AS_IN_PAPERS.get(word[0], word[0]), words)
    return Column(
        as_heading(words),
        rankings.table(spelling, average, baselines, seed),
        comparison.limit_in_words,
    )


def by_measures(
    rankings: Rankings, spellings: Sequence[str], average: str | None, baselines: bool, seed: int, style: str
) -> str:
    """Format the table of algorithms by measures, sorted by the first measure."""
    scored = rankings.scored
    columns = [_column(rankings, one, average, baselines, seed) for one in spellings or ("f1", "precision", "recall")]
    if style in FOR_PROGRAMS:
        return format_table(_figures(columns[0].ranking["algorithm"].to_list(), columns), style)
    level = scored.level.words.in_caption
    thin = listing((f"{name} covers only {scored.coverage.covered[name]:,}" for name in scored.coverage.thin), 99)
    about = _text(
        f"Results on {plural(scored.gold.text_count, 'text')}{level}{f', of which {thin}' * bool(thin)}.", style
    )
    rows = _rows(columns[0].ranking["algorithm"].to_list(), columns, style)
    return _laid_out(rows, f"{about} {_meaning_of_marks(columns, style)}", [signature(scored)], style)


def by_datasets(
    datasets: Mapping[str, tuple[Rankings, Sequence[str], str | None, int]], baselines: bool, style: str
) -> str:
    """Format the table of algorithms by datasets. Each dataset is (rankings, measures, average, seed)."""
    own = {
        name: [_column(rankings, spelling, average, baselines, seed) for spelling in spellings]
        for name, (rankings, spellings, average, seed) in datasets.items()
    }
    measures = {column.heading for some in own.values() for column in some}
    columns = [
        replace(column, heading=name + f": {column.heading}" * (len(measures) > 1))
        for name, some in own.items()
        for column in some
    ]
    means = overview({name: some[0].ranking for name, some in own.items()}).unique(
        "algorithm", keep="first", maintain_order=True
    )
    extra = [name for name in _BASELINES if any(name in column.ranking["algorithm"] for column in columns)]
    if style in FOR_PROGRAMS:
        figures = _figures([*means["algorithm"], *extra], columns)
        ranked = figures.join(means.select("algorithm", "mean_rank"), on="algorithm", how="left", maintain_order="left")
        return format_table(ranked, style)
    rows = _rows([*means["algorithm"], *extra], columns, style)
    ranks = [
        _MARKS[style]["undefined"] if rank is None else f"{rank:.2f}" + f" (on {count})" * (count < len(own))
        for rank, count in means.select("mean_rank", "datasets").iter_rows()
    ]
    rows = [[*row, cell] for row, cell in zip(rows, ["Mean rank", *ranks, *[""] * len(extra)], strict=True)]
    about = f"{min(measures) if len(measures) == 1 else 'Results'} on {plural(len(own), 'dataset')}."
    about += " The mean rank is by each dataset's first measure." * any(len(some) > 1 for some in own.values())
    about += (
        " An algorithm that is missing from a dataset has its mean rank on the others."
        * (means["datasets"] < len(own)).any()
    )
    signatures = [f"{name}: {signature(rankings.scored)}" for name, (rankings, *_) in datasets.items()]
    return _laid_out(rows, f"{_text(about, style)} {_meaning_of_marks(columns, style)}", signatures, style)
