"""What `annif suggest PROJECT a.txt b.txt` prints: a heading for each file, then a line for each concept.

It follows `run_suggest` in Annif's `cli.py`, and `show_hits` in its `cli_util.py`.
"""

from pathlib import PureWindowsPath

from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations

_HEADING = "Suggestions for "


def recognises(given: FileToRead) -> bool:
    return (
        given.file.head.lstrip().startswith(_HEADING)
        and "\t" not in given.file.head.lstrip().partition("\n")[0].strip()
    )


def read(given: FileToRead) -> Annotations:
    found, paths, text = given.collector(), dict[str, str](), None
    for line, content in given.file.lines():
        concept, *others = content.strip().split("\t")
        if concept.startswith(_HEADING):
            path = concept.removeprefix(_HEADING)
            text = PureWindowsPath(path).name.removesuffix(".txt").removesuffix(".json")  # splits at / and \ alike
            if paths.setdefault(text, path) != path:
                raise found.error(f"{paths[text]} and {path} would both be the text {text!r}; rename one.", line)
            found.add(text, line=line)
        elif text is None or not others:
            raise found.error("this is not IRI, label and score below a heading; the file may be cut off.", line)
        else:
            found.add(text, concept, others[-1], label=others[0] if len(others) > 1 else None, line=line)
    return found.result()


FORMAT = Format(
    ("annif-suggest",),
    "What `annif suggest` prints for several files. The text is each file's name.",
    read,
    recognises,
)
