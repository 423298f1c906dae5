"""Tables as fields: finding the header, and putting the files of one source together."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile, zip_longest

import polars as pl

from evalgraph.feedback import listing, shorten
from evalgraph.options.reading import JOINER, ReadingOptions
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import (
    BLOCK,
    EACH,
    FILE,
    HEADER,
    HIDDEN,
    Field,
    Fields,
    Nesting,
    owners_of,
)
from evalgraph.readers.shapes.default_header import below_default_header, has_default_header
from evalgraph.readers.shapes.empty_rows import with_empty_rows
from evalgraph.readers.shapes.header_sets import CODE
from evalgraph.readers.shapes.wide import are_marks
from evalgraph.readers.tables.grid import Grid, grid_of_frame, grid_of_rows, with_whole_header
from evalgraph.readers.tables.header import (
    HeadedGrid,
    below_header,
    find_header,
    first_full_row,
    fold,
    looks_like_names,
)
from evalgraph.reading import ROW_NUMBERS

_NUMBERED = re.compile(r"(top|rank|prediction|predicted|pred|gold|true|)([a-z]*?)(\d+)([a-z]*)")


def _numbered(folded: Sequence[str]) -> dict[str, dict[str, dict[int, int]]]:
    """Index columns such as `top1_match` and `top1_score` as {side: {kind: {number: column position}}}."""
    found: dict[str, dict[str, dict[int, int]]] = {}
    for position, name in enumerate(folded):
        if match := _NUMBERED.fullmatch(name):
            prefix, before, number, after = match.groups()
            kind = before + after or ("match" if prefix else "")
            if kind in names.CONCEPT_NAMES or kind in names.SCORE_NAMES:
                side = "gold" if prefix in ("gold", "true") else "pred" if prefix.startswith("pred") else ""
                kinds = found.setdefault("" if kind in names.SCORE_NAMES else side, {})
                kinds.setdefault(kind, {})[int(number)] = position
    return found


def _beside(folded: Sequence[str], numbers: list[int]) -> dict[str, dict[int, int]]:
    """Index the columns of each kind that goes with these numbers, as {kind: {number: column position}}."""
    found: dict[str, dict[int, int]] = {}
    for position, match in enumerate(map(_NUMBERED.fullmatch, folded)):
        if match and (kind := match[2] + match[4]):
            found.setdefault(kind, {})[int(match[3])] = position
    return {
        kind: columns
        for kind, columns in found.items()
        if len(numbers) > 1 and (sorted(columns) == numbers or kind in names.NEGATION_FLAGS)
    }


def _named_by(choice: str | None) -> str | None:
    choice = choice and choice.rpartition(JOINER)[2].removesuffix(EACH)
    return fold(choice) if choice and not (choice.isdecimal() or choice in (*ROW_NUMBERS, FILE, HEADER)) else None


def _first_concept(options: ReadingOptions) -> str | None:
    return _named_by(next(iter(options.concept_column), None))


def _has_usual_names(row: Sequence[str | None]) -> bool:
    """Return whether the row looks like a header. A word such as `label` counts only if the row has no digit."""
    cells = [fold(cell) for cell in row]
    if any(
        cell in (*names.TEXT_OR_SUBJECT_NAMES, *names.SCORE_NAMES, "concept", "conceptid", "rowlabels")
        for cell in cells
    ):
        return True
    if any(re.fullmatch(r"6\d\d\$\w", cell or "") for cell in row):  # a subfield of MARC's subjects
        return True
    words = (names.words_of(cell)[-1:] for cell in row if cell and re.fullmatch(r"\w+( \w+)?", cell))
    is_named = any(names.is_known(word) for last in words for word in last) and not re.search(r"\d", "".join(cells))
    return is_named or any(map(names.is_vocabulary_id, cells))


def _is_header(options: ReadingOptions) -> Callable[[list[str]], bool]:
    """Return a test for a header row, which must name both a text and a concept."""
    text, concept = _named_by(options.text_column), _first_concept(options)

    def fits(cells: list[str]) -> bool:
        texts = {cell for cell in cells if (cell == text if text else cell in names.TEXT_OR_SUBJECT_NAMES)}
        if not texts:
            return False
        concepts = {
            cell for cell in cells if (cell and concept.startswith(cell) if concept else names.concept_rank(cell))
        }
        return bool(concepts and len(texts | concepts) > 1) or bool(_numbered(cells))

    return fits


def stands_above_marks(rows: pl.DataFrame) -> bool:
    """Return whether the first row is the header of a matrix: most of its cells are ids, above ones and zeros."""
    columns = [column for column in rows.drop("line").head(200).get_columns()[1:50] if column[1:].count()]
    # The first row may list several marks where the others have one.
    named = [column for column in columns if not are_marks(column[:1].str.extract(r"^([^;|]*)"))]
    return 2 * sum(are_marks(column[1:]) for column in named) > max(2, len(columns))


def _split_at_spaces(grid: Grid, titles: int = 0) -> Grid:
    rows = list(csv.reader(grid.cells["0"][titles:], delimiter=" ", skipinitialspace=True))
    rows = [[title] for title in grid.cells["0"][:titles]] + with_whole_header(rows, "\n".join(grid.cells["0"].head(2)))
    for row, line in zip(rows, grid.cells["line"], strict=True):
        if 1 < len(row) < len(rows[titles]):
            raise grid.error("a cell is missing, and spaces do not show which; part the cells with tabs.", line)
    return replace(grid, cells=grid_of_rows(grid.label, rows, grid.cells["line"].to_list()).cells, delimiter=" ")


def _has_one_name(grid: Grid) -> bool:
    """Return whether the header names a single column, whose lists of concepts were taken for several."""
    name, *others = grid.row(0)
    is_title = grid.cells.height > 1 and _has_usual_names(grid.row(1))
    return bool(grid.delimiter and others and not any(others) and names.concept_rank(fold(name)) and not is_title)


def _fineness(level: Sequence[str]) -> tuple[int, int]:
    """Of two levels with as many names, codes go before labels, and E11.9 before E11."""
    return len(set(level)), sum(len(name) for name in level if re.match(CODE, name))


def _below_levels(grid: Grid) -> HeadedGrid | None:
    """pandas writes a row for each level of the columns' names, and then one with only the index's names."""
    rows = [row[1:] for row in grid.cells.head(5).rows()]
    if (depth := next((number for number, row in enumerate(rows) if not row[-1]), 0)) < 2:
        return None
    index = list(takewhile(bool, rows[depth]))
    levels = [row[len(index) :] for row in rows[:depth]]
    # The second row may begin with its level's name. Under an ordinary header, it begins with a text's id.
    is_named_twice = len(set(levels[0])) < len(levels[0])
    has_levels = all(map(all, levels)) and (not rows[1][0] or (is_named_twice and not re.search(r"\d", rows[1][0])))
    is_only_index = index and not any(rows[depth][len(index) :])
    are_names = _has_usual_names(index) or (not rows[0][0] and looks_like_names(grid.cells[depth:]))
    if not (has_levels and is_only_index and are_names):
        return None
    telling = [level for level in levels if len(set(level)) > 1] or levels[:1]
    finest, body = max(reversed(telling), key=_fineness), grid.cells[depth + 1 :]
    is_matrix = all(re.match(CODE, name) for name in finest) or all(map(are_marks, body.head(200).get_columns()[2:]))
    has_concepts = any(names.concept_rank(fold(name)) for level in telling for name in level)
    if is_matrix and telling[1:] and not (index[1:] or has_concepts):  # The other levels group or repeat the concepts.
        if len(set(finest)) < len(finest):
            groups = listing(dict.fromkeys(next(level for level in telling if level is not finest)), 4)
            raise grid.error(f"it has a table for each of {groups}, side by side; save each as a file of its own.")
        telling = [finest]
    return HeadedGrid(grid, [*index, *map(" ".join, zip(*telling, strict=True))], body)


def table_of_rows(grid: Grid, options: ReadingOptions) -> HeadedGrid:
    """Find the header of a table of several texts. Without usual names, the first row may be a header or data."""
    if options.text_column == HEADER:
        return below_header(grid, first_full_row(grid))
    if table := _below_levels(grid) or find_header(grid, _is_header(options)):
        return table
    if options.text_column in ROW_NUMBERS and _has_one_name(grid):
        whole = pl.concat_str(pl.exclude("line"), separator=grid.delimiter or "", ignore_nulls=True)
        return below_header(replace(grid, cells=grid.cells.select("line", whole.alias("0"))), 0)
    line = grid.cells["0"][0] if grid.width == 1 else ""
    if " " in line and (re.fullmatch(r'("[^"\d]+\d?" ?)+', line) or _is_header(options)(list(map(fold, line.split())))):
        return below_header(_split_at_spaces(grid), 0)
    below = grid.cells["0"][1].split() if grid.width == 1 < grid.cells.height else []
    if _is_header(options)(list(map(fold, below))):
        return below_header(_split_at_spaces(grid, 1), 1)
    names_a_column = _named_by(options.text_column) or _first_concept(options)
    if grid.row(0)[0] and not names_a_column and (table := below_default_header(grid, options)):
        return table
    if grid.row(0)[0] is None and all(grid.row(0)[1:]) and grid.cells["0"].null_count() == 1 < grid.cells.height:
        return below_header(grid, 0)  # pandas and R leave the index's column without a name.
    first = first_full_row(grid)
    # A word that stands in the next row too is a value, as GAF's `protein` is.
    below_first = grid.row(first + 1) if first + 1 < grid.cells.height else []
    own = [None if cell == next_one else cell for cell, next_one in zip_longest(grid.row(first), below_first)]
    is_named = _has_usual_names(own if any(own) else grid.row(first)) or names_a_column
    if is_named or looks_like_names(grid.cells[first:]) or stands_above_marks(grid.cells[first:]):
        return below_header(grid, first)
    if grid.width < 2 and (options.text_column not in ROW_NUMBERS or options.concept_column[1:]):
        cells = grid.cells["0"]
        are_ids = cells.str.contains(r"^[\w.-]*\d[\w.-]*( +\S*\d\S*)*$").all()
        if are_ids and cells.str.contains(" ").any() and cells.str.contains("[A-Za-z]").any():  # no class indices
            rows = grid_of_rows(grid.label, cells.str.extract_all(r"\S+").to_list(), grid.cells["line"].to_list()).cells
            return HeadedGrid(replace(grid, cells=rows, delimiter=" "), [], rows)
        raise grid.error(
            f"{shorten(grid.row(0)[0] or '')} is a single column, but a text and a concept are needed; "
            "separate them with tabs, commas or semicolons, name the format with --input-format, or give "
            "--text-column '#' if each line is a text.",
            grid.cells["line"][0],
        )
    return HeadedGrid(grid, [], grid.cells)


def table_of_frame(label: str, frame: pl.DataFrame, options: ReadingOptions) -> HeadedGrid:
    return with_empty_rows(below_header(grid_of_frame(label, frame), 0), options)


def table_of_one_text(grid: Grid, options: ReadingOptions) -> HeadedGrid:
    """Find the header of one text's file, cautiously: most are bare lists, where "Subject" may be a concept."""
    chosen = _first_concept(options)

    def has_concepts(cells: list[str]) -> bool:
        if chosen or grid.width == 1:
            return chosen in cells if chosen else cells[0] in names.CONCEPT_ID_NAMES or names.is_vocabulary_id(cells[0])
        return any(map(names.concept_rank, cells))

    first = [fold(cell) for cell in grid.row(0)]
    is_known = 2 * sum(map(names.is_known, first)) > len(first) > 1
    if grid.has_header or is_known or (has_concepts(first) and (chosen or not re.search(r"\d", first[0]))):
        return below_header(grid, 0)
    below_title = find_header(grid, lambda cells: has_concepts(cells) and sum(map(names.is_known, cells)) > 1)
    return below_title or HeadedGrid(grid, [], grid.cells)


