"""Each known tool's output, read with no option. The samples are made up, in the tools' true shapes."""

import csv
import io
import json
import re
from collections import Counter
from itertools import chain
from typing import NamedTuple

import pytest
from answering import counts_in, endings

from evalgraph import Workspace
from evalgraph.errors import InputError
from evalgraph.readers.producers import known_producers

ROLES = ("expert", "algorithm")
FEVER, QUIET = "Pale fever, no cough.", "All is well."


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def inspect(path, role="algorithm", **options):
    return Workspace.memory().inspect(path, role=role, **options)


def rows_of(found):
    """Such as `n1 K1 0-10`, `n1 not K2` for what does not count, and `n2` for a text with nothing."""

    def shown(row):
        concept = row["concept"] or (row.get("rejected") and f"not {row['rejected']}")
        span = row.get("start") is not None and f"{row['start']:.0f}-{row['end']:.0f}"
        return " ".join(filter(None, [row["text"], concept, span]))

    return sorted(map(shown, found.rows.iter_rows(named=True)))


def medcat(*entities):
    return {"entities": {str(at): one for at, one in enumerate(entities)}, "tokens": []}


def medcat_entity(cui, start, end, **meta):
    names = {"pretty_name": "Name", "source_value": FEVER[start:end], "detected_name": "name"}
    meta_anns = {name: {"value": value, "confidence": 0.9, "name": name} for name, value in meta.items()}
    return names | {
        "cui": cui,
        "acc": 0.8,
        "context_similarity": 0.8,
        "start": start,
        "end": end,
        "meta_anns": meta_anns,
    }


def trainer_annotation(cui, meta=None, **marks):
    flags = dict.fromkeys(["deleted", "alternative", "killed", "irrelevant", "manually_created"], False)
    meta_anns = {
        name: {"name": name, "value": value, "acc": 1.0, "validated": True} for name, value in (meta or {}).items()
    }
    mention = {"id": int(cui[1:]), "user": "ann", "cui": cui, "value": "Pale fever", "start": 0, "end": 10, "acc": 0.5}
    return mention | {"validated": True, "correct": not marks} | flags | {"meta_anns": meta_anns} | marks


def trainer(*annotations):
    documents = [
        {"id": 40, "name": "n1", "text": FEVER, "annotations": annotations},
        {"id": 41, "name": "n2", "text": QUIET, "annotations": []},
    ]
    return {"projects": [{"name": "Ward", "id": 7, "cuis": "", "documents": documents}]}


def ctakes_mention(begin, end, polarity, *cuis):
    concepts = [{"code": str(at), "cui": cui, "codingScheme": "X", "tui": "T1"} for at, cui in enumerate(cuis)]
    return {"begin": begin, "end": end, "text": FEVER[begin:end], "polarity": polarity, "conceptAttributes": concepts}


def bern2_mention(begin, end, *ids, **score):
    mention = {"id": ids, "is_neural_normalized": False, "mention": FEVER[begin:end], "obj": "disease"}
    return mention | {"span": {"begin": begin, "end": end}} | score


def candidate(cui, similarity, preferred):
    words = {"start": 0, "end": 10, "ngram": "Pale fever", "term": "pale fever"}
    return words | {"cui": cui, "similarity": similarity, "semtypes": ["T1"], "preferred": preferred}


def entity(begin, end, key, *traits, **scores):
    concepts = [{"Description": "Name", "Code": code, "Score": score} for code, score in scores.items()]
    place = {"Id": begin, "Text": FEVER[begin:end], "BeginOffset": begin, "EndOffset": end, "Score": 0.99}
    return place | {"Category": "MEDICAL_CONDITION", "Traits": [{"Name": name} for name in traits], key: concepts}


def task(text, answer, **more):
    return {"text": text, "_input_hash": 1, "_task_hash": 2, "_view_id": "choice", "answer": answer} | more


def result(control, kind, region="r", **value):
    return {"id": region, "from_name": control, "to_name": "text", "type": kind, "value": value}


def studio_task(name, *results, **more):
    return {
        "id": 1,
        "annotations": [{"id": 5, "completed_by": 1, "result": results, "was_cancelled": False}],
        "predictions": [{"id": 6, "model_version": "m1", "score": 0.5, "result": results}],
        "data": {"doc_id": name, "text": FEVER},
    } | more


def studio_min(name, **controls):
    """A task in Label Studio's JSON-MIN, whose keys come in this order."""
    work = {"annotator": 1, "annotation_id": 50, "created_at": "2099", "updated_at": "2099", "lead_time": 2.5}
    return {"doc_id": name, "text": FEVER, "ward": f"W{name}", "id": int(name[1:])} | controls | work


def studio_csv(*tasks, delimiter=","):
    """Label Studio's CSV has its columns in alphabetical order, and JSON in a cell unless that is one string."""
    work = {"annotator": "1", "annotation_id": 50, "created_at": "2099", "updated_at": "2099", "lead_time": 2.5}
    rows = [work | {"text": FEVER, "id": number} | one for number, one in enumerate(tasks, 1)]
    rows.append({"doc_id": "n9", "text": QUIET, "id": len(rows) + 1})  # Nobody has annotated this one.
    out = io.StringIO()
    writer = csv.DictWriter(out, sorted({*chain(*rows)}), quoting=csv.QUOTE_NONNUMERIC, delimiter=delimiter)
    writer.writeheader()
    writer.writerows(
        {key: json.dumps(one) if isinstance(one, list | dict) else one for key, one in row.items()} for row in rows
    )
    return out.getvalue()


