"""Labels that are not quite the thesaurus's, or stand in a column that it does not read. Counts are worked out by hand."""

import pytest
from answering import counts_in, endings, offered

pytestmark = pytest.mark.usefixtures("quick_reports")

LABELS = ["São Paulo", "Alzheimer's Disease", "Type 2 Diabetes", "Science & Technology", "Peru--History, 1820-1829"]
THESAURUS = "id\tlabel\n" + "".join(f"K{number}0\t{label}\n" for number, label in enumerate(LABELS))
LINE = ["run", "--format", "json", "-e", "gold.tsv", "x.tsv"]


def ends_of(write, gold, picks, *options, thesaurus=THESAURUS):
    """The counts at each ending, where each side has one cell."""
    write("gold.tsv", f"doc_id\tcode\nd1\t{gold}\n"), write("x.tsv", f"doc_id\tcode\nd1\t{picks}\n")
    with_thesaurus = ["-t", write("t.tsv", thesaurus)] if thesaurus else []
    return [(counts_in(done) or [None])[0] for done, _ in endings([*LINE, *with_thesaurus, *options])]


@pytest.mark.parametrize(
    ("cell", "gold"),
    [
        ("Alzheimer’s Disease", "K10"),
        ("Peru -- History, 1820–1829", "K40"),
        ("Peru—History, 1820-1829", "K40"),
        ("S%C3%A3o_Paulo", "K00"),
        ("**São Paulo**", "K00"),
        ("- São Paulo", "K00"),
        ("São Paulo;#7;#Science & Technology;#12", "K00;K30"),
        (";#São Paulo;#Science & Technology;#", "K00;K30"),
        ("Type 2 Diabetes, São Paulo.", "K00;K20"),
        ("[Peru--History, 1820-1829, São Paulo]", "K00;K40"),
    ],
)
def test_what_only_typing_changes_is_taken(cell, gold, write, command):
    assert ends_of(write, gold, cell) == [(gold.count("K"), 0, 0)]


@pytest.mark.parametrize("thesaurus", [THESAURUS, None])
@pytest.mark.parametrize(
    ("written", "label"),
    [("Sao Paulo", 0), ("Alzheimers Disease", 1), ("Type-2 Diabetes", 2), ("Science and Technology", 3)],
)
def test_accents_and_punctuation_are_a_question(written, label, thesaurus, write, command):
    gold, picks = f"{LABELS[label]};{LABELS[4]}", f"{written};{LABELS[4]}"
    found = ends_of(write, gold, picks, thesaurus=thesaurus)
    assert (found[0], found[-1]) == ((2, 0, 0), (1, 1, 1))


def test_names_that_differ_in_a_plus_and_codes_that_differ_in_a_mark_are_different(write, command):
    assert ends_of(write, "Visual C++;H1(2);Java", "Visual C;H1-2;Java", thesaurus=None) == [(1, 2, 2)]


@pytest.mark.parametrize(("own", "theirs"), [("COVID 19", "COVID-19"), ("Lodz", "Łódź")])
def test_a_number_after_a_word_and_a_stroke_are_folded_too(own, theirs, write, command):
    assert ends_of(write, theirs, own, thesaurus=None)[0] == (1, 0, 0)


@pytest.mark.parametrize(("own", "theirs"), [("Group A-", "Group A"), ("http://x.org/Léon", "http://x.org/León")])
def test_a_last_dash_and_the_accent_of_an_iri_count(own, theirs, write, command):
    assert ends_of(write, theirs, own, thesaurus=None) == [(0, 1, 1)]


def test_folding_punctuation_joins_no_list(write, command):
    thesaurus = "id\tlabel\nK1\tBack\nK2\tPain\nK3\tBack Pain\n"
    assert ends_of(write, "K1;K2", "Back; Pain", "--fold", "punctuation", thesaurus=thesaurus) == [(2, 0, 0)]


