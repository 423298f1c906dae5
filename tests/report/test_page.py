"""The report in a browser."""

import io
import re
from xml.etree import ElementTree

import pytest
from browsing import IN_FIREFOX, as_in_print, downloaded, saved
from matplotlib.image import imread
from mention_studies import mention
from playwright.sync_api import expect
from studies import EXAMPLES, WORKED_GOLD, WORKED_PREDICTIONS, example_sets, study_of

from evalgraph import Workspace
from evalgraph.report.sections import explorer

HOSTILE = '</script><img src=x onerror="window.hit=1"> {{ 7*7 }} \' $a$'


@pytest.mark.long
def test_the_verdict_is_on_the_first_screen(visit, report):
    page = visit(report, viewport={"width": 1280, "height": 720})
    verdict = page.inner_text("#verdict")
    assert "tfidf-stem-synonyms leads, with micro F1 0.572" in verdict
    for sentence in (
        "cannot tell tfidf-stem-synonyms from",
        "synonyms beats labels",
        "Predicting nothing is 95.4% accurate",
        "an expert reaches micro F1 0.776",
    ):
        assert sentence in verdict
    expect(page.locator("#table-ranking tbody tr").first).to_be_in_viewport()


@pytest.mark.long
def test_sorting_and_picking_by_keyboard(visit, report):
    page = visit(report)
    page.locator("#table-ranking thead button", has_text="Precision").press("Enter")
    expect(page.locator("#table-ranking tbody tr").first).to_contain_text("dictionary")
    expect(page.locator("#table-ranking tbody tr").last).to_contain_text("predicts nothing")

    curve = page.locator('#curves svg .series[data-series="6"] > path').first
    expect(curve).to_have_css("stroke", "rgb(185, 190, 198)")
    page.locator("#curves .legend button", has_text="tfidf-stem-labels").press("Enter")
    expect(curve).to_have_css("stroke", "rgb(51, 34, 136)")
    again = visit(report, "#" + page.url.partition("#")[2])
    expect(again.locator('#table-rates [data-series="6"]')).to_have_attribute("aria-pressed", "true")


@pytest.mark.long
def test_a_count_leads_to_its_rows_and_those_to_the_text(visit, report):
    a, b = map(example_sets, sorted(EXAMPLES.glob("references/*.tsv")))
    chosen = example_sets(EXAMPLES / "algorithms/trigram.tsv")
    missed = {(text, code) for text in a for code in (a[text] | b[text]) - chosen[text]}

    page = visit(report)
    page.locator("#table-ranking tr", has_text="trigram").get_by_role("link", name=str(len(missed)), exact=True).click()
    expect(page.get_by_role("status")).to_contain_text(f"of {len(missed)} rows")
    assert {
        (row["text"], row["concept"][-5:]) for row in downloaded(page, "#explorer-view button:text('CSV')")
    } == missed

    text = min(missed)[0]
    page.locator("#explorer-view").get_by_role("link", name=text).first.click()
    expect(page.locator(".passage")).to_be_in_viewport()
    linked = visit(report, "#" + page.url.partition("#")[2])
    first_side = linked.locator(".sides > div").first
    assert set(re.findall(r"miss\s.*(ON\d+)", first_side.locator("tbody").inner_text())) == {
        code for t, code in missed if t == text
    }
    page.go_back()
    expect(page.get_by_role("status")).to_contain_text("rows")


def test_without_javascript_tables_and_charts_are_there(visit, report):
    page = visit(report, java_script_enabled=False)
    assert page.locator("figure svg:visible").count() == 6
    assert page.locator(".per-text tbody tr").count() == 32
    if IN_FIREFOX:  # Playwright cannot click there without scripts.
        return
    page.click("text=Linear axis")
    expect(page.locator(".switchable .other svg")).to_be_visible()
    assert len(downloaded(page, "#table-pairs .download")) == 45


@pytest.mark.long
@pytest.mark.parametrize("fragment", ["", "#explorer?text=t01", "#explorer?outcome=fp"])
def test_a_phone_needs_no_sideways_scrolling(visit, report, fragment):
    assert (
        visit(report, fragment, viewport={"width": 360, "height": 700}).evaluate("document.documentElement.scrollWidth")
        <= 360
    )


