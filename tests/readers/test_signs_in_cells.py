"""Cells with a sign between concepts: paths, lists and ranges. The counts that are due are worked out by hand."""

import pytest
from answering import counts_in, endings

pytestmark = pytest.mark.usefixtures("quick_reports")


LEAVES = [f"K1{number}0" for number in range(6)]


def ends_of(write, gold, picks, *options):
    """The counts at each ending. Each side is a cell for each text."""
    for name, cells in (("gold.tsv", gold), ("x.tsv", picks)):
        write(name, "doc_id\tcode\n" + "".join(f"d{number}\t{cell}\n" for number, cell in enumerate(cells)))
    line = ["run", "--format", "json", "-e", "gold.tsv", "x.tsv", *options]
    return [counts_in(done) for done, _ in endings(line)]


@pytest.mark.parametrize("has_thesaurus", [False, True])
@pytest.mark.parametrize("sign", [" > ", ">", " -> ", " → ", "/", " / ", "::"])
def test_a_path_in_a_cell_has_its_last_step_as_an_answer(sign, has_thesaurus, write, command):
    thesaurus = write("t.csv", "id\nK900\n" + "\n".join(LEAVES))
    picks = [f"K900{sign}{leaf}" for leaf in (*LEAVES[:5], LEAVES[0])]
    found = ends_of(write, LEAVES, picks, *["-t", thesaurus] * has_thesaurus)
    assert [(5, 1, 1)] in found
    assert len(found) > 1


@pytest.mark.parametrize("joint", ["; ", "|"])
def test_a_cell_may_list_several_paths(joint, write, command):
    picks = [joint.join(["Animals > Pets > Dogs", "Animals > Owls"]), "Plants > Oaks"]
    assert ends_of(write, ["Dogs", "Oaks;Elms"], picks, "--strip-prefix", "* > ") == [[(2, 1, 1)]]


def test_paths_on_both_sides_are_concepts_and_a_semicolon_parts_them(write, command):
    gold = ["Animals > Dogs; Animals > Cats", "Plants > Oaks"]
    assert ends_of(write, gold, ["Animals > Dogs", "Plants > Elms; Plants > Oaks"]) == [[(2, 1, 1)]]


def test_a_dash_with_spaces_may_list_ids_beside_a_gold_with_ranges(write, command):
    assert [(3, 0, 1)] in ends_of(write, ["A00-B99;I10", "E11;J45"], ["I10", "E11 - J45"])


def test_a_word_among_the_golds_codes_is_no_question_if_unknown_ids_are_said_to_count(write, command):
    options = "-t", write("t.csv", "id\n" + "\n".join(LEAVES))
    gold, picks = [*LEAVES[:5], "sepsis"], LEAVES
    assert ends_of(write, gold, picks, *options) == [[(5, 1, 1)], [(5, 1, 0)]]
    assert ends_of(write, gold, picks, *options, "--unknown", "count") == [[(5, 1, 1)]]


def test_labels_with_a_slash_are_no_paths(write, command):
    cells = [f"Arts / Culture; {other}" for other in ("Film", "Music", "Dance", "Books", "Opera", "Radio")]
    assert ends_of(write, cells, ["Arts / Culture"] * 6) == [[(6, 0, 6)]]


def test_a_comma_before_a_paths_last_step_is_a_question(write, command):
    options = "--strip-prefix", "* > "
    assert ends_of(write, ["Apples"], ["Food > Fruit, Nuts > Apples"], *options) == [[(1, 1, 0)], [(1, 0, 0)]]
    assert ends_of(write, ["Music;Dogs"], ["Music, Animals > Dogs"], *options) == [[(2, 0, 0)], [(1, 0, 1)]]
    assert ends_of(write, ["K11;K12"], ["K90 > K11, K90 > K12"], *options) == [[(2, 0, 0)]]


@pytest.mark.parametrize(
    ("gold", "picks"),
    [
        (["Dogs, wild;Cats", "Oaks"], ["Animals > Dogs, wild, Animals > Cats", "Plants > Oaks"]),
        (["Dogs, wild;Oaks", "Cats"], ["Animals > Dogs, wild, Plants > Oaks", "Animals > Cats"]),
        (["Dogs;Oaks", "Cats, big"], ["Animals > Dogs, Plants > Oaks", "Animals > Cats, big"]),
        (["Film;Jazz", "Opera"], ["Arts, culture > Film, Arts, culture > Jazz", "Arts, culture > Opera"]),
        (["Purses;Hats", "Caps"], ["Wear > Bags, Cases > Purses, Wear > Hats", "Wear > Caps"]),
    ],
)
def test_commas_both_within_paths_and_between_them_have_a_right_answer(gold, picks, write, command):
    assert [(3, 0, 0)] in ends_of(write, gold, picks)


def test_the_start_of_one_path_does_not_settle_the_commas_before_others(write, command):
    options = "--strip-prefix", "* > ", "--strip-prefix", "Plants > "
    found = ends_of(write, ["Dogs;Cats", "Oaks"], ["Animals > Dogs, Animals > Cats", "Plants > Oaks"], *options)
    assert found == [[(3, 0, 0)], [(2, 0, 1)]]