def packet(name, key="phenotypicFeatures", mark="excluded"):
    features = [{"type": {"id": "XP:1", "label": "Fever"}}, {"type": {"id": "XP:2", "label": "Cough"}, mark: True}]
    features[0]["severity"] = {"id": "XP:9", "label": "Mild"}
    return {"id": name, "subject": {"id": "proband"}, key: features, "metaData": {"createdBy": "someone"}}


def request(name, body, status=200):
    return {"id": "batch_req_1", "custom_id": name, "response": {"status_code": status, "body": body}, "error": None}


def chat(name, content, finish="stop", **more):
    message = {"role": "assistant", "content": content, "refusal": None} | more
    return request(name, {"object": "chat.completion", "choices": [{"message": message, "finish_reason": finish}]})


def response(name, text, status="completed", kind="output_text"):
    output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": [{"type": kind, "text": text}]}]
    return request(name, {"object": "response", "status": status, "error": None, "output": output})


def gaf_line(name, qualifier, concept, evidence="IDA"):
    return f"DB\t{name}\tSYM\t{qualifier}\t{concept}\tREF:1\t{evidence}\t\tP\t\t\tprotein\ttaxon:1\t20990101\tDB\t\t\n"


def hpoa_line(name, qualifier, concept, frequency=""):
    return f"{name}\tIllness\t{qualifier}\t{concept}\tREF:1\tPCS\t\t{frequency}\t\t\tP\tx[2099-01-01]\n"


class Sample(NamedTuple):
    producer: str
    content: object  # a text, a JSON value, or a folder as pairs of name and content
    rows: list[str]
    expert_rows: list[str] | None = None
    name: str = "out.json"


