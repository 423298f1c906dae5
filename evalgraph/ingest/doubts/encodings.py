"""Ids that the study would know if their letters had been read in another encoding."""

from collections.abc import Iterator

from evalgraph.feedback import shorten
from evalgraph.ingest.doubts.comparison import DIFFERENT, Comparison
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.questions import Answer

_IDS_TRIED = 200
_ASSUMED = ("windows-1252", "latin-1")  # for a file that is not UTF-8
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
    if ids.is_plain or (unusual := ids.outside.filter(ids.outside.str.contains(r"[^\x00-\x7f]"))).is_empty():
        return
    theirs, thesaurus, read_as = set(ids.theirs["written"]), ids.study.thesaurus, ids.source.reading.encoding
    strays = [one for one in unusual if one not in theirs and not ids.is_exact]

    def known_as(read_as: str, meant: str) -> dict[str, str]:
        changed = {one: new for one in strays[:_IDS_TRIED] if (new := _recoded(one, read_as, meant)) != one}
        return {
            one: new for one, new in changed.items() if new in theirs or (thesaurus and thesaurus.lookup.by_label(new))
        }

    if read_as in _ASSUMED:
        found = {meant: known for meant in _OTHERS if (known := known_as(read_as, meant))}
        best = [meant for meant in found if len(found[meant]) == max(map(len, found.values()))]
        for written, meant in list(found[best[0]].items())[:1] if best else ():
            answers = (Answer.of(f"yes: {shorten(next(iter(found[one].values())))}", encoding=one) for one in best)
            text = f"read as {read_as}, it has {shorten(written)} where the study has {shorten(meant)}."
            yield ids.ask(f"{text} Is it in another encoding?", *answers, DIFFERENT)
    elif twice := known_as(_ASSUMED[0], "utf-8") or known_as(_ASSUMED[1], "utf-8"):
        written, meant = next(iter(twice.items()))
        fault = f"it has {shorten(written)} for {shorten(meant)}, so a program has opened it in the wrong encoding"
        yield ids.stop(fault, "export it again, or give --fold exact if that is meant")
