"""The tutorial's commands run, and lead to the line and the cure that it names."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support import blocks

import emu

pytestmark = [pytest.mark.usefixtures("workshop"), pytest.mark.once]

DAYS = 100  # a tenth of the tutorial's, and still more pages than the TLB holds
N_READS = DAYS * 1024


def first(run, by, sort):
    row = emu.profile(run, by, sort)["rows"][0]
    return row["name"], row["metrics"][sort]


def test_the_tutorial_leads_to_the_line_that_misses_and_its_cure(cli):
    program, cure = blocks("tutorial.md", "c")
    program = program.replace("DAYS = 1000", f"DAYS = {DAYS}")
    Path("totals.c").write_text(program)
    Path("fixed.c").write_text(re.sub(r"void add_up.*?\n}\n", cure, program, flags=re.DOTALL))
    for line in re.findall(r"^\$ (.*)", "".join(blocks("tutorial.md", "console")), re.MULTILINE):
        name, *arguments = shlex.split(line)
        done = cli(*arguments) if name == "emu" else subprocess.run([name, *arguments])
        assert done.returncode == 0, (line, done.stderr)
    assert first("before", "line", "cycles.total")[0] == "totals.c:11"
    for metric in ("l1d.misses", "tlb.misses"):
        assert first("before", "allocation", metric) == ("totals.c:15", N_READS)
    assert first("after", "line", "l1d.misses") == ("fixed.c:11", pytest.approx(N_READS / 8, 0.05))
    assert first("after", "line", "tlb.misses") == ("fixed.c:11", pytest.approx(2 * DAYS, 0.05))
    before, after = (emu.load(run).metrics["time.nanoseconds"] for run in ("before", "after"))
    assert after < before
