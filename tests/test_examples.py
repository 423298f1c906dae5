"""The example study can be made again."""

import subprocess
import sys

from studies import EXAMPLES


def test_the_examples_output_is_what_its_script_writes(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "annotate.py", tmp_path], check=True, capture_output=True)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert len(written) == 10
    assert written == {path.name: path.read_text() for path in EXAMPLES.glob("algorithms/*")}
