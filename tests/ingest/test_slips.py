"""A few ids or rows that are written unlike the rest of their file."""

import json

import pytest
from answering import counts_in, endings

pytestmark = pytest.mark.usefixtures("command", "quick_reports")

WIKIDATA = "http://www.wikidata.org/entity/"
DBPEDIA = "http://dbpedia.org/resource/"
OBO = "http://purl.obolibrary.org/obo/"
ICD_PREFIXES = ("ICD_", "dx_", "ICD10CM_", "icd-", "ICD10CM/", "ICD10:")


@pytest.fixture
def reached(write):
    """Run with one id in each text, or with whole files. Return each ending's counts, and the answers that led there."""

    def run(gold, picks, *options, thesaurus=None):
        def table(ids):
            rows = (f'd{number}0,"{one}"\n' for number, one in enumerate(ids, 1))
            return ids if isinstance(ids, str) else "doc_id,code\n" + "".join(rows)

        line = ["run", "--format", "json", "-e", write("gold.csv", table(gold)).name, *options]
        line += [write("x.json" if table(picks)[0] == "{" else "x.csv", table(picks)).name]
        line += ["-t", write("t.csv", "id\n" + "\n".join(thesaurus)).name] if thesaurus else []
        return [((counts_in(done) or [None])[0], " ".join(added)) for done, added in endings(line)]

    return run


@pytest.mark.parametrize(
    ("gold", "picks", "counts"),
    [
        (["38341003", "195967001"], ["38341003", "195967001.0"], (2, 0, 0)),
        (["38341003", "7157.0"], ["38341003", "7157"], (2, 0, 0)),
        (["HP:0001250", "HP:0000252"], ["HP:0001250", "HP0000252"], (2, 0, 0)),
        (["obo:HP_0001250", "obo:HP_0000252"], ["HP:0001250", "HP:0000252"], (2, 0, 0)),
        (["GO:0005515", "GO:0005524"], ["https://x.org/term/GO:0005515", "GO:0005524~ATP binding"], (2, 0, 0)),
        ([OBO + "HP_0001250"], ["https://x.org/term?id=HP:0001250"], (1, 0, 0)),
        (["I10", "J45.9"], ["I10", "ICD-10: J45.9"], (2, 0, 0)),
        (["MESH:D001", "MESH:-1", "MESH:D002"], ["MESH:D001", "UMLS:None", "No prediction"], (1, 0, 1)),
        (["I10", "J45.9"], ["I10", "ABSTAIN"], (1, 0, 1)),
        (["E=MC2", "NCIS:_Los_Angeles"], [DBPEDIA + "E=MC2", DBPEDIA + "NCIS:_Los_Angeles", DBPEDIA + "U2"], (2, 0, 0)),
        (["3", "5.0", "12;5.0"], ["3", "5.0;3", "12;5.0"], (4, 1, 0)),
        *(
            (["I10", "J45.909", "R51"], [f"{one}I10", f"{one}J45.909", f"{one}E78.5"], (2, 1, 1))
            for one in ICD_PREFIXES
        ),
        # These really differ, or look alike in different texts.
        (["250.1", "428", "N40"], ["250.10", "428.0", "N40.0"], (0, 3, 3)),
        (["HP:0001250", "HP:0000252", "HP:0000007"], ["HP:0001250", "MP:0000007", "HP:0000252"], (1, 2, 2)),
        (["96.71", "038.9", "38.9", "1.1.1.11"], ["967.1", "38.9", "38.9", "1.1.11.1"], (1, 3, 3)),
        (["SO:0000540", "CL:0000001", "SO:0000002"], ["CL:0000540", "CL:0000001", "SO:0000002"], (2, 1, 1)),
        (["PER:Washington", "PER:Ann", "pain:none"], ["LOC:Washington", "PER:Ann", "pain:none"], (2, 1, 1)),
        (["0", "I", "IV"], ["0", "II", "IV"], (2, 1, 1)),
        (["0", "1", "2"], ["0", "2", "2"], (2, 1, 1)),
        (["Q0", "Q1", "Q12"], ["Q0", "Q0", "Q12"], (2, 1, 1)),
        (["47", "486", "38.93"], ["47.0", "486", "486"], (1, 2, 2)),
    ],
)
def test_there_is_one_sensible_reading(gold, picks, counts, reached):
    assert reached(gold, picks) == [(counts, "")]


