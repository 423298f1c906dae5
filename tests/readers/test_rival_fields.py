"""Files in which a second field may be the text or the concept. The counts that are due are worked out by hand."""

import json

import pytest
from answering import counts_in, endings

pytestmark = pytest.mark.usefixtures("quick_reports")

GOLD = "doc_id,code\nd1,C01\nd1,C02\nd2,C03\nd3,C01\nd4,C04"
NUMBERED = "doc_id,code\n1,C01\n2,C02\n3,C03\n4,C04"


def answers(*pairs):
    return {f"x/{name}.json": json.dumps({"id": number, "codes": [f"C0{code}"]}) for name, number, code in pairs}


# Each has the files, and the counts. The gold is called g, and the algorithm x.
PLAIN = {
    "row numbers beside patients": (
        {"g.csv": "id,subject_id,code\n1,P1,C01\n2,P2,C02", "x.csv": "id,subject_id,code\n1,P2,C02\n2,P1,C01"},
        (2, 0, 0),
    ),
    "sentence numbers beside texts": (
        {
            "g.csv": "text,sentence,code\na fever,1,C01\na cough,2,C02",
            "x.csv": "text,sentence,code\na cough,1,C02\na fever,2,C01",
        },
        (2, 0, 0),
    ),
    "nothing found": ({"g.csv": GOLD, "x.csv": "doc_id,entities\nd1,\nd2,\nd3,\nd4,"}, (0, 0, 5)),
    "the texts 0 and 1": (
        {"g.csv": "doc_id,code\n0,C01\n1,C03", "x.csv": "0,C01,0.9\n0,C05,0.4\n1,C03,0.8"},
        (2, 1, 0),
    ),
    "numbered texts in files with other names": (
        {"g.csv": NUMBERED, **answers(*((f"reply_{n}", n, n) for n in (1, 2, 3)))},
        (3, 0, 1),
    ),
    "a list without scores among lists with them": (
        {"g.csv": GOLD, "x.tsv": "d1\tC01;C05\t0.9;0.4\nd2\tC03\t0.8\nd3\tNone\t"},
        (2, 1, 3),
    ),
    "PubTator's mentions with digits, and ends that count": (
        {"g.csv": "doc_id,code\nd1,672", "x.tsv": "d1\t0\t4\tBRCA1\tGene\t672\nd1\t9\t11\tp53\tGene\t7157"},
        (1, 1, 0),
    ),
    "pandas' levels with a name": (
        {"g.csv": GOLD, "x.csv": ",code,code\nrank,code1,code2\ndoc_id,,\nd1,C01,C05\nd2,C03,"},
        (2, 1, 3),
    ),
    "an OBO id and its label": (
        {
            "g.csv": "doc_id,code\nd1,Orphanet_870 Down syndrome\nd2,Orphanet_58 Alexander disease",
            "x.csv": "d1,Orphanet_870",
        },
        (1, 0, 1),
    ),
    "ids with a score after a slash": (
        {
            "g.csv": "doc_id,code\nP1,EC:5.3.1.7\nP2,EC:4.2.1.25",
            "x.csv": "P1,EC:5.3.1.7/7.0973\nP2,EC:4.2.1.25/4.4171,EC:4.2.1.67/4.0747",
        },
        (2, 1, 0),
    ),
    "token files whose ids follow a colon": (
        {
            "g.conll": "#document_id:a7\nParis\tB-LOC\nis\tO\n\n#document_id:b8\nBonn\tB-LOC\n",
            "x.csv": "doc_id,code\nb8,LOC",
        },
        (1, 0, 1),
    ),
    "scores after a slash, however rounded": (
        {"g.csv": GOLD, "x.csv": "d1,C01/0.912\nd1,C02/0.25\nd2,C03/1.0"},
        (3, 0, 2),
    ),
    "class marks with a slash": (
        {"g.csv": "doc_id,code\nd1,QA76/1.123\nd2,QB12/2.456", "x.csv": "doc_id,code\nd1,QA76/1.123\nd2,QB12/2.999"},
        (1, 1, 1),
    ),
    "labels with a number after an underscore": (
        {
            "g.csv": "doc_id,label\nd1,COVID_19 vaccine\nd2,Asthma",
            "x.csv": "doc_id,label\nd1,COVID_19 testing\nd2,Asthma",
        },
        (1, 1, 1),
    ),
    "a first text whose id has another form": (
        {
            "g.csv": "doc_id,label\nPMC12345,fever\n23456781,gout",
            "x.csv": "PMC12345,fever\n23456781,gout\n23456782,flu\n23456783,flu",
        },
        (2, 0, 0),
    ),
    "class marks beside a score": (
        {"g.csv": GOLD, "x.csv": "doc_id,code,ddc,score\nd1,C01,610.1,0.9\nd1,C05,621.5,0.4"},
        (1, 1, 4),
    ),
    "who added a label": (
        {"g.csv": "doc_id,label,added_by\nd1,law,anna\nd2,art,anna", "x.csv": "d1,law\nd2,tax"},
        (1, 1, 1),
    ),
    "rows that are numbered through a folder of texts": (
        {"g/d1.csv": "id,code\n1,C01\n2,C02", "g/d2.csv": "id,code\n3,C03\n4,C04", "x.csv": GOLD},
        (3, 0, 1),
    ),
    "codes that end in letters, with spaces between": (
        {"g.csv": "doc_id,code\nd1,S72.001A\nd1,A10BA02", "x.csv": "doc_id,code\nd1,S72.001A W19.XXXA A10BA02"},
        (2, 1, 0),
    ),
    "two short ids with a bar between": (
        {"g.csv": "doc_id,code\nd1,A1|B2\nd2,C3|A1", "x.csv": "d1,A1\nd2,B2"},
        (1, 1, 3),
    ),
}
DOUBTFUL = {
    "a flag among the columns of concepts": (
        {
            "g.csv": "doc_id,reviewed,Obesity,Dementia\n"
            + "".join(f"d{n},{n % 2},1,0\n" for n in range(20))
            + "d20,0,0,1",
            "x.csv": "doc_id,label\nd0,Obesity\nd1,Dementia",
        },
        (1, 1, 20),
    ),
    "a word of denial where an id's label would be": (
        {"g.csv": "doc_id,code\nd1,HP:0001251", "x.csv": "doc_id,code\nd1,HP:0001250 absent\nd1,HP:0001251"},
        (1, 0, 0),
    ),
    "a label and its id with a bar between": (
        {
            "g.tsv": "text\tconcept\nd1\tNirvana|Q11649\nd1\tU2|Q396\nd2\tBest Buy|Q533415",
            "x.csv": "d1,Q396\nd2,Q533415",
        },
        (2, 0, 1),
    ),
    "types under `label`": (
        {
            "g.csv": "doc_id,start,end,label,link\nd1,0,5,Disease,Fever\nd1,9,14,Drug,Aspirin\nd2,0,5,Disease,Cough",
            "x.csv": "doc_id,start,end,label,link\nd1,0,5,Disease,Gout\nd1,9,14,Drug,Aspirin\nd2,0,5,Disease,Cough",
        },
        (2, 1, 1),
    ),
    "a second column of small codes": (
        {
            "g.csv": "doc_id,code\nd1,11\nd1,25\nd2,37\nd2,42\nd3,63",
            "x.csv": "doc_id,code,also\nd1,11,25\nd2,37,42\nd3,58,70",
        },
        (4, 2, 1),
    ),
    "a second column of other labels": (
        {"g.csv": "doc_id,label\nd1,sport\nd2,law", "x.csv": "doc_id,label,second_choice\nd1,sport,art\nd2,tax,law"},
        (2, 2, 0),
    ),
    "a concept and its score above their texts": (
        {"g.csv": GOLD, "x.csv": "code,score,doc_id\nC01,0.9,d1\n,,d3\nC03,0.8,d2\nC02,0.6,d3\n,,d1"},
        (4, 1, 1),
    ),
    "an index without a name, and a text without a concept": (
        {"g.csv": "doc_id,code\nTP53,C01\nEGFR,C02\nIL6,C04", "x.csv": ",code\nTP53,C01\nCDK2,C03\nEGFR,\nIL6,C04"},
        (2, 0, 1),
    ),
    "files that are numbered otherwise than their texts": (
        {"g.csv": NUMBERED, **answers(*((n - 1, n, n) for n in (1, 2, 3, 4)))},
        (4, 0, 0),
    ),
    "parts of a table of numbered texts": (
        {
            "g/part-0.csv": "id,code\n1,C01\n2,C02",
            "g/part-1.csv": "id,code\n3,C03\n4,C04",
            "x/part-0.csv": "id,code\n1,C02\n2,C01",
            "x/part-1.csv": "id,code\n3,C03\n4,C04",
        },
        (2, 2, 2),
    ),
    "a header with a vocabulary's number": (
        {
            "g.tsv": "ICD10_CODE/TRAIT\tMAPPED\nK55\tEFO_0004264\nM17\tEFO_0004616\nM07\tEFO_0003778",
            "x.csv": "K55,EFO_0004264",
        },
        (1, 0, 2),
    ),
    "a column for each model, and none for the text": (
        {
            "g.csv": "doc_id,code\n1,CWE-416\n2,CWE-257\n3,CWE-79",
            "x.csv": "GT,ChatGPT-4\nCWE-416,CWE-416\nCWE-257,CWE-287\nCWE-79,CWE-79",
        },
        (2, 1, 1),
    ),
    "a column for each concept beside a patient's id": (
        {
            "g.csv": "admission,subject_id,Obesity,Dementia\nA11,3644,0,1\nA12,3644,1,0\nA13,27694,1,1",
            "x.csv": "A11,Dementia\nA13,Obesity",
        },
        (2, 0, 2),
    ),
    "words among the gold's ids": (
        {
            "g.csv": "doc_id,code\nd1,C01\nd1,ask Jo\nd1,see the letter",
            "x.csv": "".join(f"d1,C{n:02}\n" for n in range(1, 11)),
        },
        (1, 9, 0),
    ),
    "gaps in an admission's id, beside a note's own": (
        {
            "g.csv": "row_id,hadm_id,code\n741,100020,C01\n752,,C02\n763,100031,C03",
            "x.csv": "doc_id,code\n741,C01\n752,C02",
        },
        (2, 0, 1),
    ),
}


