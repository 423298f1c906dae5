"""Deciding which concepts a cell means, as the user wrote it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from urllib.parse import quote, unquote

import polars as pl

from evalgraph.errors import located
from evalgraph.ids.answer_markup import CLOSING_TAG, within_tags
from evalgraph.ids.commas import may_cut_a_synonym, with_terms_whole
from evalgraph.ids.index import Matches
from evalgraph.ids.numbering import Numbering
from evalgraph.ids.paths import Paths
from evalgraph.ids.plain import are_plain
from evalgraph.ids.prose import possible_ids, terms_in
from evalgraph.ids.references import without_references
from evalgraph.ids.suffixes import MIXED_CODE, without_suffix
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.markers import LIKELY_MARKERS, NIL_MARKERS, SURE_MARKERS
from evalgraph.options.reading import ReadingOptions
from evalgraph.rdf.iris import (
    CONCEPT_BASE,
    ZEROS,
    BrokenIriError,
    is_iri,
    local_name,
    shown_concept,
    simple_iris,
    to_iri,
    without_brackets,
)

# An id after its label and a colon. Alone it looks like any CURIE, so the thesaurus or the gold must confirm it.
ID_AFTER_COLON = r"^[^:]+: ?([A-Za-z]{2,}[_:]\d{4,})$"
# Between a label and its id, in the cell that --trust label makes of the two.
LABEL_THEN_ID = "\x1f"

# `status` is one of: known; respelt and label (known, by a looser match); remapped; retired; unknown;
# ambiguous (unknown, since it fits several concepts); nil (no concept, and `concept` is null); nothing found (the
# same, for an answer in prose).
# `cell` is the whole cell and `written` the part of it that names the concept.
IDS = pl.Schema({"cell": pl.String, "written": pl.String, "concept": pl.String, "status": pl.String})
MAX_IDS_IN_A_CELL = 20_000
OUTSIDE = ("unknown", "ambiguous")

_LONG_FLOAT = r"^([0-9]{4,})\.0$"
_LINE_BREAK = r"(?:\n|<br ?/?>)"
_BETWEEN_PATHS = (r"\|", ";", _LINE_BREAK, r",\s+(?:and\s+)?", ",")
_SEPARATORS = (*_BETWEEN_PATHS, r"\s+(?:/|and|&)\s+", r"\s+", r"\+", "#")
# Most ids are so, and need not be tried with each separator. In `E11 9`, the space stands for a dot.
_WITHOUT_SEPARATOR = re.compile(r"[\w.:-]+|[A-Z]\d\d \d{1,3}")
_IN_ANGLES = re.compile(r"<[A-Za-z][^<>]*(?<! )>")
_ID_SHAPE = re.compile(
    r"<[^<>\s]+>|(https?://|urn:)[^\s|]+|[A-Za-z][\w.-]*:[A-Za-z_]*\d[\w.-]*|[A-Za-z_]{0,12}\d+([.-]\d+)*X?"
)
_CODE_SHAPE = re.compile(rf"{_ID_SHAPE.pattern}|(?=.*\d)[A-Z\d][A-Z\d.]{{3,}}")  # also S72.001A and A10BA02
_LISTED_ID = re.compile(f"{_ID_SHAPE.pattern}|{MIXED_CODE}")
ONLY_IDS = rf"^({_ID_SHAPE.pattern})([|;,\s]+({_ID_SHAPE.pattern}))*$"
_SPACED_PREFIX = re.compile(r"[A-Z]\w*( [A-Z]\w*){1,2}:[A-Za-z_]*\d[\w.-]*")  # NCBI Gene:7157
# tmVar joins the parts of one variant with bars and semicolons.
_VARIANT = re.compile(r"(tmVar|HGVS):|[a-z]?\|(SUB|INS|DEL|INDEL|DUP|FS|Allele)\|")
_ID_WITH_LABEL = re.compile(r"(\S+?)(?:\s+(\(.*\)|\[.*\]|! .*|[-–] .*|\|.*\|)|: [^\W\d]\D*(\d\D+)?)", re.DOTALL)
_OBO_ID = r"[A-Z][A-Za-z]+_\d{5,}|Orphanet_\d+"
_ID_THEN_LABEL = re.compile(
    rf"([A-Za-z][\w.-]*:[A-Z]?\d{{4,}}|[A-Z]{{1,4}}\d{{6,}}|{_OBO_ID})(?::? +|[:~])[^\W\d](?!.*(\d{{4}}|{_OBO_ID})).*",
    re.DOTALL,
)
_LABEL_WITH_ID = re.compile(r".*\S\s*[(\[](?:Code )?([^\s()\[\]]+)[)\]]", re.DOTALL)
_PYTHON_LIST = re.compile(r"""\[\s*((['"]).*\2|[\d, ]*)\s*\]""", re.DOTALL)
_SET_OR_TUPLE = re.compile(r"""(?:\{|c?\()\s*((?:(?:'[^']*'|"[^"]*")\s*(?:,\s*|(?=[})])))+)[})]""")
# Lists as R, PostgreSQL, NumPy and people write them.
_OTHER_LIST = re.compile(r"(?:c\(|[\[{])(.*)[)\]}]", re.DOTALL)
# Markdown's emphasis, quotes, MeSH's star for a major topic, a spreadsheet's apostrophe, and a FHIR token's system.
_MARKED_ID = re.compile(r"""(?:[*`'"]+|https?://[^\s|]*[A-Za-z]\|(?!http))([^\s*`'"|]+)[*`'"]*""")
BULLET = r"(?:\d{1,2}[.)]|[-•*]) +"
_ITEM = re.compile(BULLET + r"(?P<id>[A-Za-z]\S*\d|\d{3}\S*\d|\d{3})(?:[\s,;]+|$)")  # `1. C01` or `- C01`
_ITEM_WITH_LABEL = re.compile(rf"(?:{BULLET})?(?:\*\*|`)?(\w[\w.:-]*\d[A-Z]{{0,3}})(?:\*\*|`)?((?::| [-–(]).*)")
_BULLET = re.compile(BULLET)
# Catalogues end a heading with a full stop, MEDLINE stars a major one, and models write in bold.
_MARKS_AROUND = re.compile(r"^\*{0,2}(?=\w)|(\*\*)?(\.|(?<=\d)\.html)?$")
_ITEMISED = re.compile(f"(?>{_ITEM.pattern})+")
# A model's `Codes: I10, E11.9.` Other words before the ids may change their meaning.
_CODE = r"(?:[A-Za-z]+[:_]?\d\d+|\d+)(?:\.\w+)?"
_IDS_IN_A_SENTENCE = re.compile(
    r"(?i:(?:(?:the|final|assigned|predicted|relevant|diagnosis|icd\S*|hpo|mesh) )*"
    r"(?:codes?|concepts?|ids?|labels?|terms?|answer|output)(?: are| is)?: +)?"
    rf"(?P<ids>{_CODE}(?:(?:[,;] *|,? and ){_CODE})*)\.?"
)
_CORRECTION = re.compile(rf"(?i:should (?:be|read)|(?:change|correct) to):? +({_CODE})\.?")  # as a reviewer writes it
# Neither `B12 (low)` nor `Dune (1984)` has an id.
_SURE_ID = r"[A-Z]{1,4}\d{4,}X?|\d{5,}X?|([A-Z]\d\d|\d{3})\.\d+|[A-Z]\d\d\.[\dX]+[A-Z]|" + _OBO_ID
_SNOMED_TERM = re.compile(r"\d{6,}\s*\|[^|]*[A-Za-z][^|]*\|")
_POSITIVE = re.compile(r"[A-Za-z]{2,}\d{1,3}\+")  # `CD34+` is not `CD34`, whereas ICD's `A17.0+` is `A17.0`.
_GUID_AFTER_TERM = re.compile(r"\|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$")
_TABLE_RULE = re.compile(r"\n *\|? *:?---[-:| ]*\|")  # as in Markdown
_CODE_FENCE = re.compile(r"```(?:\w*\n)?(.*)```", re.DOTALL)  # as language models put around an answer

_Found = tuple[str, str | None, str]  # written, concept, status


def _of_sharepoint(cell: str) -> list[str]:
    """Choices begin with `;#`. A looked-up value has its row's number beside it, and a managed term its GUID too."""
    items = [_GUID_AFTER_TERM.sub("", one) for one in cell.split(";#") if one]
    words = [one for one in items if not one.isdecimal()]
    return words if 2 * len(words) == len(items) and not cell.startswith(";#") else items


@dataclass(frozen=True)
class IdRules:
    """How a source's ids are to be understood. Kept with the source, to resolve it anew."""

    nil: tuple[str, ...] = ()
    remap: bool = True
    separator: str | None = None
    strip_prefixes: tuple[str, ...] = ()
    folds: tuple[str, ...] = ()
    trust: str | None = None
    drops_zeros: bool = False  # 17.0 is 17, as `ids.decimals` decides
    prose: bool = False

    @classmethod
    def of(cls, options: ReadingOptions) -> "IdRules":
        nil, prefixes = tuple(sorted(options.nil)), tuple(sorted(options.strip_prefix))
        folds = tuple(sorted(set(options.fold)))
        return cls(nil, options.remap, options.separator or None, prefixes, folds, options.trust, prose=options.prose)

    def trying(self, fold: str) -> "IdRules":
        """Return the rules with a fold that may yet be asked about, unless the user has said no to all."""
        return self if "exact" in self.folds else replace(self, folds=(*self.folds, fold))


class Resolver:
    def __init__(self, thesaurus: Thesaurus | None, rules: IdRules) -> None:
        self._thesaurus = thesaurus
        self._rules = replace(rules, folds=(*rules.folds, *thesaurus.folds)) if thesaurus else rules
        markers = filter(None, rules.nil + (() if "" in rules.nil else NIL_MARKERS))
        # Both Python and polars read this pattern, so nothing but a letter or digit stands in it unescaped.
        spelt = (re.sub(r"[^\w*]", lambda match: f"\\U{ord(match[0]):08x}", marker.casefold()) for marker in markers)
        self._nil = f"^({'|'.join(marker.replace('*', '.*') for marker in spelt)})$"
        self._paths = Paths(rules.strip_prefixes)
        self._memory: dict[str, list[_Found]] = {}

    @cached_property
    def _retired(self) -> dict[str, list[str]]:
        """Each concept that is retired or replaced, with its replacements."""
        assert self._thesaurus
        retired: dict[str, list[str]] = {concept: [] for concept in self._thesaurus.of_kind("retired")["concept"]}
        for concept, replacement in self._thesaurus.of_kind("replaced_by").iter_rows():
            retired.setdefault(concept, []).append(replacement)
        return retired

    def _successor(self, concept: str) -> str | None:
        """Follow a retired concept's replacements. Return the current concept they end in, or None unless just one."""
        assert self._thesaurus
        lookup = self._thesaurus.lookup
        pending, seen, ends = [concept], {concept}, set()
        while pending:
            current = pending.pop()
            successors = self._retired.get(current)
            if successors == []:
                successors = [other for other in lookup.alternative_ids.find(current) if other != current]
            if not successors:
                ends.add(current)
            pending += (other for other in successors or () if other not in seen)
            seen.update(successors or ())
        end = ends.pop() if len(ends) == 1 else None
        return end if end and end not in self._retired and lookup.ids.exact(end) else None

    def _settle(self, written: str, matches: Matches, status: str) -> _Found:
        if len(matches) > 1:
            own = to_iri(written, CONCEPT_BASE)
            if own in matches:
                matches = (own,)
            elif len({self._settle(written, (one,), status)[1] for one in matches}) > 1:
                return written, own, "ambiguous"
        if matches[0] not in self._retired:
            return written, matches[0], status
        successor = self._successor(matches[0]) if self._rules.remap else None
        return (written, successor, "remapped") if successor else (written, matches[0], "retired")

    def _is_nil(self, written: str) -> bool:
        return any(re.match(self._nil, spelt.casefold()) for spelt in {written, without_brackets(written)})

    def _has_nil_part(self, cell: str) -> bool:
        """A pattern such as `UMLS:*` also fits the whole of `UMLS:C1;MESH:D1`, but is meant for one of its ids."""
        parts = self._parts(cell) or []
        return len(parts) > 1 and any(map(self._is_nil, parts))

    def _own_iri(self, written: str) -> str:
        """Make an IRI for an id that the thesaurus lacks, applying the case and dot folds."""
        iri = without_brackets(written) if is_iri(written) else ""
        head = iri.removesuffix(local_name(iri)) if "/" in iri else iri
        code = iri.removeprefix(head) if iri else written
        if "dots" in self._rules.folds:
            code = code.replace(".", "") or code
        if "case" in self._rules.folds:
            code = code.upper() if re.search(r"\d", code) else code.casefold()
        return (
            to_iri(f"<{head}{code}>" if iri else code, CONCEPT_BASE)
            if self._rules.folds
            else to_iri(written, CONCEPT_BASE)
        )

    def _whole(self, written: str) -> _Found | None:
        """Resolve the string as a single id or label, without splitting it. Return None if it is not found."""
        if self._thesaurus is None:
            return (written, None, "nil") if self._is_nil(written) else None
        lookup = self._thesaurus.lookup
        if lookup.is_legacy_name(written) and not self._is_nil(written) and (matches := lookup.by_label(written)):
            return self._settle(written, matches, "label")
        if matches := lookup.ids.exact(written):
            return self._settle(written, matches, "known")
        if self._is_nil(written) and not lookup.by_exact_label(written):
            return written, None, "nil"
        alternative = self._rules.remap and lookup.alternative_ids
        if alternative and (matches := alternative.exact(written)):
            # The id may also be a retired concept's, whose own replacement goes first.
            return self._settle(written, lookup.ids.respelt(written) or matches, "remapped")
        if matches := lookup.by_exact_label(written) if not is_iri(written) else ():
            return self._settle(written, matches, "label")
        if matches := lookup.ids.respelt(written) or lookup.ids.decoded(written):
            return self._settle(written, matches, "respelt")
        if alternative and (matches := alternative.respelt(written)):
            return self._settle(written, matches, "remapped")
        if matches := lookup.by_label(written):
            return self._settle(written, matches, "label")
        if "dots" in self._rules.folds and (matches := lookup.ids.without_dots(written)):
            return self._settle(written, matches, "respelt")
        if "decimals" in self._rules.folds and (matches := lookup.ids.with_other_zeros(written)):
            return self._settle(written, matches, "respelt")
        if "punctuation" in self._rules.folds and (matches := lookup.by_bare_words(written)):
            return self._settle(written, matches, "label")
        return None

    def _whole_but_for_marks(self, written: str) -> _Found | None:
        """Resolve a string that has marks around it, or is percent-encoded."""
        spellings = dict.fromkeys([_MARKS_AROUND.sub("", written), unquote(written)])
        return next(filter(None, (self._whole(one) for one in spellings if one not in ("", written))), None)

    def _is_id(self, part: str) -> bool:
        return bool(_ID_SHAPE.fullmatch(part) or _SPACED_PREFIX.fullmatch(part) or self._whole(part))

    def _is_listed_id(self, part: str) -> bool:
        """Return whether a part between commas is an id, perhaps with its label."""
        bare = without_suffix(part)
        is_id = self._is_id(bare) or _LISTED_ID.fullmatch(bare) or self._undecorated(part)
        return bool(is_id or (self._thesaurus and (self._whole(part) or self._whole_but_for_marks(part))))

    def _undecorated(self, written: str) -> str | None:
        """The id in `HP:0001903 (Anemia)`, `Anemia (HP:0001903)` or `HP:0001903 Anemia`."""
        for pattern in (_ID_WITH_LABEL, _LABEL_WITH_ID, _ID_THEN_LABEL):
            match = pattern.fullmatch(written)
            # Any two of these signs will do, since words can have each one.
            if match and bool(_CODE_SHAPE.fullmatch(match[1])) + (":" in match[1]) + self._sure_id(match[1]) > 1:
                return match[1]
        match = re.match(ID_AFTER_COLON, written) if self._thesaurus else None
        return match[1] if match and self._sure_id(match[1]) else None

    def _sure_id(self, written: str) -> bool:
        if self._thesaurus:
            return bool(self._thesaurus.lookup.ids.find(written))
        return re.fullmatch(_SURE_ID, written) is not None

    def _split(self, cell: str, separator: str) -> list[str]:
        """Split at a pattern that has no groups, but not at a comma within one of the thesaurus's terms."""
        found = re.split(f"({separator})", cell)
        pieces, joints = found[::2], found[1::2]
        may_cut_terms = separator.startswith(",") and not all(_LISTED_ID.fullmatch(one.strip()) for one in pieces)
        return with_terms_whole(pieces, joints, self._thesaurus.lookup) if self._thesaurus and may_cut_terms else pieces

    def _parts(self, cell: str) -> list[str] | None:
        """The cell split at the first separator that leaves ids, or None if it is one thing."""
        if fenced := _CODE_FENCE.fullmatch(cell):
            return [*filter(None, [fenced[1].strip()])]
        if self._rules.separator and self._rules.separator in cell:
            return [part.strip() for part in self._split(cell, re.escape(self._rules.separator)) if part.strip()]
        if _VARIANT.match(cell) or _SNOMED_TERM.fullmatch(cell) or (_POSITIVE.fullmatch(cell) and not self._thesaurus):
            return None
        if (marked := _MARKED_ID.fullmatch(cell)) and _ID_SHAPE.fullmatch(marked[1]):
            return [marked[1]]
        if _ITEMISED.fullmatch(cell):
            return [item["id"] for item in _ITEM.finditer(cell)]
        if (item := _ITEM_WITH_LABEL.fullmatch(cell)) and item[1] + item[2] != cell:
            return [item[1] + item[2]]
        if (listed := _IDS_IN_A_SENTENCE.fullmatch(cell)) and listed["ids"] != cell:
            return [listed["ids"]]
        if ";#" in cell and cell[0] != "#":
            return _of_sharepoint(cell)
        if cell.startswith("__label__"):  # fastText
            return [part.strip() for part in cell.split("__label__") if part.strip()]
        if listed := _PYTHON_LIST.fullmatch(cell) or _SET_OR_TUPLE.fullmatch(cell):
            items = re.findall(r"""'([^']*)'|"([^"]*)"|(\d+)""", listed[1])
            return [item for item in ("".join(groups).strip() for groups in items) if item]
        if listed := _OTHER_LIST.fullmatch(cell):
            items = [
                re.sub(r"""^np\.\w+\(['"]?|^['"]|['"]\)?$|(?<=\d)\)$""", "", one.strip())
                for one in self._split(listed[1], ",")
            ]
            if all(self._is_id(one) or re.match(LIKELY_MARKERS, one) for one in items):
                return items
        if (paths := self._paths.listed_in(cell))[1:]:
            return [*filter(None, paths)]
        last = self._paths.last_step(cell)
        if last == cell and _WITHOUT_SEPARATOR.fullmatch(cell):
            return None
        # A separator inside brackets belongs to a label or an IRI. In `A > B` and `<18; >30` there are none.
        outside_brackets = rf"(?![^(<\[]{{0,300}}[)\]{'>' * bool(_IN_ANGLES.search(cell))}])"
        for separator in () if self._rules.separator else _SEPARATORS if last == cell else _BETWEEN_PATHS:
            pieces = self._split(cell, separator + outside_brackets)
            parts = [piece.strip() for piece in pieces if piece.strip()]
            if len(pieces) < 2 or (
                separator in (";", ",", r"\+", "#") and is_iri(cell) and not all(map(is_iri, parts))
            ):
                continue
            # Labels seldom hold a bar or a semicolon, often a comma, and nearly always a space.
            if "," in separator:
                steps = map(self._paths.last_step, parts)
                plausible = all(map(self._is_listed_id, parts) if last == cell else map(_LISTED_ID.fullmatch, steps))
                if plausible and self._thesaurus and not all(map(_LISTED_ID.fullmatch, parts)):
                    plausible = not may_cut_a_synonym(parts, self._thesaurus.lookup)
            else:
                plausible = separator in (r"\|", ";", _LINE_BREAK) or all(map(_LISTED_ID.fullmatch, parts))
            if plausible:
                return parts
        return None if last == cell else [last]

    def _stripped(self, written: str) -> str:
        written = without_suffix(written) if "suffix" in self._rules.folds else written
        for prefix in self._rules.strip_prefixes:
            for start in (prefix + ":", prefix):
                if written.lstrip("<").casefold().startswith(start.casefold()) and not start[-1:].isalnum():
                    return written.strip("<>")[len(start) :] or written
        return written

    def label_in(self, cell: str) -> tuple[str, str] | None:
        """The label and the id of a cell that has both."""
        label, joint, written = cell.partition(LABEL_THEN_ID)
        if joint:
            return label, written
        if (inner := self._undecorated(cell)) is None:
            return None
        return cell.replace(inner, "", 1).replace("(Code )", "").strip(" ()[]!|-–:"), inner

    def named_by(self, label: str) -> list[str]:
        """The current concepts that have this label or synonym."""
        assert self._thesaurus
        return [self._settle(label, (one,), "label")[1] or one for one in self._thesaurus.lookup.any_by_label(label)]

    def _by_its_label(self, label: str, written: str) -> list[_Found]:
        """Resolve by the label, for --trust label. The id only chooses among the concepts that share the label."""
        if self._thesaurus is None:
            return [(label, self._own_iri(label), "known")]
        by_id = self._cell(written)
        if len(by_id) > 1 or by_id[0][1] in self.named_by(label):
            return by_id
        matches = self._thesaurus.lookup.by_label(label)
        return [self._settle(label, matches, "label") if matches else (label, self._own_iri(label), "unknown")]

    def _cell(self, cell: str, may_split: int = 3) -> list[_Found]:
        goes_by_label = self._rules.trust == "label" and (
            LABEL_THEN_ID in cell or not (self._whole(cell) or self._parts(cell))
        )
        if goes_by_label and (both := self.label_in(cell)) and both[0]:
            return self._by_its_label(*both)
        if (found := self._whole(cell)) and (found[1] or not self._has_nil_part(cell)):
            return [found]
        if CLOSING_TAG.search(cell) and not CLOSING_TAG.search(inner := within_tags(cell)):
            if not inner or self._is_nil(inner) or re.match(LIKELY_MARKERS, inner):
                return [(cell, None, "nil")]
            cell = inner if re.match(ONLY_IDS, inner) else cell
            if found := self._whole(cell):
                return [found]
        # Any other answer in tags or in a table is one unknown whole, and neither it nor pandas' <NA> is an IRI.
        if CLOSING_TAG.search(cell) or _TABLE_RULE.search(cell) or (cell[:1] == "<" and re.match(LIKELY_MARKERS, cell)):
            return [(cell, CONCEPT_BASE + quote(cell, safe=""), "unknown" if self._thesaurus else "known")]
        if (plain := without_references(cell).strip()) not in ("", cell):  # The `;` of `&amp;` separates nothing.
            cell = plain
            if found := self._whole(cell):
                return [found]
        if may_split and (parts := self._parts(cell)) is not None:
            return [found for part in parts for found in self._cell(part, may_split - 1)] or [(cell, None, "nil")]
        if (inner := shown_concept(without_brackets(cell))) != without_brackets(cell):
            # This is an IRI that evalgraph exported, so look up the id behind it and never split it.
            found = self._whole(inner)
            status = "unknown" if self._thesaurus else "known"
            return [found if found and found[1] else (cell, to_iri(cell, CONCEPT_BASE), status)]
        written = self._stripped(self._undecorated(cell) or cell)
        if found := (written not in (cell, "") and self._whole(written)) or self._whole_but_for_marks(written):
            return [found]
        if may_split and (respelt := re.sub(r"^([A-Za-z]+|ICD[\w-]+) ?: ?(?=\w*\d)", r"\1:", written)) != written:
            return self._cell(respelt, 0)
        return [(written, self._own_iri(written), "unknown" if self._thesaurus else "known")]

    def _each_whole(self, written: pl.Series) -> pl.DataFrame:
        """`_whole` for a column. Return the `written`, `concept` and `status` of those that it finds."""
        assert self._thesaurus
        labels = self._thesaurus.lookup.sure_labels(written).select(
            written="value", concept="concept", status=pl.lit("label")
        )
        others = map(self._whole, written.filter(~written.is_in(labels["written"].implode())).unique())
        return pl.concat([labels, pl.DataFrame([*filter(None, others)], labels.schema, orient="row")])

    def _as_id_among_words(self, written: str) -> str | None:
        assert self._thesaurus
        # A bare number is an id only as the thesaurus writes it, or else every figure might be one.
        if written.isdecimal() and not self._thesaurus.lookup.ids.exact(written):
            return None
        found = self._whole(written)
        return found[1] if found and found[2] != "label" else None

    def ids_in(self, answer: str) -> set[str]:
        """Return the concepts that an answer names by their ids."""
        return {concept for found in possible_ids(answer) if (concept := self._as_id_among_words(found[0]))}

    def terms_among_words(self, answers: pl.Series) -> pl.DataFrame:
        assert self._thesaurus
        bare_terms = self._thesaurus.bare_terms if "punctuation" in self._rules.folds else None
        is_id = cache(lambda written: bool(self._as_id_among_words(written)))
        found = terms_in(answers, self._thesaurus.terms, is_id, bare_terms)
        # With --nil, `traite` is said not to be `Traité`.
        return found.filter(~pl.col("otherwise").str.to_lowercase().str.contains(self._nil).fill_null(False))

    def in_prose(self, answers: pl.Series) -> pl.DataFrame:
        """Return the IDS table of the concepts that these distinct answers name among other words, each once."""
        terms = self.terms_among_words(answers).drop("otherwise")
        found = terms.join(self._each_whole(terms["written"]), on="written", maintain_order="left").drop_nulls()
        # A concept that is named twice has the place of its first naming, and the words of its last.
        found = found.group_by("answer", "concept", maintain_order=True).last()
        return found.with_columns(cell=answers.gather(found["answer"])).select(*IDS)

    def _as_prose(self, cells: pl.Series) -> pl.DataFrame:
        """Return the IDS table for these distinct cells. One that is an id or a term as a whole is not searched."""
        assert self._thesaurus
        may_be_whole = self._thesaurus.lookup.may_be_one(cells) | pl.Series(map(self._is_nil, cells), dtype=pl.Boolean)
        if "punctuation" in self._rules.folds:
            may_be_whole |= pl.Series(
                [bool(self._thesaurus.lookup.by_bare_words(one)) for one in cells], dtype=pl.Boolean
            )
        may_be_whole &= ~cells.str.contains("\n")  # Each line names something of its own.
        whole = self._each_whole(cells.filter(may_be_whole)).with_columns(cell="written").select(*IDS)
        answers = cells.filter(~cells.is_in(whole["cell"].implode()))
        found = self.in_prose(answers)
        empty = answers.filter(~answers.is_in(found["cell"].implode())).to_frame("cell")
        nothing = empty.with_columns(written="cell", concept=pl.lit(None, pl.String), status=pl.lit("nothing found"))
        return pl.concat([whole, found, nothing])

    def _without_bullets(self, cell: str) -> str:
        """A line without a bullet would be a model's chatter, which only --prose can tell from a concept."""
        if not (self._thesaurus and _BULLET.match(cell)) or _ITEMISED.fullmatch(cell):
            return cell
        lines = [*filter(None, map(str.strip, cell.split("\n")))]
        begins_with_term = self._whole(re.split("[;|]", lines[0])[0])  # as in `1. FC Köln`
        is_list = all(map(_BULLET.match, lines)) and not begins_with_term
        return "\n".join(_BULLET.sub("", line, 1) for line in lines) if is_list else cell

    def _one_by_one(self, cells: pl.Series, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the IDS table for these distinct cells. An error says where in `rows` its cell stands."""
        for cell in (one for one in cells if one not in self._memory):
            try:
                # After another id in the cell, a correction would have to take that one off.
                corrected = _CORRECTION.fullmatch(cell)
                self._memory[cell] = self._cell(corrected[1] if corrected else self._without_bullets(cell))
            except BrokenIriError as error:
                raise error.at(*rows.filter(concept=cell).select("file", "line").row(0)) from error
            if len(self._memory[cell]) > MAX_IDS_IN_A_CELL:  # Each of them keeps a copy of the whole cell.
                file, line = rows.filter(concept=cell).select("file", "line").row(0)
                raise located(file, line, f"a cell lists over {MAX_IDS_IN_A_CELL:,} ids, the limit; give each a row.")
        return pl.DataFrame([(cell, *found) for cell in cells for found in self._memory[cell]], IDS, orient="row")

    @cached_property
    def _plain_ids(self) -> tuple[Numbering, pl.Series]:
        """Index the exact, unambiguous ids of current concepts, for the fast path in `_in_bulk`."""
        assert self._thesaurus
        current = self._thesaurus.lookup.sure_ids().filter(~pl.col("concept").is_in(list(self._retired)))
        return Numbering(current["value"]), current["concept"].extend_constant(None, 1)  # position -1 is no concept

    def _in_bulk(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Add a `concept` column for the cells that resolve as written, leaving null where `_cell` is needed."""
        if self._thesaurus:
            ids, concepts = self._plain_ids
            return cells.with_columns(concepts.gather(ids.of(cells["cell"])))
        if self._rules.strip_prefixes or self._rules.separator or self._rules.folds:
            return cells.with_columns(concept=pl.lit(None, pl.String))
        cell = pl.col("cell")
        is_one_id = cell.str.contains(r"^([A-Za-z]+:)?[A-Za-z0-9][A-Za-z0-9_.-]*$|^https?://.*[A-Za-z0-9]$")
        is_one_id &= ~cell.str.to_lowercase().str.contains(self._nil)
        return cells.with_columns(concept=pl.when(is_one_id).then(simple_iris(cell, CONCEPT_BASE)))

    def _without_markers(self, ids: pl.DataFrame) -> pl.DataFrame:
        """Give unknown cells such as `None` and `N/A` the status nil, unless they may be labels."""
        is_outside = ids["status"].is_in(OUTSIDE if self._thesaurus else ["known"])
        if "" in self._rules.nil or are_plain(ids["written"].filter(is_outside)):
            return ids
        is_sure, is_likely = (is_outside & ids["written"].str.contains(one) for one in (SURE_MARKERS, LIKELY_MARKERS))
        if not (is_marker := is_sure | is_likely).any():
            return ids
        others = ids["written"].filter(~is_marker & (ids["status"] != "nil"))
        if not self._thesaurus and 2 * others.str.contains(r"\d|://").sum() <= others.len():
            is_marker = is_sure
        return ids.with_columns(
            concept=pl.when(~is_marker).then("concept"),
            status=pl.when(is_marker).then(pl.lit("nil")).otherwise("status"),
        )

    def _without_zeros(self, cells: pl.Series) -> pl.Series:
        """A data frame writes only the columns with gaps as floats, so a long number loses its `.0` beside any ids."""
        if self._rules.drops_zeros:
            return cells.str.replace(ZEROS, "${1}")
        floats = cells.filter(cells.str.contains(_LONG_FLOAT)).head(200)
        are_codes = self._thesaurus and any(map(self._thesaurus.lookup.ids.exact, floats))
        return cells if floats.is_empty() or are_codes else cells.str.replace(_LONG_FLOAT, "${1}")

    def resolve(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The IDS table for the distinct cells in a source's `concept` column."""
        as_written = rows.select(cell="concept").drop_nulls().unique(maintain_order=True)
        cells = self._in_bulk(self._without_zeros(as_written["cell"]).to_frame()).with_row_index()
        plain = cells.drop_nulls().with_columns(written="cell", status=pl.lit("known")).select("index", *IDS)
        resolved = plain if plain.height == cells.height else self._with_the_rest(plain, cells, rows)
        return self._without_markers(resolved.with_columns(as_written["cell"].gather(resolved["index"])).drop("index"))

    def _with_the_rest(self, plain: pl.DataFrame, cells: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the cells that `_in_bulk` left, each at its `index`."""
        rest = cells.filter(pl.col("concept").is_null()).select("index", "cell")
        distinct = rest["cell"].unique(maintain_order=True)
        if self._rules.prose and self._thesaurus:
            # A list of ids is no prose, so that an unknown id counts alike with and without the option.
            are_ids = distinct.str.contains(ONLY_IDS)
            found = pl.concat(
                [self._one_by_one(distinct.filter(are_ids), rows), self._as_prose(distinct.filter(~are_ids))]
            )
        else:
            found = self._one_by_one(distinct, rows)
        resolved = pl.concat([plain, rest.join(found, on="cell", maintain_order="left_right")])
        return resolved.sort("index", maintain_order=True)


def resolve_written(thesaurus: Thesaurus | None, written: Iterable[str], where: str) -> pl.DataFrame:
    """The IDS table for ids that stand in no file, such as an option's values."""
    cells = pl.DataFrame({"concept": pl.Series(written, dtype=pl.String)})
    return Resolver(thesaurus, IdRules()).resolve(cells.with_columns(file=pl.lit(where), line=None))
