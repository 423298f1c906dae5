"""The UMLS Metathesaurus: names from MRCONSO, parents from MRREL, and merges from MRCUI.

The meaning of each value is the one that a release gives in MRDOC.RRF. A whole release has tens of millions of facts,
so they are made and compressed a share at a time.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note, plural
from evalgraph.options.reading import ReadingOptions, Rule
from evalgraph.rdf.iris import CONCEPT_BASE
from evalgraph.readers.fields.values import holding
from evalgraph.readers.files import InputFile
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat
from evalgraph.readers.thesaurus.facts import FACTS, Facts, compressed, with_version
from evalgraph.readers.thesaurus.rrf import MRCONSO, MRCUI, MRDOC, MRREL, RrfTable, table_in

_LANGUAGES = {
    **{"ARA": "ar", "BAQ": "eu", "CHI": "zh", "CZE": "cs", "DAN": "da", "DUT": "nl", "ENG": "en", "EST": "et"},
    **{"FIN": "fi", "FRE": "fr", "GER": "de", "GRE": "el", "HEB": "he", "HUN": "hu", "ISL": "is", "ITA": "it"},
    **{"JPN": "ja", "KOR": "ko", "LAV": "lv", "LIT": "lt", "NOR": "no", "POL": "pl", "POR": "pt", "RUS": "ru"},
    **{"SCR": "hr", "SPA": "es", "SWE": "sv", "TUR": "tr", "UKR": "uk"},
}
# REL says what CUI2 is to CUI1. Each of these is the inverse of one where CUI2 is the parent or the broader concept.
_INVERSES = {"CHD": "PAR", "RN": "RB"}
_UPWARD_AND_DOWNWARD = [*_INVERSES.values(), *_INVERSES]
_IS_SUPPRESSED = pl.col("SUPPRESS").is_in(["O", "E", "Y"])
_FIELDS_TO_KEEP = ("SAB", "LAT", "TTY", "REL")
_LINKS_PER_SHARE = 500_000


class _Choice:
    """The rules of --keep. Each applies to the tables that have its field."""

    def __init__(self, written: tuple[str, ...], label: str) -> None:
        self._label = label
        self._rules = {one: Rule.of(one)._replace(field=Rule.of(one).field.upper()) for one in written}
        self._seen = defaultdict[str, set[str]](set)
        for one, rule in self._rules.items():
            if rule.field not in _FIELDS_TO_KEEP:
                raise InputError(f"{label}: --keep {one!r} is not among its fields ({listing(_FIELDS_TO_KEEP)}).")
            if rule.field == "REL":
                self._rules[one] = rule._replace(value=_INVERSES.get(rule.value.upper(), rule.value))

    def kept(self, rows: pl.DataFrame) -> pl.DataFrame:
        """As for annotations, any of a field's `=` rules will do, and all other rules must hold."""
        for field in {rule.field for rule in self._rules.values()}.intersection(rows.columns):
            self._seen[field].update(rows[field].unique())
        for field in set(self._seen).intersection(rows.columns):
            rules = [rule for rule in self._rules.values() if rule.field == field]
            if wanted := [pl.lit(holding(rows[field], rule.value)) for rule in rules if rule.wants_equal]:
                rows = rows.filter(pl.any_horizontal(wanted))
            for rule in (rule for rule in rules if not rule.wants_equal):
                rows = rows.filter(~holding(rows[field], rule.value))
        return rows

    def refuse_absent_values(self, *fields: str) -> None:
        """Raise for a value that no row has had, since a misspelt vocabulary would be left out, or in, unnoticed."""
        for written, rule in self._rules.items():
            seen = sorted(self._seen[rule.field])
            if rule.field in fields and not holding(pl.Series(seen, dtype=pl.String), rule.value).any():
                raise InputError(
                    f"{self._label}: no row has the value of --keep {written!r}; give one --keep for each of the "
                    f"values of {rule.field} that you mean ({listing(seen, 250) or 'it has none'})."
                )


def recognises(file: InputFile) -> bool:
    return file.suffix == "rrf" or table_in(file) is not None


def of_release(files: list[InputFile]) -> list[InputFile]:
    if not any(file.name.upper().startswith("MRCONSO") for file in files):
        return files
    return [file for file in files if table_in(file)] or files


def _lines(files: list[InputFile], table: RrfTable) -> Iterator[pl.DataFrame]:
    return (lines for file in files if table_in(file) == table for lines in table.lines(file))


def _facts(
    rows: pl.DataFrame, kind: str | pl.Expr, value: str | None = None, language: str | None = None
) -> pl.DataFrame:
    kind = pl.lit(kind) if isinstance(kind, str) else kind
    return rows.select(concept=CONCEPT_BASE + pl.col("CUI"), kind=kind, value=value, language=language).cast(FACTS)


def _atoms_in_shares(files: list[InputFile], choice: _Choice) -> Iterator[pl.DataFrame]:
    """Yield the kept atoms in shares that each have all atoms of their concepts, however the rows are ordered."""
    shares = defaultdict[str, list[pl.LazyFrame]](list)
    for lines in _lines(files, MRCONSO):
        rows = MRCONSO.split(lines, "CUI", "LAT", "TS", "STT", "ISPREF", "SAB", "TTY", "STR", "SUPPRESS")
        atoms = choice.kept(rows).select(
            "CUI",
            "STR",
            language=pl.col("LAT").replace_strict(_LANGUAGES, default=pl.col("LAT").str.to_lowercase()),
            is_obsolete=pl.col("SUPPRESS") == "O",
            is_suppressed=_IS_SUPPRESSED,
            is_other_term=~pl.col("TS").is_in(["P", "p"]),
            is_variant=pl.col("STT") != "PF",
            is_other_atom=pl.col("ISPREF") != "Y",
        )
        for (start,), share in atoms.group_by(pl.col("CUI").str.head(-5).alias("start")):
            shares[start].append(compressed(share))
    for start in sorted(shares):
        yield pl.concat(shares.pop(start)).collect()