def usual_names(table: HeadedGrid, options: ReadingOptions) -> tuple[str, ...]:
    """Return the names of the text and the concept, if both are usual. Files with other such names are read apart."""
    folded = list(map(fold, table.names))
    text = next((name for name in names.TEXT_OR_SUBJECT_NAMES if name in folded), None)
    concepts = [(rank, name) for name in folded if name != text and (rank := names.concept_rank(name))]
    return (text, min(concepts)[1]) if text and concepts and not (options.text_column or options.concept_column) else ()


def _form(row: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(re.sub(r"\d+", "9", cell or "") for cell in row)


def under_first_header(tables: list[HeadedGrid], options: ReadingOptions) -> list[HeadedGrid]:
    """Give a long table's header to the files that go on with such rows and lack it, as `split` leaves them."""
    first = next((table for table in tables if table.names), None)
    if (
        first is None
        or all(table.names for table in tables)
        or not (usual_names(first, options) or options.text_column)
    ):
        return tables
    forms = {_form(row[1:]) for row in first.rows.head(200).iter_rows()}
    return [
        one if one.names or _form(one.grid.row(0)) not in forms else replace(one, names=first.names) for one in tables
    ]


def with_common_header(tables: list[HeadedGrid]) -> list[HeadedGrid]:
    """Treat a first row as the header if all headerless files share it, and it has a usual name or is above ids."""
    bare = [table for table in tables if not table.names]
    is_shared = bare and all(table.grid.row(0) == bare[0].grid.row(0) for table in bare)
    if not is_shared or (bare[0].grid.row(0)[0] or "").endswith(":"):  # `Present:` is a heading.
        return tables
    rows = pl.concat([bare[0].rows, *(table.rows[1:] for table in bare[1:200])])
    if has_default_header(rows) and (len(bare) > 1 or not values.is_numbers(rows["0"])):
        return [one if one.names else replace(one, rows=one.rows[1:]) for one in tables]
    is_named = len(bare) > 2 and any(names.concept_rank(fold(cell)) for cell in bare[0].grid.row(0))
    is_header = is_named or (len(bare) > 1 and looks_like_names(rows))
    return [one if one.names else below_header(one.grid, 0) for one in tables] if is_header else tables


def _keys(table: HeadedGrid) -> list[str]:
    """Return a key for each column, by which columns are aligned between the files of one source."""
    keys: list[str] = []
    for position in range(table.grid.width):
        key = (fold(table.names[position]) if table.names else "") or f"#{position + 1}"
        keys.append(key + "#" * sum(other.rstrip("#") == key for other in keys))
    return keys


def _with_numbered(fields: Fields) -> Fields:
    """Combine numbered concept columns (`top1`, `top2` …) into a list field on a level of its own."""
    groups = _numbered(folded := [field.path[0] if field.path else "" for field in fields.all])
    scores = {kind: columns for kind, columns in groups.get("", {}).items() if kind in names.SCORE_NAMES}
    parts, height = dict[Field, list[Field]](), fields.origin.height
    for side, kinds in groups.items():
        concept = next((kind for kind in names.CONCEPT_NAMES if kind in kinds), None)
        if concept is None:
            continue
        numbers = sorted(kinds[concept])
        owners = pl.int_range(height * len(numbers), dtype=pl.UInt32, eager=True)
        order = owners % len(numbers) * height + owners // len(numbers)
        level, nothing = Nesting(fields.top, owners // len(numbers)), pl.Series([None] * height, dtype=pl.String)
        # Several numbered columns get the name `conceptid`, so that they outrank a single column.
        roles = [(kinds[concept], side + ("conceptid" if len(numbers) > 1 else "match"))]
        roles += [(columns, "score") for columns in scores.values() if side != "gold"][:1]
        if len(groups) == 1:  # Each concept may have further columns of its own, such as `negated1`.
            roles += ((columns, kind) for kind, columns in _beside(folded, numbers).items() if kind not in kinds)
        for columns, meaning in roles:
            values = pl.concat(fields.all[columns[n]].values if n in columns else nothing for n in numbers)
            name = re.sub(r"\d+", "*", fields.all[min(columns.values())].name)
            parts[Field(name, level, values.gather(order), (meaning,))] = [fields.all[at] for at in columns.values()]
    return replace(fields, all=[*fields.all, *parts], parts=parts)


def fields_of(label: str, format_name: str, tables: Sequence[tuple[HeadedGrid, str | None]]) -> Fields:
    """Build the fields from each file's (table, text id) pair. Either all tables have a header, or none has."""
    first, is_per_text = tables[0][0], tables[0][1] is not None
    shown: dict[str, str | None] = {}
    frames = []
    for table, _ in tables:
        if re.search(r"(?i)\.ya?ml(\.gz)?$", table.grid.label):  # As a table, it would get only wrong answers.
            raise table.grid.error("it is YAML, which is not read; convert it to JSON.")
        if re.match(r"\{'\w+': ", table.grid.row(0)[0] or "") and table.grid.delimiter == ",":
            raise table.grid.error("its lines are Python's dicts, which are not read; write them with json.dumps.")
        keys = _keys(table)
        for key, name in zip_longest(keys, table.names):
            shown.setdefault(key, name)
        frames.append(table.rows.rename(dict(zip(table.rows.columns, ["#line", *keys], strict=True))))
    cells = pl.concat(frames, how="diagonal", rechunk=True)
    of_file = owners_of([frame.height for frame in frames])
    origin = {"file": pl.Series([table.grid.label for table, _ in tables]).gather(of_file), "line": cells["#line"]}
    if is_per_text:
        origin["text"] = pl.Series([text for _, text in tables], dtype=pl.String).gather(of_file)
    if any(table.titles for table, _ in tables):
        origin[BLOCK] = pl.concat(table.blocks() for table, _ in tables)
    if any(table.grid.hidden for table, _ in tables):
        origin[HIDDEN] = pl.concat(table.rows["line"].is_in(table.grid.hidden).cast(pl.String) for table, _ in tables)
    top, written, found = Nesting(), set(shown.values()), list[Field]()
    for number, (key, name) in enumerate(shown.items(), 1):
        path = (fold(name),) * bool(fold(name))
        has_namesake = key.rstrip("#") + "#" in shown and names.concept_rank(fold(name))  # Options need its number.
        # pandas' header `,0,1` has another column's name where the first one's number would be.
        by_number = "column " * (str(number) in written) + str(number)
        found.append(Field(name if name and not has_namesake else by_number, top, cells[key], path))
    margins = cells.select(
        first=pl.nth(1),
        is_lone=pl.sum_horizontal(pl.exclude("#line").is_not_null()) == 1,
        is_last=of_file.ne_missing(of_file.shift(-1)),
    )
    fields = Fields(
        label,
        format_name,
        top,
        pl.DataFrame(origin),
        found,
        is_table=True,
        has_names=bool(first.names),
        delimiter=first.grid.delimiter,
        sheet=first.grid.sheet,
        margins=margins,
        headers={table.grid.label: set(map(fold, table.names)) for table, _ in tables if table.names},
    )
    return _with_numbered(fields)