def ends_of(files, write):
    paths = {
        name[0]: write(name, content).parent if "/" in name else write(name, content) for name, content in files.items()
    }
    gold, picks = paths["g"], paths["x"]
    return endings(["run", "--format", "json", "-e", gold, picks])


@pytest.mark.parametrize(("files", "due"), PLAIN.values(), ids=PLAIN)
def test_it_is_read_without_a_question(files, due, write):
    done, added = next(ends_of(files, write))
    assert (counts_in(done), added) == ([due], [])


@pytest.mark.parametrize(("files", "due"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_it_is_a_question_with_a_right_answer(files, due, write):
    assert next((added for done, added in ends_of(files, write) if counts_in(done) == [due]), None)


@pytest.mark.parametrize("column", ["correct_code", "correction", "final"])
def test_a_single_correction_beside_the_codes_is_a_question(column, write, command, quick_reports):
    gold = write("gold.csv", f"doc_id,code,{column}\nd1,I10,\nd1,E11.9,R05\nd2,J45.9,\nd2,I10,\n")
    picks = write("x.csv", "doc_id,code\nd1,I10\nd1,R05\nd2,J45.9\n")
    found = [counts_in(done) for done, _ in endings(["run", "--format", "json", "-e", gold, picks])]
    assert [(3, 0, 1)] in found
    assert [(2, 1, 2)] in found
