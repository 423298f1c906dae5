"""Find the mentions of a sentence and their concepts, by the rules of the file's producer."""

import re
from collections.abc import Iterator
from itertools import groupby

from evalgraph.feedback import shorten
from evalgraph.readers.rows import UNLINKED, Collector
from evalgraph.readers.tokens.columns import NO_LINK, Columns
from evalgraph.readers.tokens.documents import Sentence
from evalgraph.readers.tokens.tags import EMPTY, OUTSIDE, TAG, Chunk, runs_of

_UNTYPED = "entity"  # the concept of a mention whose tags are a bare B and I
_WIKIDATA_ID = re.compile(r"(?i)Q\d+|NIL")
_AIDA_NO_ENTITY = "--NME--"
_YAGO_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


def _tags(sentence: Sentence, columns: Columns, found: Collector) -> list[str]:
    tags = [token.cells[columns.tags] for token in sentence]
    if columns.layout.producer == "hipe":
        # Its scorer ignores letter case, and reads S as B and E as I, so that neither ends a mention.
        tags = [re.sub("^S-", "B-", re.sub("^E-", "I-", tag)) if tag != "O" else tag for tag in map(str.upper, tags)]
    for token, tag in zip(sentence, tags, strict=True):
        if tag not in OUTSIDE and not TAG.fullmatch(tag):
            written = shorten(token.cells[columns.tags])
            raise found.error(f"{written} stands where a tag such as B-PER or O belongs; correct it.", token.line)
    return tags


def _by_link(run: Chunk, links: list[str]) -> Iterator[Chunk]:
    """Split a run wherever its link changes."""
    for link, group in groupby(range(run.first, run.last + 1), links.__getitem__):
        places = list(group)
        yield Chunk(places[0], places[-1], run.type, link)


def _hipe_links(tags: list[str], links: list[str], role: str, found: Collector) -> Iterator[Chunk]:
    """Follow `collect_link_objects` in HIPE's scorer, at its usual cut of one link for each mention."""
    links = [_WIKIDATA_ID.sub(lambda match: match[0].upper(), link) if "/" not in link else link for link in links]
    runs = list[Chunk]()
    for run in runs_of(tags):
        runs += [run._replace(concept=links[run.first])] if role == "expert" else _by_link(run, links)
    for tag, group in groupby(range(len(tags)), tags.__getitem__):
        places = list(group)
        if tag == "O":
            runs += (Chunk(place, place, None, links[place]) for place in places if links[place] not in EMPTY)
        elif tag in EMPTY:  # Without any tags, the links alone say where the mentions are.
            runs += (run for run in _by_link(Chunk(places[0], places[-1], None), links) if run.concept not in EMPTY)
    for run in sorted(runs, key=lambda one: one.first):
        best = (run.concept or "").partition("|")[0].strip()
        if best in EMPTY:  # This is no answer at all, whereas NIL is one.
            found.pass_over("empty link")
        else:
            yield run._replace(concept=best)


def _yago_name(written: str) -> str:
    def decoded(escapes: re.Match[str]) -> str:
        return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")

    return _YAGO_ESCAPES.sub(decoded, written)


def _plain_links(sentence: Sentence, tags: list[str], links: list[str], found: Collector) -> Iterator[Chunk]:
    """A mention's link may stand on each of its tokens, or on only one."""
    for run in runs_of(tags):
        written = list(dict.fromkeys(link for link in links[run.first : run.last + 1] if link not in OUTSIDE))
        if len(written) > 1:
            message = f"this mention's tokens link to both {shorten(written[0])} and {shorten(written[1])}; correct it."
            raise found.error(message, sentence[run.first].line)
        found.pass_over(UNLINKED, not written)
        yield run._replace(concept=next(iter(written), None))
    strays = sum(tag in OUTSIDE and link not in NO_LINK for tag, link in zip(tags, links, strict=True))
    found.pass_over("stray link", strays)


def mentions_of(sentence: Sentence, columns: Columns, found: Collector) -> Iterator[Chunk]:
    tags, producer = _tags(sentence, columns, found), columns.layout.producer
    if columns.concept == columns.tags:
        return (run._replace(concept=run.type or _UNTYPED) for run in runs_of(tags))
    links = [token.cells[columns.concept] for token in sentence]
    if producer == "hipe":
        return _hipe_links(tags, links, columns.given.role, found)
    if producer == "aida":  # Only the YAGO column has the marker, and the later ones are then left out.
        is_unlinked = (token.cells[3] == _AIDA_NO_ENTITY for token in sentence)
        links = [_AIDA_NO_ENTITY if no else _yago_name(link) for no, link in zip(is_unlinked, links, strict=True)]
    return _plain_links(sentence, tags, links, found)
