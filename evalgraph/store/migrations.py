"""Only this module knows earlier store formats. It upgrades them in memory, and the next change saves the result.

Formats 1 and 2 kept each state in generations/N: Parquet files in `tables`, and an Oxigraph store in `graphs`, of which
only the catalog is needed. Format 2 added a `manifest` with checksums and origins, and kept more of each source.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import polars as pl
from pyoxigraph import NamedNode, Store
from xxhash import xxh3_128_hexdigest

from evalgraph.cores import side_by_side
from evalgraph.rdf.iris import TEXT_BASE, shown_concepts
from evalgraph.reading import CALL_COLUMNS, NOT_READ, ROWS
from evalgraph.store.backends.failures import CANNOT_BE_READ, damaged, failing_as
from evalgraph.store.backends.index import ENGINE_FILES, fingerprint
from evalgraph.store.catalog import (
    CATALOG_GRAPH,
    LABELS_GRAPH,
    RESULTS_TABLE,
    SOURCE_ROLES,
    STORE_FORMAT,
    TEXTS_GRAPH,
    Catalog,
    Entry,
    catalog_of,
)
from evalgraph.store.contents import Contents
from evalgraph.store.origins import Origin
from evalgraph.store.tables import LoadTable, PackedTable

OLD_FOLDERS = ("generations", "readers")
_OLD_FILES = re.compile(
    rf"readers/\d+-\w+\.lock|generations/\d+/(manifest|tables/([0-9a-f]{{24}}-[a-z]+|results)\.parquet"
    rf"|graphs/({ENGINE_FILES}|LOCK|LOG(\.old\.\d+)?|bulk-\w+\.sst|.*\.dbtmp))"
)


def _with_all_columns(table: LoadTable) -> pl.DataFrame:
    rows = table()
    return rows.with_columns(
        pl.lit(None, ROWS[name]).alias(name) for name in ROWS if name not in (*rows.columns, "source", *CALL_COLUMNS)
    )


def _with_ids(table: LoadTable, base: str) -> pl.DataFrame:
    """Recover the ids of an old draw. It kept only IRIs, which change with the thesaurus or the text base."""

    def written(iri: str) -> str:
        own = next((start for start in (TEXT_BASE, base) if iri.startswith(start)), None)
        return unquote(iri.removeprefix(own)) if own else f"<{iri}>"

    pool = table()
    ids = pool["text"].replace_strict({iri: written(iri) for iri in pool["text"].unique()})
    return pool.with_columns(id=ids, cell=shown_concepts(pool["concept"]))


def _with_safe_keys(table: LoadTable) -> pl.DataFrame:
    """Give results that must not be reused a key that no protocol matches today.

    In old keys, `a, b` may be one value or two. And the convention `trec` counted fewer texts.
    """

    def key(protocol: str) -> str:
        settings = json.loads(protocol)
        is_unsafe = any(", " in value for value in settings.values()) or settings.get("convention") == "trec"
        return json.dumps(settings, indent=0) if is_unsafe else protocol

    results = table()
    return results.with_columns(pl.col("protocol").replace({one: key(one) for one in results["protocol"].unique()}))


def _with_what_it_lacks(entry: Entry, contents: Contents) -> Entry:
    """Record what format 1 did not keep. Its entries have no `reading`, and may also occur in a store of format 2."""
    if entry.reading != NOT_READ or entry.role not in ("thesaurus", *SOURCE_ROLES):
        return entry
    if entry.role == "thesaurus":
        return replace(entry, reading=replace(NOT_READ, lacks=("part_of links or namespaces",)))
    has_offsets = bool(contents.table(entry.key("rows"))["start"].count())
    return replace(entry, reading=replace(NOT_READ, lacks=("grades", *["whole mentions"] * has_offsets)))


def upgraded(contents: Contents) -> Contents:
    catalog, old = contents.catalog, contents.tables
    if catalog.format == STORE_FORMAT:
        return contents
    tables: dict[str, LoadTable] = {}
    for source in (one for one in catalog.of(*SOURCE_ROLES) if one.reading == NOT_READ):
        tables[source.key("rows")] = partial(_with_all_columns, old[source.key("rows")])
    for sample in catalog.of("sample"):
        tables[sample.key("pool")] = partial(_with_ids, old[sample.key("pool")], catalog.text_base)
    if catalog.has_results:
        tables[RESULTS_TABLE] = partial(_with_safe_keys, old[RESULTS_TABLE])
    entries = tuple(_with_what_it_lacks(entry, contents) for entry in catalog.entries)
    return replace(contents.with_tables(tables), catalog=replace(catalog, entries=entries, format=STORE_FORMAT))


def graphs_made_otherwise(catalog: Catalog) -> list[str]:
    """Return the graphs of an old export that differ from those which its tables give today."""
    return {1: [CATALOG_GRAPH, LABELS_GRAPH, TEXTS_GRAPH], 2: [CATALOG_GRAPH, LABELS_GRAPH]}.get(catalog.format, [])


def _manifest(folder: Path) -> tuple[dict[str, str], dict[str, Origin]]:
    own, _, content = (folder / "manifest").read_bytes().partition(b"\n")
    if own != xxh3_128_hexdigest(content).encode():
        raise damaged("its manifest does not match its checksum")
    manifest = json.loads(content)
    return manifest["checksums"], {entry: Origin(files) for entry, files in manifest.get("read_from", {}).items()}


def _read_table(folder: Path, key: str, checksums: dict[str, str]) -> LoadTable:
    """The file is read at once, since another program may migrate the store and remove it."""
    name = f"tables/{key}.parquet"
    data = (folder / name).read_bytes()

    def checked() -> bytes:
        if checksums and checksums.get(name) != xxh3_128_hexdigest(data):
            raise damaged(f"{name} does not match its checksum")
        try:
            if not checksums:  # Parse it, or the migration would give a damaged table a valid checksum.
                pl.read_parquet(data)
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise damaged(f"{name} is no whole Parquet file") from error
        return data

    return PackedTable(checked)


def open_old_state(store: Path, number: int, version: int) -> tuple[Contents, str]:
    """Open a state of format 1 or 2, like `open_state`. Nothing is written, so this works on read-only media."""
    folder = store / "generations" / str(number)
    with failing_as(CANNOT_BE_READ):
        try:
            checksums, origins = _manifest(folder) if version > 1 or (folder / "manifest").exists() else ({}, {})
            names = [name for name in checksums if name.startswith("graphs/")]
            for name, found in zip(names, side_by_side(fingerprint, map(folder.joinpath, names)), strict=True):
                if found != checksums[name]:
                    raise damaged(f"{name} does not match its checksum")
            graphs = Store.read_only(str(folder / "graphs"))
            catalog = catalog_of(graphs.quads_for_pattern(None, None, None, NamedNode(CATALOG_GRAPH)))
            tables = {key: _read_table(folder, key, checksums) for key in catalog.keys}
        except FileNotFoundError as error:
            raise damaged(f"{error.filename or error} is missing") from error
        except RuntimeError as error:  # Oxigraph's word for corruption
            raise damaged(" ".join(str(error).split())[:300]) from error
    return upgraded(Contents(catalog, tables, origins)), repr((catalog.turtle(), number, checksums))


def has_old_states(store: Path) -> bool:
    return any(store.glob("generations/*/graphs/CURRENT"))


def remove_old_states(store: Path) -> None:
    """Delete only the files that evalgraph made. Any other file stays, and so does its folder."""
    for pattern in ("generations/*/*/*", "generations/*/*", "generations/*", "readers/*", *OLD_FOLDERS):
        for path in store.glob(pattern):
            name = path.relative_to(store).as_posix()
            with suppress(OSError):
                if path.resolve() != store.resolve() / name:  # A link leads to somebody else's files.
                    continue
                if _OLD_FILES.fullmatch(name):
                    path.unlink()
                elif re.fullmatch(r"readers|generations(/\d+(/graphs|/tables)?)?", name):
                    path.rmdir()
