"""Files that come through a pipe, as from the shell's `<(…)`, can be read only once."""

import os

import pytest
from answering import counts_in

pytestmark = pytest.mark.usefixtures("quick_reports")


@pytest.fixture
def piped():
    reading, writing = os.pipe()

    def path_with(content):
        os.write(writing, content.encode())
        os.close(writing)
        return f"/dev/fd/{reading}"

    yield path_with
    os.close(reading)


def test_inspect_tries_no_second_role(piped, command):
    done = command("inspect", piped("doc_id,code\nd1,C01\n"))
    assert "C01" in done.stdout and not done.stderr


@pytest.mark.parametrize(
    ("option", "content", "picks"),
    [("--classes", "C01\nC02\n", "1"), ("--roll-up", "source,target\nC01,R1\nC02,R1\n", "C01")],
)
def test_an_options_file(option, content, picks, piped, write, command):
    write("gold.csv", "doc_id,code\nd1,C02\n"), write("x.csv", f"doc_id,label\nd1,{picks}\n")
    done = command("run", "--format", "json", "-e", "gold.csv", "x.csv", option, piped(content))
    assert counts_in(done) == [(1, 0, 0)]


def test_a_crosswalk_serves_the_questions_and_the_scoring(piped, write, command):
    write("gold.csv", "doc_id,code\nd1,K10\nd1,K20\n"), write("x.csv", "doc_id,code\nd1,Z700\n")
    write("terms.csv", "id,label,group\nK10,Fever,Z700\nK20,Cough,Z800\n")
    crosswalk = piped("source,target\nK10,Z700\nK20,Z800\n")
    done = command("run", "--format", "json", "-t", "terms.csv", "-e", "gold.csv", "x.csv", "--roll-up", crosswalk)
    assert counts_in(done) == [(1, 0, 1)]
