"""What annotation services answer for one text: the BioPortal Annotator and DBpedia Spotlight."""

from typing import Any

from evalgraph.readers.rows import Collector
from evalgraph.readers.syntax.json_file import objects_in


def is_bioportal(answer: Any) -> bool:
    return isinstance(answer, list) and any("annotatedClass" in item for item in objects_in(answer[:1]))


def is_spotlight(answer: Any) -> bool:
    return isinstance(answer, dict) and ("@text" in answer or "Resources" in answer)


def add_bioportal(found: Collector, text: object, answer: Any) -> None:
    """Direct matches only: the classes under `hierarchy` and `mappings` were not found in the text."""
    found.add(text)
    for item in answer if isinstance(answer, list) else [answer]:
        classes = objects_in(item.get("annotatedClass")) if isinstance(item, dict) else []
        if not (classes and classes[0].get("@id")):
            raise found.error("an item has no annotatedClass with an @id; this may be an error reply.")
        concept = classes[0]
        for match in objects_in(item.get("annotations")) or [{}]:
            start, _ = found.span(match.get("from"), 0)  # it counts from 1, and includes the last character
            span = (None if start is None else start - 1, match.get("to"))
            found.add(text, concept["@id"], item.get("score"), span=span, label=concept.get("prefLabel"))


def add_spotlight(found: Collector, text: object, answer: Any) -> None:
    if not is_spotlight(answer):
        raise found.error("it has neither @text nor Resources, as Spotlight's answers do; check the format.")
    found.add(text)
    found.describe(text, "body", answer.get("@text"))
    for resource in objects_in(answer.get("Resources")):
        if not resource.get("@URI"):
            raise found.error("a resource has no @URI; export the answer again.")
        span = found.span(resource.get("@offset"), len(str(resource.get("@surfaceForm", ""))))
        found.add(
            text, resource["@URI"], resource.get("@similarityScore"), span=span, entity_type=resource.get("@types")
        )