def test_users_text_stays_text(visit, tmp_path, write):
    label = HOSTILE.replace('"', '""')
    thesaurus = write(
        "t.csv",
        f'uri,label,parent\n<javascript:alert(1)>,"{label}",\n<javascript:alert(2)>,=SUM(A1),<javascript:alert(1)>\n',
    )
    picks = {HOSTILE: {"<javascript:alert(1)>": 0.5}, "=1+1": {"<javascript:alert(1)>": 0.1}}
    gold = {text: ["<javascript:alert(2)>"] for text in picks}
    study = study_of({"e" + HOSTILE: gold, "f": gold}, {HOSTILE: picks, "@x": picks}, thesaurus)
    study.add_texts({HOSTILE: HOSTILE})
    page = visit(study.evaluate().report(tmp_path / "r.html", title=HOSTILE, figures=tmp_path))
    assert page.title() == HOSTILE
    assert {row["text"] for row in downloaded(page, "#explorer-view button:text('CSV')")} == {HOSTILE, "'=1+1"}
    assert downloaded(page, "#table-missed .download")[0]["label"] == "'=SUM(A1)"
    page.locator("#explorer-view th a", has_text="script").click()
    expect(page.locator(".passage")).to_have_text(HOSTILE)
    expect(page.locator("#table-overpredicted tbody th")).to_contain_text(HOSTILE)
    assert (page.evaluate("window.hit"), page.locator("img, a[href^=javascript]").count()) == (None, 0)


def test_spans_are_marked_and_words_can_be_left_out(visit, tmp_path, write):
    study = Workspace.memory()
    study.add_texts(write("texts.csv", "id,body,translation\nt,🧬 secret tumour here,secret too\n"))
    study.add_expert(write("e.csv", "text,concept,start,end\nt,C1,9,15\n"))
    study.add_algorithm(write("x.csv", "text,concept,start,end\nt,C1,9,15\nt,C2,16,20\n"))
    page = visit(study.evaluate().report(tmp_path / "r.html"), "#explorer?text=t")
    assert [page.inner_text(f".passage mark.{style}") for style in ("gold.tp", "fp")] == ["tumour", "here"]
    assert "secret" in page.evaluate("loadStudy().then(JSON.stringify)")
    page = visit(study.evaluate().report(tmp_path / "r.html", words=False), "#explorer?text=t")
    assert "secret" not in page.evaluate("loadStudy().then(JSON.stringify)") + page.content()