MEDCAT = medcat(medcat_entity("K1", 0, 10, Status="Other"), medcat_entity("K2", 15, 20, Presence="False"))
MEDCAT_ROWS = ["n1 K1 0-10", "n1 not K2", "n2"]
SPAN = {"start": 0, "end": 10}
LABELLED = result("ner", "labels", **SPAN, text="Pale fever", labels=["SIGN"])
TOKENS = [{"id": 0, "start": 0, "end": 4}]
CHOSEN = [{"start": 0, "end": 10, "text": "Pale fever", "label": "SIGN"}]
MAPPINGS = (
    "# Timestamp: 2099-01-01 10:00:00\n# Base IRIs: ('a', 'b')\n# Of 2 entries, 2 were mapped to 3 unique terms\n"
    "Source Term ID,Source Term,Mapped Term Label,Mapped Term CURIE,Mapped Term IRI,Mapping Score,Tags\n"
    "{0}1,pale fever,Fever,XP:1,http://example.org/XP_1,0.9,None\n"
    "{0}1,pale fever,Pallor,XP:2,http://example.org/XP_2,0.4,None\n"
    "{0}2,all well,,,,0.0,unmapped\n"
)
SAMPLES = {
    "medcat by id": Sample("medcat", {"n1": MEDCAT, "n2": medcat()}, MEDCAT_ROWS),
    "medcat pairs": Sample("medcat", [["n1", MEDCAT], ["n2", medcat()]], MEDCAT_ROWS),
    "medcat lines": Sample("medcat", lines(["n1", MEDCAT], ["n2", medcat()]), MEDCAT_ROWS, name="out.jsonl"),
    "medcat folder": Sample("medcat", (("n1.json", MEDCAT), ("n2.json", medcat())), MEDCAT_ROWS),
    "medcat only CUIs": Sample("medcat", medcat("K1", "K2"), ["out K1", "out K2"]),
    "medcat-trainer": Sample(
        "medcat-trainer",
        trainer(
            trainer_annotation("K1", {"Presence": "True"}),
            trainer_annotation("K2", deleted=True),
            trainer_annotation("K3", killed=True),
            trainer_annotation("K4", irrelevant=True),
            trainer_annotation("K5", {"Presence": "False"}),
            trainer_annotation("K6", validated=False),
            trainer_annotation("K7", alternative=True),
        ),
        ["n1 K1 0-10", "n1 K6 0-10", "n1 K7 0-10", *(f"n1 not K{n}" for n in (2, 3, 4, 5)), "n2"],
        ["n1 K1 0-10", "n1 K7 0-10", *(f"n1 not K{n}" for n in (2, 3, 4, 5, 6)), "n2"],
    ),
    "ctakes": Sample(
        "ctakes",
        (
            (
                "n1.json",
                {"SignSymptomMention": [ctakes_mention(0, 10, 0, "K1", "K1", "K3"), ctakes_mention(15, 20, -1, "K2")]},
            ),
            ("n2.json", {"SignSymptomMention": []}),
            ("n3.json", {"DateAnnotation": [ctakes_mention(0, 4, 0)]}),
        ),
        ["n1 K1 0-10", "n1 K3 0-10", "n1 not K2", "n2", "n3 0-4"],
    ),
    "metamap": Sample(
        "metamap",
        "/bin/metamap -N\n"
        'n1|MMI|5.18|Fever|K1|[sosy]|["Fever"-tx-2-"fever"-noun-1,"Fever"-tx-1-"fever"-noun-0]|TX|40/5;[5/5],[20/5]|C23\n'
        'n1|MMI|3.50|A|B|K2|[sosy,fndg]|["IL-1"-tx-1-"IL-1"-noun-1]|TX|30/4|\n'
        '\'n3\'|MMI|3.50|Stiff knee|K3|[sosy]|["Stiff knee"-tx-1-"stiff knee"-noun-0]|TX|0/5,11/4|\n'
        "n2|AA|PF|pale fever|1|2|3|10|12:2\n",
        ["n1 K1 5-10", "n1 K1 20-25", "n1 not K1", "n1 not K2", "n2", "n3 K3 0-5", "n3 K3 11-15"],
        name="out.txt",
    ),
    "pymetamap": Sample(
        "pymetamap",
        "doc_id,mm,score,preferred_name,cui,semtypes,trigger,location,pos_info,tree_codes\n"
        'n1,MMI,5.18,Fever,K1,[sosy],"[""Fever""-tx-2-""fever""-noun-0,""Fever""-tx-1-""fever""-noun-1]",TX,5/5;9/5,\n'
        'n1,MMI,3.5,Cough,K2,[sosy],"[""Cough""-tx-1-""cough""-noun-1]",TX,15/5,\n',
        ["n1 K1", "n1 not K2"],
        name="out.csv",
    ),
    "biosyn": Sample(
        "biosyn",
        "n1||0|10||Disease||Pale fever||K1|K2\nn1||15|20||Disease||cough||K3\n\nn2||0|0||0||well||K4\n",
        ["n1 K1|K2 0-10", "n1 K3 15-20", "n2 K4"],
        name="n1.concept",
    ),
    "sapbert": Sample(
        "sapbert",
        "C0000001||fever\nC0000002|C0000003||cough||No cough.\n",
        ["fever C0000001", "cough C0000002|C0000003"],
        name="queries.txt",
    ),
    "metamap without ids": Sample(
        "metamap",
        (
            ("n1.txt", 'USER|MMI|5.18|Fever|K1|[sosy]|["Fever"-tx-1-"fever"-noun-0]|TX|5/5|\n'),
            ("n2.txt", "/bin/metamap -N\n"),
        ),
        ["n1 K1 5-10", "n2"],
    ),
    "bern2": Sample(
        "bern2",
        [
            {
                "_id": "11",
                "annotations": [
                    bern2_mention(0, 10, "mesh:K1", "mim:7", prob=0.9),
                    bern2_mention(15, 20, "CUI-less", prob=float("nan")),
                ],
                "pmid": "11",
                "text": FEVER,
            },
            {"_id": "12", "annotations": [], "pmid": "12", "text": QUIET},
        ],
        ["11 mesh:K1 0-10", "11 mim:7 0-10", "11 CUI-less 15-20", "12"],
    ),
    "bern2 old": Sample(
        "bern2", {"annotations": [bern2_mention(0, 10, "MESH:K1", logit=0.9)], "text": FEVER}, [f"{FEVER} MESH:K1 0-10"]
    ),
    "quickumls": Sample(
        "quickumls",
        {
            "n2": [],
            "n1": [
                [candidate("K1", 0.9, 1), candidate("K2", 0.9, 1), candidate("K3", 0.8, 1), candidate("K4", 1.0, 0)]
            ],
        },
        ["n1 K1 0-10", "n1 K2 0-10", "n2"],
    ),
    "quickumls for one text": Sample("quickumls", [[candidate("K1", 0.9, 1)]], ["out K1 0-10"]),
    "comprehend-medical batch": Sample(
        "comprehend-medical",
        (
            (
                "n1.txt.out",
                {
                    "Entities": [
                        entity(0, 10, "ICD10CMConcepts", "SIGN", K3=0.2, K1=0.7, K4=0.7),
                        entity(15, 20, "ICD10CMConcepts", "NEGATION", K2=0.6),
                    ]
                },
            ),
            ("n2.txt.out", {"Entities": [], "ModelVersion": "1"}),
        ),
        ["n1.txt.out K1 0-10", "n1.txt.out K4 0-10", "n1.txt.out not K2", "n2.txt.out"],
    ),
    "comprehend-medical by id": Sample(
        "comprehend-medical",
        {
            "n1": {"Entities": [entity(0, 10, "RxNormConcepts", K1=0.7)]},
            "n2": {"Entities": [entity(0, 4, "SNOMEDCTConcepts")]},
        },
        ["n1 K1 0-10", "n2 0-4"],
    ),
    "spacy": Sample(
        "spacy",
        [
            {
                "text": FEVER,
                "ents": [SPAN | {"label": "SIGN"}],
                "tokens": TOKENS,
                "spans": {
                    "sc": [
                        SPAN | {"label": "SIGN", "kb_id": "K1"},
                        {"start": 15, "end": 20, "label": "SIGN", "kb_id": "K2"},
                        {"start": 0, "end": 4, "label": "HUE", "kb_id": ""},
                    ]
                },
                "underscore_span": {"negex": [{"start": 15, "end": 20, "value": True}, SPAN | {"value": False}]},
            },
            {"text": QUIET, "ents": [], "tokens": TOKENS},
        ],
        [f"{FEVER} K1 0-10", f"{FEVER} not K2", f"{FEVER} 0-4", QUIET],
    ),
    "spacy without tokens": Sample(
        "spacy",
        lines({"text": FEVER, "ents": [SPAN | {"label": "SIGN", "kb_id": "K1"}]}, {"text": QUIET, "ents": []}),
        [f"{FEVER} K1 0-10", QUIET],
        name="out.jsonl",
    ),
    "prodigy": Sample(
        "prodigy",
        lines(
            task(FEVER, "accept", spans=CHOSEN, accept=["K1"], _session_id="2099-01-01_10-00-00"),
            task(FEVER, "reject", label="K2", _session_id="2099-01-02_10-00-00"),
            task("Left aside.", "ignore", accept=["K3"]),
            task("Badly cut.", "reject", spans=CHOSEN, _view_id="ner_manual"),
            task(FEVER, "accept", spans=[CHOSEN[0] | {"kb_id": "K4"}], meta={"doc_id": "n4"}),
            task(QUIET, "accept", accept=[]),
        ),
        [f"{FEVER} K1 0-10", f"{FEVER} not K2", "n4 K4 0-10", QUIET],
        name="out.jsonl",
    ),
    "label-studio taxonomy": Sample(
        "label-studio",
        [
            studio_task("n1", result("topic", "taxonomy", taxonomy=[["K0", "K1"], ["K2"]])),
            studio_task("n2"),
            studio_task("n3", annotations=[{"completed_by": 1, "result": [], "was_cancelled": True}]),
            studio_task("n4", annotations=[], predictions=[]),
        ],
        ["n1 K1", "n1 K2", "n2", "n3"],
        ["n1 K1", "n1 K2", "n2"],
    ),
    "label-studio choices": Sample(
        "label-studio",
        [studio_task("", result("topic", "choices", choices=["K1"]), data={"text": FEVER})],
        [f"{FEVER} K1"],
    ),
    "label-studio labels": Sample("label-studio", [studio_task("n1", LABELLED)], ["n1 SIGN 0-10"]),
    "label-studio regions": Sample(
        "label-studio",
        [studio_task("n1", LABELLED, result("code", "textarea", **SPAN, text=["K1"])), studio_task("n2", LABELLED)],
        ["n1 K1 0-10", "n2 0-10"],
    ),
    "label-studio-csv labels": Sample(
        "label-studio-csv",
        studio_csv({"doc_id": "n1", "label": [LABELLED["value"]]}, {"doc_id": "n2"}, delimiter="\t"),
        ["n1 SIGN 0-10", "n2"],
        name="out.tsv",
    ),
    "label-studio-min choices": Sample(
        "label-studio-min",
        [
            studio_min("n1", topic={"choices": ["K1", "K2"]}, sure=[{"rating": 3}]),
            studio_min("n2", topic="K2"),
            studio_min("n6", topic=6),
            studio_min("n3"),
            studio_min("n4") | {"annotator": None, "annotation_id": None},
            studio_min("n5", topic=[{"taxonomy": [["K0", "K1"], ["K3"]]}]),
        ],
        ["n1 K1", "n1 K2", "n2 K2", "n3", "n5 K1", "n5 K3", "n6 6"],
    ),
    "label-studio-min labels": Sample(
        "label-studio-min", [studio_min("n1", kind=[LABELLED["value"]])], ["n1 SIGN 0-10"]
    ),
    "label-studio-min regions": Sample(
        "label-studio-min",
        [
            studio_min("n1", kind=[LABELLED["value"]], code=[SPAN | {"taxonomy": [["K0", "K1"]]}]),
            studio_min("n2", kind=[LABELLED["value"]]),
        ],
        ["n1 K1 0-10", "n2 0-10"],
    ),
    "doccano classes": Sample(
        "doccano",
        lines(
            {"id": 1, "text": FEVER, "label": ["K1", "K2"], "Comments": []},
            {"id": 2, "text": QUIET, "label": [], "Comments": ["no"]},
        ),
        ["1 K1", "1 K2", "2"],
        name="out.jsonl",
    ),
    "doccano spans": Sample(
        "doccano",
        [
            {"id": 1, "text": "🤒🤒 fever", "doc_id": "n1", "label": [[5, 10, "K1"], [2, 4, "K2"]], "Comments": []},
            {
                "id": 2,
                "text": FEVER,
                "doc_id": "n2",
                "entities": [{"id": 9, "label": "K3", "start_offset": 0, "end_offset": 10}],
                "relations": [],
                "Comments": [],
            },
        ],
        ["n1 K1 3-8", "n1 K2 1-2", "n2 K3 0-10"],
    ),
    "doccano-csv": Sample(
        "doccano-csv", f'id,text,label,Comments\n1,"{FEVER}",K1#K2,\n2,{QUIET},,no\n', ["1 K1#K2", "2"], name="out.csv"
    ),
    "phenopacket": Sample(
        "phenopacket",
        (("n1.json", packet("n1")), ("n2.json", {"id": "n2", "subject": {"id": "proband"}})),
        ["n1 XP:1", "n1 not XP:2", "n2"],
    ),
    "phenopacket in snake case": Sample(
        "phenopacket", packet("out", "phenotypic_features"), ["out XP:1", "out not XP:2"]
    ),
    "phenopackets in a list": Sample(
        "phenopacket", [packet("n1"), packet("n2")], ["n1 XP:1", "n1 not XP:2", "n2 XP:1", "n2 not XP:2"]
    ),
    "phenopacket 1": Sample("phenopacket", packet("out", mark="negated"), ["out XP:1", "out not XP:2"]),
    "phenopacket cohort": Sample(
        "phenopacket-nested", {"id": "c", "members": [packet("n1"), {"id": "n2"}]}, ["n1 XP:1", "n1 not XP:2", "n2"]
    ),
    "phenopacket family": Sample(
        "phenopacket-nested",
        {"id": "f", "proband": packet("n1"), "relatives": [{"id": "n2"}]},
        ["n1 XP:1", "n1 not XP:2", "n2"],
    ),
    "phenopacket with a biosample": Sample(
        "phenopacket-nested",
        {"id": "n1", "phenotypicFeatures": [{"type": {"id": "XP:3"}}], "biosamples": [packet("b")]},
        ["n1 XP:3"],
    ),
    "openai-batch in mixed shapes": Sample(
        "openai-batch",
        lines(
            chat("n1", '["K1", "K2"]'),
            chat("n2", '{"diagnoses": ["K3"], "reason": "It says so."}'),
            chat("n3", '[{"code": "K4", "text": "fever"}, {"hpo_id": "K5", "negated": true}]'),
            chat("n4", "K6"),
            chat("n5", '{"codes": [250.10]}'),
        ),
        ["n1 K1", "n1 K2", "n2 K3", "n3 K4", "n3 not K5", "n4 K6", "n5 250.10"],
        name="out.jsonl",
    ),
    "hpoa": Sample(
        "hpoa",
        "#version: 2099\ndatabase_id\tdisease_name\tqualifier\thpo_id\treference\tevidence\tonset\tfrequency\tsex\tmodifier\taspect\tbiocuration\n"
        + hpoa_line("D:1", "", "XP:1", "10/19")
        + hpoa_line("D:1", "", "XP:3", "0/19")
        + hpoa_line("D:2", "NOT", "XP:2"),
        ["D:1 XP:1", "D:1 not XP:3", "D:2 not XP:2"],
        name="out.hpoa",
    ),
    "gaf": Sample(
        "gaf",
        "!gaf-version: 2.2\n!\n"
        + gaf_line("P1", "enables", "XO:1")
        + gaf_line("P1", "NOT|enables", "XO:2")
        + gaf_line("P2", "NOT", "XO:3")
        + gaf_line("P3", "", "XO:0", "ND"),
        ["P1 XO:1", "P1 not XO:2", "P2 not XO:3", "P3"],
        name="out.gaf",
    ),
    "usagi": Sample(
        "usagi",
        "sourceCode,sourceName,sourceFrequency,sourceAutoAssignedConceptIds,matchScore,mappingStatus,conceptId\n"
        "L1,one,3,,0.90,APPROVED,71\nL2,two,3,,0.50,UNCHECKED,72\nL3,three,3,,0.40,IGNORED,73\nL4,four,3,,0.00,APPROVED,0\n",
        ["L1 71", "L2 72", "L3 not 73", "L4 0"],
        ["L1 71", "L4 0"],
        name="out.csv",
    ),
    "text2term": Sample("text2term", MAPPINGS.format("n"), ["n1 XP:1", "n1 XP:2", "n2"], name="out.csv"),
    "text2term without ids": Sample(
        "text2term-without-ids",
        MAPPINGS.format("http://ccb.hms.harvard.edu/t2t/R"),
        ["pale fever XP:1", "pale fever XP:2", "all well"],
        name="out.csv",
    ),
    "openai-batch": Sample(
        "openai-batch",
        lines(
            chat("n1", '```json\n{"codes": ["K1", "K2"]}\n```'),
            chat("n2", '{"codes": []}'),
            response("n3", '{"codes": ["K3"]}'),
            chat(
                "n4", None, "tool_calls", tool_calls=[{"function": {"name": "tag", "arguments": '{"codes": ["K4"]}'}}]
            ),
        ),
        ["n1 K1", "n1 K2", "n2", "n3 K3", "n4 K4"],
        name="out.jsonl",
    ),
}


