"""Made-up thesauri with the size and layout of MeSH's XML and of SNOMED CT's snapshot."""

import uuid
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.study import Thesaurus

_DATE = "<DateCreated><Year>1999</Year><Month>01</Month><Day>01</Day></DateCreated>"
_QUALIFIER = (
    "<AllowableQualifier><QualifierReferredTo><QualifierUI>Q000031</QualifierUI><QualifierName><String>analogs and "
    "derivatives</String></QualifierName></QualifierReferredTo><Abbreviation>AA</Abbreviation></AllowableQualifier>\n"
)
_MODULE, _NAME, _SYNONYM = 900000000000207008, 900000000000003001, 900000000000013009


def _terms(label: str, count: int) -> str:
    terms = "".join(
        f'<Term ConceptPreferredTermYN="N" IsPermutedTermYN="N" LexicalTag="NON" RecordPreferredTermYN="N">'
        f"<TermUI>T000001</TermUI><String>{label} {number}</String>{_DATE}"
        "<ThesaurusIDlist><ThesaurusID>NLM (1999)</ThesaurusID></ThesaurusIDlist></Term>\n"
        for number in range(count)
    )
    return (
        f"<ConceptList><Concept><ScopeNote>{label * 12}</ScopeNote><TermList>{terms}</TermList></Concept></ConceptList>"
    )


def write_mesh(folder: Path, descriptors: int = 30_000, supplements: int = 320_000) -> None:
    folder.mkdir()
    thesaurus = Thesaurus.generate(descriptors + supplements, np.random.default_rng(0))
    trees: list[list[str]] = []
    with (folder / "desc.xml").open("w") as file:
        file.write("<DescriptorRecordSet>\n")
        for number, label in enumerate(thesaurus.labels[:descriptors]):
            trees.append([f"{trees[parent][0]}.{number}" for parent in thesaurus.parents[number]] or ["A01"])
            numbers = "".join(f"<TreeNumber>{tree}</TreeNumber>" for tree in trees[-1])
            file.write(
                f"<DescriptorRecord><DescriptorUI>D{number:06}</DescriptorUI><DescriptorName><String>{label}</String>"
                f"</DescriptorName>{_DATE}<AllowableQualifiersList>{_QUALIFIER * 22}</AllowableQualifiersList>"
                f"<TreeNumberList>{numbers}</TreeNumberList>{_terms(label, 9)}</DescriptorRecord>\n"
            )
        file.write("</DescriptorRecordSet>\n")
    with (folder / "supp.xml").open("w") as file:
        file.write("<SupplementalRecordSet>\n")
        for number, label in enumerate(thesaurus.labels[descriptors:]):
            headings = "".join(
                f"<HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D{number * step % descriptors:06}"
                "</DescriptorUI></DescriptorReferredTo></HeadingMappedTo>"
                for step in (1, 7)
            )
            file.write(
                f"<SupplementalRecord><SupplementalRecordUI>C{number:06}</SupplementalRecordUI><SupplementalRecordName>"
                f"<String>{label}</String></SupplementalRecordName>{_DATE}<HeadingMappedToList>{headings}"
                f"</HeadingMappedToList>{_terms(label, 3)}</SupplementalRecord>\n"
            )
        file.write("</SupplementalRecordSet>\n")


def _write_table(path: Path, columns: str, rows: Iterable[tuple[object, ...]]) -> None:
    """Each row has its id, whether it is active, and the further columns."""
    with path.open("w", newline="\r\n") as file:
        file.write("\t".join(f"id effectiveTime active moduleId {columns}".split()) + "\n")
        for own_id, active, *rest in rows:
            file.write("\t".join(map(str, (own_id, 20260101, active, _MODULE, *rest))) + "\n")


def write_rf2(folder: Path, concepts: int = 500_000) -> None:
    """With 3.4 descriptions and 7 relationships a concept, most of the latter inactive or not is-a."""
    folder.mkdir()
    thesaurus, first, descriptions = Thesaurus.generate(concepts, np.random.default_rng(0)), 10**8, int(3.4 * concepts)
    _write_table(
        folder / "sct2_Concept_Snapshot.txt",
        "definitionStatusId",
        ((first + n, int(n < 0.75 * concepts), _MODULE) for n in range(concepts)),
    )
    _write_table(
        folder / "sct2_Description_Snapshot-en.txt",
        "conceptId languageCode typeId term caseSignificanceId",
        (
            (first + n, 1, first + n % concepts, "en", _SYNONYM if n >= concepts else _NAME, term, _MODULE)
            for n in range(descriptions)
            for term in [f"{thesaurus.labels[n % concepts]} ({n // concepts})"]
        ),
    )
    _write_table(
        folder / "der2_cRefset_LanguageSnapshot-en.txt",
        "refsetId referencedComponentId acceptabilityId",
        (
            (uuid.UUID(int=2 * n + dialect), 1, refset, first + n, acceptability)
            for n in range(descriptions)
            for acceptability in [900000000000548007 if n < 2 * concepts else 900000000000549004]
            for dialect, refset in enumerate((900000000000509007, 900000000000508004))
        ),
    )
    _write_table(
        folder / "sct2_Relationship_Snapshot.txt",
        "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId",
        (
            (first + 7 * n + k, int(k < 4), first + n, first + target, 0, kind, _MODULE, _MODULE)
            for n, parents in enumerate(thesaurus.parents)
            for k, (target, kind) in enumerate([*((p, 116680003) for p in parents), *[(n // 2, 363698007)] * 7][:7])
        ),
    )