def test_a_large_study_holds_a_sample_and_says_so(visit, example, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MAX_ROWS", 900)
    monkeypatch.setattr(explorer, "MAX_ROWS_WITH_LISTINGS", 0)
    page = visit(example.report(tmp_path / "r.html"))
    held = int(re.search(r"holds the concepts and words of (\d+) of the 32 texts", page.inner_text("#explorer"))[1])
    assert 0 < held == page.evaluate("loadStudy().then(study => study.held.filter(Boolean).length)") < 16
    assert len(downloaded(page, "#explorer-view button:text('CSV')")) == 320
    page.click("#table-ranking a[href*=nothing]")
    expect(page.locator("#explorer-view .gap")).to_contain_text("does not hold the rows of “baseline:nothing”")
    expect(page.locator("#explorer-view")).not_to_contain_text("0 rows")


@pytest.mark.long
@pytest.mark.parametrize(
    ("gold", "picks", "options", "gaps"),
    [
        (
            {"t": ["a"]},
            {"t": ["a"]},
            {},
            ["Add a thesaurus or give", "Add a score column", "Add a second algorithm", "Add a second expert"],
        ),
        ({"t": []}, {"t": []}, {}, ["No ranking is possible", "Most missed: nothing to list"]),
        ({"t": [], "u": []}, {"t": {"a": 3}}, {"rank_by": "ap"}, ["No ranking is possible"]),
        (
            WORKED_GOLD,
            WORKED_PREDICTIONS,
            {"rank_by": "accuracy"},
            ["accuracy is undefined", "Add a thesaurus whose concepts have parents"],
        ),
    ],
)
def test_what_the_data_cannot_fill_is_a_line(visit, tmp_path, gold, picks, options, gaps):
    text = visit(study_of({"e": gold}, {"x": picks}).evaluate().report(tmp_path / "r.html", **options)).inner_text(
        "main"
    )
    assert [gap for gap in gaps if gap not in text] == []
    assert not re.search(r"\b(nan|None|inf)\b", text)


def test_mentions_are_bracketed_by_outcome_for_two_algorithms(visit, tmp_path):
    gold = [mention("t", (0, 19), "a"), mention("t", [[0, 4], [15, 19]], "b"), mention("t", (9, 19), "c")]
    picks = {"x": [mention("t", (0, 19), "a"), mention("t", (5, 14), "c")], "y": [mention("t", (9, 19), "c")]}
    study = study_of({"e": gold}, picks)
    study.add_texts({"t": "left and right lung"})
    page = visit(study.evaluate(level="mention").report(tmp_path / "r.html"), "#explorer?text=t&a=x&b=y")
    expect(page.locator(".passage")).to_have_text(
        ["1[2[left…]○2 3[and 4[right]✗3 2[…lung]○2]○4]✓1", "1[2[left…]○2 and 3[right 2[…lung]○2]✓3]○1"]
    )
    expect(page.locator("#verdict")).to_contain_text("lie in finding mentions")
    silent = study.evaluate(level="mention").report(tmp_path / "silent.html", words=False)
    assert "lung" not in visit(silent, "#explorer?text=t").wait_for_selector(".sides").inner_text() + silent.read_text(
        encoding="utf-8"
    )
    assert "--level mention can score" in study.evaluate().report(tmp_path / "texts.html").read_text(encoding="utf-8")


@pytest.mark.long
def test_find_ignores_case_accents_and_normal_form_and_lets_an_input_method_type(visit, tmp_path):
    titles = {"t1": "Pra\u0308diktive Straße", "t2": "日本語の本", "t3": "Other"}
    study = study_of({"e": {text: ["a"] for text in titles}}, {"x": {"t1": ["a"]}})
    study.add_texts(titles)
    page = visit(study.evaluate().report(tmp_path / "r.html"))
    for typed in ("Prädiktive", "PRADIKTIVE", "strasse"):
        page.fill("#find", typed)
        expect(page.locator(".overview tbody th a")).to_have_text(["t1"])
    if IN_FIREFOX:  # Only Chromium lets a test act as an input method.
        return
    page.fill("#find", "")
    keyboard = page.context.new_cdp_session(page)
    for step in ("に", "にほ", "にほん"):
        keyboard.send("Input.imeSetComposition", {"text": step, "selectionStart": len(step), "selectionEnd": len(step)})
    keyboard.send("Input.insertText", {"text": "日本"})
    expect(page.locator("#find")).to_have_value("日本")
    expect(page.locator(".overview tbody th a")).to_have_text(["t2"])


@pytest.mark.long
def test_back_and_reload_bring_back_the_view(visit, report):
    page = visit(report)
    trigram = page.locator("#curves .legend button", has_text="overlap-plain-labels")

    def assert_as_left():
        expect(page.locator("#find")).to_have_value("lung")
        expect(page.locator("#choose-order")).to_have_value("id")
        expect(trigram).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#table-missed tbody tr:visible")).to_have_count(shown)

    trigram.click()
    page.fill("#table-missed .filter", "SURGERY")
    shown = page.locator("#table-missed tbody tr:visible").count()
    assert 0 < shown < 15
    page.fill("#find", "lung")
    page.select_option("#choose-order", "id")
    page.locator(".overview tbody th a").first.click()
    expect(page.locator(".passage")).to_be_visible()
    trigram.click()
    page.go_back()
    assert_as_left()
    page.click("nav >> text=Accuracy")
    page.reload()
    assert_as_left()
    page.locator(".overview tbody th a").first.click()
    page.click("text=← All texts")
    assert_as_left()


@pytest.mark.long
def test_print_says_which_texts_it_shows_and_has_headers_that_can_repeat(visit, report):
    page = visit(report)
    as_in_print(page)
    expect(page.get_by_text("1 to 20 of 32 texts")).to_be_visible()
    expect(page.locator("#page-Next")).to_be_hidden()
    boxes = page.locator("thead button").evaluate_all("all => all.map(one => one.getClientRects().length)")
    assert set(boxes) == {0}


def test_the_audit_opens_to_its_ids(visit, report):
    page = visit(report)
    expect(page.locator(".finding:visible")).to_have_count(0)
    page.locator("#table-audit tr", has_text="remapped").first.get_by_role("link").click()
    expect(page.locator(".finding:visible tbody tr")).to_have_text([re.compile(r"ON117.*ON036")])


@pytest.mark.long
def test_a_chart_downloads_with_its_legend_and_every_curve_has_its_number(visit, report):
    page, files = visit(report), {}
    for kind in ("SVG", "PNG"):
        name, content = saved(page, page.get_by_label(f"Download Precision–recall curves as {kind}").click)
        assert name == f"pr-curves.{kind.lower()}"
        files[kind] = content
    words = [text.text for text in ElementTree.fromstring(files["SVG"]).iter("{http://www.w3.org/2000/svg}text")]
    names = page.locator("#curves .legend button").all_text_contents()
    assert len(names) == 10 and all(re.sub(r"^(\d+)", r"\1 ", name) in words for name in names)
    outlines = ElementTree.fromstring(files["SVG"]).findall(".//{*}defs/{*}path")
    assert outlines and not [one for one in outlines if "fill" in one.get("style", "")]  # which would blacken the dots
    pixels = imread(io.BytesIO(files["PNG"]), format="png")
    assert pixels.shape[1] > 1_000 and pixels[-300:, :, :3].min() < 0.3  # the legend's ink

    as_in_print(page)
    numbers = page.locator('[data-chart="pr-curves"] .series text')
    assert sorted(map(int, numbers.all_text_contents())) == list(range(1, 11))
    assert set(numbers.evaluate_all("all => all.map(one => getComputedStyle(one).opacity)")) == {"1"}
