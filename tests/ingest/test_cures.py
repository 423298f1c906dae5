"""Where a message suggests options, they are run as they stand in it, and give the right counts with no warning."""

import json
import re
import shlex
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from evalgraph.cli import cli

GOLD = "doc_id,code\nn1,A10\nn1,B20\nn2,C30\nn3,D40\n"
PICKS = [("n1", "A10"), ("n1", "X90"), ("n2", "C30"), ("n3", "Y80")]  # TP 2, FP 2, FN 2
SUGGESTION = re.compile(r"--(?:(?:text|concept|score)-column|field|keep|fold|nil|trust|strip-prefix) (?:'[^']*'|\S+)")


def picks(header, row, end="\n"):
    return (
        header + end + "".join(row.format(text=text, code=code, n=n) + end for n, (text, code) in enumerate(PICKS, 1))
    )


class Trouble(NamedTuple):
    algorithm: str | bytes | dict  # a file, or a folder's files
    cure: str  # the suggestion that is right for this file
    expert: str = GOLD
    thesaurus: str | None = None
    counts: tuple = (2, 2, 2)
    is_for_both: bool = False
    suffix: str = "csv"


VOCABULARY = "id,label\nA10,Fever\nB20,Cough\nC30,Rash\nD40,Nausea\nX90,Pain\nY80,Fatigue\n"
TROUBLES = {
    "rejections in words": Trouble(
        picks("doc_id,code,decision", "{text},{code},accept") + "n1,B20,reject\n", "--keep decision=accept"
    ),
    "an unknown negation mark": Trouble(
        picks("doc_id,code,negated", "{text},{code},") + "n1,B20,X\n", "--keep 'negated!=X'"
    ),
    "an unknown mark among known ones": Trouble(
        picks("doc_id,code,negated", "{text},{code},no") + "n2,B20,yes\nn1,B20,X\n", "--keep 'negated!=X'"
    ),
    "an unknown name for the concept": Trouble(picks("doc_id,norm", "{text},{code}"), "--concept-column norm"),
    "two fields of one vocabulary": Trouble(
        picks("doc_id,code,concept", "{text},A1{n},{code}"), "--concept-column concept"
    ),
    "a name with a space": Trouble(
        picks("doc_id,code,concept id", "{text},A1{n},{code}"), "--concept-column 'concept id'"
    ),
    "a nested field": Trouble(
        "\n".join(
            json.dumps({"doc_id": text, "entities": [{"code": "A10"}], "spans": [{"code": code}]})
            for text, code in PICKS
        ),
        "--concept-column spans.code",
        suffix="jsonl",
    ),
    "the truth under a plain name": Trouble(
        "doc_id,codes,mine\nn1,A10|B20,A10|X90\nn2,C30,C30\nn3,D40,Y80\n", "--concept-column mine"
    ),
    "row numbers that match the texts": Trouble(
        "id,accession,code\n1,n1,A10\n2,n1,X90\n3,n2,C30\n4,n3,Y80\n",
        "--text-column accession",
        "id,accession,code\n1,n1,A10\n2,n1,B20\n3,n2,C30\n4,n3,D40\n",
        is_for_both=True,
    ),
    "a patient with several stays": Trouble(
        picks("subject_id,stay,code", "7,{text},{code}"),
        "--text-column stay",
        "subject_id,stay,code\n7,n1,A10\n7,n1,B20\n7,n2,C30\n7,n3,D40\n",
        is_for_both=True,
    ),
    "an unknown name for the text": Trouble(
        picks("ppn,code", "{text},{code}"), "--text-column ppn", GOLD.replace("doc_id", "ppn"), is_for_both=True
    ),
    "verdicts": Trouble(picks("doc_id,code,accepted", "{text},{code},yes") + "n3,D40,no\n", "--keep accepted=yes"),
    "an unknown name for the score": Trouble(picks("doc_id,code,p", "{text},{code},0.{n}"), "--score-column p"),
    "several models in one table": Trouble(
        picks("doc_id,code,model", "{text},{code},a") + picks("", "{text},{code},b"), "--field source=model"
    ),
    "letter case": Trouble(picks("doc_id,code", "{text},{code}").lower(), "--fold case", is_for_both=True),
    "dots": Trouble(
        re.sub(r"([A-Z]\d)", r"\1.", picks("doc_id,code", "{text},{code}")), "--fold dots", is_for_both=True
    ),
    "dots against a thesaurus": Trouble(
        re.sub(r"([A-Z]\d)", r"\1.", picks("doc_id,code", "{text},{code}")), "--fold dots", thesaurus=VOCABULARY
    ),
    "a prefix": Trouble(picks("doc_id,code", "{text},ICD:{code}"), "--strip-prefix ICD", is_for_both=True),
    "an IRI's start": Trouble(
        picks("doc_id,code", "{text},http://example.org/icd/{code}"),
        "--strip-prefix http://example.org/icd/",
        is_for_both=True,
    ),
    "numbered markers": Trouble(picks("doc_id,code", "{text},{code}") + "n2,NIL0042\n", "--nil 'NIL*'"),
    "a marker": Trouble(picks("doc_id,code", "{text},{code}") + "n2,CUI-less\n", "--nil CUI-less"),
    "a marker that is a concept": Trouble(
        picks("doc_id,code", "{text},{code}") + "n2,NA\n", "--nil ''", counts=(2, 3, 2)
    ),
    "GERBIL's marker": Trouble(
        picks("doc_id,code", "{text},{code}") + "n2,http://aksw.org/notInWiki/Bob\n",
        "--nil 'http://aksw.org/*'",
    ),
    "going by labels": Trouble(
        "doc_id,code,label\nn1,X90,Fever\nn2,,\nn3,,\n", "--trust label", thesaurus=VOCABULARY, counts=(1, 0, 3)
    ),
    "going by ids": Trouble(
        "doc_id,code,label\nn1,X90,Fever\nn2,,\nn3,,\n", "--trust id", thesaurus=VOCABULARY, counts=(0, 1, 4)
    ),
    "columns without a header": Trouble(
        {"n1": "0\t5\tfever\tA10\n9\t13\tpain\tX90\n", "n2": "0\t4\trash\tC30\n", "n3": "2\t9\tfatigue\tY80\n"},
        "--concept-column 4",
        "doc_id,code\nn1,A10\nn1,B20\nn2,C30\nn3,D40\n",
    ),
}


