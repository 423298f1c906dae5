"""What a user added stays, and the figures of `run` rest only on what it names."""

import csv
import io
import random
from pathlib import Path

import pytest
from repetitions import times

from evalgraph import InputError, Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")
SHEET = "text,concept,judgement\n"


def tagged(*concepts):
    return "text,concept\n" + "".join(f"t1,{concept}\n" for concept in concepts)


def counts(done):
    return {row["algorithm"]: row["tp"] + row["fp"] + row["fn"] for row in csv.DictReader(io.StringIO(done.stdout))}


def names(store):
    return set(Workspace.open(store).list()["name"])


@pytest.fixture
def study_file(write):
    write("gold.csv", tagged("a", "b")), write("x.csv", tagged("a", "c")), write("y.csv", tagged("b"))
    return write("evalgraph.toml", 'store = "s"\nexpert = "gold.csv"\nalgorithm = "x.csv"')


def test_a_study_file_leaves_what_was_added_by_hand(study_file, command, write):
    command("run")
    command("add", "algorithm", "y.csv", "--store", "s")
    command("add", "judgements", write("j.csv", SHEET + "t1,c,yes\n"), "--store", "s")
    assert counts(command("run", "--format", "csv")) == {"x": "111"}
    assert names("s") == {"gold", "x", "y", "j"}
    write("other.toml", study_file.read_text().replace("x.csv", "y.csv"))
    command("run", "--study", "other.toml")
    assert names("s") == {"gold", "x", "y", "j"}


@pytest.mark.parametrize("line", ["counts --strict", "ranking", "report", "table", "review -o sheet.csv", "methods"])
def test_showing_figures_writes_to_no_store(line, study_file, command):
    def files():
        return {path: path.read_bytes() for path in Path("s").rglob("*") if path.is_file()}

    command(*line.split(), "--study", study_file)
    assert not Path("s").exists()
    command("add", "algorithm", "y.csv", "--store", "s")
    before = files()
    command(*line.split(), "--study", study_file)
    assert files() == before


def test_a_found_study_file_is_not_applied_to_another_store(study_file, command, write, monkeypatch):
    monkeypatch.chdir(write("below/mine.csv", tagged("z")).parent)
    command("add", "expert", "mine.csv", "--store", "mine")
    assert "does not name the store mine" in command("run", "--store", "mine", "../y.csv", status=1).stderr
    with pytest.raises(InputError, match="does not name the store"):
        Workspace.open("mine").run("../y.csv")
    assert names("mine") == {"mine"}


def test_an_algorithm_given_by_a_flag_does_not_remove_the_files_own(study_file, command):
    command("run"), command("run", "y.csv"), command("run")
    assert names("s") == {"gold", "x", "y"}


def test_rounds_of_one_judge_add_up(write):
    study = Workspace.memory()
    study.add_expert({"t1": ["a"]}, name="e"), study.add_algorithm({"t1": ["a", "b", "c", "d"]}, name="x")
    rounds = [("t1,b,yes\n", 2), ("t1,c,yes\nt1,b,\n", 3), ("t1,b,no\n", 2)]
    for number, (rows, hits) in enumerate(rounds):
        study.add_judgements(write(f"round{number}/sheet.csv", SHEET + rows))
        assert study.evaluate(judged=True).counts()["tp"].item() == hits


@pytest.mark.parametrize("role", ["expert", "algorithm"])
def test_a_source_is_replaced_only_from_its_path_or_by_name(role, command, write, quick_stores):
    command("add", role, write("old/x.csv", tagged("a")))
    assert "--name x" in command("add", role, write("new/x.csv", tagged("a", "b")), status=1).stderr
    assert "Replaced" in command("add", role, write("old/x.csv", tagged("c"))).stderr
    assert "Replaced" in command("add", role, "new/x.csv", "--name", "x").stderr


def test_a_project_may_move_with_its_store(command, write, tmp_path):
    command("add", "expert", write("first/e.csv", tagged("a")), "--store", "first/s")
    (tmp_path / "first").rename(tmp_path / "second")
    assert "Replaced" in command("add", "expert", write("second/e.csv", tagged("b")), "--store", "second/s").stderr


@pytest.mark.parametrize("change", ["thesaurus", "text base"])
def test_a_draw_outlasts_new_iris(change, write, tmp_path):
    study, texts = Workspace.memory(), [f"t{number}" for number in range(30)]
    study.add_expert({text: ["C1"] for text in texts}, name="e")
    study.add_algorithm({text: ["C1", "C2"] for text in texts}, name="x")
    sheet = study.evaluate().review(tmp_path / "sheet.csv", sample=10)
    study.add_judgements([(row["text"], "C2", 1) for row in csv.DictReader(sheet.open())], name="judge")
    before = study.evaluate().agreement(show="judgements")
    if change == "thesaurus":
        study.add_thesaurus(write("voc.csv", "uri,notation\nhttp://example.org/1,C1\nhttp://example.org/2,C2\n"))
    else:
        study.add_texts({"t0": "Words"}, name="words", text_base="http://example.org/text/")
    assert before["estimate"].item() == 1  # every drawn false alarm is right
    assert study.evaluate().agreement(show="judgements").equals(before)


