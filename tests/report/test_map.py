"""The map of the thesaurus, and a text's concepts in their hierarchy."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from browsing import saved
from playwright.sync_api import expect
from studies import WORKED_GOLD, WORKED_PARENTS, WORKED_PREDICTIONS, RandomStudy, steps_up, study_of, write_thesaurus

from evalgraph.report.sections import explorer

UNFOLDED = """() => {
  for (let n = 0, closed; n < 60 && (closed = document.querySelector('.unfold[aria-expanded="false"]')); n++) closed.click();
  return [...document.querySelectorAll(".unfolding tbody tr")].map((row) => [...row.cells].map((cell) => cell.textContent));
}"""


@pytest.fixture(scope="module")
def worked_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    parents = (
        WORKED_PARENTS | {"c": ["R"], "c1": ["c"], "c2": ["c1"], "c<b>": ["c2"]} | {f"d{n}": ["B"] for n in range(40)}
    )
    gold = WORKED_GOLD | {f"u{n}": ["c<b>", f"d{n}"] for n in range(40)}
    algorithms = {"system": WORKED_PREDICTIONS | {f"u{n}": ["c<b>"] for n in range(30)}, "other": {"t3": ["a1", "m"]}}
    return study_of({"e": gold}, algorithms, write_thesaurus(folder, parents)).evaluate().report(folder / "r.html")


@pytest.mark.parametrize(
    "most_rows", [pytest.param(explorer.MAX_ROWS, marks=pytest.mark.long), 60], ids=["whole", "sampled"]
)
def test_each_count_is_the_naive_one_and_covers_all_texts(visit, tmp_path, monkeypatch, most_rows):
    monkeypatch.setattr(explorer, "MAX_ROWS", most_rows)
    case, due = RandomStudy.of(3, cycles=True), Counter()
    for name, _, concept, outcome in case.cells(top=3):
        above = steps_up(case.parents, concept) if concept in case.parents else ["(unknown)"]
        due.update((one, outcome) for one in ["All concepts", *above] if name == "scores-some")
    path = case.load(tmp_path).evaluate().report(tmp_path / "r.html", rank_by="f1@3")
    page = visit(path, "#tree?branch=*&of=scores-some")
    rows = {name.removeprefix("… › "): cells[:3] for name, *cells in page.evaluate(UNFOLDED) if "itself" not in name}
    assert len(rows) > 8 and "(unknown)" in rows
    assert rows == {name: [str(due[name, outcome]) for outcome in range(3)] for name in rows}
    if most_rows > 60:
        for name in ("c0", "(unknown)"):
            (link := page.locator(f".unfolding tr:has(th:text-is('{name}'), a:text-is('{name}')) td a").first).click()
            expect(page.get_by_role("status")).to_have_text(re.compile(f"of {link.inner_text()} rows$"))
            page.go_back()


def test_a_click_goes_down_and_the_path_and_the_history_lead_back(visit, worked_page):
    page = visit(worked_page)
    path, picture = page.locator(".path"), page.locator(".map")
    expect(path).to_have_text("All concepts › R")
    expect(picture).to_contain_text("0.86 … › c<b>")  # 30 of 40, under a chain of only children
    picture.locator("a:has(> title:text-matches('^B: '))").click(position={"x": 40, "y": 8})
    expect(path).to_have_text("All concepts › R › B")
    assert "#tree?branch=B" in page.url
    picture.locator("a:has(> title:text-matches('more$'))").click(position={"x": 20, "y": 8})
    expect(path).to_contain_text("after the 2 largest")
    assert picture.locator("a > rect[fill*='map-few']").count() > 10
    page.go_back()
    page.select_option("#choose-versus", "other")
    page.reload()
    expect(page.locator(".unfolding thead")).to_contain_text("F1 of other")
    path.get_by_text("R", exact=True).click()
    expect(picture).to_contain_text("+0.86 … › c<b>")
    name, content = saved(page, page.get_by_label("Download the map as SVG").click)
    assert name == "map.svg" and "F1 of system less that of other" in "".join(
        ElementTree.fromstring(content).itertext()
    )
    page.goto(worked_page.as_uri() + "#tree?branch=nowhere")
    expect(page.locator("#tree-view")).to_contain_text("no branch “nowhere”")


def test_the_table_unfolds_by_keyboard(visit, worked_page):
    page = visit(worked_page)
    page.get_by_label("The parts of A").focus()
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".path")).to_have_text("All concepts › R › A › a1")


def test_the_top_levels_need_no_script(visit, worked_page):
    page = visit(worked_page, java_script_enabled=False)
    assert "0.86 c" in page.locator(".map").text_content()
    assert page.locator("#table-tree tbody tr").last.locator("th, td").all_inner_texts() == [
        "A",
        "1",
        "2",
        "3",
        "0.286",
    ]


def test_a_text_shows_each_concept_once_with_all_its_links(visit, worked_page):
    page = visit(worked_page, "#explorer?text=t3&a=system&b=other")
    shown = page.eval_on_selector_all(".ancestors [data-concept]", "all => all.map((one) => one.dataset.concept)")
    assert sorted(shown) == ["A", "B", "R", "a1", "b1", "b2", "m"]
    links = page.locator(".ancestors path title").all_text_contents()
    assert sorted(links) == sorted(f"{one} is below {parent}" for one in shown for parent in WORKED_PARENTS[one])
    assert all(shown.index(parent) < shown.index(one) for one in shown for parent in WORKED_PARENTS[one])
    assert page.locator("[data-concept=m]").text_content() == "●○✓m"
