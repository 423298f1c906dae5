"""Gene sets in the Broad Institute's GMT, as R's BaseSet and ActivePathways document it."""

from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations


def read(given: FileToRead) -> Annotations:
    found = given.collector()
    for line, content in given.file.lines():
        if content.startswith("#") or not content.strip():
            continue
        concept, *others = (cell.strip() for cell in content.split("\t"))
        if not (concept and others):
            raise found.error("this is no concept, description and genes with tabs between them; correct it.", line)
        for gene in " ".join(others[1:]).split():  # The mulea package parts the genes by spaces.
            found.add(gene, concept, line=line)
    return found.result()


FORMAT = Format(
    ("gmt",),
    "Gene sets in a `.gmt` file. A line has a concept, a description, and then its texts, which are genes.",
    read,
    lambda given: given.file.suffix == "gmt",
    suffixes=("gmt",),
)
