"""ICD-10-CM's two files."""

import gzip
import shutil

import pytest
from loaded_thesauri import facts, hits, links, loaded

from evalgraph import InputError
from evalgraph.ingest.new_thesaurus import NewThesaurus
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.thesaurus.icd10cm import BASE

pytestmark = pytest.mark.filterwarnings("error::evalgraph.EvalgraphWarning")

TABULAR = """<?xml version="1.0" encoding="utf-8"?>
<ICD10CM.tabular><version>2021</version><chapter><name>19</name><desc>Injury (S00-T88)</desc>
<section id="S00-S09"><desc>Head (S00-S09)</desc>
  <diag><name>S06</name><desc>Inside</desc>
    <sevenChrDef><extension char="A">first</extension><extension char="S">later</extension></sevenChrDef>
    <notes><note>7th characters D and S do not apply to codes in category S06 with 6th character 7 - death.</note></notes>
    <diag placeholder="true"><name>S06.1X</name><desc>Edema</desc>
      <diag><name>S06.1X0</name><desc>Awake</desc></diag><diag><name>S06.1X7</name><desc>Fatal</desc></diag></diag>
    <diag><name>S06.9</name><desc>Other</desc><sevenChrDef><extension char="B">open</extension></sevenChrDef></diag>
  </diag></section>
<section id="T07-T88"><desc>The rest (T07-T88)</desc></section>
<section id="T07"><desc>Several regions (T07)</desc><diag><name>T07</name><desc>Many</desc></diag></section>
</chapter></ICD10CM.tabular>
"""
CODES = ["S06", "S061X", "S061X0", "S061X0A", "S061X0S", "S061X7", "S061X7A", "S069", "S069XXB", "T07"]
ORDER = "".join(f"{n:05} {code:7} 1 {f'Short {n}':60} Long title {n}\r\n" for n, code in enumerate(CODES, 1))
BELOW_CATEGORIES = {
    *(("S06.1X", "S06"), ("S06.1X0", "S06.1X"), ("S06.1X7", "S06.1X"), ("S06.9", "S06"), ("S06.9XXB", "S06.9")),
    *(("S06.1X0A", "S06.1X0"), ("S06.1X0S", "S06.1X0"), ("S06.1X7A", "S06.1X7")),
}
BLOCKS = {("S06", "S00-S09"), ("T07", "T07-T07"), ("S00-S09", "S00-T88"), ("T07-T07", "S00-T88")}


def test_the_tabular_xml(write):
    study = loaded(write("tabular.xml", TABULAR))
    assert links(study) == BELOW_CATEGORIES | BLOCKS
    assert facts(study, "prefLabel") > {("S06.9XXB", "prefLabel", "Other, open"), ("S00-S09", "prefLabel", "Head")}
    assert study.list().select("concepts", "version").row(0) == (13, "2021")


def test_the_order_file(write):
    study = loaded(write("order.txt", ORDER))
    assert links(study) == BELOW_CATEGORIES | {("S06", "S00-T88"), ("T07", "S00-T88")}
    assert hits(study, ["S06", "S06.1X"], ["Long title 1", "Short 2"]) == 2


def test_a_release_with_both_files(write, tmp_path):
    others = {"icd10cm_order_addenda.txt": "Add: 1 U071 COVID-19\n", "icd10cm_index.xml": "<ICD10CM.index/>"}
    for name, content in {"icd10cm_order.txt": ORDER, "icd10cm_tabular.xml": TABULAR, **others}.items():
        write(f"2021/{name}", content)
    assert links(loaded(shutil.make_archive(tmp_path / "2021", "zip", tmp_path / "2021"))) == BELOW_CATEGORIES | BLOCKS


@pytest.mark.parametrize(("name", "content"), [("tabular.xml", TABULAR), ("order.txt", ORDER)])
def test_dots_and_case_make_no_difference_even_in_a_code_of_a_later_release(name, content, write):
    gold = ["S06.1X0A", "S06.1X0S", "s06.9xxb", "T07", "S06.1X7A", "U09.9", "S06.9"]
    picks = ["S061X0A", "s061x0s", "ICD10CM:S069XXB", "t07", "ICD-10:s06.1x7a", "u099", "ICD9CM:S06.9"]
    assert hits(loaded(write(name, content)), gold, picks) == 6


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("order.txt", ORDER[:-40], "line 10.*cut off"),
        ("tabular.xml", TABULAR[:-30], "cut off"),
        ("tabular.xml", TABULAR.replace("<name>S06.9</name>", ""), "under S06 lacks a code"),
    ],
)
def test_damaged_files(name, content, message, write):
    with pytest.raises(InputError, match=message):
        loaded(write(name, content))


@pytest.mark.long
def test_both_files_of_2021_agree(corpora):
    paths = [corpora / "icd10cm" / name for name in ("icd10cm_tabular_2021.xml.gz", "icd10cm-order-Jan-2021.txt.gz")]
    listed = {line[6:13].strip() for line in gzip.decompress(paths[1].read_bytes()).decode().splitlines()}
    found = []
    for path in paths:
        thesaurus, _ = NewThesaurus(path, ReadingOptions()).read
        codes = {concept.removeprefix(BASE).replace(".", "") for concept in thesaurus.concepts if "-" not in concept}
        assert codes == listed
        assert (len(codes), sum(len(code) == 3 for code in codes)) == (95_358, 1_911)
        parents = dict(thesaurus.of_kind("parent").iter_rows())
        assert len(set(parents) - set(parents.values())) == 72_621  # the billable codes
        # Skip the blocks, which only the XML has.
        found.append({one: parents.get(up, up) if "-" in up else up for one, up in parents.items() if "-" not in one})
    # Only this code stands under one that it does not start with, which the order file cannot show.
    assert found[0].items() - found[1].items() == {(BASE + "H54.512A", BASE + "H54.511")}
