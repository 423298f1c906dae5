"""Ids of concepts or texts that the study would know if their letters had been read in another encoding."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from evalgraph.feedback import shorten
from evalgraph.ingest.doubts.comparison import DIFFERENT, Comparison
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.questions import Answer
from evalgraph.readers.files import ASSUMED_ENCODINGS

_IDS_TRIED = 200
# Spreadsheets save in these, depending on the system and its language.
_OTHERS = (
    *("mac-roman", "cp850", "cp1250", "iso8859-2", "cp1251", "koi8-r", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp1257", "cp874", "cp932", "gb18030", "cp949", "cp950"),
)


def _recoded(written: str, read_as: str, meant: str) -> str:
    try:
        return written.encode(read_as).decode(meant)
    except UnicodeError:
        return written


def misread_letters(ids: Comparison) -> Iterator[Doubt]:
    own = ids.study.table(ids.source, "texts")["id"]
    own = own if ids.is_plain else pl.concat([ids.outside, own])
    if (unusual := own.filter(own.str.contains(r"[^\x00-\x7f]"))).is_empty() or ids.is_exact:
        return
    texts = (ids.study.table(one, "texts")["id"] for one in ids.others)
    theirs = set(chain(ids.theirs["written"], *texts))
    thesaurus, read_as = ids.study.thesaurus, ids.source.reading.encoding
    strays = [one for one in unusual if one not in theirs][:_IDS_TRIED]

    def is_known(written: str) -> bool:
        return written in theirs or bool(thesaurus and thesaurus.lookup.by_label(written))

    def known_as(read_as: str, meant: str) -> list[tuple[str, str]]:
        pairs = ((one, _recoded(one, read_as, meant)) for one in dict.fromkeys(strays))
        return [(one, new) for one, new in pairs if new != one and is_known(new)]

    if read_as in ASSUMED_ENCODINGS:
        found = {meant: known_as(read_as, meant) for meant in _OTHERS}
        if most := max(map(len, found.values())):
            examples = {encoding: pairs[0] for encoding, pairs in found.items() if len(pairs) == most}
            answers = (Answer.of(f"yes: {shorten(new)}", encoding=one) for one, (_, new) in examples.items())
            written, meant = next(iter(examples.values()))
            text = f"read as {read_as}, it has {shorten(written)} where the study has {shorten(meant)}."
            yield ids.ask(f"{text} Is it in another encoding?", *answers, DIFFERENT)
    elif twice := [pair for assumed in ASSUMED_ENCODINGS for pair in known_as(assumed, "utf-8")]:
        written, meant = twice[0]
        fault = f"it has {shorten(written)} for {shorten(meant)}, so a program has opened it in the wrong encoding"
        yield ids.stop(fault, "export it again, or give --fold exact if that is meant")