def as_text(content, **style):
    return content if isinstance(content, str) else json.dumps(content, **style)


def files_of(sample):
    return sample.content if isinstance(sample.content, tuple) else ((sample.name, sample.content),)


def written(write, sample):
    paths = [write(f"out/{name}", as_text(content)) for name, content in files_of(sample)]
    return paths[0].parent if len(paths) > 1 else paths[0]


def recognised(head):
    return {name for name, one in known_producers().items() if all(re.search(sign, head) for sign in one.signs)}


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_a_sample_is_read_with_no_option(sample, role, write):
    (found,) = inspect(written(write, sample), role)
    assert found.format == sample.producer
    assert rows_of(found) == sorted((role == "expert" and sample.expert_rows) or sample.rows)


def test_a_blank_file_is_a_text_with_nothing_found(write):
    write("out/n2.json", "[]")
    folder = write("out/n1.json", json.dumps([[candidate("K1", 0.9, 1)]])).parent
    assert rows_of(inspect(folder)[0]) == ["n1 K1 0-10", "n2"]


@pytest.mark.parametrize("texts", [("n1", "n2"), (FEVER, QUIET)], ids=["names", "words"])
def test_answers_without_ids_go_by_their_files_or_their_words_as_the_gold_does(texts, write):
    for name, words, concept in (("n1", FEVER, "MESH:K1"), ("n2", QUIET, "MESH:K2")):
        answer = {"annotations": [bern2_mention(0, 3, concept, prob=0.9)], "text": words}
        folder = write(f"out/{name}.json", json.dumps(answer)).parent
    study = Workspace.memory()
    study.add_expert({texts[0]: ["MESH:K1"], texts[1]: ["MESH:K1"]}, name="gold")
    study.add_algorithm(folder)
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(1, 1, 1)]


