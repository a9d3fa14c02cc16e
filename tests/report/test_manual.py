"""The commands in the tutorial and in the page on sweeps."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.once

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def obey(cli, line):
    program, *arguments = shlex.split(line)
    if program != "emu":
        return subprocess.run([program, *arguments], check=True, capture_output=True, text=True)
    done = cli(*arguments)
    assert done.returncode == 0, (line, done.stdout, done.stderr)
    assert done.stdout, line
    return done


@pytest.mark.skipif(not all(map(shutil.which, ("cc", "valgrind"))), reason="needs cc and valgrind")
def test_the_tutorial_leads_to_the_choice_that_it_names(cli):
    Path("columns.c").write_text(blocks("tutorial.md", "c")[0])
    for line in re.findall(r"^\$ (.*)", "".join(blocks("tutorial.md", "console")), re.M):
        obey(cli, line)
    rows = [json.loads(line)["row"] for line in Path("choice/cells.jsonl").read_text().splitlines()]
    metrics = {tuple(row["set"].values()): row["metrics"] for row in rows}
    for (page_size, entries), each in metrics.items():
        covered = page_size * entries >= 768 * 1024
        assert (each["tlb.misses"] < 10_000) == covered  # or else one for each page of each column
    assert metrics[4096, 256]["memory.peak_bytes"] < metrics[16384, 64]["memory.peak_bytes"]
    assert "curve-chart" in Path("choice.html").read_text("utf-8")


def test_the_examples_of_sweeps_reports_and_exports_run(cli):
    for line in "".join(blocks("sweeps.md", "sh")).splitlines():
        obey(cli, line)
    names = {}
    exec(blocks("sweeps.md", "python")[0], names)
    assert (names["cells"].height, names["points"].height) == (16, 8)
