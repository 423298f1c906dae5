"""The data behind the text explorer, packed for templates/explorer-data.js to unpack."""

import base64
import json
import math
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from evalgraph.measures.arrays import Flags, Integers, Run
from evalgraph.measures.error_kinds import KIND
from evalgraph.report.data import ReportData
from evalgraph.report.explorer_tree import counts_elsewhere, tree_columns, with_ancestors
from evalgraph.report.listings import Listing, listings, name_of
from evalgraph.report.section import Section, Variables
from evalgraph.report.text_sets import covers, text_sets
from evalgraph.store.tables import mentions

# These keep the file under 30 MB. Beyond them the explorer holds an even sample of the texts.
MAX_ROWS = 1_200_000
MAX_ROWS_WITH_LISTINGS = 1_500_000  # A listing that does not fit is left out whole.
MAX_WORD_BYTES = 16_000_000
MAX_STATIC_CELLS = 25_000
_OUTCOMES = ["tp", "fp", "fn"]
_JUDGEMENTS = ["wrong", "partly", "right"]


@dataclass(frozen=True)
class Explorer:
    packed: str
    held: int
    cut: str  # a phrase for the predictions that the ranking's measure keeps, or "" for all
    runs: list[str]
    static_rows: list[tuple[str, list[str]]]  # per-text counts for readers without JavaScript