def test_a_folder_of_answers_as_the_gold_may_go_by_its_files(write, command, quick_reports):
    for name, words, concept in (("n1", FEVER, "MESH:K1"), ("n2", QUIET, "MESH:K2")):
        write(f"gold/{name}.json", json.dumps({"annotations": [bern2_mention(0, 3, concept, prob=0.9)], "text": words}))
    write("x.csv", "doc_id,code\nn1,MESH:K1\nn2,MESH:K1\n")
    ((done, added),) = endings(["run", "--format", "json", "-e", "gold", "x.csv"])
    assert (counts_in(done), added) == ([(1, 1, 1)], ["--for", "gold:text_column=#file"])


@pytest.mark.parametrize(
    "status", ["Negated", ["Negated", "Present"], {"choices": ["Negated", "Old"]}, "Absent", "Ruled out"]
)
def test_label_studio_csv_refuses_a_denial_that_may_be_about_either_span(status, write):
    spans = [LABELLED["value"] | {"start": start, "end": start + 4} for start in (0, 5, 15)]
    with pytest.raises(InputError, match="which of the row's spans is negated"):
        inspect(
            write("out.csv", studio_csv({"doc_id": "n1", "label": spans, "status": status})),
            concept_column="label.labels",
        )


@pytest.mark.parametrize("control", ["label", "topic", "type", "source"])
def test_label_studio_csv_has_one_choice_as_it_is_and_several_as_json(control, write, command, quick_reports):
    tasks = {"doc_id": "n1", control: {"choices": ["K1", "K2"]}}, {"doc_id": "n2", control: "K2"}, {"doc_id": "n3"}
    picks = write("x.csv", "doc_id,code\nn1,K1\nn2,K2\nn3,K2\nn9,K1\n")
    line = ["run", "--format", "json", "-e", write("gold.csv", studio_csv(*tasks)), picks]
    assert [counts_in(done) for done, _ in endings(line)] == [[(2, 1, 1)]]
    both = ["--for", f"expert:concept_column={control}", "--for", f"expert:concept_column={control}.choices"]
    assert [counts_in(done) for done, _ in endings(line + both)] == [[(2, 1, 1)]]


