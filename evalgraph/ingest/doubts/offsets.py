"""Doubts about what a source's offsets count."""

import re
from collections.abc import Iterator

from evalgraph.feedback import plural, shorten
from evalgraph.ingest.audit import Audit
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.ingest.shifts import counting_tokens, shift_between, shift_from_words
from evalgraph.ingest.token_alignment import differing_text
from evalgraph.protocol import Protocol
from evalgraph.questions import Answer
from evalgraph.store.catalog import Entry

_OTHER_UNIT = re.compile("(?i)date|time|year|valid|page|line|token|sentence")  # than characters


def _shifted(audit: Audit, protocol: Protocol, source: Entry) -> Iterator[Doubt]:
    experts = audit.experts if source.role == "algorithm" else []
    shifts = [shift_from_words(audit.study, source) if audit.misplaced(source).height else None]
    shifts += (None if shifts[0] else shift_between(audit.study, expert, source) for expert in experts)
    for shift in (one for one in shifts if one and (one.name or not protocol.pairs_spans)):
        if not (shift.source.has_tokens or any(one.reading.offsets for one in (shift.source, source))):
            text = f"its offsets seem to {shift.in_words}: with that undone, {shift.evidence}."
            answers = [Answer.of("yes", offsets=shift.name or ""), Answer.of("no", offsets="as-written")]
            cure = " Correct the file, or give --offsets as-written."
            yield Doubt(shift.source, f"{text} Is that so?", answers) if shift.name else Doubt(source, text + cure)


def _counted_elsewhere(audit: Audit, source: Entry) -> Iterator[Doubt]:
    """Stop at offsets that count in something other than the text, and that no one shift mends."""
    piece, off = source.reading.piece, audit.misplaced(source).height
    cure = "or --offsets as-written if they are right"
    if source.reading.offsets or source.has_tokens:
        return
    if piece:
        joined = f"--text-column {source.reading.field('text')}+{piece}"
        cure = f"add each one's own offset with --select, give {joined} if both sides count so, {cure}"
        yield Doubt(source, f"its offsets seem to start again in each `{piece}`; {cure}.")
    elif off >= 3 and 2 * off > source.sizes.get("spans", 0):
        text = f"{plural(off, 'span')}, most of them, are not on their words"
        yield Doubt(source, f"{text}; correct them, give the texts that they count in, {cure}.")


def _beside_tokens(audit: Audit, source: Entry) -> Iterator[Doubt]:
    """A token file does not say where the spaces were, so its offsets fit another file's only through the texts."""
    if source.has_tokens or not source.has_offsets:
        return
    others = [*audit.experts, *audit.study.catalog.of("algorithm") * (source.role == "expert")]
    for other in (one for one in others if one.has_tokens):
        if not (found := differing_text(audit.study, source, other)):
            continue
        name, is_known = shorten(found[0]), found[1]
        if is_known:
            cure = "give the texts by --texts, with the same ids and characters as the tokens"
            yield Doubt(source, f"its offsets count in another text {name} than {other.name}'s tokens make; {cure}.")
        elif not source.reading.offsets:
            text = f"no --texts say what its offsets count in. Is it {other.name}'s tokens, joined by spaces?"
            yield Doubt(source, text, [Answer.of("yes", offsets="as-written")])


def _under_other_names(source: Entry) -> Iterator[Doubt]:
    """Offer fields such as `Input.start` and `Input.end` to a source that has no spans."""
    unused = [name for name in source.reading.unused if not (source.sizes.get("spans") or _OTHER_UNIT.search(name))]
    ends = {start: re.sub(r"from\b", "to", re.sub("start|begin", "end", start.lower())) for start in unused}
    pairs = [(start, end) for start in unused for end in unused if end != start and end.lower() == ends[start]]
    answers = [Answer.of(f"{start} to {end}", field=[f"start={start}", f"end={end}"]) for start, end in pairs]
    if not answers and (words := source.reading.field("words")):
        for start in (name for name in unused if re.search("(?i)offset|start|begin", name)):
            answers.append(Answer.of(f"from {start}, as long as {words}", field=[f"start={start}", f"length={words}"]))
    if answers:
        yield Doubt(source, "it has no spans under a usual name. Which fields count their characters?", answers)


def about_offsets(audit: Audit, protocol: Protocol, source: Entry) -> Iterator[Doubt]:
    yield from _under_other_names(source)
    yield from list(_shifted(audit, protocol, source)) or _counted_elsewhere(audit, source)
    for short in (counting_tokens(audit.study, one, source) for one in audit.experts if source.role != "expert"):
        if short and not (short.reading.offsets or short.has_tokens):
            cure = "give them in characters, or --offsets as-written if they are"
            yield Doubt(short, f"its spans are so short that they seem to count tokens; {cure}.")
    yield from _beside_tokens(audit, source)
