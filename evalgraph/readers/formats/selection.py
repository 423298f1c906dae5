"""Any RDF, in a file or behind an endpoint, through the user's own SELECT ?text ?concept ?score."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from evalgraph.errors import InputError
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations, Collector
from evalgraph.readers.syntax.rdf import own_id, rdf_format
from evalgraph.readers.syntax.rdf_query import select, value_in_json

_VARIABLES = ("text", "concept", "score", "start", "end", "type", "label", "expert", "algorithm")
_IDS = ("text", "concept", "expert", "algorithm")
_PROLOGUE = re.compile(r"(\s|#[^\n]*\n|(PREFIX\s*[^\s:]*:|BASE)\s*<[^>]*>)*", re.IGNORECASE)
_FROM = re.compile(r"\sFROM\s+(NAMED\s+)?(<[^>]*>|\S+:\S*)", re.IGNORECASE)


def _annotations(label: str, columns: Mapping[str, Sequence[str | None]]) -> Annotations:
    if not {"text", "concept"} <= columns.keys():
        raise InputError("The query of --select must be a SELECT of ?text and ?concept, and perhaps ?score.")
    if not columns["text"]:
        raise InputError(f"{label}: the query of --select finds nothing in it; check the query's IRIs.")
    found, absent = Collector(label), [None] * len(columns["text"])
    rows = zip(*(columns.get(name, absent) for name in _VARIABLES), strict=True)
    for text, concept, score, start, end, kind, name, expert, algorithm in rows:
        found.add(
            text and own_id(text),
            concept,
            score,
            spans=[(start, end)],
            entity_type=kind,
            label=name,
            source=expert or algorithm,
        )
    return found.result()


def read(given: FileToRead) -> Annotations:
    columns = select([given.file], given.options.select, _IDS)
    values = {name: [getattr(term, "value", None) for term in terms] for name, terms in columns.items()}
    return _annotations(given.file.label, values)


def read_endpoint(url: str, query: str | None) -> Annotations:
    from evalgraph.sparql.client import Connection, Endpoint

    if query is None:
        raise InputError("Only a SPARQL endpoint is read from a URL, and needs --select; download a file first.")
    connection = Connection("EVALGRAPH_SOURCE")
    try:
        endpoint = Endpoint(connection, url)
        columns = endpoint.select(query, value_of=partial(value_in_json, url, _IDS))
        annotations = _annotations(url, columns)
        # Many servers cap their answers without a word, so the rows are also counted there.
        prologue = _PROLOGUE.match(query)
        assert prologue
        head, brace, pattern = query[prologue.end() :].partition("{")
        dataset = "".join(clause[0] for clause in _FROM.finditer(head))
        counting = (
            f"{prologue[0]}SELECT (COUNT(*) AS ?rows){dataset} WHERE {{ {_FROM.sub('', head)}{brace}{pattern}\n}}"
        )
        expected = int(endpoint.select(counting)["rows"][0] or 0)
    finally:
        connection.close()
    if expected != len(columns["text"]):
        raise InputError(
            f"{url} sent {len(columns['text']):,} of {expected:,} rows; export its data to a file instead."
        )
    return annotations


FORMAT = Format(
    ("select",),
    "Any RDF, through `--select 'SELECT ?text ?concept ?score WHERE { … }'` or a `.rq` file. `?start`, `?end`, "
    "`?type`, `?label`, `?expert` and `?algorithm` are also read. Add `ORDER BY` if scores tie.",
    read,
    lambda given: bool(given.options.select and rdf_format(given.file)),
    options=("select",),
)
