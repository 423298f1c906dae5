"""A thesaurus in any RDF, through the user's own SELECT ?concept ?label ?parent."""

from pyoxigraph import NamedNode

from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.options.reading import ReadingOptions
from evalgraph.rdf.iris import CONCEPT_BASE, to_iri
from evalgraph.readers.files import InputFile
from evalgraph.readers.syntax.rdf_query import select
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat
from evalgraph.readers.thesaurus.facts import Fact, Facts, facts_of
from evalgraph.reading import Reading, Use

_KINDS = ("label", "synonym", "code", "parent", "alt_id", "replaced_by", "retired")


def read(files: list[InputFile], options: ReadingOptions) -> Facts:
    columns = select(files, options.select, ("concept", "parent", "parents"))
    if "concept" not in columns:
        raise InputError("The query of --select must be a SELECT of ?concept, and perhaps ?label and ?parent.")
    if not any(columns["concept"]):
        raise files[0].error("the query of --select finds nothing in it; check the query's IRIs.")
    if strays := [f"?{name}" for name in columns if name != "concept" and name.removesuffix("s") not in _KINDS]:
        known = listing(f"?{kind}" for kind in _KINDS)
        raise InputError(f"The query of --select has {listing(strays)}, and beside ?concept only {known} are read.")
    facts: list[Fact] = []
    for row in (dict(zip(columns, terms, strict=True)) for terms in zip(*columns.values(), strict=True)):
        if not (written := getattr(term := row.pop("concept"), "value", None)):
            continue
        try:
            concept = written if isinstance(term, NamedNode) else to_iri(written, CONCEPT_BASE)
        except ValueError as error:
            raise files[0].error(f"?concept {written[:100]!r} makes no valid IRI ({error}); correct it.") from error
        facts += [(concept, "concept", None, None), *[(concept, "code", written, None)] * (concept != written)]
        for name, term in row.items():
            kind, value = name.removesuffix("s"), getattr(term, "value", None)
            if kind == "retired":
                facts += [(concept, kind, None, None)] * (value in ("true", "1"))
            elif value:
                facts.append((concept, kind, value, getattr(term, "language", None) if kind in _KINDS[:2] else None))
    examples = {name: getattr(next(filter(None, terms), None), "value", None) for name, terms in columns.items()}
    return Facts(facts_of(facts), Reading("", tuple(Use(name, None, example) for name, example in examples.items())))


FORMAT = ThesaurusFormat(
    ("select",),
    "Any RDF, through `--select 'SELECT ?concept ?label ?parent WHERE { … }'` or a `.rq` file. `?synonym`, `?code`, "
    "`?alt_id`, `?replaced_by` and `?retired` are also read.",
    read,
    lambda file: False,
    options=("select", "keep_triples"),
)