@pytest.mark.parametrize("choice", ["Ruled out", "Denied", "Excluded"])
def test_label_studio_asks_about_a_spans_choice_that_may_deny_it(choice, write):
    denial = LABELLED | {"from_name": "status", "type": "choices", "value": SPAN | {"choices": [choice]}}
    path = write("out.json", json.dumps([studio_task("n1", LABELLED, denial), studio_task("n2", LABELLED)]))
    with pytest.raises(InputError, match=f"keep='assertion!={choice}'"):
        inspect(path, "expert")
    assert rows_of(inspect(path, "expert", keep=f"assertion!={choice}")[0]) == ["n1 not SIGN", "n2 SIGN 0-10"]


def test_label_studio_csv_asks_which_of_an_annotators_two_annotations_counts(write, command, quick_reports):
    tasks = [{"doc_id": name, "label": code} for name, code in (("n1", "K11"), ("n1", "K22"), ("n2", "K11"))]
    gold = studio_csv(*(task | {"id": task["doc_id"][1], "annotation_id": at} for at, task in enumerate(tasks, 50)))
    line = ["run", "--format", "json", "-e", write("gold.csv", gold), write("x.csv", "doc_id,code\nn1,K11\nn2,K11\n")]
    assert [counts_in(done) for done, _ in endings(line)] == [[(1, 1, 1)], [(2, 0, 0)], [(2, 0, 1)]]


def test_label_studio_csv_asks_if_its_data_may_be_a_control(write):
    path = write(
        "out.csv", studio_csv({"doc_id": "n1", "dx": "K11", "ward": "W1"}, {"doc_id": "n2", "dx": "K33", "ward": "W2"})
    )
    with pytest.raises(InputError, match="which column is the concept"):
        inspect(path)
    assert rows_of(inspect(path, "expert", concept_column="dx")[0]) == ["n1 K11", "n2 K33"]


def test_label_studio_csv_gives_the_last_steps_of_a_taxonomy_once_that_is_named(write):
    path = write("out.csv", studio_csv({"doc_id": "n1", "topic": [{"taxonomy": [["K0", "K1"], ["K3"]]}]}))
    assert rows_of(inspect(path, "expert", concept_column="topic.taxonomy")[0]) == ["n1 K1", "n1 K3"]


def test_every_producer_has_a_sample():
    assert {sample.producer for sample in SAMPLES.values()} == set(known_producers())


@pytest.mark.parametrize(
    "style", [{"separators": (",", ":")}, {"indent": 2, "sort_keys": True}], ids=["dense", "pretty"]
)
def test_no_sample_is_taken_for_another_producer(style):
    for name, sample in SAMPLES.items():
        found = set().union(*(recognised(as_text(content, **style)) for _, content in files_of(sample)))
        # In JSON-MIN, only the keys' order tells the data from the annotations.
        is_scrambled = style.get("sort_keys") and sample.producer == "label-studio-min"
        assert found == (set() if is_scrambled else {sample.producer}), name


@pytest.mark.parametrize(
    "own",
    [
        {"doc": "n1", "entities": [{"cui": "K1", "pretty_name": "Fever"}]},
        {"id": 1, "text": FEVER, "label": ["K1"]},
        {"note": "n1", "text": FEVER, "spans": [SPAN | {"kb_id": "K1", "absent": True}]},
        [candidate("K1", 0.9, 1) | {"doc": "n1"}],
        {"custom_id": "n1", "method": "POST", "body": {"messages": []}},
        {"projects": [{"documents": [{"name": "n1", "codes": ["K1"]}]}]},
        "text|MMI|concept\nn1|MMI|K1\n",
        "id,text,label\n1,Fever,K1\n",
    ],
)
def test_a_look_alike_is_no_producer(own):
    assert not recognised(as_text(own))