@pytest.mark.parametrize("picks", ["Sao Paulo", "The code is K001."])
def test_what_prose_misses_by_its_spelling_is_a_question(picks, write, command):
    thesaurus = "id\tlabel\nK00.1\tSão Paulo\n"
    assert ends_of(write, "K00.1", picks, "--prose", thesaurus=thesaurus) == [(1, 0, 0), (0, 0, 1)]


PLACES = (
    "id\tlabel\nK1\tSão Paulo\nK2\tPaulo\nK3\tCrohn's disease\nK4\tSt Louis\nK5\tTrinidad and Tobago\nK6\tZurich\n"
    "K7\tDiabetes Mellitus, Type 2\nK8\tGraves disease\nK9\tMt. Hood\nK10\tCote dIvoire\nK11\tsää\nK12\tsaari\n"
    "K13\tsääri\nK14\tthé\nK15\tLima\nK16\tBack Pain\nK17\tStraße\nK18\tU.S. Army\nK19\tJohn F. Kennedy\nK20\tCœur\n"
    "K21\tTarım\nK22\tAuthors\nK23\t3' UTR\nK24\tTraité\nK25\tPhD student\nK26\tVitamin A deficiency\nK27\tB cell\n"
)


@pytest.mark.parametrize(
    ("words", "concept"),
    [
        ("Crohns disease", "K3"),
        ("St. Louis", "K4"),
        ("Trinidad & Tobago", "K5"),
        ("Zürich's lake", "K6"),
        ("diabetes mellitus type 2", "K7"),
        ("Graves' disease", "K8"),
        ("Mt Hood", "K9"),
        ("'Côte d’Ivoire'", "K10"),
        ("a Strasse", "K17"),
        ("the US Army", "K18"),
        ("John F Kennedy", "K19"),
        ("le coeur", "K20"),
        ("TARIM", "K21"),
        ("a Ph.D. student", "K25"),
    ],
)
def test_accents_and_punctuation_within_a_sentence_are_a_question(words, concept, write, command):
    picks = f"It is about {words}, and Lima."
    assert ends_of(write, f"{concept};K15", picks, "--prose", thesaurus=PLACES) == [(2, 0, 0), (1, 0, 1)]


@pytest.mark.parametrize(("picks", "concept"), [("US Army", "K18"), ("Ph.D. student", "K25"), ("Coeur", "K20")])
def test_initials_and_ligatures_in_a_whole_cell_are_a_question(picks, concept, write, command):
    assert ends_of(write, f"{concept};K15", f"{picks};Lima", thesaurus=PLACES)[0] == (2, 0, 0)


@pytest.mark.parametrize(
    ("own", "theirs"),
    [("Lewis C S", "Lewis, C. S."), ("Dr X syndrome", "Dr. X syndrome"), ("j-p-sartre", "j.-p. sartre")],
)
def test_initials_may_be_spaced_in_any_way(own, theirs, write, command):
    assert ends_of(write, theirs, own, "--fold", "punctuation", thesaurus=None) == [(1, 0, 0)]


def test_a_possessive_is_no_plural_and_a_space_at_an_apostrophe_does_not_matter(write, command):
    assert ends_of(write, "K23", "The author's 3'UTR.", "--prose", thesaurus=PLACES) == [(1, 0, 0)]


def test_a_word_in_lower_case_may_be_kept_apart_from_a_label_with_accents(write, command):
    picks = "Le texte traite de Zürich."
    assert ends_of(write, "K6", picks, "--prose", thesaurus=PLACES) == [(1, 1, 0), (1, 0, 0), (0, 0, 1)]


@pytest.mark.parametrize(
    ("gold", "picks"),
    [
        ("#law;#art", "#art;#law"),
        ("Law;2020", ";#Law;#2020;#"),
        ("Law;Art", "7;#Law|0f8fad5b-d9cb-469f-a165-70867728950e;#12;#Art|7c9e6679-7425-40de-944b-e07fc1f90ae7"),
    ],
)
def test_hashtags_and_sharepoints_choices_and_terms(gold, picks, write, command):
    assert ends_of(write, gold, picks, thesaurus=None) == [(2, 0, 0)]


