"""An input is read rightly at once, or the command asks, and one of its answers gives the right counts."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from answering import counts_in, endings, offered
from repetitions import times

from evalgraph import InputError, Workspace

GOLD = "doc_id,code\nn1,A10\nn1,B20\nn2,C30\nn3,D40\n"
PICKS = [("n1", "A10"), ("n1", "X90"), ("n2", "C30"), ("n3", "Y80")]  # TP 2, FP 2, FN 2
VOCABULARY = "id,label\nA10,Fever\nB20,Cough\nC30,Rash\nD40,Nausea\nX90,Pain\nY80,Fatigue\n"
RUN = ["run", "--format", "json"]


pytestmark = pytest.mark.usefixtures("command", "quick_reports")


def picks(header="doc_id,code", row="{text},{code}"):
    return header + "\n" + "".join(row.format(text=t, code=c, n=n) + "\n" for n, (t, c) in enumerate(PICKS, 1))


def records(make, more=()):
    return "\n".join(json.dumps(make(text, code, code == "B20")) for text, code in [*PICKS, *more])


class Case(NamedTuple):
    algorithm: str
    answer: str | None = None  # a part of the one that is right; None where nothing is asked
    expert: str = GOLD
    thesaurus: str | None = None
    counts: tuple = ((2, 2, 2),)
    options: str = ""
    says: str = ""  # in the reading's line


WRONG = [("n1", "B20")]  # a hit, unless its mark is seen
PLAIN = {
    "a comment, a date and a split": Case(
        picks("doc_id,code,comment,date,split", "{text},{code},no idea {n},2026-01-0{n},dev")
    ),
    "a row's number, a sentence's and a patient": Case(
        picks("id,doc_id,sentence,patient,code", "{n},{text},0,P7{text},{code}").replace("2,n1,0", "2,n1,1")
    ),
    "rejections": Case(
        picks("doc_id,code,decision", "{text},{code},accept") + "n1,B20,Reject\n", says="'reject' do not"
    ),
    "a nested negation": Case(records(lambda t, c, no: {"id": t, "entities": [{"cui": c, "_": {"negex": no}}]}, WRONG)),
    "a prefix": Case(picks(row="{text},ICD:{code}"), says="'ICD:A10' as the gold's 'A10'"),
    "a prefix in the gold": Case(picks(), expert=re.sub(r",([A-Z]\d)", r",icd:\1", GOLD), says="'icd:A10'"),
    "a prefix on some of the gold": Case(picks() + "n3,A10\n", expert=GOLD + "n3,ICD:A10\n", counts=((3, 2, 2),)),
    "an IRI and its CURIE": Case(
        "text,concept\nt,HP:0001\nt,HP:0002",
        expert="text,concept\nt,http://purl.obolibrary.org/obo/HP_0001",
        counts=((1, 1, 0),),
    ),
    "two vocabularies that share numbers": Case(
        "text,concept\nt,OMIM:7\nt,8", expert="text,concept\nt,7\nt,OMIM:8\nt,8", counts=((1, 1, 2),)
    ),
    "spaces for underscores": Case("text,concept\nt,New York", expert="text,concept\nt,New_York", counts=((1, 0, 0),)),
    "percent-encoding beside a thesaurus": Case(
        "text,concept\nt,http://e.org/V%C3%A9",
        expert="text,concept\nt,http://e.org/Vé",
        thesaurus="uri\nhttp://e.org/Vé",
        counts=((1, 0, 0),),
    ),
    "markers": Case(
        picks() + "n2,NIL0042\nn2,CUI-less\nn2,http://aksw.org/notInWiki/Bob\nn3,NA\n", says="as no concept"
    ),
    "a marker in the form of a code": Case(picks() + "n2,NIL42\n"),
    "a marker in the form of an IRI": Case(picks() + "n2,http://aksw.org/notInWiki/Bob\n"),
    "HTML's references": Case(
        "text,concept\nt,A&amp;W;Caf&#233;\nt,R&D;Sales\nt,B&amp;amp;Q",
        expert="text,concept\nt,A&W\nt,Café\nt,Sales\nt,B&Q",
        counts=((4, 1, 0),),
    ),
    "HTML's references beside a thesaurus": Case(
        "text,concept\nt,Aches &amp; pains",
        expert="text,concept\nt,A10",
        thesaurus="id,label\nA10,Aches & pains",
        counts=((1, 0, 0),),
    ),
    "a certainty in words beside the score": Case(
        records(lambda t, c, _: {"id": t, "results": [{"cui": c, "score": ord(c[0]), "certainty": "positive"}]})
    ),
    "a certainty in words, and no score": Case(
        picks("doc_id,code,certainty", "{text},{code},positive"),
        expert=GOLD.replace("0\n", "0,positive\n").replace("code", "code,certainty"),
    ),
    "a denial only on rows with an empty list": Case(
        picks("doc_id,codes,status", "{text},['{code}'],Match") + "n3,[],No Match\n"
    ),
    "spans beside a placeholder": Case(
        "doc_id,concept,spans\nt,A1,0-5\nt,B2,10-13\nu,NA,NA",
        expert="text,concept,start,end\nt,A1,0,5\nt,B2,20,23",
        counts=((1, 1, 1),),
        options="--level mention",
    ),
    "a further score of 0.0 and 1.0": Case(
        "doc_id,code,score,date_score\nn1,A10,0.9,0.0\nn1,X90,0.2,1.0",
        counts=((1, 1, 3),),
        options="--for algorithm:score_column=score",
    ),
    "labels and a colon before ids": Case(
        "text,concept\nt,salt:FOOD_00011\nt,sea salt:FOOD_00011\nt,egg: FOOD_00022\nt,eggs:FOOD_00022",
        expert="text,concept\nt,FOOD:00011\nt,FOOD:00033",
        counts=((1, 1, 1),),
    ),
    "labels and a colon before ids of a thesaurus": Case(
        "text,concept\nt,sea salt:FOOD_00011\nt,hen's egg: FOOD:00022",
        expert="text,concept\nt,FOOD:00011\nt,FOOD:00033",
        thesaurus="id,label\nFOOD:00011,Salt\nFOOD:00022,Egg\nFOOD:00033,Milk",
        counts=((1, 1, 1),),
    ),
    "prefixes that tell like ids apart": Case(
        "text,concept\nt,gene:ID_0001\nt,drug:ID_0001", expert="text,concept\nt,gene:ID_0001", counts=((1, 1, 0),)
    ),
    "other codes that look like scores": Case(
        picks("doc_id,code,icd9Code", "{text},{code},428.{n}"), options="--for algorithm:concept_column=code"
    ),
    "a date's offsets within a mention": Case(
        '{"id": "t", "concepts": [{"cui": "A1", "begin": 0, "end": 5, "temporal": [{"begin": 40, "end": 44}]}]}',
        expert="doc_id,concept,start,end\nt,A1,0,5",
        counts=((1, 0, 0),),
        options="--level mention",
    ),
    "a marker that is a concept": Case(picks() + "n2,NA\n", counts=((2, 3, 2),), options="--nil ''"),
    "files for texts": Case(picks(row="docs/{text}.txt,{code}"), says="'docs/n1.txt' as 'n1'"),
    "the texts' words for their ids": Case(
        "text,code\nA fever today.,A10\nA dry cough.,X90",
        expert="id,text,code\nn1,A fever today.,A10\nn2,A dry cough.,B20\nn3,A rash.,C30",
        counts=((1, 1, 2),),
        says="'A fever today.' as 'n1'",
    ),
    "a ticket on one row": Case(picks(), expert=GOLD.replace("code", "code,jira").replace("B20", "B20,PROJ-123")),
    "a phrase that the gold has too": Case(picks() + "n3,like A10", expert=GOLD + "n3,like A10", counts=((3, 2, 2),)),
    "a failure that the gold has too": Case(picks() + "n3,failure", expert=GOLD + "n3,failure", counts=((3, 2, 2),)),
    "rows from 1 and ids from 0": Case(
        "id,code\n0,A10\n1,B20",
        expert="code,note\nA10,\nB20,",
        counts=((2, 0, 0),),
        options="--for expert:text_column=#",
    ),
    "scores in cells": Case("text,concept\nn1,X90 (0.2); A10 (0.9)", counts=((1, 0, 3),), options="--top 1"),
    "a score by its last word": Case(
        "text,concept,matchScore\nn1,X90,2\nn1,A10,7", counts=((1, 0, 3),), options="--top 1"
    ),
    "a distance with a threshold": Case(
        "text,concept,distance\nn1,X90,0.7\nn1,A10,0.1", counts=((1, 0, 3),), options="--threshold -0.5", says="negated"
    ),
    "answers in several shapes": Case(
        'id,prediction\nn1,"[""A10"", ""X90""]"\nn2,"{""codes"": [""C30""]}"\nn3,Y80',
        options="--for sys:concept_column=prediction",
    ),
    "numbered unlinked mentions among labels": Case(
        "text,concept\nt,fever\nt,Nilotinib", expert="text,concept\nt,fever\nt,NIL12", counts=((1, 1, 0),)
    ),
    "a word that begins like a marker": Case(picks() + "n2,Nile\n", counts=((2, 3, 2),)),
    "an id with its label after it": Case(
        "text,concept\nt,C0034155 Moschowitz Disease\nt,HP:0001903: Anemia",
        expert="text,concept\nt,C0034155\nt,HP:0001903",
        counts=((2, 0, 0),),
    ),
    "offsets under other names, a category and certainties": Case(
        picks("doc_id,code,evaluation_span,mention_offset,category,link_prob", '{text},{code},"[0,1{n}8]",{n}07,k,')
        .replace("207,k", "207,m")
        .replace("107,k,", "107,k,1.0")
    ),
    "a job's whole answer": Case(
        json.dumps(
            {
                "status": "succeeded",
                "tasks": {
                    "items": [
                        {
                            "results": {
                                "documents": [{"id": text, "entities": [{"cui": code}]} for text, code in PICKS],
                                "errors": [],
                                "modelVersion": "2022-03-01",
                            }
                        }
                    ]
                },
            }
        )
    ),
    "lists in lists": Case(records(lambda t, c, _: {"id": t, "codes": [[c], []]})),
    "scores for each concept": Case("id,A10,X90\nn1,0.9,0.2\nn2,0,0", counts=((1, 0, 3),), options="--threshold 0.5"),
}
ASKED = {
    "a header of unknown names": Case("case_ref,best_code\nn1,A10", "best_code", counts=((1, 0, 3),)),
    "an unknown negation mark": Case(
        picks("doc_id,code,negated", "{text},{code},no") + "n2,B20,yes\nn1,B20,?\n", "negated!=?"
    ),
    "a word of denial": Case(picks("doc_id,code,s", "{text},{code},seen") + "n1,B20,ruled out\n", "s=seen"),
    "a flag that is mostly empty": Case(picks("doc_id,code,old", "{text},{code},") + "n1,B20,x\n", "old!=x"),
    "a flag two lists deep": Case(
        records(
            lambda t, c, no: {"id": t, "ents": [{"links": [{"cui": c}], "q": [{"k": "a"}, {"k": "absent" * no}]}]},
            WRONG,
        ),
        "ents.q.k!=absent",
    ),
    "a serial number": Case(picks("doc_id,code,icd", "{text},{n},{code}"), "column=icd"),
    "a sentence's number beside an unknown name for the text": Case(
        picks("visit,sentence,code", "{text},{n},{code}").replace("n2,3", "n2,1"),
        "text_column=visit",
        "visit,sentence,code\nn1,1,A10\nn1,3,B20\nn2,1,C30\nn3,2,D40",
    ),
    "an expert's serial numbers beside a name for predictions": Case(
        picks(), "column=output", "doc_id,entity_id,output\nn1,1,A10\nn1,2,B20\nn2,3,C30\nn3,4,D40"
    ),
    "a patient's id": Case(
        picks("doc_id,subject_id,dx", "{text},77{text},{code}"),
        "column=dx",
        re.sub(r"(n\d),", r"\1,77\1,", GOLD).replace("code", "subject_id,dx"),
    ),
    "the truth under a plain name": Case(
        "doc_id,codes,mine\nn1,A10|B20,A10|X90\nn2,C30,C30\nn3,D40,Y80\n", "column=mine"
    ),
    "two lists": Case(
        records(lambda t, c, _: {"doc_id": t, "entities": [{"code": "A10"}], "spans": [{"code": c}]}), "spans.code"
    ),
    "bare ids beside records": Case('{"n1": [{"code": "A10"}], "n2": ["a rash"]}', "value", counts=((1, 1, 3),)),
    "row numbers that match": Case(
        picks("id,accession,code", "{n},{text},{code}"),
        "accession",
        "id,accession,code\n1,n1,A10\n2,n1,B20\n3,n2,C30\n4,n3,D40",
    ),
    "a note and a stay": Case(
        picks("note_id,hadm_id,code", "9{n},{text},{code}"),
        "hadm_id",
        "note_id,hadm_id,code\n91,n1,A10\n92,n1,B20\n93,n2,C30\n94,n3,D40",
    ),
    "an unknown name for the score": Case(
        "text,concept,p\nn1,X90,0.1\nn1,A10,0.9", "column=p", counts=((1, 0, 3),), options="--top 1"
    ),
    "two scores": Case(
        "text,concept,score,prob\nn1,X90,9,0.1\nn1,A10,3,0.9", "prob", counts=((1, 0, 3),), options="--top 1"
    ),
    "scores that rise with the rank": Case(
        "text,concept,rank,score\nn1,A10,1,0.1\nn1,X90,2,0.5", "lower_is", counts=((1, 0, 3),), options="--top 1"
    ),
    "systems under any name": Case(
        picks("doc_id,code,v", "{text},{code},old") + "n1,B20,new\nn2,Y80,new\n",
        "source=v",
        counts=((1, 1, 3), (2, 2, 2)),
    ),
    "a column of vocabularies": Case(picks("doc_id,code,db_name", "{text},{code},ICD") + "n1,B20,OPS\n", "db_name=ICD"),
    "vocabularies under any name": Case(
        records(
            lambda t, c, _: {
                "id": t,
                "links": [{"dataSource": "ICD", "code": c}, {"dataSource": "SCT", "code": ord(c[0])}],
            }
        ),
        "links.dataSource=ICD",
    ),
    "a denial on the only linked mention": Case(
        '{"id": "n1", "entities": [{"text": "x"}, {"code": "B20", "sure": {"how": "negative"}}]}\n{"id": "n2", "entities": []}',
        "how!=negative",
        counts=((0, 0, 4),),
    ),
    "placeholders among the gold's labels": Case(
        "text,concept\nt,fever", "nil=LABEL NOT", "text,concept\nt,fever\nt,LABEL NOT PRESENT", counts=((1, 0, 0),)
    ),
    "a placeholder on both sides": Case(
        "text,concept\nt,fever\nt,None", "--nil None", "text,concept\nt,rash\nt,None", counts=((0, 1, 1),)
    ),
    "a suffix": Case(picks(row="{text},{code}_SYNONYM"), "fold=suffix"),
    "a suffix against a thesaurus": Case(picks().replace("C30", "C30_SYNONYM"), "fold=suffix", thesaurus=VOCABULARY),
    "the gold's texts in another column": Case(
        picks(), "text_column=row", re.sub(r"n(\d),", r"70\1,n\1,", GOLD).replace("doc_id", "hadm_id,row")
    ),
    "mentions with two links": Case(
        picks("doc_id,code,start,end", "{text},ICD:{code},{n}0,{n}5\n{text},UMLS:C{n}7,{n}0,{n}5"), "nil=UMLS:*"
    ),
    "vocabularies that share a code": Case(
        picks("doc_id,code,origin", "{text},{code},ICD\n{text},7{n}1,SCT") + "n1,711,SCT_VET\n", "origin=ICD"
    ),
    "links into vocabularies that share all codes": Case(
        picks(
            "doc_id,code,origin,start,end",
            "{text},{code},ICD,{n}0,{n}5\n{text},7{n}1,SCT,{n}0,{n}5\n{text},7{n}1,SCT_VET,{n}0,{n}5",
        ),
        "origin=ICD",
    ),
    "scores that are all about something else": Case(
        "doc_id,code,date_score,trauma_score\nn1,A10,0.1,0.2\nn1,X90,0.3,0.4",
        "unused=trauma_score",
        counts=((1, 0, 3),),
        options="--top 1",
    ),
    "a denial, and a word that sounds like one": Case(
        "doc_id,code,validity\nn1,A10,VALID\nn1,X90,NO_DECISION\nn1,B20,INVALID", "!=INVALID", counts=((1, 1, 3),)
    ),
    "words among ids": Case(picks() + "n1,type 2 fever\nn2,rash\n", "nil=rash"),
    "words and ids in one cell": Case("id,code\nn1,A10; X90; mild ache\nn2,C30; rash\nn3,Y80", "nil=* *"),
    "many single words among ids": Case(
        picks(row="{text},ICD:{code}") + "".join(f"n1,ache{letter}\n" for letter in "abcdef"), "keep=code=ICD:*"
    ),
    "no header, and the text last": Case(picks("", "{code},{text}").lstrip(), "text_column=2"),
    "no header, and the file as the text": Case(
        "high fever,A10\npain,X90\n", "#file", "doc_id,code\nsys,A10\nsys,B20", counts=((1, 1, 1),)
    ),
    "a vocabulary that the gold lacks": Case(picks() + "n1,UMLS:C77\nn2,UMLS:C88\n", "nil=UMLS:*"),
    "a vocabulary that only the gold has": Case(picks(), "nil=UMLS:*", GOLD + "n1,UMLS:C77\nn2,UMLS:C88\n"),
    "grades under any name": Case(
        picks(), "stars!=0", "doc_id,code,stars\nn1,A10,2\nn1,X90,0\nn2,C30,1", counts=((2, 1, 0),)
    ),
    "letter case and dots": Case(re.sub(r"([A-Z]\d)", r"\1.", picks()).lower(), "fold=case"),
    "dots in the gold": Case(picks(), "fold=dots", re.sub(r"([A-Z]\d)", r"\1.", GOLD)),
    "dots against a thesaurus": Case(re.sub(r"([A-Z]\d)", r"\1.", picks()), "fold=dots", thesaurus=VOCABULARY),
    "leading zeros": Case("text,concept\nt,412\nt,55", "zeros", "text,concept\nt,0412\nt,55", counts=((2, 0, 0),)),
    "two prefixes": Case(picks(row="{text},MSH:{code}"), "strip_prefix", re.sub(r",([A-Z]\d)", r",MESH:\1", GOLD)),
    "a marker among labels": Case(
        "text,concept\nt,fever\nu,None", "nil=None", "text,concept\nt,fever\nu,rash", counts=((1, 0, 1),)
    ),
    "labels in one cell": Case(
        "text,concept\nt,fever/rash", "separator", "text,concept\nt,fever\nt,rash", counts=((2, 0, 0),)
    ),
    "a label against its id": Case(
        "doc_id,code,label\nn1,X90,Fever", "label", thesaurus=VOCABULARY, counts=((1, 0, 3),)
    ),
    "a column for each label, and a doubt": Case(
        "Report,Fever,Rash\nt,1.0,-1.0\nu,0.0,1.0", "#header", "text,concept\nt,Fever\nu,Rash", counts=((2, 0, 0),)
    ),
    "offsets that count from 1": Case(
        "text,concept,start,end\nt,A1,1,6\nt,B2,11,14",
        "from-1",
        "text,concept,start,end\nt,A1,0,5\nt,B2,10,13",
        counts=((2, 0, 0),),
        options="--level mention",
    ),
}


@pytest.mark.parametrize("case", (PLAIN | ASKED).values(), ids=PLAIN | ASKED)
def test_it_is_read_rightly_or_a_right_answer_is_offered(case, write):
    name = "sys.csv" if case.algorithm[0] != "{" else "sys.jsonl" if "\n" in case.algorithm else "sys.json"
    line = [
        *RUN,
        "-e",
        write("gold.csv", case.expert).name,
        write(name, case.algorithm).name,
        *shlex.split(case.options),
    ]
    results, right, is_found = [], [], False
    line += ["-t", write("voc.csv", case.thesaurus).name] if case.thesaurus else []
    for done, added in endings(line, first=case.answer or ""):
        results.append((done, added))
        if counts_in(done) == list(case.counts):
            right.append((done, " ".join(added)))
            is_found |= case.answer in " ".join(added) if case.answer else not added
        if is_found and times(True, False):  # The long run tries the remaining answers too.
            break
    assert is_found, results[0][0].stderr
    assert case.says in right[0][0].stderr
    assert not re.search("Warning: (?!.*(texts are too few|One text|together cover))", right[0][0].stderr)
    # An answer may be wrong for this file, but the command must take it.
    assert [done.stderr for done, _ in results if done.exit_code and "Add one line" in done.stderr] == []
    assert [done.stderr for done, _ in results if done.exit_code == 2 or "is not among" in done.stderr] == []


@pytest.fixture
def doubtful(write):
    """Two files with a flag, one of which has two fields of codes, and a third with dots."""
    flagged = picks("doc_id,code,rx", "{text},{code},false") + "n1,B20,true\n"
    write("gold.csv", GOLD), write("a.csv", flagged), write("b.csv", flagged.replace("code", "mine"))
    write("c.csv", re.sub(r"([A-Z]\d)", r"\1.", picks()))
    return [*RUN, "-e", "gold.csv", "a.csv", "b.csv", "c.csv"]


def test_all_questions_come_at_once_and_nothing_is_changed(doubtful, command):
    said = command(*doubtful, "--store", "s", status=1).stderr
    first, *lines = said.splitlines()
    assert first == "Error: There is no figure until 3 questions are answered. Add one line for each to the command."
    assert [line for line in lines if not re.fullmatch(r"  --.* +# .*", line)] == [
        "a.csv and b.csv: 1 of 5 rows have `rx` true. Do they count?",
        "b.csv: which column is the concept?",
        "c.csv: it has 'A1.0' where the gold has 'A10'. Are they one concept?",
    ]
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.csv", "c.csv", "gold.csv"]


def test_a_field_with_gaps_that_could_be_the_text_hides_no_question(write):
    rows = "phrase,trait,code,whole\nn1,n1,A10,true\n,n2,C30,false\n"
    study = Workspace.memory()
    study.add_expert(write("gold.csv", GOLD))
    with pytest.raises(InputError) as raised:
        study.add_algorithm(write("sys.csv", rows))
    assert "names the text?" in str(raised.value)
    assert "`whole` true. Do they count?" in str(raised.value)


def answers_to(message):
    return [word for answers, place in zip(offered(message), (1, 0, 0), strict=True) for word in answers[place]]


def test_a_written_study_keeps_the_answers(doubtful, command):
    answers = answers_to(command(*doubtful, status=1).stderr)
    assert counts_in(command(*doubtful, *answers, "--write-study", "s.toml")) == [(2, 2, 2)] * 3
    assert counts_in(command("run", "--study", "s.toml")) == [(2, 2, 2)] * 3


@pytest.mark.parametrize("line", ["run", "counts --study evalgraph.toml", "table --study sets.toml"])
def test_a_study_files_questions_can_be_answered_too(line, doubtful, command, write):
    write("evalgraph.toml", 'expert = "gold.csv"\nalgorithm = ["a.csv", "b.csv", "c.csv"]')
    write("sets.toml", Path("evalgraph.toml").read_text() + '\n[dataset.one]\n[dataset.two]\nalgorithm = "gold.csv"')
    answers = answers_to(command(*line.split(), status=1).stderr)
    assert re.search(r"0\.50|c +2 +2 +2", command(*line.split(), *answers).stdout)


def test_in_python_the_answers_are_keywords(doubtful):
    study = Workspace.memory()
    study.add_expert("gold.csv")
    with pytest.raises(InputError, match="\n  keep='rx=false' ") as raised:
        study.add_algorithm("a.csv")
    study.add_algorithm("a.csv", **raised.value.questions[0].answers[1].keywords)
    assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (2, 2, 2)


def test_an_expert_added_later_can_take_the_answer(doubtful, command, quick_stores):
    command("add", "algorithm", "c.csv")
    (answers,) = offered(command("add", "expert", "gold.csv", status=1).stderr)
    command("add", "expert", "gold.csv", *answers[0])
    assert counts_in(command("counts", "--format", "json")) == [(2, 2, 2)]


def test_what_no_option_of_the_command_can_answer_stops_the_figures(doubtful, command, write, quick_stores):
    command("add", "algorithm", "c.csv")
    command("add", "thesaurus", write("voc.csv", VOCABULARY)), command("add", "expert", "gold.csv")
    assert "Add it again with `--fold dots`" in command("counts", status=1).stderr


def test_on_a_terminal_it_asks_and_goes_on(doubtful):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"2\n1\n1\n")
    line = [sys.executable, "-m", "evalgraph", *doubtful]
    with subprocess.Popen(line, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, text=True) as process:
        os.close(terminal)
        shown = b""
        while b"Wrote" not in shown:
            shown += os.read(keyboard, 2**16)
        assert [row["f1"] for row in json.loads(process.stdout.read())] == [0.5] * 3
    assert re.search(rb"needs no asking:\s+evalgraph run .*c.csv:fold=dots", shown)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("nobody:unused=rx", "names no input"),
        ("a.csv:colour=red", "must be WHO:KEY=VALUE"),
        ("a:unused=absent", "'absent' is not among"),
        ("algorithm:language=fi", "takes no such option"),
    ],
)
def test_for_is_obeyed_or_refused(setting, message, doubtful, command):
    assert message in command(*doubtful, "--for", setting, status=1).stderr


def test_the_order_of_adding_does_not_matter_to_ids_that_are_brought_into_line():
    sources = {"e": {"t": ["X:a1", "X:b2"]}, "f": {"t.txt": ["a1", "c3"]}, "x": {"t.txt": ["a1", "X:c3", "d4"]}}
    for order in ("efx", "xfe", "fxe"):
        study = Workspace.memory()
        for name in order:
            (study.add_algorithm if name == "x" else study.add_expert)(sources[name], name=name)
        assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (2, 1, 1)
        study.remove("e")
        assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (2, 1, 0)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,A10,B20,C30\nn1,#DIV/0!,0,1\nn2,1,0,0", "line 2: 'A10' holds '#DIV/0!'"),
        ("a.jsonl", '{"id": "n1", "tags": ["O", "B-loc", "I-loc"]}', "holds IOB tags"),
        ("n1.yaml", "---\ninput_text: Fever, rash\nnamed_entities:\n  - id: A10\n", "it is YAML"),
        ("a.csv", "id,code\nn1,01100\nn2,10001", "seems to be a vector"),
        ("a.csv", 'id,codes\nn1,"[""A10""]"\nn2,"[""C3"', "cut off"),
    ],
)
def test_where_no_answer_would_be_right_there_is_no_figure(name, content, message, write):
    write("gold.csv", GOLD)
    said = [done.stderr for done, added in endings([*RUN, "-e", "gold.csv", write(name, content)]) if len(added) != 2]
    assert said and all(message in one for one in said)


@pytest.mark.parametrize(
    ("gold", "picks"),
    [
        ("UBERON:0000310", "breast:UBERON_0000310"),
        ("UBERON_0000310", "breast:UBERON_0000310"),
        ("GO:0042937", "0042937"),
    ],
)
def test_counting_a_further_vocabulary_as_misses_undoes_no_match(gold, picks, write):
    others = "".join(f"d{number},FOODON:0000270{number}\n" for number in range(2, 7))
    write("gold.csv", f"doc_id,code\nd1,{gold}\n{others}")
    line = [*RUN, "-e", "gold.csv", write("x.csv", f"doc_id,code\nd1,{picks}\nd2,\nd3,\nd4,\nd5,\nd6,\n").name]
    assert [counts_in(done) for done, _ in endings([*line, "--for", "expert:fold=none"])] == [[(1, 0, 5)]]
    assert [counts_in(done) for done, _ in endings([*line, "--fold", "none", "--fold", "exact"])] == [[(0, 1, 6)]]


@pytest.mark.parametrize("who", ["expert", "algorithm"])
def test_an_answer_about_a_remark_settles_no_question_of_spelling(who, write):
    write("gold.csv", "doc_id,code\nd1,E11.9\nd2,J45.9\n"), write("x.csv", "doc_id,code\nd1,E119\nd2,J459\n")
    ends = endings([*RUN, "-e", "gold.csv", "x.csv", "--for", f"{who}:fold=none"])
    assert [counts_in(done) for done, added in ends if added] == [[(2, 0, 0)], [(0, 2, 2)]]


def test_an_experts_answer_does_not_speak_for_an_algorithms_ids(write):
    write("gold.csv", "doc_id,code\nd1,HP:0001250\nd2,HP:0001252\n")
    write("x.csv", "doc_id,code\nd1,HP:0001250\nd1,MONDO:0005027\nd2,MONDO:0005301\nd2,MONDO:0004975\n")
    ends = endings([*RUN, "-e", "gold.csv", "x.csv", "--for", "expert:fold=none"])
    assert [counts_in(done) for done, added in ends if added] == [[(1, 3, 1)], [(1, 0, 1)]]
