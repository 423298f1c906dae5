"""What is derived from a declaration keeps up with it."""

import inspect
import subprocess
import sys

import pytest
from studies import ROOT

from evalgraph import Evaluation, Workspace
from evalgraph.options import keywords
from evalgraph.readers.formats import FORMATS
from evalgraph.readers.thesaurus import THESAURUS_FORMATS
from evalgraph.report.sections import SECTIONS
from tools.generate import generated_files


def test_generated_files_are_current():
    files = generated_files()
    assert len(files) == 5
    assert [path.name for path, content in files.items() if path.read_text("utf-8") != content] == [], "run `make docs`"


@pytest.mark.parametrize(
    ("method", "typed"),
    [
        (Workspace.add_thesaurus, keywords.ThesaurusKeywords),
        (Workspace.add_texts, keywords.TextsKeywords),
        (Workspace.add_expert, keywords.SourceKeywords),
        (Workspace.add_algorithm, keywords.AlgorithmKeywords),
        (Workspace.annotate, keywords.AnnotateKeywords),
        (Workspace.evaluate, keywords.ProtocolKeywords),
        (Workspace.serve, keywords.ServeKeywords),
        (Evaluation.report, keywords.ReportKeywords),
        (Workspace.run, keywords.RunKeywords),
    ],
)
def test_type_checkers_and_help_see_the_same_keywords(method, typed):
    written, shown = inspect.signature(inspect.unwrap(method)).parameters, inspect.signature(method).parameters
    assert written["options"].annotation.__args__ == (typed,)
    assert shown.keys() - written.keys() == typed.__annotations__.keys()


def test_a_keyword_of_another_method_is_refused():
    with pytest.raises(TypeError, match="unexpected keyword argument 'score_column'"):
        Workspace.memory().add_texts({"t": "words"}, score_column="s")


def test_no_two_formats_share_a_name():
    for formats in (FORMATS, THESAURUS_FORMATS):
        names = [name for known in formats for name in known.names]
        assert len(names) == len(set(names)) > len(formats)


def test_each_section_has_a_module_and_a_template_of_its_name():
    ids = {section.id for section in SECTIONS}
    assert {path.stem for path in ROOT.glob("evalgraph/report/sections/[a-z]*.py")} == ids
    assert {path.stem for path in ROOT.glob("templates/sections/*.html")} == ids


@pytest.mark.long
def test_commands_that_only_read_do_not_import_the_readers(example_store, tmp_path):
    commands = "list|check|query sources|counts|metrics|curves|costs|cutoffs|errors|compare|agreement|report|export"
    script = (
        "import sys; from click.testing import CliRunner; from evalgraph.cli import cli\n"
        "for command in sys.argv[2].split('|'):\n"
        "    options = ['--algorithm', 'dictionary', '--algorithm', 'trigram'] * (command in ('report', 'compare'))\n"
        "    assert CliRunner().invoke(cli, [*command.split(), *options, '--store', sys.argv[1]]).exit_code == 0\n"
        "print([name for name in sys.modules if name.startswith('evalgraph.readers')])"
    )
    done = subprocess.run([sys.executable, "-c", script, example_store, commands], cwd=tmp_path, capture_output=True)
    assert (done.stdout, done.stderr) == (b"[]\n", b"")
