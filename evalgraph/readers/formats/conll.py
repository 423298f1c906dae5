"""CoNLL's columns: a line for each token, with tags such as `B-PER` and perhaps a column of links.

Checked against seqeval, HIPE's scorer and submissions, and the description of AIDA CoNLL-YAGO's columns.
"""

from dataclasses import replace

import polars as pl

from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations, Collector
from evalgraph.readers.tokens.columns import Columns, place_of, text_column
from evalgraph.readers.tokens.documents import Document, Sentence, read_documents
from evalgraph.readers.tokens.layout import layout_of, looks_like_tokens
from evalgraph.readers.tokens.mentions import mentions_of
from evalgraph.readers.tokens.tags import OUTSIDE, type_of
from evalgraph.reading import TOKENS, bodies_of

_SUFFIXES = ("conll", "iob", "iob2", "bio")


def recognises(given: FileToRead) -> bool:
    return given.file.suffix in _SUFFIXES or looks_like_tokens(given.file.head)


def could_be(given: FileToRead) -> bool:
    return layout_of(given.file.head) is not None


def _texts(documents: list[Document], is_marked: bool, is_hipe: bool, given: FileToRead) -> list[tuple[str, Document]]:
    """Give each text an id. Without any mark of a document, a folder's file is a text, and else each sentence is."""
    if is_hipe:  # Its mentions may run on across blank lines.
        documents = [Document(one.id, [[token for some in one.sentences for token in some]]) for one in documents]
    elif not is_marked and not given.text:
        documents = [Document(None, [sentence]) for one in documents for sentence in one.sentences]
    if given.text and len(documents) == 1 and not documents[0].id:
        documents = [replace(documents[0], id=given.text)]
    prefix = f"{given.text}-" if given.text else ""
    texts = [(one.id or f"{prefix}{number}", one) for number, one in enumerate(documents, 1)]
    if len(dict(texts)) < len(texts):
        raise given.file.error("only some of its documents have an id; give one to each.")
    return texts


def _starts(sentence: Sentence, columns: Columns, start: int) -> list[int]:
    """Return the offset of each token, and then of the next sentence. A space follows, unless HIPE says not."""
    marks = place_of("MISC", columns.layout) if columns.layout.producer == "hipe" else None
    starts = [start]
    for _, cells in sentence:
        is_spaced = marks is None or "nospaceafter" not in cells[marks].lower()
        starts.append(starts[-1] + (len(cells[columns.token]) + is_spaced if cells[columns.token] else 0))
    return starts


def _add_mentions(text: str, sentence: Sentence, starts: list[int], columns: Columns, found: Collector) -> None:
    words = [token.cells[columns.token] for token in sentence]
    for run in mentions_of(sentence, columns, found):
        line, cells = sentence[run.first]
        if not (places := [place for place in range(run.first, run.last + 1) if words[place]]):
            raise found.error("this mention's token is empty; fill it in.", line)
        written = "".join(words[place].ljust(starts[place + 1] - starts[place]) for place in places).rstrip()
        more = {
            name: written
            if place == columns.token
            else type_of(cells[place])
            if place in columns.tagged
            else cells[place]
            for name, place in columns.further.items()
            if cells[place] not in OUTSIDE
        }
        span = starts[places[0]], starts[places[0]] + len(written)
        more = dict.fromkeys(columns.further, "") | more
        found.add(text, run.concept, spans=[span], words=written, entity_type=run.type, more=more, line=line)


def read(given: FileToRead) -> Annotations:
    given.file.refuse_blank()
    if not (layout := layout_of(given.file.head)):
        raise given.file.error("none of its columns holds tags such as B-PER and O; check it, or give --input-format.")
    found, tokens = given.collector(), []
    documents, is_marked = read_documents(given.file, layout, text_column(given, layout))
    columns = Columns(given, layout, [token for one in documents for some in one.sentences for token in some])
    found.uses("concept", layout.names[columns.concept])
    if columns.tags != columns.concept and layout.producer != "aida":
        found.uses("type", layout.names[columns.tags])
    for text, document in _texts(documents, is_marked, layout.producer == "hipe", given):
        found.add(text)
        starts = [0]
        for sentence in document.sentences:
            starts = _starts(sentence, columns, starts[-1])
            _add_mentions(text, sentence, starts, columns, found)
            tokens += [
                (text, document.id is not None, cells[columns.token], start, given.file.label, line)
                for (line, cells), start in zip(sentence, starts, strict=False)
                if cells[columns.token]
            ]
    table = pl.DataFrame(tokens, TOKENS, orient="row")
    return replace(found.result(), texts=bodies_of(table), tokens=table)


FORMAT = Format(
    ("conll",),
    "[A line for each token](mentions.md#token-files), tagged in IOB1, IOB2, BIOES or BILOU; also HIPE's and AIDA's "
    "links",
    read,
    recognises,
    suffixes=_SUFFIXES,
    options=("text_column", "concept_column"),
    could_be=could_be,
    has_fixed_offsets=True,
)