def test_unlinked_marks_and_joined_labels_are_scored_rightly(write):
    study = Workspace.memory()
    gold = write("gold.csv", "text,concept\n11,mesh:K1\n11,mim:7\n12,mesh:K2\n")
    study.add_expert(gold)
    study.add_algorithm(written(write, SAMPLES["bern2"]), name="bern2")
    study.add_algorithm(write("joined.csv", f"id,text,label,Comments\n11,Some words,mesh:K1#mim:7,\n12,{QUIET},,\n"))
    unlinked = task(FEVER, "accept", id=11, accept=["mesh:K1", "mim:7", "NIL_otherLink"])
    study.add_algorithm(write("prodigy.jsonl", lines(unlinked, task(QUIET, "accept", id=12, accept=[]))))
    fenced = chat("11", '```json\n["mesh:K1", "mim:7"]\n```')
    study.add_algorithm(write("model.jsonl", lines(fenced, chat("12", "[]"))))
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(2, 0, 1)] * 4


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("medcat by id", {0.8}),
        ("metamap", {5.18, 3.5}),
        ("bern2 old", {0.9}),
        ("quickumls", {0.9}),
        ("comprehend-medical batch", {0.7}),
        ("label-studio choices", {0.5}),
        ("usagi", {0.9, 0.5, 0}),
    ],
)
def test_scores_are_those_of_the_concepts(name, scores, write):
    assert set(inspect(written(write, SAMPLES[name]))[0].rows["score"].drop_nulls()) == scores


@pytest.mark.parametrize(
    "failed",
    [
        chat("n7", '["K1", "K', "length"),
        chat("n7", None, "content_filter"),
        chat("n7", None, refusal="No."),
        chat("n7", None),
        chat("n7", '{"codes": ["K1"'),
        response("n7", '["K1"', "incomplete"),
        response("n7", None, kind="refusal"),
        request("n7", {"error": {"message": "Too long."}}, 400),
        {"id": "batch_req_2", "custom_id": "n7", "response": None, "error": {"code": "batch_expired"}},
    ],
)
def test_a_failed_request_is_a_failed_text(failed, write):
    study, gold = Workspace.memory(), {"n1": ["K1"], "n7": ["K1"]}
    study.add_expert(gold, name="gold")
    study.add_algorithm(write("out.jsonl", lines(chat("n1", '["K1"]'), failed)))
    with pytest.raises(InputError, match="1 of 2 texts failed, such as 'n7'"):
        study.evaluate()
    assert study.evaluate(failed="count").counts().select("tp", "fp", "fn").row(0) == (1, 0, 1)
    study.add_algorithm(write("out.jsonl", lines(chat("n1", '["K1"]'), failed, chat("n7", '["K1"]'))))
    assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (2, 0, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([MEDCAT, MEDCAT], "name no texts"),
        (chat("n7", '{"present": ["K1"], "absent": ["K2"]}'), "which field is the concept"),
        ({"Entities": [entity(0, 10, "RxNormConcepts", K1=0.7)], "PaginationToken": "x"}, "cut off"),
        ([SAMPLES["bern2"].content[0], {"pmid": "13", "text": ""}], "no answer for 13"),
        ([studio_task("n1", LABELLED, predictions=[6])], "no predictions"),
        (
            [
                studio_task(
                    "n1", result("topic", "choices", choices=["K1"]), result("mood", "choices", choices=["Glad"])
                )
            ],
            "Which one counts",
        ),
        ([studio_min("n1", kind=[LABELLED["value"]], status="Negated")], "is about a span"),
        ([studio_min("n1", ward={"choices": ["K1", "K2"]}, mood="Glad")], "cannot be told from its data"),
        ([studio_min("n1", ward="K1")], "cannot be told from its data"),
        ([studio_min("n1", topic="K1", mood="Glad")], "Which one counts"),
        (trainer(trainer_annotation("K1"), trainer_annotation("K2", user="bo")), "user"),
    ],
)
def test_what_could_give_a_wrong_number_stops(content, message, write):
    with pytest.raises(InputError, match=message):
        inspect(write("out.json", json.dumps(content)))


def test_each_annotator_is_an_expert(write):
    def annotation(number, who, concept, **more):
        return {"id": number, "completed_by": who, "result": [result("topic", "choices", choices=[concept])]} | more

    annotations = [
        annotation(2, 1, "K1"),
        annotation(1, 1, "K9"),
        annotation(3, {"id": 2, "email": "bo@example.org"}, "K2"),
        annotation(4, 3, "K3", reviews=[{"accepted": False}]),
    ]
    studio = write("studio.json", json.dumps([studio_task("n1", annotations=annotations)]))
    tasks = (
        task("n1", "accept", accept=[concept], _annotator_id=who)
        for who, concept in [("set-al", "K1"), ("set-bo", "K2")]
    )
    found = inspect([studio, write("prodigy.jsonl", lines(*tasks))], "expert")
    assert {one.name: rows_of(one) for one in found} == {
        "annotator-1": ["n1 K1"],
        "bo@example.org": ["n1 K2"],
        "set-al": ["n1 K1"],
        "set-bo": ["n1 K2"],
    }


def test_a_file_may_declare_a_producer(write):
    declared = write("my.toml", "select = '.seen[] | {text: .on, concept: .what, negated: .gone}'\n")
    seen = [{"on": "n1", "what": "K1", "gone": False}, {"on": "n1", "what": "K2", "gone": True}]
    (found,) = inspect(write("out.json", json.dumps({"seen": seen})), input_format=str(declared))
    assert rows_of(found) == ["n1 K1", "n1 not K2"]