def test_a_folded_term_beats_a_shorter_one_within_it(write, command):
    assert ends_of(write, "K1", "It is about Sao Paulo.", "--prose", thesaurus=PLACES) == [(1, 0, 0), (0, 1, 1)]


def test_a_sentence_with_only_a_folded_term_raises_the_question_about_prose(write, command):
    assert ends_of(write, "K6", "It is about Zürich.", thesaurus=PLACES) == [(1, 0, 0), (0, 0, 1), (0, 1, 1)]


@pytest.mark.parametrize("fold", [[], ["--fold", "punctuation"]])
def test_prose_keeps_short_words_exact_labels_and_parted_words_apart(fold, write, command):
    picks = "The sääri saa Lima. Go back. Pain, or back, pain, or back and pain. Vitamin A. Deficiency? Or b. Cell."
    assert ends_of(write, "K13;K15", picks, "--prose", *fold, thesaurus=PLACES) == [(2, 0, 0)]


def test_an_unknown_label_in_a_list_can_count(write, command):
    assert (1, 1, 0) in ends_of(write, "K00", "São Paulo, Lima")
    assert ends_of(write, "K00", '"- São Paulo\n- Lima"') == [(1, 0, 0), (1, 1, 0)]


@pytest.mark.parametrize("mark", ["- {}", "1. {}", "**{}**"])
def test_a_lead_in_above_listed_labels_is_a_question(mark, write, command):
    lines = "Here you are\n" + "\n".join(map(mark.format, LABELS[:2]))
    assert ends_of(write, "K00;K10", f'"{lines}"')[0] == (2, 0, 0)
    assert "punctuation" not in command(*LINE, "-t", "t.tsv", status=1).stderr
    write("x/d1.txt", lines)
    assert counts_in(next(endings([*LINE[:-1], "x", "-t", "t.tsv"]))[0]) == [(2, 0, 0)]


def test_each_answer_about_headings_on_their_own_lines_leads_to_a_figure(write, command):
    picks = f'"Places:\n- {LABELS[0]}\nDiseases:\n- {LABELS[1]}"'
    assert ends_of(write, "K00;K10", picks) == [(1, 0, 1), (1, 0, 1), (2, 0, 0)]


def test_a_number_that_begins_a_label_is_no_bullet(write, command):
    assert ends_of(write, "K1;K2", "1. FC Köln;Lima", thesaurus="id\tlabel\nK1\t1. FC Köln\nK2\tLima\n") == [(2, 0, 0)]


def test_with_a_separator_prose_is_not_offered_since_it_would_be_refused(write, command):
    assert ends_of(write, "K00", "K10;probably São Paulo", "--separator", ";") == [None]
    message = command(*LINE, "-t", "t.tsv", "--separator", ";", status=1).stderr
    assert "--prose in place of --separator" in message


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Synonym 1\tSynonym 2", ("Sampa\tSP", "NYC\tBig Apple")),
        ("Entry Terms", ("Sampa|SP", "NYC|Big Apple")),
        ("aliases", ("['Sampa', 'SP']", "['NYC', 'Big Apple']")),
    ],
)
def test_a_tables_synonyms_in_usual_forms(header, cells, write, command):
    thesaurus = f"id\tname\t{header}\nQ174\tSão Paulo\t{cells[0]}\nQ60\tNew York\t{cells[1]}\n"
    assert ends_of(write, "Q174;Q60", "SP;NYC", thesaurus=thesaurus) == [(2, 0, 0)]


FURTHER = "id\tlabel\tsynonyms\tshort\tformer\tkind\nK10\tLima\tReyes, Rimac\tLIM\tZ700\tcity\nK20\tQuito\tKitu\tUIO\tZ800\tcity\n"


