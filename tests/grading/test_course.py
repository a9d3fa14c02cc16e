"""The ready labs, as `emu init` copies them."""

import csv
import re
import shlex
from pathlib import Path

import pytest
from support import run_pytest

from emu.base.bundled import labs
from emu.grading.verdict import grade
from emu.runs.plan import each_case
from emu.runs.request import Request, scenario_workload

pytestmark = pytest.mark.once

# For each lab: a slip that students make, as a change to the solution, and the tests that catch it.
SLIPS = {
    "scheduling": (
        "self.burst_left(ready) < self.burst_left(running)",
        "False",
        ["preempts", "wakes from I/O"],
    ),
    "translation": ("0x0a 0x06  #", "0x0a 0x02 0x06  #", ["missed_pages"]),  # FIFO, not LRU
    "replacement": (
        "while self.residents",
        "if self.residents",  # the hand moves on once at most
        ["all referenced", "second chance", "the hand stays", "not LRU", "a page in constant use"],
    ),
    "caches": ("min(left + 8, n)", "left + 8", ["correct", "ragged edge"]),
    "copy_on_write": ("parent_copies: 0", "parent_copies: 2", ["parent_copies"]),
    "malloc": ("[cell, *below]", "[cell]", ["merges below"]),
    "leaks": ("      - free: node[1]\n", "", ["rename", "all together"]),
    "collectors": ("grey.append(child)", "pass", ["list", "live cycle", "shared", "long list"]),
}


def failed(submission):
    cases = each_case(Request(scenario_workload("grader.yaml")))
    return [case.case for case in cases if grade(case, submission).failure is not None]


def commands(program):
    code = "".join(re.findall(r"```sh\n(.*?)```", Path("handout.md").read_text("utf-8"), re.S))
    return [shlex.split(line) for line in re.findall(rf"^{program} (.*)", code, re.M)]


@pytest.fixture
def copy(cli, monkeypatch):
    def copy_and_enter(name):
        assert cli("init", "--lab", name, "--solution").returncode == 0
        monkeypatch.chdir(name)
        (solution,) = Path("solution").iterdir()
        return solution

    return copy_and_enter


@pytest.mark.parametrize("name", labs())
def test_the_solution_earns_full_marks_and_a_slip_does_not(copy, name):
    solution = copy(name)
    assert failed(solution) == []
    right, wrong, caught_by = SLIPS[name]
    Path(solution.name).write_text(solution.read_text().replace(right, wrong))
    assert failed(Path(solution.name)) == caught_by


@pytest.mark.parametrize("name", labs())
def test_the_handouts_commands_run_on_the_starter(cli, copy, name):
    solution = copy(name)
    assert commands("emu")
    for command in commands("emu"):
        done = cli(*command)
        assert (done.returncode in (0, 1), bool(done.stdout)) == (True, True), done.stderr
    assert f"starter/*{solution.suffix}" in commands("pytest")[0]
    assert Path("starter", solution.name).is_file()


def test_a_scheduler_whose_equals_preempt_each_other_still_ends(copy):
    solution = copy("scheduling")
    solution.write_text(solution.read_text().replace(" < ", " <= "))
    assert failed(solution) == []  # the preempted thread keeps its place, and so is chosen again


def test_a_handouts_check_can_hide_the_answers(copy):
    copy("translation")
    Path("starter/answers.yaml").write_text("params: {first: 0x111, missed_pages: 2, cycles: 11}")
    printed = run_pytest(*commands("pytest")[0], "--emu-marks=marks.csv")
    with open("marks.csv", newline="") as marks:
        (starter,) = csv.DictReader(marks)
    assert (starter["mark"], starter["out_of"]) == ("1", "5")
    assert "grader missed_pages: expectation failed at line" in starter["feedback"]
    assert not re.search("0xce5|0x1b", printed + starter["feedback"])


def test_init_keeps_the_solution_back_and_overwrites_nothing(cli):
    assert cli("init", "week3", "--lab", "copy-on-write").returncode == 0
    files = {path.relative_to("week3").as_posix() for path in Path("week3").rglob("*.*")}
    assert files == {"handout.md", "grader.yaml", "starter/answers.yaml"}
    assert cli("init", "week3", "--lab", "malloc").returncode == 2
    assert not Path("week3/starter/my_allocator.py").exists()
    assert "did you mean 'caches'" in cli("init", "--lab", "cache").stderr
    assert "--lab NAME" in cli("init", "--from", "malloc").stderr
    assert "--lab NAME" in cli("init", "--solution").stderr
