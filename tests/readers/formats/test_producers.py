"""Files as their producers really write them."""

import warnings

import pytest
from field_samples import ANNOTATION_FILES, KNOWTATOR, alignment
from studies import read_tsv

from evalgraph import InputError, Workspace

pytestmark = pytest.mark.filterwarnings("error::evalgraph.EvalgraphWarning")
BODIES = "SELECT ?id ?body { ?t <http://purl.org/dc/terms/identifier> ?id ; <urn:evalgraph:vocab#body> ?body }"


def rows_of(path, *columns, **options):
    (found,) = Workspace.memory().inspect(path, role="expert", **options)
    return found.rows.select(columns).rows()


def marked(study, name):
    """The characters under each exported span."""
    bodies = dict(study.query(BODIES).select("id", "body").rows())
    rows = study.export(name, shape="table").drop_nulls("start")
    return [bodies[text][start:end] for text, start, end in rows.select("text", "start", "end").rows()]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("bc5cdr/CDR_sample.gold.BioC.xml", 900),
        ("bc5cdr/CDR_sample.gold.PubTator", 900),
        ("bc5cdr/CDR_sample.test.DNER.BioC.xml", 400),
        ("bc5cdr/CDR_sample.test.DNER.PubTator", 400),
        ("pubtator3/pubtator3.37026113_240614.json", 20),
        ("pubtator3/pubtator3.37026113_240614.pubtator", 20),
    ],
)
def test_every_mention_lies_on_its_words(name, count, corpora):
    study = Workspace.memory()
    study.add_expert(corpora / name)
    bodies = dict(study.query(BODIES).select("id", "body").rows())
    mentions = [row for row in rows_of(corpora / name, "text", "start", "end", "words") if row[3]]
    assert len(mentions) >= count
    off = [(bodies[text][start:end], words) for text, start, end, words in mentions if bodies[text][start:end] != words]
    assert len(off) < 20
    assert all(fragment in words.split() or fragment in words != fragment for fragment, words in off)
    assert all(fragment for fragment, _ in off)
    assert "misplaced" not in study.check()["finding"]


def test_bc5cdr_has_the_same_spans_in_both_formats(corpora):
    bioc, pubtator = (
        {
            row
            for row in rows_of(corpora / f"bc5cdr/CDR_sample.test.DNER.{suffix}", "text", "start", "end")
            if row[1] is not None
        }
        for suffix in ("BioC.xml", "PubTator")
    )
    assert bioc == pubtator


def test_names_in_place_of_the_words_are_a_finding_and_no_warning(corpora):
    study = Workspace.memory()
    study.add_expert(corpora / "pubtator3/variant_relation_extraction.pubtator")
    assert "38258094 17-31: IL15" in study.check(details=True)["item"]


PUBTATOR = "1|t|On hens\n1|a|Blue fever is rare.\n1\t{}\t{}\tBlue fever\tDisease\tD1\n"


def test_texts_beside_a_pubtator_file_do_not_shift_its_spans(write):
    study = Workspace.memory()
    study.add_texts(write("t.csv", "id,title,abstract\n1,On hens,Blue fever is rare.\n"))
    study.add_expert(write("e.pubtator", PUBTATOR.format(8, 18)))
    assert marked(study, "e") == ["Blue fever"]


def test_a_span_off_its_words_is_in_the_audit(write):
    study = Workspace.memory()
    study.add_expert(write("e.csv", "doc_id,start,end,mention,code\n1,8,18,Blue fever,D1\n"))
    study.add_texts({"1": "Blue fever is rare."})
    assert study.check(details=True).select("finding", "item").rows() == [("misplaced", "1 8-18: Blue fever")]


@pytest.mark.parametrize(
    ("sentence", "offset"),
    [(9, 16), (10, 18), (14, 24), (10, 8)],
    ids=["characters", "UTF-16 units", "bytes", "UTF-16 units from the sentence"],
)
def test_bioc_offsets_in_each_producers_count(sentence, offset, write):
    first, second = "Café 🪁 é", "A 🪁 at pond."
    annotation = f'<annotation><infon key="identifier">P</infon><location offset="{offset}" length="4"/><text>pond</text></annotation>'
    xml = (
        f"<collection><document><id>t</id><passage><offset>0</offset><sentence><offset>0</offset><text>{first}</text></sentence>"
        f"<sentence><offset>{sentence}</offset><text>{second}</text>{annotation}</sentence></passage></document></collection>"
    )
    start = f"{first} {second}".index("pond")
    assert rows_of(write("a.xml", xml), "start", "end") == [(start, start + 4)]