def _further_fields(report: ReportData) -> pl.DataFrame:
    """Return the `value` of each `text` in each `field` besides title and body, such as a title's translation."""
    study = report.scored.study
    values = study.text_fields.filter(report.options.words, pl.col("field").is_in(study.group_fields))
    values = values.with_columns(text=report.scored.texts.numbers(values["text"])).filter(pl.col("text") >= 0)
    joined = pl.col("value").str.join("; ").str.head(MAX_WORD_BYTES // 16)
    return values.group_by("field", "text", maintain_order=True).agg(joined)


def _field_columns(fields: pl.DataFrame, held: Flags, description: dict[str, Any]) -> dict[str, Any]:
    """Return each text's place among the distinct values of each field, and add those values to `description`."""
    columns: dict[str, Any] = {}
    description["fields"] = []
    for (name,), own in fields.filter(held[fields["text"].to_numpy()]).group_by("field", maintain_order=True):
        column, places = f"field{len(columns)}", np.full(len(held), -1, np.int32)
        places[own["text"].to_numpy()] = own["value"].rank("dense").to_numpy() - 1
        columns[column] = places
        description["fields"].append({"name": name, "column": column, "values": own["value"].unique().sort().to_list()})
    return columns


def _held_texts(counts: Any, words: pl.DataFrame, fields: pl.DataFrame) -> Flags:
    size = (
        words.select(pl.sum_horizontal(pl.col("title", "body").str.len_bytes().cast(pl.Int64))).to_series().to_numpy()
    )
    # A field's value is packed once, however many texts have it.
    shares = fields.select(pl.col("value").str.len_bytes() / pl.len().over("field", "value")).to_series()
    size = size + np.bincount(fields["text"].to_numpy(), shares.to_numpy(), len(size))
    cost = np.maximum(counts.sum(axis=(1, 2)) / MAX_ROWS, size / MAX_WORD_BYTES)
    held = np.zeros(len(cost), bool)
    held[np.linspace(0, len(cost) - 1, max(1, int(len(cost) / max(cost.sum(), 1)))).round().astype(int)] = True
    return held


def _bits(members: Iterable[Flags], size: int) -> Integers:
    """Return a bitmask for each text, concept or row, with one bit for each group that it is in."""
    return sum((flags.astype(np.int32) << bit for bit, flags in enumerate(members)), np.zeros(size, np.int32))


def _type_bits(report: ReportData, run: Run) -> tuple[Integers, Integers]:
    """Return the bitmasks of mention types for the run's rows and for the gold's."""
    members = [group.rows(run) for one in report.breakdowns for group in one.shown if group.rows]
    return _bits((own for own, _ in members), len(run.text)), _bits((gold for _, gold in members), len(run.gold.text))


def _group_columns(
    report: ReportData, rows: pl.DataFrame, used: Integers, description: dict[str, Any]
) -> dict[str, Any]:
    """Return the columns that links from breakdowns and branches filter by, and add their names to `description`."""
    columns, description["breakdowns"], description["branches"] = {}, {}, []
    for one in (one for one in report.breakdowns if one.shown):
        column, first = f"groups{one.position}", one.shown[0]
        of = "text" if first.texts is not None else "concept" if first.concepts is not None else "row"
        members = [flags for group in one.shown for flags in (group.texts, group.concepts) if flags is not None]
        bits = _bits(members, len(members[0])) if members else rows["types"].to_numpy()
        columns[column] = bits[used] if of == "concept" else bits
        description["breakdowns"][one.by] = {"of": of, "column": column, "groups": [group.name for group in one.shown]}
    if report.scored.concepts.hierarchy:
        names, home = report.branches
        description["branches"] = names.to_list()
        partner = np.where(rows["partner"].is_null(), -1, home[rows["partner"].fill_null(-1).to_numpy()])
        columns |= {"home": home[used], "partner": partner}
    return columns


def _text_set_columns(report: ReportData, description: dict[str, Any]) -> dict[str, Any]:
    members = {name: np.flatnonzero(chosen) for name, chosen in text_sets(report)}
    description["textSets"] = list(members)
    return {"setStart": np.cumsum([0, *map(len, members.values())]), "setText": np.concatenate([*members.values()])}


def _held_listings(report: ReportData, held: Flags) -> tuple[list[Listing], list[Listing]]:
    """Return the listings that there is room for, and the others, of which only the names are kept."""

    def size_of(runs: Iterable[Run]) -> int:
        return sum(int(run.by_text[:3, held].sum()) for run in runs)

    fitting, left_out, room = [], [], MAX_ROWS_WITH_LISTINGS - size_of(report.runs.values())
    for listing in listings(report):
        if (size := size_of(listing.runs.values())) <= room:
            fitting.append(listing)
            room -= size
        else:
            left_out.append(replace(listing, runs={}))
    return fitting, left_out


def _names(report: ReportData, further: list[Listing], left_out: list[Listing]) -> dict[str, Any]:
    """Return the names that a link can give as its `algorithm`, and what each stands for."""
    places = {name: place for place, name in enumerate(report.runs)}
    runs = [(run, "") for run in report.runs] + [(run, one.words) for one in further for run in one.runs]
    repeats = [(name, "", own) for name, own in report.repeats.items()]
    repeats += [(one.of, one.words, list(one.runs)) for one in further]
    return {
        "runs": [name_of(report, *run) for run in runs],
        "origins": [places.get(run, -1) for run, _ in runs],
        "repeats": [
            (name_of(report, name, words), [name_of(report, run, words) for run in own])
            for name, words, own in repeats
            if len(own) > 1
        ],
        "leftOut": [name_of(report, one.of, one.words) for one in left_out],
    }


def _parts(report: ReportData, further: list[Listing]) -> Iterator[tuple[Run, pl.DataFrame, Integers]]:
    """Yield each run with its errors, and with the types of its hits. Only the ranking's runs are in any group."""
    for name, run in report.runs.items():
        own_types, gold_types = _type_bits(report, run)
        grouping = {"types": np.append(own_types[run.alarm], gold_types[run.missed])}
        if report.scored.concepts.hierarchy:  # the concept that the table of branches pairs it with
            grouping["partner"] = report.errors.partners[name]
        yield run, report.errors.by_algorithm[name].hstack(pl.DataFrame(grouping)), own_types[run.hit]
    for run in (run for listing in further for run in listing.runs.values()):
        yield run, report.scored.errors(run).with_columns(types=0), np.zeros(run.hit.sum(), np.int32)


def _rows(report: ReportData, held: Flags, further: list[Listing]) -> pl.DataFrame:
    """Hits, false alarms and misses of the held texts, in order of text, run and rank."""
    errors, hits, level = [], [], report.scored.level

    def of_algorithm(index: int, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.hstack([pl.Series("algorithm", np.full(rows.height, index, np.int32))])
        return rows if held.all() else rows.filter(held[rows["text"].to_numpy()])

    for index, (run, wrong, types) in enumerate(_parts(report, further)):
        errors.append(of_algorithm(index, wrong))
        own = {key: getattr(run, key)[run.hit] for key in (*level.item_columns, "score", "rank")}
        hits.append(of_algorithm(index, pl.DataFrame(own | {"types": types}).cast({pl.Int64: pl.Int32})))
    numbered = pl.col("outcome").to_physical().cast(pl.Int8) + 1, pl.col("kind").to_physical().cast(pl.Int8)
    none = pl.lit(0, pl.Int8)
    wrong = pl.concat(errors, how="diagonal_relaxed").drop("distance").with_columns(numbered)
    rows = pl.concat([wrong, pl.concat(hits).with_columns(outcome=none, kind=none)], how="diagonal_relaxed")
    # Each part is a few sorted stretches, which a stable sort only has to merge. Misses have no rank, and come last.
    text, place, rank = (pl.col(name).cast(pl.Int64) for name in ("text", level.place, "rank"))
    keys = rows.select(within=place * 2**31 + rank.fill_null(2**31 - 1), group=text * 2**31 + pl.col("algorithm"))
    order = pl.Series(np.lexsort([key.to_numpy() for key in keys]), dtype=pl.UInt32)
    return pl.DataFrame([column.rechunk()[order] for column in rows.drop("rank")])


def _on_held_texts(report: ReportData, held: Flags, rows: pl.DataFrame) -> pl.DataFrame:
    scored = report.scored
    text = scored.texts.numbers(rows["text"])
    concept = scored.concepts.numbers(rows["concept"])  # --level span numbers none
    return rows.with_columns(text=text, concept=concept).filter((text >= 0) & held[text] & (concept >= 0))


def _judgements(report: ReportData, held: Flags, rows: pl.DataFrame) -> Any:
    """Return the place in `_JUDGEMENTS` of what the judges said of each row, or -1."""
    pairs = rows.select("text", "concept")
    judged = _on_held_texts(report, held, report.scored.study.judged).cast(pairs.schema)
    value = pairs.join(judged, on=pairs.columns, how="left", maintain_order="left")["value"].to_numpy()
    return np.select([value == 0, value < 1, value == 1], range(len(_JUDGEMENTS)), -1)


def _spans(report: ReportData, held: Flags) -> pl.DataFrame:
    """Return the spans to highlight in the held texts. Sources are numbered with the algorithms first."""
    study = report.scored.study
    algorithms = sorted(report.scored.algorithms, key=lambda entry: list(report.runs).index(entry.name))
    parts = [pl.DataFrame(schema=dict.fromkeys(("text", "source", "concept", "start", "end"), pl.Int64))]
    is_wanted = report.options.words and not report.scored.level.has_spans  # at span levels, rows carry their spans
    for number, source in enumerate([*algorithms, *study.catalog.of("expert")] if is_wanted else []):
        if source.has_offsets and (spans := study.table(source, "rows").drop_nulls(["start", "end"])).height:
            spans = mentions(spans, study.table(source, "texts"), study.table(source, "ids"))
            parts.append(
                _on_held_texts(report, held, spans).with_columns(source=number).select(parts[0].columns).cast(pl.Int64)
            )
    return pl.concat(parts).unique(maintain_order=True).sort("text", maintain_order=True).head(MAX_ROWS)


def _mention_columns(report: ReportData, rows: pl.DataFrame, description: dict[str, Any]) -> dict[str, Any]:
    """Each row's mention, and each mention's fragments. Adds their words to the description."""
    mentions = report.scored.arrays.mentions
    used, own = np.unique(rows["span"].to_numpy(), return_inverse=True)
    owner, start, end = mentions.spans.fragments(used)
    description["words"] = mentions.words(pl.Series(used)).to_list() if report.options.words else []
    is_error = pl.col("outcome") > 0  # The table of words counts a span once, by its first error.
    is_first_error = is_error & pl.struct("algorithm", "span", is_error).is_first_distinct()
    return {
        "mention": own,
        "isFirstError": rows.select(is_first_error).to_series().to_numpy(),
        "relation": rows["relation"].to_physical().cast(pl.Int32).fill_null(-1).to_numpy(),
        "fragmentStart": np.searchsorted(owner, np.arange(len(used) + 1)),
        "fragmentFrom": np.minimum(start, 2**31 - 1),
        "fragmentTo": np.minimum(end, 2**31 - 1),
    }


def _four_digits(scores: Any) -> Any:
    with np.errstate(all="ignore"):
        scale = 10.0 ** (3 - np.floor(np.log10(np.abs(scores))))
        return np.where(np.isfinite(scale), np.round(scores * scale) / scale, scores)


def _planes(column: Any) -> list[bytes]:
    """Split the numbers into byte planes, omitting unused high bytes. 1 is added first, so that -1 becomes 0."""
    numbers = column.astype("<u4")
    numbers += 1
    width = (int(numbers.max(initial=0)).bit_length() + 7) // 8
    return [numbers.view("u1")[position::4].tobytes() for position in range(width)]


def _pack(description: dict[str, Any], columns: dict[str, Any]) -> str:
    """Compress and Base64-encode a JSON header, followed by each column's byte planes."""
    planes = {name: _planes(column) for name, column in columns.items()}
    description["columns"] = [(name, column.size, len(planes[name])) for name, column in columns.items()]
    head = json.dumps(description, ensure_ascii=False, separators=(",", ":")).encode()
    stream, pieces = zlib.compressobj(4), chain([len(head).to_bytes(4, "little"), head], *planes.values())
    return base64.b64encode(b"".join([*map(stream.compress, pieces), stream.flush()])).decode()


def explorer_of(report: ReportData) -> Explorer:
    scored, gold = report.scored, report.scored.gold
    counts = np.stack([run.by_text[:3].T for run in report.runs.values()], axis=1).astype(np.int32)
    words = report.words.with_columns(pl.col("body").str.head(MAX_WORD_BYTES // 16))
    fields = _further_fields(report)
    held = _held_texts(counts, words, fields)
    further, left_out = _held_listings(report, held)
    rows, spans = _rows(report, held, further), _spans(report, held)
    experts = scored.study.catalog.of("expert")
    picks = pl.concat(
        _on_held_texts(report, held, scored.study.table(expert, "annotations")).select(
            "text", "concept", expert=pl.lit(number)
        )
        for number, expert in enumerate(experts)
    ).sort("text", maintain_order=True)
    rest, hierarchy = counts_elsewhere(report, held), scored.concepts.hierarchy
    in_rows = np.concatenate([rows["concept"], picks["concept"], spans["concept"], rest["restConcept"]])
    nodes = with_ancestors(hierarchy, np.flatnonzero(np.bincount(in_rows)))
    used, above = nodes[nodes < len(gold.known)], nodes[nodes >= len(gold.known)]
    described = scored.concepts.described[used]
    if len(above):
        described = pl.concat([described, scored.study.describe(scored.concepts.nodes.gather(above))])

    positions = np.full(len(gold.known) + 1, -1, np.int32)  # the last is for "none"
    positions[used] = np.arange(len(used))

    def renumbered(concepts: pl.Series) -> Any:
        return positions[concepts.fill_null(-1).to_numpy()]

    def starts(table: pl.DataFrame) -> Any:
        return np.searchsorted(table["text"], np.arange(gold.text_count + 1))

    shown = words.select(pl.when(pl.Series(held)).then(pl.col("title", "body")).name.keep())
    # Four digits leave few distinct scores, and their positions in a list pack far better than floats.
    rounded = np.concatenate(list(map(_four_digits, np.array_split(rows["score"].to_numpy(), 32))))  # in chunks
    scores = np.unique(rounded)
    description = {
        "scores": [None if math.isnan(score) else float(f"{score:.4g}") for score in scores.tolist()],
        "algorithms": list(report.runs),
        "seriesNames": list(report.series),
        "series": [series.index for series in report.series_of.values()],
        **_names(report, further, left_out),
        "colours": [series.colour for series in report.series_of.values()],
        "experts": [expert.name for expert in experts],
        "outcomes": _OUTCOMES,
        "judgements": _JUDGEMENTS,
        "hasHierarchy": scored.concepts.hierarchy is not None,
        "kinds": KIND.categories.to_list(),
        "shownKinds": scored.level.errors.all_kinds,
        "lacks": list(scored.level.lacks),
        "texts": scored.texts.ids.to_list(),
        "titles": shown["title"].to_list(),
        "bodies": shown["body"].to_list(),
        "concepts": described["concept"].to_list(),
        "codes": described.select(pl.when(pl.col("code") != pl.col("concept")).then("code"))["code"].to_list(),
        "labels": described["label"].to_list(),
    }
    columns = {
        "held": held,
        "counts": counts.ravel(),
        "covers": np.stack([covers(report, expert) for expert in experts], axis=1).ravel(),
        "rowStart": starts(rows),
        **{name: rows[name].to_numpy() for name in ("algorithm", "outcome", "kind")},
        "concept": renumbered(rows["concept"]),
        "nearest": renumbered(rows["nearest"]),
        "score": pl.Series(rounded).replace_strict(scores, np.arange(len(scores), dtype=np.int32)).to_numpy(),
        "pickStart": starts(picks),
        "pickExpert": picks["expert"].to_numpy(),
        "pickConcept": renumbered(picks["concept"]),
        "spanStart": starts(spans),
        "spanSource": spans["source"].to_numpy(),
        "spanConcept": renumbered(spans["concept"]),
        "spanFrom": spans["start"].to_numpy(),
        "spanTo": spans["end"].to_numpy(),
    }
    columns |= _group_columns(report, rows, used, description) | _field_columns(fields, held, description)
    columns |= _text_set_columns(report, description)
    if hierarchy:
        columns |= tree_columns(hierarchy, nodes, gold.known) | rest | {"restConcept": positions[rest["restConcept"]]}
    if gold.has_judgements:
        columns["judgement"] = _judgements(report, held, rows)
    if scored.level.has_spans:
        columns |= _mention_columns(report, rows, description)
    static = zip(scored.texts.ids, counts[: max(1, MAX_STATIC_CELLS // counts.shape[1])].tolist(), strict=False)
    static_rows = [(text, [f"{tp}/{fp}/{fn}" for tp, fp, fn in cells]) for text, cells in static]
    return Explorer(_pack(description, columns), int(held.sum()), report.cut_words, list(report.runs), static_rows)


def _build(report: ReportData) -> Variables:
    return {"explorer": explorer_of(report), "has_words": report.options.words}


SECTION = Section("explorer", "Texts", _build, is_slow=True)
