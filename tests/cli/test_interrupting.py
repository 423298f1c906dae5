"""Ctrl-C."""

import os
import signal
import subprocess
import sys

import pytest


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_it_ends_a_command_at_once_and_quietly(write, tmp_path):
    write("thesaurus.tsv", "id\tlabel\nC1\tone\n")
    write("tagger.tsv", "text\tconcept\nt1\tC1\n")
    command = [sys.executable, "-m", "evalgraph", "run", "-t", "thesaurus.tsv", "-e", "-", "tagger.tsv"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("Read thesaurus.tsv")  # and now it waits for the expert
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
        assert not process.stderr.read()
    assert not (tmp_path / "report.html").exists()
