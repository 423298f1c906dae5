"""The example study can be made again."""

import subprocess
import sys

import pytest
from studies import EXAMPLES


@pytest.mark.parametrize(
    ("script", "folder", "count"), [("annotate.py", "algorithms", 10), ("tag_mentions.py", "mentions/algorithms", 3)]
)
def test_the_examples_output_is_what_its_script_writes(script, folder, count, tmp_path):
    subprocess.run([sys.executable, EXAMPLES / script, tmp_path], check=True, capture_output=True)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert len(written) == count
    assert written == {path.name: path.read_text() for path in EXAMPLES.glob(f"{folder}/*")}
