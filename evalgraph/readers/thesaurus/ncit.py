"""The NCI Thesaurus's own flat file, Thesaurus.txt."""

import re
from collections.abc import Iterator

from evalgraph.options.reading import ReadingOptions
from evalgraph.rdf.iris import NCIT_BASE, is_iri, to_iri
from evalgraph.readers.files import InputFile
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat, each
from evalgraph.readers.thesaurus.facts import Fact, Facts, facts_of

_FLAT_ROW = re.compile(r"\s*C\d+\t(<http\S+>|[^\s]+)\t([^\s|]+(\|[^\s|]+)*)?\t[^\t\n]+\t")
CODE = re.compile(r"C\d+")


def recognises(file: InputFile) -> bool:
    return _FLAT_ROW.match(file.head) is not None


def _concept(cells: list[str]) -> Iterator[Fact]:
    code, name, parents, synonyms = cells[:4]
    concept = to_iri(name, "") if is_iri(name) else NCIT_BASE + code
    yield concept, "concept", None, None
    yield concept, "code", code, None
    if name and not is_iri(name):  # earlier releases name the concept here, and their parents by that name
        yield concept, "code", name, None
    for parent in filter(None, parents.split("|")):
        if parent != "root_node":
            yield concept, "parent", f"NCIT:{parent}", None
    for position, synonym in enumerate(filter(None, synonyms.split("|"))):
        yield concept, "synonym" if position else "label", synonym, None
    if "Retired_Concept" in "".join(cells[6:7]):
        yield concept, "retired", None, None


def read(file: InputFile, options: ReadingOptions) -> Facts:
    facts: list[Fact] = []
    for number, line in file.lines():
        cells = [cell.strip() for cell in line.split("\t")]
        if len(cells) < 4 or not CODE.fullmatch(cells[0]):
            raise file.error("this is not code, IRI, parents and synonyms; the file may be cut off.", number)
        try:
            facts.extend(_concept(cells))
        except ValueError as error:
            raise file.error(f"the IRI is not valid ({error}); correct it.", number) from error
    return Facts(facts_of(facts))


FORMAT = ThesaurusFormat(
    ("ncit",),
    "NCIt's `Thesaurus.txt`, of any age",
    each(read),
    recognises,
)
