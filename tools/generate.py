"""`make docs`: writes what is derived from the declarations. A test fails while any of it is out of date."""

import re
from collections.abc import Iterable
from pathlib import Path

from evalgraph.options.annotating import ANNOTATE_OPTIONS, AnnotatingOptions
from evalgraph.options.declaration import Option
from evalgraph.options.reading import (
    JUDGEMENTS_OPTIONS,
    SOURCE_OPTIONS,
    TEXTS_OPTIONS,
    THESAURUS_OPTIONS,
    THESAURUS_OPTIONS_ON_RUN,
    ReadingOptions,
)
from evalgraph.options.report import report_options
from evalgraph.protocol import Protocol
from evalgraph.readers.formats import FORMATS
from evalgraph.readers.formats.declaration import Format
from evalgraph.readers.producers import known_producers
from evalgraph.readers.thesaurus import THESAURUS_FORMATS
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat
from tools.measures_page import measures_page

ROOT = Path(__file__).parent.parent
_KEYWORDS_HEAD = '''"""The declared options as keywords, for editors and type checkers. `make docs` writes this file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypedDict
'''


def _keyword_type(option: Option) -> str:
    if option.kind in (bool, object):
        return option.kind.__name__
    if option.by_name:
        return f"{option.kind.__name__} | str | Mapping[str, {option.kind.__name__}] | Iterable[object] | None"
    others = (
        ["PathLike[str]"] * option.is_path
        + ["Iterable[str]"] * option.repeatable
        + ["Mapping[str, object]"] * (option.name == "param")
        + ["int"] * option.by_number
        + ["None"] * (option.default is None)
    )
    return " | ".join([option.kind.__name__, *others])


def _keywords() -> str:
    classes = {
        "ThesaurusKeywords(TypedDict": THESAURUS_OPTIONS,
        "TextsKeywords(TypedDict": TEXTS_OPTIONS,
        "SourceKeywords(TypedDict": SOURCE_OPTIONS,
        "AlgorithmKeywords(SourceKeywords": AnnotatingOptions.declared(),
        "AnnotateKeywords(TypedDict": ANNOTATE_OPTIONS,
        "JudgementsKeywords(TypedDict": JUDGEMENTS_OPTIONS,
        "ReadingKeywords(TypedDict": ReadingOptions.declared(),
        "ProtocolKeywords(TypedDict": Protocol.declared(),
        "ReportKeywords(TypedDict": report_options("page"),
        "QueryKeywords(ProtocolKeywords": report_options("rank_by", "average"),
        "ServeKeywords(ProtocolKeywords": report_options("ranking"),
        "RunKeywords(SourceKeywords, ProtocolKeywords, ReportKeywords": (
            *THESAURUS_OPTIONS_ON_RUN,
            *report_options("output", "baselines", "format"),
        ),
    }
    return _KEYWORDS_HEAD + "".join(
        f"\n\nclass {head}, total=False):\n" + "".join(f"    {one.name}: {_keyword_type(one)}\n" for one in options)
        for head, options in classes.items()
    )


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [[cell.replace("|", r"\|") for cell in row] for row in (headings, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _formats(formats: Iterable[Format | ThesaurusFormat]) -> str:
    flags = {option.name: option.on_command_line for option in ReadingOptions.declared()}
    rows = ((_code(one.names), one.description, _code(flags[name] for name in one.options)) for one in formats)
    return _table(("`--input-format`", "What is read", "Its own options"), sorted(rows))


def _usage(option: Option) -> tuple[str, str]:
    value = "|".join(option.choices) or option.metavar or ("" if option.kind is bool else option.name.upper())
    default = "" if option.kind is bool or option.default is None else f" The default is `{option.default}`."
    return _code([f"{option.on_command_line} {value}".strip()]), option.full_help + default


def _protocol_terms() -> str:
    """`algorithms` has no property: each observation names its own."""
    terms = []
    for option in (one for one in Protocol.declared() if one.kind is object or not one.keyed_otherwise):
        datatype = {int: "integer", float: "double", bool: "boolean"}.get(option.kind, "string")
        value = (
            "The value of"
            if option.kind is not object
            else "The number, or else a checksum, of"
            if "|" in str(option.metavar)
            else "A checksum of"
        )
        terms.append(
            f'eg:{option.rdf_property} a rdf:Property ; rdfs:label "{option.name.replace("_", " ")}"@en ; '
            f"rdfs:range xsd:{datatype} ;\n"
            f'    rdfs:comment "{value} {option.on_command_line}: {option.help}"@en .\n'
        )
        if option.by_name:
            terms.append(
                f'eg:{option.rdf_property}ByName a rdf:Property ; rdfs:label "{option.name} by name"@en ; '
                f'rdfs:range xsd:string ;\n    rdfs:comment "The values of {option.on_command_line}, '
                'where it names algorithms."@en .\n'
            )
    return "".join(terms)


def _with_blocks(path: Path, **blocks: str) -> str:
    """The file, with the lines between each `generated: NAME` comment and its `end generated` made anew."""
    return re.sub(
        r"(?s)(generated: (\w+)[^\n]*\n).*?((?:<!--|#) end generated)",
        lambda match: match[1] + blocks[match[2]] + match[3],
        path.read_text(encoding="utf-8"),
    )


def generated_files() -> dict[Path, str]:
    reading = ((*_usage(one), ", ".join(one.roles)) for one in ReadingOptions.declared())
    producers = ((_code([name]), one.description) for name, one in known_producers().items())
    blocks = {
        "annotation_formats": _formats(FORMATS),
        "producers": _table(("`--input-format`", "What is read"), producers),
        "thesaurus_formats": _formats(THESAURUS_FORMATS),
        "reading_options": _table(("Option", "Says", "For"), reading),
        "protocol_options": _table(("Option", "Says"), map(_usage, Protocol.declared())),
        "protocol_terms": _protocol_terms(),
    }
    with_blocks = (ROOT / name for name in ("docs/input.md", "docs/commands.md", "vocabulary/vocabulary.ttl"))
    return {
        ROOT / "evalgraph/options/keywords.py": _keywords(),
        ROOT / "docs/measures.md": measures_page(),
        **{path: _with_blocks(path, **blocks) for path in with_blocks},
    }


if __name__ == "__main__":
    for file, content in generated_files().items():
        file.write_text(content, encoding="utf-8")