def real_medcat_trainer(export):
    found = [(text["name"], one) for text in export["projects"][0]["documents"] for one in text["annotations"]]
    assert Counter(one["killed"] for _, one in found) == {False: 403, True: 32}
    return [
        f"{text} not {one['cui']}" if one["killed"] else f"{text} {one['cui']} {one['start']}-{one['end']}"
        for text, one in found
    ]


def real_ctakes(answer):
    return [
        f"ctakes not {cui}" if one["polarity"] else f"ctakes {cui} {one['begin']}-{one['end']}"
        for mentions in answer.values()
        for one in mentions
        for cui in {concept["cui"] for concept in one["conceptAttributes"]}
    ]


def real_bern2(answer):
    return [
        f"{answer['text']} {one['id'][0]} {one['span']['begin']}-{one['span']['end']}" for one in answer["annotations"]
    ]


def real_prodigy(*tasks):
    return [f"{one['text']} {one['accept'][0]} {one['spans'][0]['start']}-{one['spans'][0]['end']}" for one in tasks]


def real_phenopacket(whole):
    return [f"{whole['id']} {one['type']['id']}" for one in whole["phenotypicFeatures"]]


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("medcat-trainer.json", real_medcat_trainer),
        ("ctakes.json", real_ctakes),
        ("bern2.json", real_bern2),
        ("prodigy.jsonl", real_prodigy),
        ("phenopacket.json", real_phenopacket),
    ],
)
def test_real_output(name, expected, role, corpora):
    path = corpora / "producers" / name
    text = path.read_text("utf-8")
    (found,) = inspect(path, role)
    assert found.format.startswith(path.stem)
    assert rows_of(found) == sorted(expected(*map(json.loads, text.splitlines() if name.endswith("l") else [text])))


@pytest.mark.parametrize(
    "resaved",
    [
        lambda table: table.replace(",", ";"),
        lambda table: table.replace(",", "\t"),
        lambda table: "Mappings of May\n\n" + table.replace(",", ", "),
        lambda table: "".join(",".join(line.split(",")[::-1]) + "\n" for line in table.splitlines()),
        lambda table: table.partition("\n")[0].upper() + "\n" + table.partition("\n")[2],
    ],
)
@pytest.mark.parametrize("role", ["algorithm", "expert"])
def test_a_tools_table_is_known_after_a_spreadsheet_has_saved_it(resaved, role, write):
    sample = SAMPLES["usagi"]
    (found,) = Workspace.memory().inspect(write("out.csv", resaved(sample.content)), role=role)
    assert rows_of(found) == sorted(sample.expert_rows if role == "expert" else sample.rows)


@pytest.mark.parametrize("column", ["sample_id", "ticket_id", "idx"])
def test_a_tasks_number_does_not_pass_for_the_datas_own(column, write, command, quick_reports):
    gold = f"annotation_id,annotator,id,label,lead_time,{column},updated_at\n"
    gold += "".join(f"{50 + n},1,{10 + n},K1{n % 7},2.5,{n},2099\n" for n in range(1, 31))
    picks = write("x.csv", "doc_id,code\n" + "".join(f"{n},K1{n % 7}\n" for n in range(1, 31)))
    ends = endings(["run", "--format", "json", "-e", write("gold.csv", gold), picks], first=column)
    done, added = next(ends)
    assert added and counts_in(done) == [(30, 0, 0)]


def test_an_annotators_empty_second_annotation_is_an_answer(write, command, quick_reports):
    tasks = [{"doc_id": "n1", "label": "K11"}, {"doc_id": "n1"}, {"doc_id": "n2", "label": "K11"}]
    gold = studio_csv(*(task | {"id": task["doc_id"][1], "annotation_id": at} for at, task in enumerate(tasks, 50)))
    line = ["run", "--format", "json", "-e", write("gold.csv", gold), write("x.csv", "doc_id,code\nn1,K11\nn2,K11\n")]
    assert [counts_in(done) for done, _ in endings(line)] == [[(1, 1, 0)], [(2, 0, 0)], [(2, 0, 0)]]


@pytest.mark.parametrize("option", ["field=source=", "unused=annotator", "keep=annotator!=3"])
def test_a_task_without_an_annotation_stays_out_under_any_option(option, write, command, quick_reports):
    gold = studio_csv({"doc_id": "n1", "label": "K11"}, {"doc_id": "n2", "label": "K22", "annotator": "2"})
    picks = write("x.csv", "doc_id,code\nn1,K11\nn2,K22\nn9,K11\n")
    line = ["run", "--format", "json", "-e", write("gold.csv", gold), picks, "--for", f"expert:{option}"]
    assert counts_in(command(*line)) == [(2, 0, 0)]


@pytest.mark.parametrize("status", ["Negative", "No", "Excluded"])
def test_an_assertion_about_either_span_is_refused_in_any_word(status, write):
    spans = [LABELLED["value"] | {"start": start, "end": start + 4} for start in (0, 5)]
    path = write("out.csv", studio_csv({"doc_id": "n1", "label": spans, "assertion": status}))
    with pytest.raises(InputError, match="which of the row's spans is negated"):
        inspect(path, concept_column="label.labels")


def test_a_plain_table_with_a_lead_time_is_no_export(write):
    path = write("x.csv", "annotation_id,doc_id,annotator,code,lead_time\na1,n1,ann,K11,3\na2,n1,ann,K22,3\n")
    assert rows_of(inspect(path, "expert")[0]) == ["n1 K11", "n1 K22"]