@pytest.mark.parametrize(
    ("gold", "picks", "answer"),
    [
        (["E11.9", "I50.9", "J189"], ["E11.9", "I50.9", "J18.9"], "x.csv:fold=dots"),
        (["E11.9", "I50.9", "E119"], ["E11.9", "I50.9", "E11.9"], "expert:fold=dots"),
        (["HP:0001249", "HP:0001250", "HP:1249"], ["HP:0001249", "HP:0001250", "HP:0001249"], "expert:fold=zeros"),
        (["fever", "rash", "Fever"], ["fever", "rash", "fever"], "expert:fold=case"),
        (["HP:0001250", "HP:0001263", "HPO:0000252"], ["HP:0001250", "HP:0001263", "HP:0000252"], "strip_prefix=HPO"),
        (["4074195-3", "4011882-4", "(DE-588)4020517-4"], ["4074195-3", "4011882-4", "4020517-4"], "(DE-588)"),
        (["obo:HP_0001250", "obo:HP_0001263", "obo:HP_0000252"], ["HP:0001250", "HP:0001263", "MP:0000252"], "=MP"),
        (["401.9", "428.0", "250.00"], ["401.9", "428.0", "250.0"], "fold=decimals"),
        (["3", "12", "5"], ["3", "12", "5.0"], "x.csv:fold=decimals"),
        (["3", "5.0", "5"], ["3", "5.0", "5.0"], "expert:fold=decimals"),
        (["486", "311", "428.0"], ["486", "311", "4280"], "fold=dots"),
        (["V58", "V10", "428.0"], ["V58", "V10", "4280"], "fold=dots"),
        (["I10", "R51", "J45.909"], ["I10", "R51", "J45_909"], "fold=dots"),
        (["I10", "R51", "J45.909"], ["I10", "R51", "J45-909"], "fold=dots"),
        (["I10", "R51", "J45.909"], ["I10", "R51", "J45 909"], "fold=dots"),
        (["I10", "R51", "J45.909"], ["dx_I10", "dx_R51", "dx_J45_909"], "fold=dots"),
        (["AB12-I10", "AB12-R51", "AB12-J45"], ["AB12-I10", "AB12-R51", "ab12-J45"], "fold=case"),
        (["I10 Fever", "I11 Rash", "J45 Asthma, mild"], ["I10 Fever", "I11 Rash", "J45 asthma, mild"], "fold=case"),
    ],
)
def test_one_id_in_another_spelling_is_a_question(gold, picks, answer, reached):
    (joined, yes), (apart, no) = reached(gold, picks)
    assert (joined, apart) == ((3, 0, 0), (2, 1, 1))
    assert answer in yes
    assert "x.csv:fold=exact" in no


def test_an_algorithms_fold_keeps_apart_what_the_gold_does(reached):
    ends = reached(["038.9", "38.9", "008.45"], ["038.9", "38.9", "8.45"])
    assert [counts for counts, _ in ends] == [(3, 0, 0), (2, 1, 1)]


@pytest.mark.parametrize("options", [[], ["--for", "x.csv:fold=dots"]])
def test_an_id_that_fits_two_of_the_golds_gives_no_figure(options, command, write):
    write("gold.csv", "doc_id,code\nd10,967.1\nd20,96.71\nd30,401.9"), write("x.csv", "doc_id,code\nd10,9671\nd30,4019")
    done = command("run", "-e", "gold.csv", "x.csv", *options, status=1)
    assert "'967.1' and '96.71'. Several of the gold's ids fit it" in done.stderr
    done = command("run", "-e", "gold.csv", "x.csv", "--fold", "exact", "--for", "x.csv:fold=dots", "--format", "json")
    assert counts_in(done) == [(1, 1, 2)]


def test_an_id_that_fits_two_spellings_of_the_golds_is_a_question_for_the_experts(reached):
    ends = reached(["Fever", "fever", "rash"], ["FEVER", "FEVER", "rash"])
    assert ends == [((3, 0, 0), "--for expert:fold=case"), ((1, 2, 2), "--for x.csv:fold=exact")]


def test_spellings_that_no_id_has_together_are_answered_apart(reached):
    ends = reached(["fever", "0042", "rash"], ["Fever", "42", "rash"])
    assert [counts for counts, _ in ends] == [(3, 0, 0), (2, 1, 1), (2, 1, 1), (1, 2, 2)]


@pytest.mark.parametrize(
    ("known", "written"), [(["3", "5", "12"], ["3", "5.0", "12"]), (["I10", "J45.909"], ["I10", "J45_909"])]
)
def test_a_thesaurus_may_have_an_id_with_its_dot_otherwise(known, written, reached):
    (joined, yes), _ = reached(known, written, thesaurus=known)
    assert joined == (len(known), 0, 0)
    assert "fold=" in yes


def test_the_reading_says_that_it_dropped_the_zeros(command, write):
    write("gold.csv", "doc_id,code\n1,3\n1,5\n2,12"), write("x.csv", "doc_id,code\n1.0,3.0\n1.0,5.0\n2.0,12.0")
    done = command("run", "-e", "gold.csv", "x.csv", "--format", "json")
    assert counts_in(done) == [(3, 0, 0)]
    assert "texts such as '1.0' as '1'" in done.stderr
    assert "ids such as '3.0' as '3'" in done.stderr