def test_run_gives_the_same_figures_with_a_store_and_by_its_written_study(command, write):
    write("bob.csv", tagged("C1", "C2")), write("sys.csv", tagged("C1", "Two"))
    command("add", "expert", write("ann.csv", tagged("C3")), "--store", "s")
    command("add", "thesaurus", write("voc.csv", "id,label\nC1,One\nC2,Two\nC3,Three\n"), "--store", "s")
    for thesaurus, expected in (([], "111"), (["-t", "voc.csv"], "200")):
        line = ["run", *thesaurus, "-e", "bob.csv", "sys.csv", "--format", "csv"]
        stored = command(*line, "--store", "s", "--write-study", "again.toml")
        assert counts(stored) == counts(command(*line)) == {"sys": expected}
        assert counts(command("run", "--study", "again.toml")) == {"sys": expected}
        assert "leave out what else the store holds" in stored.stderr
    assert names("s") == {"ann", "bob", "sys", "voc"}


class Session:
    """Random commands on one store, beside a plain record of what must be in it."""

    def __init__(self, seed, command, write):
        self.chance, self.command, self.write, self.edits = random.Random(seed), command, write, 0
        self.held = {}  # name → path, concept, and the study file that alone added it
        self.judged = {}
        self.files = {}

    def source(self, prefix):
        """A file with a concept that no earlier file has had."""
        path = f"{self.chance.choice('pq')}/{prefix}{self.chance.randrange(3)}.csv"
        self.edits += 1
        self.files[path] = f"c{self.edits}"
        self.write(path, tagged(self.files[path]))
        return path

    def bring(self, line, paths, by_name=False, study_file=None):
        def may_replace(path):
            known_path, _, owner = self.held.get(Path(path).stem, (path, None, None))
            return by_name or known_path == path or (study_file and owner == study_file)

        is_allowed = all(map(may_replace, paths))
        self.command(*line, status=0 if is_allowed else 1)
        if not is_allowed:
            return
        earlier = self.held
        self.held = {name: one for name, one in earlier.items() if not (study_file and one[2] == study_file)}
        for path in paths:
            is_own = earlier.get(Path(path).stem, (None, None, study_file))[2] == study_file
            self.held[Path(path).stem] = (path, self.files[path], study_file if is_own else None)

    def add(self):
        role = self.chance.choice(["expert", "algorithm"])
        path, by_name = self.source(role[0]), self.chance.random() < 0.3
        self.bring(["add", role, path, *["--name", Path(path).stem] * by_name], [path], by_name)

    def run(self):
        paths = [self.source("e"), self.source("a")]
        self.bring(["run", "-e", *paths, "--store", "evalgraph.store"], paths)

    def study_file(self):
        paths, name = [self.source("e"), self.source("a")], self.chance.choice(["one.toml", "two.toml"])
        self.write(name, 'store = "evalgraph.store"\nexpert = "{}"\nalgorithm = "{}"'.format(*paths))
        if self.chance.random() < 0.3:
            self.command("counts", "--study", name)
        else:
            self.bring(["run", "--study", name], paths, study_file=name)

    def judge(self):
        concept, value = f"j{self.chance.randrange(4)}", self.chance.randrange(2)
        self.command("add", "judgements", self.write(f"{self.edits}/j.csv", f"{SHEET}t1,{concept},{value}\n"))
        self.judged[concept] = value

    def remove(self):
        if self.held:
            self.command("remove", name := self.chance.choice(sorted(self.held)))
            del self.held[name]

    def export_over_a_source(self):
        if self.held:
            path = self.chance.choice(sorted(self.files))
            self.command("export", next(iter(self.held)), "-o", path, status=1)
            assert Path(path).read_text() == tagged(self.files[path])


@pytest.mark.parametrize("seed", range(times(1, 40)))
def test_nothing_is_lost_in_any_sequence_of_commands(seed, command, write):
    session = Session(seed, command, write)
    steps = [session.add, session.run, session.judge, session.remove, session.export_over_a_source]
    for step in [session.add, *session.chance.choices(steps + [session.study_file] * 3, k=14)]:
        step()
        study = Workspace.open("evalgraph.store")
        held = {name: study.export(name, shape="table") for name in study.list()["name"]}
        sheet = held.pop("j", None)
        assert {name: table["concept"].item() for name, table in held.items()} == {
            name: concept for name, (_, concept, _) in session.held.items()
        }
        assert ({} if sheet is None else dict(sheet.select("concept", "judgement").rows())) == session.judged
