"""Two fields that name an algorithm together, such as a model and its prompt."""

import pytest
from answering import counts_in, endings

from evalgraph import Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

GOLD = "doc_id,code\nn1,K10\nn2,K20\n"
RUNS = {("gpt", "zero"): "K10 K30", ("gpt", "few"): "K10 K20", ("opt", "zero"): "K40 K30", ("opt", "few"): "K40 K20"}
ROWS = [
    (*run, text, code) for run, codes in RUNS.items() for text, code in zip(("n1", "n2"), codes.split(), strict=True)
]
DUE = [(0, 2, 2), (1, 1, 1), (1, 1, 1), (2, 0, 0)]


def table(first, *models):
    return "\n".join([f"{first},prompt,doc_id,code", *(",".join(row) for row in ROWS if row[0] in models)])


@pytest.mark.parametrize(
    "inputs", [["model.csv"], ["algorithm.csv"], ["runs", "--field", "source=#file"], ["runs/{algorithm}.csv"]]
)
def test_yes_to_each_question_gives_every_combination(inputs, write, command):
    for name in ("model", "algorithm"):
        write(f"{name}.csv", table(name, "gpt", "opt"))
    for model in ("gpt", "opt"):
        write(f"runs/{model}.csv", table("comment", model))
    done, answers = next(endings(["run", "--format", "json", "-e", write("gold.csv", GOLD), *inputs], rounds=1))
    assert answers and counts_in(done) == DUE


def test_a_path_goes_before_a_column_also_in_a_written_study(write):
    folder = write("runs/both.csv", table("system", "gpt", "opt")).parent
    study, pooled = folder.with_name("study.toml"), [("both", 2, 1, 0)]
    keywords = {"experts": write("gold.csv", GOLD), "keep": "prompt=few", "write_study": study}
    for done in (Workspace.memory().run(folder / "{algorithm}.csv", **keywords), Workspace.memory().run(study=study)):
        assert done.counts().select("algorithm", "tp", "fp", "fn").rows() == pooled