def attempt(paths, store, expert_options=(), algorithm_options=()):
    """The counts, if any, and the warnings and errors."""
    thesaurus, expert, algorithm = paths
    steps = [["add", "thesaurus", thesaurus]] * bool(thesaurus) + [
        ["add", "algorithm", algorithm, *algorithm_options],
        ["add", "expert", expert, *expert_options],
        ["counts", "--format", "json"],
    ]
    said = []
    for step in steps:
        done = CliRunner().invoke(cli, [*map(str, step), "--store", str(store)], catch_exceptions=False)
        said += [line for line in done.stderr.splitlines() if line.startswith(("Warning", "Error"))]
        if done.exit_code:
            return None, said
    return {(row["tp"], row["fp"], row["fn"]) for row in json.loads(done.stdout)}, said


@pytest.mark.parametrize("trouble", TROUBLES.values(), ids=TROUBLES)
def test_the_suggested_cure_works(trouble, quick_stores, write, tmp_path):
    if isinstance(trouble.algorithm, dict):
        for text, lines in trouble.algorithm.items():
            algorithm = write(f"system/{text}.tsv", lines).parent
    else:
        algorithm = write(f"system.{trouble.suffix}", trouble.algorithm)
    paths = trouble.thesaurus and write("voc.csv", trouble.thesaurus), write("gold.csv", trouble.expert), algorithm
    _, said = attempt(paths, tmp_path / "before")
    assert trouble.cure in [found.rstrip(".,;") for line in said for found in SUGGESTION.findall(line)], said
    cure = shlex.split(trouble.cure)
    assert attempt(paths, tmp_path / "after", cure * trouble.is_for_both, cure) == ({trouble.counts}, [])