def test_a_pubtator3_full_text_as_xml_has_its_pmid(write):
    xml = (
        "<collection><source>PubTator</source><document><id>7001</id><passage><infon key='article-id_pmid'>901</infon>"
        "<annotation><infon key='identifier'>D1</infon></annotation></passage></document></collection>"
    )
    assert rows_of(write("a.xml", xml), "text") == [("901",)]
    assert rows_of(write("a.xml", xml.replace("PubTator", "PMC")), "text") == [("7001",)]


def test_a2_files_alone_are_links_without_spans(write):
    assert rows_of(write("run/t1.a2", "N1\tHabitats Annotation:T1 Referent:XB:1\n").parent, "text", "concept") == [
        ("t1", "XB:1")
    ]


def test_codes_in_brat_notes_are_suggested(write):
    with pytest.raises(InputError, match="give --concept-column AnnotatorNotes"):
        rows_of(write("t1.ann", "T1\tFinding 0 4\tword\n#1\tAnnotatorNotes T1\tA10\n"))


def test_annif_suggest_keeps_a_file_without_suggestions(write):
    assert rows_of(write("out.tsv", ANNOTATION_FILES["out.tsv"]), "text", "score") == [("t1", 0.8), ("t2", None)]


def test_craft(corpora):
    study = Workspace.memory()
    study.add_expert(corpora / "knowtator")
    assert study.list().select("texts", "annotations").row(0) == (4, 28)
    assert sum(start is not None for (start,) in rows_of(corpora / "knowtator", "start")) == 97


def test_a_knowtator_mention_in_fragments_beside_its_text(write):
    write("e/t1.txt", "left and right lung")
    study = Workspace.memory()
    study.add_expert(write("e/t1.txt.knowtator.xml", KNOWTATOR).parent)
    assert marked(study, "e") == ["left", "lung"]


def test_trec_files_with_comments_and_further_fields(corpora):
    plain, commented = (
        rows_of(corpora / "trec" / name, "text", "grade") for name in ("qrels.test", "qrels.test.with-comments")
    )
    assert plain == commented
    assert len(rows_of(corpora / "trec/results.trunc", "text")) == len(
        (corpora / "trec/results.trunc").read_text().splitlines()
    )


@pytest.mark.long
def test_oaei_figures_from_the_reference_alignment_itself(corpora):
    folder = corpora / "oaei-anatomy"
    with warnings.catch_warnings(action="ignore"):
        counts = Workspace.memory().run(folder / "runs/*.tsv", experts=folder / "reference-alignment.rdf.gz").counts()
    expected = {
        row["algorithm"]: tuple(int(row[name]) for name in ("tp", "fp", "fn"))
        for row in read_tsv(folder / "expected.tsv")
    }
    assert {name: (tp, fp, fn) for name, tp, fp, fn, _ in counts.rows()} == expected


@pytest.mark.parametrize(
    "form", [{}, {"namespace": "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#", "resource": "resource"}]
)
def test_alignments(form, write):
    study = Workspace.memory()
    study.add_algorithm(write("a.rdf", alignment((1, "=", 1), (2, "&lt;", 2), (3, "=", 3), **form)))
    study.add_expert(write("e.xml", alignment((1, "=", 1), (2, "=", 2), **form)))
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(1, 1, 1)]
    study.remove("a")
    assert study.list()["texts"].item() == 2


def test_an_alignment_with_its_sides_swapped_is_not_scored(write):
    study = Workspace.memory()
    study.add_expert(write("e.rdf", alignment((1, "=", 1))))
    with pytest.raises(InputError, match="is it laid out by concept"):
        study.add_algorithm({"http://b.example/1": ["http://a.example/1"]}, name="a")
