"""Writing Turtle a column at a time."""

import io

import polars as pl

from evalgraph.rdf.namespaces import PREFIXES

HEADER = "".join(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in PREFIXES.items())

MAX_LITERAL_BYTES = 16_000_000  # Oxigraph's parser holds 16 MiB at a time

Term = pl.Expr | str  # a string is a constant, in Turtle already


def iri(column: str) -> pl.Expr:
    """The column must hold checked IRIs."""
    return "<" + pl.col(column) + ">"


def string(column: str) -> pl.Expr:
    """Null where it is too long to be parsed."""
    written = '"' + pl.col(column).str.replace_many(["\\", '"', "\n", "\r"], ["\\\\", '\\"', "\\n", "\\r"]) + '"'
    return pl.when(written.str.len_bytes() <= MAX_LITERAL_BYTES).then(written)


def integer(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String)


def double(column: str) -> pl.Expr:
    digits = pl.col(column).cast(pl.String)
    return pl.when(digits.str.contains("e", literal=True)).then(digits).otherwise(digits + "e0")


def statements(rows: pl.DataFrame, subject: Term, properties: dict[str, Term]) -> pl.Series:
    """A subject with its properties for each row. A property whose value is null is left out."""

    def expression(term: Term) -> pl.Expr:
        return pl.lit(term) if isinstance(term, str) else term

    pairs = (f" {predicate} " + expression(value) for predicate, value in properties.items())
    described = pl.concat_str(pairs, separator=";", ignore_nulls=True)
    lines = pl.when(described != "").then(expression(subject) + described + " .")
    return rows.with_columns(turtle=lines)["turtle"].drop_nulls()


def document(*blocks: pl.Series) -> bytes:
    buffer = io.BytesIO()
    buffer.write(HEADER.encode())
    pl.concat(blocks).to_frame().write_csv(buffer, include_header=False, quote_style="never")
    return buffer.getvalue()


def lines_of(turtle: bytes) -> pl.Series:
    """Those that a `document` was made of."""
    return pl.Series("line", turtle.removeprefix(HEADER.encode()).decode().split("\n")[:-1], pl.String)


def single_triples(turtle: bytes) -> pl.Series:
    """A `document` of `statements` again, with a line for each triple. Lines that hold a string stay as they are."""
    lines = lines_of(turtle)
    has_string = lines.str.contains('"', literal=True)
    # No other term holds a space, and no IRI an angle bracket.
    triples = (
        lines.filter(~has_string)
        .str.strip_suffix(" .")
        .str.splitn(" ", 2)
        .struct.rename_fields(["subject", "pair"])
        .struct.unnest()
        .with_columns(pl.col("pair").str.split("; "))
        .explode("pair")
        .select("subject", pl.col("pair").str.splitn(" ", 2).struct.rename_fields(["predicate", "value"]))
        .unnest("pair")
        .with_columns(pl.col("value").str.replace_all(">,<", "> <", literal=True).str.split(" "))
        .explode("value")
        .select(line=pl.format("{} {} {} .", "subject", "predicate", "value"))
    )
    return pl.concat([lines.filter(has_string), triples["line"]])