@pytest.mark.parametrize("picks", ["Kitu;LIM", "Kitu;Z700", "Kitu;Rimac"])
def test_a_column_that_has_unknown_ids_is_a_question(picks, write, command):
    assert ends_of(write, "K10;K20", picks, thesaurus=FURTHER) == [(2, 0, 0), (1, 1, 1)]


def test_a_column_that_has_words_of_an_answer_in_prose_is_a_question(write, command):
    picks = "It is about Kitu and LIM."
    assert ends_of(write, "K10;K20", picks, "--prose", thesaurus=FURTHER) == [(2, 0, 0), (1, 0, 1)]


def test_a_further_column_may_list_by_commas(write, command):
    thesaurus = FURTHER.replace("synonyms", "variants")
    assert ends_of(write, "K10;K20", "Lima;Kitu;Rimac", thesaurus=thesaurus) == [(2, 0, 0), (2, 1, 0), (1, 2, 1)]


def test_a_column_of_codes_beside_the_labels_does_not_merge_them(write, command):
    thesaurus = "term\ticd_code\nDry cough\tR05\nWet cough\tR05\nFatigue\t\n"
    assert ends_of(write, "Dry cough;Fatigue", "Wet cough;Fatigue", thesaurus=thesaurus) == [(1, 1, 1)]


def test_a_written_study_keeps_the_labels_in_another_language(write, command):
    thesaurus = "id\tlabel\tlabel_de\nK1\tFever\tFieber\n"
    assert ends_of(write, "K1", "Fieber", "--write-study", "kept.toml", thesaurus=thesaurus) == [(1, 0, 0)]
    assert counts_in(command("run", "--format", "json", "--study", "kept.toml")) == [(1, 0, 0)]


def test_a_column_that_names_no_single_concept_is_no_question(write, command):
    assert ends_of(write, "K10;K20", "Kitu;city", thesaurus=FURTHER + "K30\tCali\t\t\t\tcity\n") == [(1, 1, 1)]


def test_answers_about_two_columns_add_up_and_are_kept(write, command):
    assert ends_of(write, "LIM;K20", "Rimac;UIO;Kitu", thesaurus=FURTHER)[0] == (2, 0, 0)
    first, second = offered(command(*LINE, "-t", "t.tsv", status=1).stderr)
    command(*LINE, "-t", "t.tsv", *first[0], *second[0], "--write-study", "kept.toml")
    assert counts_in(command("run", "--format", "json", "--study", "kept.toml")) == [(2, 0, 0)]


@pytest.mark.parametrize("picks", ["Kitu;LIM", "Kitu;Z700", "Kitu;Rimac"])
def test_a_written_study_answers_no_question_that_was_not_asked(picks, write, command):
    assert ends_of(write, "K10;K20", "K10", "--write-study", "kept.toml", thesaurus=FURTHER) == [(1, 0, 1)]
    write("x.tsv", f"doc_id\tcode\nd1\t{picks}\n")
    found = endings(["run", "--format", "json", "--study", "kept.toml"])
    assert [counts_in(done) for done, _ in found] == [[(2, 0, 0)], [(1, 1, 1)]]


@pytest.mark.parametrize("role", ["synonyms", "alt_ids"])
def test_naming_a_column_says_nothing_about_its_commas(role, write, command):
    thesaurus, named = FURTHER.replace("synonyms", "variants"), ["--for", f"thesaurus:field={role}=variants"]
    assert ends_of(write, "K10;K20", "Kitu;Rimac", *named, thesaurus=thesaurus) == [(2, 0, 0), (1, 1, 1)]


def test_only_a_role_that_is_a_list_is_split(write, command):
    message = command("inspect", write("t.tsv", FURTHER), "--as", "thesaurus", "--field", "label=short[]", status=1)
    assert "--field label= takes one value for each concept" in message.stderr


