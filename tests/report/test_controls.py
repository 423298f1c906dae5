"""What a reader of the report can type, pick and link to."""

import re

import pytest
from browsing import IN_FIREFOX, downloaded
from playwright.sync_api import expect
from repetitions import times
from studies import study_of, write_file

from evalgraph import Workspace

PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Two algorithms with spans, ranked by their first prediction, on texts with two titles."""
    folder, study = tmp_path_factory.mktemp("small"), Workspace.memory()
    texts = "id,title,english,body\nt1,Fahrermodelle zur Simulation,Driver models,aa bb cc dd\nt2,Simulation,Other,aa\n"
    study.add_texts(write_file(folder, "texts.csv", texts))
    study.add_expert(write_file(folder, "e.csv", "text,concept,start,end\nt1,A,0,2\nt1,B,3,5\nt2,A,0,2\n"))
    for name, rows in {"x": "t1,A,0,2,.9\nt1,B,3,5,.5\nt2,A,0,2,.5\n", "y": "t1,C,6,8,.9\nt1,D,9,11,.5\n"}.items():
        study.add_algorithm(write_file(folder, f"{name}.csv", "text,concept,start,end,score\n" + rows))
    return study.evaluate().report(folder / "r.html", rank_by="f1@1")


@pytest.mark.long
def test_find_takes_words_in_any_order_and_field_and_marks_keep_to_the_cut(visit, small):
    page = visit(small)
    found = {
        "Simulation  Fahrermodelle ": ["t1"],
        "simulation ": ["t1", "t2"],
        '"zur Fahrer"': [],
        "driver zur": ["t1"],
    }
    for typed, texts in found.items():
        page.fill("#find", typed)
        assert sorted(page.locator(".overview tbody th a").all_text_contents()) == texts
    expect(page.locator(".overview .field")).to_have_text("english: Driver models")

    page.click(".overview tbody th a")
    expect(page.locator(".sides .passage")).to_have_count(2)
    marks = page.locator(".sides .passage").evaluate_all(
        "all => all.map(side => [...side.children].map(mark => [mark.textContent, [...mark.classList].sort().join()]))"
    )
    assert marks == [[["aa", "gold,tp"], ["bb", "fn,gold"]], [["aa", "fn,gold"], ["bb", "fn,gold"], ["cc", "fp"]]]

    page.click("summary >> text=each group")
    page.locator("#table-breakdown-1").get_by_label("Sort by x").press("Enter")
    expect(page.locator("#table-breakdown-1 tbody td:nth-child(2)").first).to_have_text("1.00")
    expect(page.locator("#table-breakdown-1 [aria-sort]")).to_contain_text("x")


def test_ratios_that_tie_only_in_decimals_tie():
    gold = {"t": [f"c{n}" for n in range(13)]}
    study = study_of({"e": gold}, {"few": {"t": ["c0"]}, "many": {"t": [*gold["t"][:11], "z"]}})
    costs = study.evaluate().costs(0.1)
    assert costs.select("algorithm", "fp", "fn", "cost").rows() == [("few", 0, 12, 1.2), ("many", 1, 2, 1.2)]


def test_a_usual_or_typed_ratio_gives_what_costs_gives(visit, report, example):
    page = visit(report)
    page.click("summary >> text=Where to cut")
    usual = page.locator("#table-costs tbody tr").all_inner_texts()
    assert [row.split()[0] for row in usual] == ["0.1", "0.2", "0.5", "1", "2", "5", "10", "20", "50", "100"]
    for ratio in (5, 0.3, *times([], [0.5, 1e-3, 77.7])):
        expected = example.costs(ratio)
        page.fill("#cost-ratio", f"{ratio} ")
        rows = page.locator("#cost-rows tbody tr").evaluate_all(
            "all => all.map(row => [row.querySelector('.pick').lastChild, ...row.querySelectorAll('td')].map(c => c.textContent))"
        )
        for (name, cost, cut, *counts), row in zip(rows, expected.iter_rows(named=True), strict=True):
            figures = [float(figure.replace(",", "")) for figure in (cost, *counts)]
            assert [name, *figures] == [row[key] for key in ("algorithm", "cost", "tp", "fp", "fn")]
            assert row["threshold"] is None or float(cut) == row["threshold"]
        if ratio == 0.5:
            tied = expected.filter(cost=expected["cost"][0])["algorithm"].to_list()
            for said in (usual[2], page.inner_text("#cost-answer")):
                assert len(tied) > 1 and re.findall(r"[a-z]+-[a-z-]+", said) == tied
    assert len(downloaded(page, "#table-costs .download")) == 100
    for typed in ("0", "0,5", "five"):
        page.fill("#cost-ratio", typed)
        expect(page.locator("#cost-answer")).to_contain_text("Give a number above 0")


def test_the_address_keeps_the_view_and_names_what_is_not_there(visit, report):
    page = visit(report, "#explorer?text=t03")
    right = page.input_value("#choose-b")
    page.select_option("#choose-a", "trigram")
    expect(page.locator("#choose-b")).to_have_value(right)
    page.click("nav >> text=Accuracy")
    expect(page.locator("#accuracy h2")).to_be_in_viewport()
    assert page.url.endswith(f"#accuracy?text=t03&a=trigram&b={right}")

    def go(fragment):
        page.evaluate("fragment => { location.hash = fragment }", fragment)

    go("#curves?text=t04&a=dictionary")
    expect(page.locator("#choose-a")).to_have_value("dictionary")
    for name, fragment in {"p": "text=t03&a=p", "q": "a=q&b=trigram", "r": "algorithm=r"}.items():
        go(f"#explorer?{fragment}")
        expect(page.locator("#explorer-view .gap")).to_have_text(f"This report has no algorithm “{name}”.")
    expect(page.get_by_role("status")).to_have_text("0 rows")
    go("#explorer?concept=ON017&on=t03&algorithm=trigram")
    expect(page.locator(".rows tbody tr")).to_have_text([re.compile("Invasive ductal carcinoma ON017")])


@pytest.mark.long
def test_links_and_print_open_what_is_folded(visit, small):
    page = visit(small)
    page.evaluate("""() => {
      const [fold, section] = [document.createElement("details"), document.getElementById("explorer")];
      section.replaceWith(fold);
      fold.append(section);
    }""")
    for _ in range(2):  # The second time, the address is already the link's.
        page.click("nav >> text=Texts")
        expect(page.locator("#find")).to_be_in_viewport()
        page.evaluate("document.getElementById('explorer').parentNode.open = false")
    closed = page.locator("details:not([open])").count()
    for event, count in (("beforeprint", 0), ("afterprint", closed)):
        page.evaluate("event => dispatchEvent(new Event(event))", event)
        assert page.locator("details:not([open])").count() == count


@pytest.mark.long
def test_a_phone_shows_tier_p_and_intervals_and_a_tap_unpicks(visit, report, example):
    page = visit(report, viewport=PHONE, has_touch=True)
    for table, heading in (("ranking", "Tier"), ("effects", "Corrected p")):
        page.evaluate("id => { location.hash = id }", f"table-{table}")
        expect(page.locator(f"#table-{table} th", has_text=heading)).to_be_in_viewport(ratio=0.9)
    expect(page.locator("#table-ranking .more-columns")).to_contain_text("Misses")
    pair = example.compare().row(0, named=True)
    interval = f"{pair['low']:.3f} to {pair['high']:.3f}".replace("0.", ".").replace("-", "−")
    expect(page.locator("#table-pairs td small").first).to_contain_text(interval)

    curve = page.locator('#curves svg .series[data-series="6"] > path').first
    tap = page.click if IN_FIREFOX else page.tap  # Playwright's tap picks nothing in Firefox.
    for colour in ("rgb(51, 34, 136)", "rgb(185, 190, 198)"):
        tap('#curves .legend [data-series="6"]')
        expect(curve).to_have_css("stroke", colour)
    tap("#curves .clear-picks")
    expect(page.locator(".series.picked")).to_have_count(0)
    assert page.url.endswith("pick=")
