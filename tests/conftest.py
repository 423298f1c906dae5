import gc
import os
import shutil
import threading
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path

import pytest
from browsing import IN_FIREFOX, launch_firefox
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from repetitions import times
from samples import NCIT_TABLE
from studies import EXAMPLES, rich_study, worked_case, write_file

from evalgraph import Workspace
from evalgraph.cli import cli
from evalgraph.store.backends import embedded
from evalgraph.store.backends.disk import DiskBackend
from evalgraph.store.backends.memory import MemoryBackend

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


def pytest_configure(config):
    """Gives each worker a core of its own: polars hands every operation to a thread, and across cores that is slow."""
    worker = getattr(config, "workerinput", None)
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if worker and worker["workercount"] == len(cores):
        os.sched_setaffinity(0, {cores[int(worker["workerid"].removeprefix("gw")) % len(cores)]})


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")


def pytest_collection_modifyitems(config, items):
    left_out = times([item for item in items if item.get_closest_marker("long")], [])
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


def pytest_collection_finish():
    """Spares the garbage collector from walking every imported library again and again."""
    # Until matplotlib is imported, every command that reports starts a process to import it and draw.
    import_module("matplotlib.figure")
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Where everything a test may need has been provided, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("EVALGRAPH_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped although EVALGRAPH_NO_SKIPS is set: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def own_cache_folder(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("EVALGRAPH_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("EVALGRAPH_CORPORA does not name the folder of public corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if IN_FIREFOX:
            yield launch_firefox(playwright.firefox, program("firefox-esr", "firefox"))
        else:
            executable = program("chromium", "chromium-browser", "google-chrome")
            yield playwright.chromium.launch(
                executable_path=executable, args=["--disable-background-networking", "--disable-gpu"]
            )


@pytest.fixture(scope="module")
def window(browser):
    """Shared, since a tab opens much faster than a window. The blank tab keeps it open."""
    context = browser.new_context()
    context.new_page()
    return context


def run_command(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(cli, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command line in an empty folder, and checks the exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVALGRAPH_STORE", raising=False)
    return run_command


@pytest.fixture
def quick_stores(monkeypatch):
    """For tests of reading: outside the long run, what commands would keep on disk stays in memory."""
    monkeypatch.setattr("evalgraph.workspace.DiskBackend", times(cache(lambda path: MemoryBackend()), DiskBackend))


@pytest.fixture
def quick_reports(monkeypatch):
    """For tests that ask only where a report goes, and what it is called."""
    start = '<meta name="generator" content="evalgraph ">'
    monkeypatch.setattr("evalgraph.report.page.page_of", lambda report: f"{start}{report.options.title}")


@pytest.fixture
def write(tmp_path):
    return partial(write_file, tmp_path)


@pytest.fixture(scope="session")
def small_original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    for role, name, content in [
        ("expert", "gold.tsv", "text\tconcept\nt1\ta\nt1\tb\nt2\tc\n"),
        ("algorithm", "bm25_k1.2.tsv", "text\tconcept\tscore\nt1\ta\t0.9\nt1\tz\t0.1\n"),
    ]:
        run_command("add", role, write_file(folder, name, content), "--store", folder / "evalgraph.store")
    return folder


@pytest.fixture
def small_store(small_original, tmp_path):
    """One expert and one algorithm, as files and in the default store of `command`."""
    shutil.copytree(small_original, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def ncit(write):
    return write("ncit.tsv", NCIT_TABLE)


@pytest.fixture(scope="session")
def rich_original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rich")
    rich_study(folder)
    return folder


@pytest.fixture
def rich(rich_original, tmp_path):
    """A copy of `rich_study`, beside its files."""
    shutil.copytree(rich_original, tmp_path, dirs_exist_ok=True)
    return Workspace.open(tmp_path / "rich.store")


@pytest.fixture(scope="session")
def worked(tmp_path_factory):
    return worked_case(tmp_path_factory.mktemp("worked"))


@pytest.fixture(scope="session")
def example_store(tmp_path_factory):
    """The example study on disk. Tests that change it must copy it."""
    path = tmp_path_factory.mktemp("example") / "example.store"
    Workspace.open(path).run(
        EXAMPLES / "algorithms/*.tsv",
        experts=EXAMPLES / "references/*.tsv",
        thesaurus=EXAMPLES / "thesaurus.ttl",
        texts=EXAMPLES / "texts.tsv",
    )
    return path


@pytest.fixture(scope="session")
def example(example_store):
    return Workspace.open(example_store).evaluate()


@pytest.fixture
def mock_server():
    """Starts servers on loopback. `reply(request)` gives status, headers and body; requests are recorded."""
    servers = []

    def start(reply):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
                server.requests.append(self)
                status, headers, body = reply(self)
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = do_PUT = do_DELETE = respond

            def log_message(self, *arguments):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def many_shares(monkeypatch):
    """Has even a small study counted in many shares. Gives the number of shares of each query."""
    numbers, shares_of = [], embedded.shares_of

    def counted(*arguments):
        numbers.append(len(shares := shares_of(*arguments)))
        return shares

    monkeypatch.setattr(embedded, "shares_of", counted)
    monkeypatch.setattr(embedded, "_LEAST_TO_SHARE", 0)
    monkeypatch.setattr(embedded, "TRIPLES_PER_SHARE", 40)
    monkeypatch.setattr(embedded.EmbeddedEngine, "annotations_per_query", 60)
    return numbers
