"""One small reader per annotation format, and telling which one a file needs."""

from evalgraph.namespaces import EG
from evalgraph.readers.context import Reader, Reading
from evalgraph.readers.formats import (
    bioc,
    brat,
    concept_list,
    nif,
    pubtator,
    records,
    selection,
    subjects,
    table,
    trec,
    web_annotation,
)
from evalgraph.readers.grid import grid_of_frame
from evalgraph.readers.json_file import looks_like_json
from evalgraph.readers.rdf import looks_like_xml, rdf_format
from evalgraph.readers.rows import Annotations
from evalgraph.readers.tabular import read_grid, read_parquet, table_format


def _table(reading: Reading) -> Annotations:
    return table.read_table(read_grid(reading.file, reading.options), reading.options, reading.role)


def _parquet(reading: Reading) -> Annotations:
    frame, label = read_parquet(reading.file), reading.file.label
    if any(dtype.is_nested() for dtype in frame.dtypes):
        return records.read_records(label, list(enumerate(frame.to_dicts(), 1)), reading.options, reading.role)
    return table.read_table(grid_of_frame(label, frame), reading.options, reading.role)


def _bioc(reading: Reading) -> Annotations:
    return (bioc.read_as_json if looks_like_json(reading.file) else bioc.read_as_xml)(reading)


def _web_annotation(reading: Reading) -> Annotations:
    is_compact = looks_like_json(reading.file) and (
        web_annotation.recognises_json(reading) or not rdf_format(reading.file)
    )
    return (web_annotation.read_as_json if is_compact else web_annotation.read_as_rdf)(reading)


def _rdf(reading: Reading) -> Annotations:
    if any(reading.rdf.having(EG + "storeFormat")):
        raise reading.file.error("it is a whole study, not one source; restore it with `evalgraph import`.")
    if web_annotation.recognises_rdf(reading):
        return web_annotation.read_as_rdf(reading)
    return (nif.read if nif.recognises(reading) else subjects.read)(reading)


READERS: dict[str, Reader] = {
    **dict.fromkeys(("csv", "tsv", "table", "xlsx"), _table),
    "parquet": _parquet,
    **dict.fromkeys(("json", "jsonl", "bioportal", "spotlight"), records.read),
    "concept-list": concept_list.read,
    "pubtator": pubtator.read,
    "bioc": _bioc,
    "brat": brat.read,
    "trec": trec.read,
    "rdf": _rdf,
    "web-annotation": _web_annotation,
    "nif": nif.read,
    "subjects": subjects.read,
    "select": selection.read,
}


def _format_of(reading: Reading) -> str:
    file = reading.file
    if (kind := table_format(file, reading.options)) != "csv":
        return "concept-list" if reading.text and kind == "xlsx" else kind
    if brat.recognises(reading):
        return "brat"
    if reading.text and not file.head.strip():
        return "concept-list"
    if reading.options.select and rdf_format(file):
        return "select"
    if looks_like_json(file):
        if web_annotation.recognises_json(reading):
            return "web-annotation"
        if bioc.recognises_json(reading):
            return "bioc"
        return "rdf" if rdf_format(file) and "annotatedClass" not in file.head else "json"
    if bioc.recognises_xml(reading):
        return "bioc"
    if rdf_format(file):
        return "rdf"
    if looks_like_xml(file):
        raise file.error("it is XML, but neither BioC nor RDF; export it in one of those, or as a table.")
    others = (("pubtator", pubtator), ("trec", trec), ("concept-list", concept_list))
    return next((name for name, module in others if module.recognises(reading)), "table")


def read_annotations(reading: Reading) -> Annotations:
    name = (reading.options.input_format or _format_of(reading)).lower()
    if name not in READERS:
        raise reading.file.error(f"{name!r} is no format; choose one of {', '.join(READERS)}.")
    if reading.text and READERS[name] is _table:
        name = "concept-list"
    return READERS[name](reading)
