"""Running a user's query: what its text says about the dataset, and what is refused before parsing."""

import re
import secrets
from itertools import accumulate
from typing import Any

from pyoxigraph import QueryBoolean, QuerySolutions, QueryTriples, Store

# Oxigraph's parser recurses, and a few thousand levels overflow its stack, which ends the process.
MAX_NESTING = 200

Answer = QuerySolutions | QueryBoolean | QueryTriples

_NOT_CODE = re.compile(
    r"""<[^<>"{}\s]*:[^<>"{}\s]*>|(["']{3})(?:\\.|[^\\])*?\1|(["'])(?:\\.|[^\\\n])*?\2|\\.|#[^\r\n]*""", re.DOTALL
)
_DATASET = re.compile(r"(?<![\w?$:@-])FROM(NAMED)?(?![\w:-])", re.IGNORECASE)
_SERVICE = re.compile("(serv)(ice)", re.IGNORECASE)
_ESCAPED_LETTER = re.compile(r"\\(?:u00|U000000)([46][1-9a-fA-F]|[57][0-9aA])")


def names_dataset(query: str) -> bool:
    return _DATASET.search(_NOT_CODE.sub(" ", query)) is not None


def answer(engine: Store, query: str, **options: Any) -> Answer:
    """The default graph is the union, unless the query or the options name a dataset."""
    code = _NOT_CODE.sub(" ", query)
    if (
        max(accumulate(1 if bracket in "{([" else -1 for bracket in re.findall(r"[][{}()]", code)), default=0)
        > MAX_NESTING
    ):
        raise SyntaxError(f"brackets are nested over {MAX_NESTING} deep, which is the limit")
    as_union = "default_graph" not in options and not names_dataset(query)
    return engine.query(query, use_default_graph_as_union=as_union, **options)


def refuse_service(query: str, base_iri: str) -> None:
    """Raises SyntaxError for a query that would ask another server.

    Oxigraph cannot switch SERVICE off, and its grammar needs no space around the word. So the word is spoilt
    wherever it stands, which is harmless in a label, IRI or variable and fatal to the keyword, and the
    result is tried on an empty store.
    """
    token = "".join(secrets.choice("ghjkpqwxyz") for _ in range(6))
    for text in dict.fromkeys((query, _ESCAPED_LETTER.sub(lambda match: chr(int(match[1], 16)), query))):
        if _SERVICE.search(text):
            try:
                answer(Store(), _SERVICE.sub(rf"\1{token}\2", text), base_iri=base_iri)
            except SyntaxError as error:
                cause = str(error).replace(token, "")
                raise SyntaxError(f"SERVICE is refused, and if the query has none, then: {cause}") from error
