"""What a person at a terminal sees while a command works."""

import io
import re
import sys
import time

import pytest

from evalgraph import Workspace
from evalgraph.cli import cli
from evalgraph.feedback import note


class Terminal(io.StringIO):
    def isatty(self):
        return True


def wait_for(words, screen):
    for _ in range(1_000):
        if words not in screen.getvalue():
            time.sleep(0.01)


@pytest.fixture
def on_terminal(small_store, command, monkeypatch):
    """Runs a command with both streams on one terminal, and gives all that was written."""

    def run(*arguments, screen):
        with monkeypatch.context() as patch:
            patch.setenv("TERM", "xterm")
            patch.setattr(sys, "stdout", screen)
            patch.setattr(sys, "stderr", screen)
            cli.main(arguments, standalone_mode=False)
        return screen.getvalue()

    return run


def test_any_slow_command_shows_a_line_that_is_gone_before_its_results(on_terminal, command, monkeypatch):
    table, screen, listed = command("list").stdout, Terminal(), Workspace.list

    def slowly(self):
        wait_for("Working", screen)
        return listed(self)

    monkeypatch.setattr("evalgraph.progress._SECONDS_UNSHOWN", 0)
    monkeypatch.setattr(Workspace, "list", slowly)
    before, _, after = on_terminal("list", screen=screen).rpartition("\x1b[2K")  # which erases a line
    assert re.search(r"Working .*\d s", before) and after == table


def test_a_note_takes_the_place_of_the_line(on_terminal, monkeypatch):
    screen = Terminal()

    def slowly(self, *names):
        wait_for("Working", screen)
        note("Something to say.")

    monkeypatch.setattr("evalgraph.progress._SECONDS_UNSHOWN", 0)
    monkeypatch.setattr(Workspace, "remove", slowly)
    assert "\x1b[2KSomething to say." in on_terminal("remove", "gold", screen=screen)


def test_quick_work_and_a_pipe_get_no_line(on_terminal, command, monkeypatch):
    table = command("list").stdout
    monkeypatch.setattr("evalgraph.progress._SECONDS_UNSHOWN", 600)
    assert on_terminal("list", screen=Terminal()) == table
    monkeypatch.setattr("evalgraph.progress._SECONDS_UNSHOWN", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert on_terminal("list", screen=io.StringIO()) == table