def test_a_prefix_of_any_form_before_all_ids_is_a_question(reached):
    ends = reached(["I10", "R51", "J45"], ["Lab7-I10", "Lab7-R51", "Lab7-K21"])
    assert ends[0] == ((2, 1, 1), "--for x.csv:strip_prefix=Lab7-")


def test_a_denied_id_is_not_taken_for_prose(reached):
    known = ["HP:0001250", "HP:0001251"]
    assert reached(known, [known[0], f"NOT {known[1]}"], thesaurus=known)[0] == ((1, 0, 1), "--for x.csv:nil=NOT *")


def test_two_columns_that_number_the_texts_differently_are_a_question(reached):
    ends = reached("note_id,code\n1,A1\n2,B1\n3,C1", "doc_id,note_id,code\n0,1,A1\n1,2,B1\n2,3,C1")
    assert (3, 0, 0) in [counts for counts, added in ends if added]


def test_a_stored_gold_with_two_spellings_stops_the_figures_until_it_is_added_again(command, write, quick_stores):
    write("gold.csv", "doc_id,code\nd10,E11.9\nd20,E119"), write("x.csv", "doc_id,code\nd10,E11.9\nd20,E11.9")
    command("add", "expert", "gold.csv"), command("add", "algorithm", "x.csv")
    assert "this is for the experts" in command("counts", status=1).stderr
    command("add", "expert", "gold.csv", "--for", "expert:fold=dots")
    assert counts_in(command("counts", "--format", "json")) == [(2, 0, 0)]


def test_another_algorithms_words_name_no_text(command, write):
    write("gold.csv", "doc_id,code\nd10,A10"), write("x.csv", "doc_id,text,code\nd10,A dry cough,A10")
    write("y.csv", "text,code\nA dry cough,A10")
    assert "no prediction is on a text" in command("run", "-e", "gold.csv", "x.csv", "y.csv", status=1).stderr


@pytest.mark.parametrize(
    ("gold", "marker"),
    [
        (["8507", "4329847"], "0"),
        (["I10", "38341003"], "0.0"),
        ([WIKIDATA + "Q64", WIKIDATA + "Q90"], WIKIDATA + "None"),
        ([WIKIDATA + "Q64", WIKIDATA + "Q90"], WIKIDATA + "Q0"),
        (["Q1", "Q1490"], "Q0"),
    ],
)
def test_what_may_fill_a_gap_is_a_question(gold, marker, reached):
    ends = reached(gold, [gold[0], marker])
    assert [counts for counts, _ in ends] == [(1, 0, 1), (1, 1, 1)]


@pytest.mark.parametrize(
    ("namespace", "written", "codes"),
    [
        (WIKIDATA, "wd:", ["Q64", "Q84", "Q90"]),
        (OBO + "HP_", "HPO:", ["0001250"]),
        ("urn:gnd:", "(DE-588)", ["41", "52", "63"]),
    ],
)
def test_another_name_of_the_thesaurus_is_a_question(namespace, written, codes, reached):
    known = [namespace + code for code in codes]
    ends = reached(known, [written + code for code in codes], thesaurus=known)
    assert ends[0] == ((len(codes), 0, 0), f"--for x.csv:strip_prefix={written.removesuffix(':')}")


def test_a_long_code_keeps_the_zero_that_the_thesaurus_gives_it(reached):
    ends = reached(["1234.0", "1234.5"], ["1234", "1234.5"], thesaurus=["1234", "1234.0", "1234.5"])
    assert ends == [((1, 1, 1), "")]


@pytest.mark.parametrize("names", ["score,rank", "score,rerank_position"])
def test_ranks_against_the_scores_are_a_question_where_the_order_matters(names, reached):
    picks = f"doc_id,code,{names}\nd10,X1,0.9,2\nd10,A1,0.8,1\nd10,X2,0.6,3\nd20,B1,0.7,1\nd20,X1,0.5,2\n"
    assert reached(["A1", "B1"], picks) == [((2, 3, 0), "")]
    assert [counts for counts, _ in reached(["A1", "B1"], picks, "--top", "1")] == [(2, 0, 0), (1, 1, 1)]