def test_signs_for_less_and_more_are_no_brackets(write, command):
    assert ends_of(write, ["Age < 18; BMI > 30"], ["BMI > 30"]) == [[(1, 0, 1)]]


def test_a_last_step_that_matches_by_chance_is_no_question(write, command):
    assert ends_of(write, ["Billing > Other", "Other"], ["Other", "Other"]) == [[(1, 1, 1)]]


def test_one_path_in_the_gold_does_not_hide_the_others_paths(write, command):
    picks = ["Animals > Dogs", "Food > Apples", "Animals > Cats"]
    assert ends_of(write, ["Dogs", "Food > Apples", "Cats"], picks)[0] == [(3, 0, 0)]


TERMS = ["Humans", "Infant", "Infant, Newborn", "Aged", "Aged, 80 and over", "Quality, Access, and Evaluation", "Cough"]
WITH_SEMICOLONS = ["Humans;Infant, Newborn", "Aged, 80 and over;Quality, Access, and Evaluation", "Humans;Cough"]
WITH_COMMAS = [cell.replace(";", ", ") for cell in WITH_SEMICOLONS]


def thesaurus_of_terms(write):
    synonyms = {"Infant, Newborn": "Newborn", "Cough": "Cough, Infant|Cough, Dry"}
    rows = (f"D{number}\t{term}\t{synonyms.get(term, '')}\n" for number, term in enumerate(TERMS))
    return "-t", write("t.tsv", "id\tlabel\tsynonyms\n" + "".join(rows))


@pytest.mark.parametrize("sides", [(WITH_SEMICOLONS, WITH_COMMAS), (WITH_COMMAS, WITH_SEMICOLONS)])
def test_a_comma_within_a_term_of_the_thesaurus_splits_nothing(sides, write, command):
    assert ends_of(write, *sides, *thesaurus_of_terms(write)) == [[(6, 0, 0)]]


@pytest.mark.parametrize(
    ("listed", "meant"),
    [
        ("humans, infant, newborn", "Humans;Infant, Newborn"),
        ("Infant, Infant, Newborn", "Infant;Infant, Newborn"),
        ("Humans, Cough, Dry", "Humans;Cough"),
    ],
)
def test_a_label_and_a_synonym_with_an_unknown_piece_stay_whole(listed, meant, write, command):
    assert ends_of(write, [meant], [listed], *thesaurus_of_terms(write)) == [[(meant.count(";") + 1, 0, 0)]]


def test_a_list_of_the_golds_with_an_unknown_word_is_a_question(write, command):
    gold = [*WITH_COMMAS[:2], "Humans, Coughh"]
    assert ends_of(write, gold, WITH_SEMICOLONS, *thesaurus_of_terms(write)) == [[(5, 1, 1)], [(4, 2, 1)]]


@pytest.mark.parametrize(
    ("gold", "picks", "options"),
    [
        (WITH_SEMICOLONS[::2], WITH_COMMAS[::2], []),
        (WITH_COMMAS, WITH_SEMICOLONS, []),
        (["HIV/AIDS;Asthma", "Asthma;Gout"], ["HIV/AIDS/Asthma", "Asthma/Gout"], []),
        (["Dogs, wild;Cats", "Fungi"], ["A > Dogs, wild, A > Cats", "A > Cats, Fungi"], ["--strip-prefix", "* > "]),
    ],
)
def test_without_a_thesaurus_a_sign_within_and_between_concepts_stops(gold, picks, options, write, command):
    assert ends_of(write, gold, picks, *options) == [None]
    message = command("run", "-e", "gold.tsv", "x.tsv", *options, status=1).stderr
    assert message.count("put a semicolon between them") == 1


def test_lists_with_commas_on_both_sides_are_still_a_question(write, command):
    assert [(3, 1, 1)] in ends_of(write, ["music, art", "art", "law"], ["music, art", "art, law", ""])


@pytest.mark.parametrize("is_gold", [False, True])
def test_a_synonym_that_is_made_of_two_concepts_is_a_question(is_gold, write, command):
    sides = [["Humans;Cough;Infant"], ["Humans, Cough, Infant"]][:: -1 if is_gold else 1]
    found = ends_of(write, *sides, *thesaurus_of_terms(write))
    assert [(3, 0, 0)] in found
    assert [(2, 1, 0) if is_gold else (2, 0, 1)] in found


def test_words_in_either_order_show_a_list_on_both_sides(write, command):
    gold, picks = ["law, art", "tax, war", "war, tech"], ["law, art", "tax", "war, tech"]
    assert ends_of(write, gold, picks)[0] == [(5, 0, 1)]


def test_a_sign_with_spaces_is_offered_where_a_concept_has_it_without(write, command):
    assert ends_of(write, ["R&D;Health", "Health;Law"], ["R&D & Health", "Health & Law"])[0] == [(4, 0, 0)]


def test_cells_of_one_concept_with_a_comma_are_no_stop(write, command):
    assert [(1, 1, 3)] in ends_of(write, ["Paris, Texas;Dallas", "Paris;France"], ["Paris, Texas", "Paris, France"])


def test_a_space_for_a_dot_is_no_score(write, command):
    codes = ["J45.9", "R05.1", "E11.9"]
    assert ends_of(write, codes, [code.replace(".", " ") for code in codes])[0] == [(3, 0, 0)]
