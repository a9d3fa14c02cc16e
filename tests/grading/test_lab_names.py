import subprocess
import sys
from pathlib import Path

import pytest
from support import environment


@pytest.mark.once
@pytest.mark.parametrize("second", ["week2/lab.yaml", "week2/feedback.yaml"])
def test_labs_that_would_share_a_column_are_refused(second):
    for path in map(Path, ("week1/lab.yaml", second, "in/ann.yaml")):
        path.parent.mkdir()
        path.write_text("processes: {app: {threads: {main: {steps: []}}}}")
    grading = ["--emu-submissions", "in/*.yaml", "--emu-marks", "m.csv"]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-p",
            "emu.pytest_plugin",
            "week1/lab.yaml",
            second,
            *grading,
        ],
        env=environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"),
        capture_output=True,
        text=True,
    )
    assert f"{second}: the marks would have two columns" in done.stderr
