"""Heuristics on a field's values. Each check takes cells as strings."""

import re

import polars as pl

from evalgraph.markers import ANY_MARKER, MISSING
from evalgraph.rdf.iris import ICD_10
from evalgraph.readers.tables.numbers import as_numbers, spelt_as

NO = ("0", "0.0", "0.00", "0.000", "false", "no", "falsch", "faux")
YES = ("1", "1.0", "1.00", "1.000", "true", "yes", "wahr", "vrai")
JOINT = "\x1f"  # separates the items of a list that is joined into one cell
PAIRS = r"^[\[( ]*\d+\s*[-–:, ]\s*\d+([\]), ;|\[(]+\d+\s*[-–:, ]\s*\d+)*[\]) ]*$"
NO_SPAN = (*MISSING, "[]", "()", "-")  # what tables write where a row has no span
LIKE_ID = r"^\S*\d\S*$|^([A-Z][\w:]*\d\d[\w.]*( |$))+$|^<?(https?://|urn:)|^[^ ]*\d[^ ]*[,;|] | ?:\S*\d"
SEVERAL_IDS = r"^\[|\d\s*[;|,]\s*\S*\d"
_DATE = (
    r"^(9999-12-31.*|(19|20)\d\d([-/.]\d\d?[-/.]\d\d?\b.*)?|\d\d?[-/.]\d\d?[-/.](19|20)?\d\d\b.*|\d\d?:\d\d(:\d\d)?)$"
)


def holding(cells: pl.Series, wanted: str) -> pl.Series:
    """Return a mask of the cells that match `wanted`, where * is a wildcard. A list matches if any item does."""
    distinct = cells.unique().to_frame("cell").with_columns(item=pl.col("cell").str.split(JOINT))
    distinct = distinct.explode("item", empty_as_null=True, keep_nulls=True)
    is_same = spelt_as(distinct["item"], wanted)
    if "*" in wanted and not is_same.any():
        is_same = distinct["item"].str.contains(f"(?is)^{'.*'.join(map(pl.escape_regex, wanted.split('*')))}$")
    return cells.is_in(distinct["cell"].filter(is_same).implode(), nulls_equal=True)


def share(marks: pl.Series) -> float:
    marks = marks.drop_nulls()
    return int(marks.sum()) / marks.len() if marks.len() else 0.0


def is_yes_or_no(cells: pl.Series) -> bool:
    """Return whether the cells are yes/no flags, in any spelling. A column of only 1s is not, since 1 may be an id."""
    if any(cell and cell.lower() not in NO + YES for cell in cells.head(20).to_list()) or cells.n_unique() > 7:
        return False
    found = set(cells.drop_nulls().unique().str.to_lowercase())
    return found <= {*NO, *YES} and (len(found) > 1 or any(value.isalpha() for value in found))


def is_numbers(cells: pl.Series) -> bool:
    return 0 < cells.count() == as_numbers(cells).count()


def is_whole_numbers(cells: pl.Series) -> bool:
    return is_numbers(cells) and bool((as_numbers(cells) % 1 == 0).all())


def is_fractions(cells: pl.Series) -> bool:
    return is_numbers(cells) and not is_whole_numbers(cells)


def is_like_ids(cells: pl.Series) -> bool:
    """Return whether most cells look like ids, apart from those that say that there is none."""
    are_ids = cells.str.contains(LIKE_ID)
    return share(are_ids) > 0.5 or (are_ids.any() and share(are_ids.filter(~cells.str.contains(ANY_MARKER))) > 0.5)


def is_phrases(cells: pl.Series) -> bool:
    return share(cells.str.contains(" ", literal=True)) >= 0.5


def filled(cells: pl.Series) -> pl.Series:
    """Return the cells without those that a program wrote for nothing, such as `NULL`."""
    return cells.filter(~cells.is_in(MISSING))


def is_dates(cells: pl.Series) -> bool:
    return share(filled(cells).str.contains(_DATE)) > 0.9


def is_scores_or_counts(cells: pl.Series) -> bool:
    """Return whether the cells look like scores or small counts. Numeric codes, such as ICD-9's, are larger."""
    limit = 99 if is_whole_numbers(cells) else 1
    return is_numbers(cells) and bool((as_numbers(cells).abs() <= limit).all())


def is_probabilities(cells: pl.Series) -> bool:
    return is_fractions(cells) and is_scores_or_counts(cells)


def has_negative_fractions(cells: pl.Series) -> bool:
    """Return whether these are numbers such as logits. No code is negative, and no marker has decimals."""
    return cells.str.contains(r"^-\d+\.\d*[1-9]").any() and is_numbers(cells)


def examples(cells: pl.Series) -> str:
    first = cells.drop_nulls().unique(maintain_order=True).head(4).to_list()
    return ", ".join([*(cell if len(cell) <= 40 else cell[:39] + "…" for cell in first[:3]), *["…"] * len(first[3:])])


def is_counter(cells: pl.Series) -> bool:
    """Return whether the cells count up (0, 1, 2 … or T1, T2 …), perhaps starting again in each text."""
    digits = cells.drop_nulls().str.extract(r"^(?i)(?:[eatm]|ent|mention|row)?[-_]?(0|[1-9]\d{0,8})$")
    if digits.len() < 2 or digits.has_nulls():
        return False
    numbers = digits.cast(pl.Int64)
    return numbers[0] <= 1 and bool(((numbers.diff() == 1) | (numbers == numbers[0])).all()) and numbers.n_unique() > 1