@pytest.mark.parametrize(
    ("column", "cells"), [("count", (250, 13, 1200)), ("year", (250, 1999, 2005)), ("group", ("250", "250", "x"))]
)
def test_counts_years_and_a_value_of_several_concepts_are_no_question(column, cells, write, command):
    thesaurus = f"id\tlabel\t{column}\n101\tFever\t{cells[0]}\n102\tCough\t{cells[1]}\n103\tRash\t{cells[2]}\n"
    assert ends_of(write, "101;102", "102;250", thesaurus=thesaurus) == [(1, 1, 1)]


def test_a_column_with_a_crosswalks_targets_is_no_question(write, command):
    crosswalk = write("walk.csv", "source,target\nK10,Z700\nK20,Z800\n")
    assert ends_of(write, "K10;K20", "Z700", "--roll-up", crosswalk, thesaurus=FURTHER) == [(1, 0, 1)]


@pytest.mark.parametrize(("gold", "ends"), [("428", [(1, 0, 0)]), ("4280", [(1, 0, 0), (0, 1, 1)])])
def test_a_table_whose_codes_all_end_in_zero_may_be_numbers_or_icd_9(gold, ends, write, command):
    assert ends_of(write, gold, "428.0", thesaurus="code\tlabel\n428.0\tCHF\n427.0\tPSVT\n") == ends


def test_an_answer_leaves_a_study_files_other_options_for_the_thesaurus(write, command):
    ends_of(write, "K10;K20", "Quito;LIM", thesaurus=FURTHER.replace("label", "wording"))
    thesaurus = '[thesaurus]\npath = "t.tsv"\nfield = ["label=wording"]\n'
    line = [
        "run",
        "--format",
        "json",
        "--study",
        write("s.toml", f'expert = "gold.tsv"\nalgorithm = "x.tsv"\n{thesaurus}'),
    ]
    assert [counts_in(done) for done, _ in endings(line)] == [[(2, 0, 0)], [(1, 1, 1)]]


def test_a_stored_thesaurus_is_to_be_added_again(write, command, quick_stores):
    ends_of(write, "K10;K20", "Kitu;LIM", thesaurus=FURTHER)
    for role, path in {"thesaurus": "t.tsv", "expert": "gold.tsv", "algorithm": "x.tsv"}.items():
        command("add", role, path, "--store", "kept")
    message = command("ranking", "--store", "kept", status=1).stderr
    assert "Add the thesaurus again with `--field synonyms=synonyms --field synonyms=short`" in message
    command("add", "thesaurus", "t.tsv", "--store", "kept", "--field", "synonyms=synonyms", "--field", "synonyms=short")
    assert counts_in(command("ranking", "--store", "kept", "--format", "json")) == [(2, 0, 0)]


@pytest.mark.parametrize("gap", ["", "N/A"])
def test_a_row_with_a_known_label_and_no_id_is_a_question(gap, write, command):
    write("t.tsv", THESAURUS), write("gold.tsv", "doc_id\tcode\nd1\tK00;K10\n")
    write("x.tsv", f"doc_id\tcode\tlabel\nd1\tK00\tSão Paulo\nd1\t{gap}\tAlzheimer's Disease\n")
    assert [counts_in(done) for done, _ in endings([*LINE, "-t", "t.tsv"])] == [[(2, 0, 0)], [(1, 0, 1)]]


def test_trusting_labels_brings_back_no_row_of_another_type(write, command):
    write("t.tsv", THESAURUS), write("gold.tsv", "doc_id\tcode\nd1\tK00\n")
    write("x.tsv", "doc_id\tcode\tlabel\tkind\nd1\tK00\tSão Paulo\tplace\nd1\tK10\tAlzheimer's Disease\tdisease\n")
    own = [word for one in ("field=type=kind", "type=place", "trust=label") for word in ("--for", f"x.tsv:{one}")]
    assert counts_in(command(*LINE, "-t", "t.tsv", *own)) == [(1, 0, 0)]


@pytest.mark.parametrize("cell", ["Error: rate limit exceeded", "No phenotypes found"])
def test_a_message_among_labels_is_a_question(cell, write, command):
    assert ends_of(write, "law;art", f"law;{cell}", thesaurus=None)[0] == (1, 0, 1)