@pytest.mark.parametrize(
    ("picks", "ends"),
    [
        ("doc_id,code,distance,rank\nd10,A1,0.4,1\nd10,X1,0.1,2", [(1, 0, 0), (0, 1, 1)]),
        (
            "doc_id,code,score,llm_rank,bm25_rank\nd10,A1,.8,1,3\nd10,X1,.9,2,2\nd10,X2,.7,3,1\nd10,X3,.1,4,4",
            [(1, 0, 0), (0, 1, 1), (0, 1, 1)],
        ),
        ("doc_id,code,score,rank\nd10,A1,0.9,1\nd10,X1,0.5,2\nd10,X2,0.6,2", [(1, 0, 0)]),
        ("doc_id,code,score,rank,prev_rank\nd10,A1,0.9,1,2\nd10,X1,0.5,2,1", [(1, 0, 0)]),
        ("d10,A1,1/2\nd10,X1,2/2", [(1, 0, 0)]),
        ("doc_id,code,votes\nd10,X1,2/5\nd10,A1,5/5", [(1, 0, 0), (0, 1, 1), (0, 1, 1)]),
    ],
    ids=["a distance", "two ranks", "a tie", "ranks that agree", "a page without a header", "votes"],
)
def test_what_may_order_the_concepts(picks, ends, reached):
    assert [counts for counts, _ in reached(["A1"], picks, "--top", "1")] == ends


def test_shares_are_scores(reached):
    picks = "doc_id,code,confidence\nd10,X1,6/10\nd10,A1,10/10\nd20,X2,4/10\nd20,B1,8/10\n"
    assert reached(["A1", "B1"], picks, "--threshold", "0.7") == [((2, 0, 0), "")]


def test_a_header_with_numbered_names_is_no_row_and_the_texts_are_no_concepts(reached):
    rows = ["d10,K21.9,,", "d20,F32.9,I48.91,I50.9", "d30,I10,,", "d40,N18.3,J18.9,K21.9", "d50,I10,E11.9,"]
    ends = reached("\n".join(["Encounter,Principal Dx,Secondary Dx 1,Secondary Dx 2", *rows]), ["K21.9", "I50.9"])
    assert (2, 0, 8) in [counts for counts, _ in ends]
    assert all(counts for counts, _ in ends)


def test_each_answer_works_for_a_search_engines_replies(reached):
    def reply(code):
        return {"took": 4, "hits": {"max_score": 9.5, "hits": [{"_id": code, "_score": 9.5}]}}

    ends = reached(["D001", "D002"], json.dumps({"d10": reply("D001"), "d20": reply("D003")}))
    assert ends[0][0] == (1, 1, 1)
    assert all(counts for counts, _ in ends)


@pytest.mark.parametrize(
    ("picks", "due"),
    [("E119;J18.9;4280", [(3, 0, 1), (1, 2, 3)]), ("E11.9;250;42.80", [(1, 2, 3)])],
)
def test_beside_a_thesaurus_only_some_codes_may_have_lost_their_dots(picks, due, command, write):
    codes = ["E11.9", "J18.9", "428.0", "25.0"]
    write("t.csv", "id\n" + "\n".join(codes)), write("gold.csv", "doc_id,code\nd1," + ";".join(codes))
    line = ["run", "--format", "json", "-t", "t.csv", "-e", "gold.csv", write("x.csv", f"doc_id,code\nd1,{picks}")]
    assert [counts_in(done) for done, _ in endings(line)] == [[one] for one in due]


@pytest.mark.parametrize(
    ("own", "theirs"), [("978-0-306-40616-7", "9780306406167"), ("https://doi.org/10.1016/S01", "10.1016/s01")]
)
def test_an_isbn_and_a_doi_name_their_text_however_they_are_written(own, theirs, command, write):
    write("gold.csv", f"doc_id,code\n{theirs},C01\nd2,C02\n"), write("x.csv", f"doc_id,code\n{own},C01\nd2,C02\n")
    assert counts_in(command("run", "--format", "json", "-e", "gold.csv", "x.csv")) == [(2, 0, 0)]


def test_the_golds_other_vocabulary_is_offered_if_only_that_is_the_algorithms(write):
    write("gold.csv", "doc_id,mesh,own\nd1,D000111,C01\nd1,D000211,C02\nd2,D000111,C01\nd2,D000311,C03\n")
    line = ["run", "--format", "json", "-e", "gold.csv", write("x.csv", "doc_id,code\nd1,C01\nd2,C03\nd2,C04\n")]
    assert [counts_in(done) for done, _ in endings(line)] == [[(2, 1, 2)], [(0, 3, 4)]]


def test_a_stored_gold_whose_other_vocabulary_may_be_the_algorithms_gives_no_figure(command, write, quick_stores):
    write("gold.csv", "doc_id,mesh,icd10\nd1,D000111,C01\nd1,D000211,C02\nd2,D000111,C01\nd2,D000311,C03\n")
    command("add", "expert", "gold.csv", "--store", "kept")
    command("add", "algorithm", write("x.csv", "doc_id,code\nd1,C01\nd2,C03\nd2,C04\n"), "--store", "kept")
    assert "--concept-column if they are in `icd10`" in command("ranking", "--store", "kept", status=1).stderr