def is_row_index(cells: pl.Series) -> bool:
    """Return whether the cells number the rows, as pandas and R do in a first column."""
    return is_numbers(cells) and is_counter(cells) and not repeats(cells)


def fills_its_span(cells: pl.Series, lengths: pl.Series) -> bool:
    return share(cells.str.len_chars() == lengths) >= 0.8 and not is_like_ids(cells)


def determines(first: pl.Series, second: pl.Series) -> bool:
    """Whether the second follows from the first, as a concept's label does from its id. A few slips are allowed."""
    pairs = pl.DataFrame({"first": first, "second": second}).drop_nulls().unique()
    return pairs.height <= 1.05 * pairs["first"].n_unique()


def are_synonyms(first: pl.Series, second: pl.Series) -> bool:
    """Return whether the fields map one to one. That shows only where values repeat, or one ends in the other."""
    first, second = pl.DataFrame({"first": first, "second": second}).drop_nulls()
    pairs = zip(first.head(50), second, strict=False)
    is_shown = repeats(first) or all(ours.endswith(theirs) or theirs.endswith(ours) for ours, theirs in pairs)
    return first.len() > 0 and is_shown and determines(first, second) and determines(second, first)


def varies_within(groups: pl.Series, cells: pl.Series) -> bool:
    return bool(pl.DataFrame({"group": groups, "cell": cells}).drop_nulls().unique()["group"].is_duplicated().any())


def one_id_a_row(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Split the cells that list several ids, roughly."""
    cell = pl.col(column)
    if not rows[column].head(200).str.contains(SEVERAL_IDS).any():
        return rows
    ids = pl.when(cell.str.contains(SEVERAL_IDS)).then(cell.str.extract_all(r"""[^\s,;|\[\]'"]+"""))
    return rows.with_columns(ids.otherwise(pl.concat_list(cell))).explode(column, empty_as_null=True)


def repeats_picks(cells: pl.Series, texts: pl.Series, picks: pl.Series) -> bool:
    """Return whether a tenth or more of the picks come again in their text, under another of the values."""
    rows = one_id_a_row(pl.DataFrame({"cell": cells, "text": texts, "pick": picks}), "pick").drop_nulls().unique()
    return 0 < rows.height <= 10 * (rows.height - rows.n_unique(["text", "pick"]))


def sorts_into_runs(cells: pl.Series, texts: pl.Series, picks: pl.Series) -> bool:
    """Return whether nearly every text has each of the values, and picks come again under another, as in reruns."""
    rows = pl.DataFrame({"cell": cells, "text": texts, "pick": picks}).drop_nulls()
    count, values = rows["text"].n_unique(), rows["cell"].n_unique()
    is_everywhere = count > 1 and rows.n_unique(["text", "cell"]) >= 0.8 * count * values
    return is_everywhere and repeats_picks(cells, texts, picks)


def repeats(cells: pl.Series) -> bool:
    return cells.drop_nulls().n_unique() < cells.count()


def ids_in(cells: pl.Series) -> set[str]:
    """Roughly the ids in some cells, which may be lists."""
    return {part for cell in cells.drop_nulls().unique().to_list() for part in re.split(r"[\s,;|\[\]'\"<>]+", cell)} - {
        ""
    }


def shapes(ids: set[str]) -> set[str]:
    """Return the ids' patterns, such as `HP:9` for `HP:0000118`. Ids without both a letter and a digit give none."""
    found = {re.sub(r"\d+", "9", one) for one in ids if re.search(r"\d", one)}
    return {shape for shape in found if re.search("[A-Za-z]", shape)}


def are_dotted_codes(first: pl.Series, second: pl.Series) -> bool:
    """Return whether both look like ICD-9 codes, which could also be taken for scores."""
    are_codes = all(share(cells.str.contains(r"^[VE]?\d{2,3}(\.\d{1,2})?$")) > 0.9 for cells in (first, second))
    return are_codes and first.str.contains(".", literal=True).any()


def have_icd_codes(*fields: pl.Series) -> bool:
    """Return whether each has a short cell with an ICD-10 code. Their letters differ, so their shapes do not agree."""
    return all(cells.str.contains(rf"^(\w+ ){{0,2}}{ICD_10}([,;|]|$)").any() for cells in fields)


def are_one_vocabulary(first: pl.Series, second: pl.Series) -> bool:
    if not (is_like_ids(first) and is_like_ids(second)):
        return False
    ours, theirs = ids_in(first), ids_in(second)
    return 5 * len(ours & theirs) >= min(len(ours), len(theirs)) or not shapes(ours).isdisjoint(shapes(theirs))


def may_be_one_list(first: pl.Series, second: pl.Series) -> bool:
    return are_one_vocabulary(first, second) or are_dotted_codes(first, second) or have_icd_codes(first, second)


def begin_with_a_concept(first: pl.Series, further: pl.Series, is_ragged: bool) -> bool:
    """Return whether the first cells of some lines may be concepts like the further ones, and so no texts' ids."""
    if is_whole_numbers(first) or further.is_empty():
        return False
    is_shared = share(first.unique().is_in(further.implode())) >= 0.2
    are_alike = first.str.contains(r"\d{6}|\d\.\d|:\d{4}").any() and may_be_one_list(first, further)
    ours, theirs = (set(cells.str.replace_all(r"\d", "9")) for cells in (first, further))
    are_alike = are_alike or (ours == theirs and is_like_ids(first))
    return (is_shared or are_alike) if is_ragged else is_shared and is_like_ids(first)