def _concept_facts(atoms: pl.DataFrame) -> pl.DataFrame:
    """The label is the preferred name or, where that is suppressed or not kept, the nearest to it."""
    ranked = atoms.sort("CUI", "is_suppressed", "is_other_term", "is_variant", "is_other_atom", maintain_order=True)
    concepts = ranked.group_by("CUI", maintain_order=True).agg(pl.col("is_obsolete").all())
    names = ranked.with_columns(is_label=pl.struct("CUI", "language").is_first_distinct())
    return pl.concat(
        [
            _facts(concepts, "concept"),
            _facts(concepts, "code", "CUI"),
            _facts(concepts.filter("is_obsolete"), "retired"),
            _facts(names.filter("is_label"), "label", "STR", "language"),
            _facts(names.filter(~pl.col("is_label"), ~pl.col("is_suppressed")), "synonym", "STR", "language"),
        ]
    )


def _places(cuis: pl.Series, among: pl.Series) -> pl.Series:
    """Return the place of each CUI in the sorted ones, or null."""
    places = among.search_sorted(cuis).clip(upper_bound=among.len() - 1)
    return pl.select(pl.when(among.gather(places) == cuis).then(places)).to_series()


def _parent_facts(files: list[InputFile], choice: _Choice, cuis: pl.Series) -> Iterator[pl.DataFrame]:
    """Yield the links between kept concepts. A release states each in both directions, and once for each source."""
    is_downward, links = pl.col("REL").is_in(list(_INVERSES)), [np.zeros(0, np.int64)]
    for lines in _lines(files, MRREL):
        # Most rows are of other relations, and need not be split.
        lines = lines.filter(pl.col("cells").str.contains_any([f"|{one}|" for one in _UPWARD_AND_DOWNWARD]))
        rows = MRREL.split(lines, "CUI1", "REL", "CUI2", "SAB", "SUPPRESS")
        rows = rows.filter(pl.col("REL").is_in(_UPWARD_AND_DOWNWARD), ~_IS_SUPPRESSED).with_columns(
            pl.col("REL").replace(_INVERSES),
            child=pl.when(is_downward).then("CUI2").otherwise("CUI1"),
            parent=pl.when(is_downward).then("CUI1").otherwise("CUI2"),
        )
        rows = choice.kept(rows)
        child, parent = (_places(rows[end], cuis).cast(pl.Int64) for end in ("child", "parent"))
        links.append((child * cuis.len() + parent).drop_nulls().to_numpy())
    for share in pl.Series(np.concatenate(links)).unique().sort().to_frame("link").iter_slices(_LINKS_PER_SHARE):
        children, parents = np.divmod(share["link"].to_numpy(), cuis.len())
        yield _facts(pl.DataFrame({"CUI": cuis[children], "parent": CONCEPT_BASE + cuis[parents]}), "parent", "parent")


def _merge_facts(files: list[InputFile], cuis: pl.Series) -> pl.DataFrame:
    """Only SY names the same concept. RB, RN and RO name a related one, and DEL and SUBX none."""
    merges = [FACTS.to_frame()]
    for lines in _lines(files, MRCUI):
        rows = MRCUI.split(lines, "CUI1", "REL", "CUI2").filter(REL="SY").rename({"CUI2": "CUI"})
        merges.append(_facts(rows.filter(_places(rows["CUI"], cuis).is_not_null()), "alt_id", "CUI1"))
    return pl.concat(merges)


def _version(files: list[InputFile]) -> str | None:
    texts = (file.text() for file in files if table_in(file) == MRDOC)
    found = (re.search(r"^RELEASE\|umls\.release\.name\|release_info\|([^|\n]+)", text, re.M) for text in texts)
    return next((match[1] for match in found if match), None)


def read(files: list[InputFile], options: ReadingOptions) -> Facts:
    label, tables = listing((file.label for file in files), 3), [table_in(file) for file in files]
    if MRCONSO not in tables:
        raise InputError(f"{label}: UMLS's MRCONSO.RRF is missing; give it too, or the release's META folder.")
    choice, shares, codes = _Choice(options.keep, label), [], []
    for atoms in _atoms_in_shares(files, choice):
        shares.append(compressed(_concept_facts(atoms)))
        codes.append(atoms["CUI"].unique())
    choice.refuse_absent_values("SAB", "LAT", "TTY")
    if not codes:
        raise InputError(f"{label}: {'--keep leaves' if options.keep else 'it has'} no row of MRCONSO.")
    cuis = pl.concat(codes).sort()
    del codes
    shares += map(compressed, _parent_facts(files, choice, cuis))
    choice.refuse_absent_values("REL")
    shares.append(compressed(_merge_facts(files, cuis)))
    if None in tables:
        note(f"{plural(tables.count(None), 'other RRF file')} not needed.")
    gifts = {MRREL: "parents", MRCUI: "merged ids"}
    lacking = (f"no {gift}, which are in {table.name}.RRF" for table, gift in gifts.items() if table not in tables)
    reading = replace(with_version(_version(files)), keep=options.keep, taken=tuple(lacking))
    return Facts(FACTS.to_frame(), reading, shares=tuple(shares))


FORMAT = ThesaurusFormat(
    ("umls",),
    "[UMLS](#umls): `MRCONSO.RRF`, and perhaps `MRREL.RRF` and `MRCUI.RRF`, or the release's folder",
    read,
    recognises,
    suffixes=("rrf",),
    options=("keep",),
    of_release=of_release,
)
