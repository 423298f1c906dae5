import pytest
from studies import EXAMPLES


@pytest.fixture(scope="session")
def report(example, tmp_path_factory):
    return example.report(tmp_path_factory.mktemp("report") / "report.html", settings=EXAMPLES / "settings.tsv")
