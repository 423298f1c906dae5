"""The tables of UMLS's Rich Release Format. Their columns are those that a release lists in MRFILES.RRF."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from evalgraph.readers.files import InputFile
from evalgraph.readers.thesaurus.line_batches import line_batches

CUI = r"CL?\d{6,7}"  # The NCI Metathesaurus has the same format, and starts its own ids with CL.


@dataclass(frozen=True)
class RrfTable:
    name: str
    header: str  # A release has no header line, but an export from a database may.
    start: str  # what a row starts with

    def is_in(self, file: InputFile) -> bool:
        return bool(re.match(rf"\s*({self.start}|(?i:{re.escape(self.header)}))", file.head))

    def lines(self, file: InputFile) -> Iterator[pl.DataFrame]:
        """Yield batches of whole rows, not yet split."""
        cells, width = pl.col("cells"), self.header.count("|") + 1
        # A release ends each row with a bar, and an export may not.
        is_whole = cells.str.count_matches("|", literal=True).is_between(width - 1, width)
        for lines in line_batches(file):
            odd = lines.filter(~(is_whole & cells.str.contains(f"^{self.start}")))
            broken = odd.filter(~cells.str.to_uppercase().str.starts_with(self.header))
            if broken.height:
                raise file.error(
                    f"this is no row of {self.name}, which has {width} fields; the file may be cut off, "
                    "or be one of several parts that must be joined.",
                    broken["line"][0],
                )
            yield lines.join(odd, on="line", how="anti", maintain_order="left") if odd.height else lines

    def split(self, lines: pl.DataFrame, *columns: str) -> pl.DataFrame:
        places = {name: self.header.split("|").index(name) for name in columns}
        fields = lines.select(pl.col("cells").str.split("|"))
        return fields.select(pl.col("cells").list.get(place).alias(name) for name, place in places.items())


MRCONSO = RrfTable(
    "MRCONSO",
    "CUI|LAT|TS|LUI|STT|SUI|ISPREF|AUI|SAUI|SCUI|SDUI|SAB|TTY|CODE|STR|SRL|SUPPRESS|CVF",
    rf"{CUI}\|[A-Z]{{3}}\|[PSps]\|",
)
MRREL = RrfTable(
    "MRREL",
    "CUI1|AUI1|STYPE1|REL|CUI2|AUI2|STYPE2|RELA|RUI|SRUI|SAB|SL|RG|DIR|SUPPRESS|CVF",
    rf"{CUI}\|[^|]*\|[A-Z_]*\|[A-Z]*\|{CUI}\|",
)
MRCUI = RrfTable("MRCUI", "CUI1|VER|REL|RELA|MAPREASON|CUI2|MAPIN", rf"{CUI}\|\d{{4}}\w*\|[A-Z]+\|")
MRDOC = RrfTable("MRDOC", "DOCKEY|VALUE|TYPE|EXPL", r"[A-Z]+\|[^|]*\|(expanded_form|release_info)\|")


def table_in(file: InputFile) -> RrfTable | None:
    """Go by the content, or else by the name, so that a damaged table is refused and not passed over."""
    tables = MRCONSO, MRREL, MRCUI, MRDOC
    named = (table for table in tables if file.name.upper().startswith(f"{table.name}.RRF"))
    return next((table for table in tables if table.is_in(file)), None) or next(named, None)
