"""Encode a store's tables as RDF, since an exported study and a remote server cannot hold files."""

import base64
import hashlib
from collections.abc import Iterable

from evalgraph.store.tables import LoadTable, PackedTable, parquet_of
from evalgraph.store.turtle import HEADER

TABLE_BASE = "urn:evalgraph:table:"
_PIECE = 2**16


def table_turtle(key: str, table: LoadTable) -> bytes:
    """Write the table as Parquet in base64, cut into literals that are short enough for every engine."""
    parquet = parquet_of(table)
    data, digest = base64.b64encode(parquet).decode(), hashlib.sha256(parquet).hexdigest()
    pieces = (
        f'<{TABLE_BASE}{key}:{digest}:{start // _PIECE:06}> eg:data "{data[start : start + _PIECE]}" .\n'
        for start in range(0, len(data), _PIECE)
    )
    return (HEADER + "".join(pieces)).encode()


def key_of(piece: str) -> str:
    return piece.removeprefix(TABLE_BASE).partition(":")[0]


def unpack_table(pieces: Iterable[tuple[str, str]]) -> LoadTable:
    """Rebuild a table from its pieces' IRIs and data. Raise ValueError if a piece is missing or changed."""
    ordered = sorted(set(pieces))
    data = base64.b64decode("".join(piece for _, piece in ordered))
    if not ordered or f":{hashlib.sha256(data).hexdigest()}:" not in ordered[0][0]:
        raise ValueError("a kept table is missing or does not match its checksum")
    return PackedTable(lambda: data)
