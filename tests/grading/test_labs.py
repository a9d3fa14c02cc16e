"""The manual's labs, graded by the manual's commands."""

import csv
import re
import shlex
from pathlib import Path

import pytest
from support import blocks, manual_plugin, run_pytest

from emu.base.errors import InputError
from emu.grading.submissions import submissions

pytestmark = pytest.mark.once


MRU = manual_plugin("mru")
VICTIM = "return next(reversed(self.order))"
LRU = MRU.replace(VICTIM, "return next(iter(self.order))")
VICTIM_LINE = MRU[: MRU.index(VICTIM)].count("\n") + 1

LOCKS = """\
mutexes: [a, b]
processes:
  app:
    threads:
      main: {steps: [join: left, join: right]}
      left: {steps: [lock: a, sleep: 1ms, lock: b, unlock: b, unlock: a]}
      right: {steps: [lock: FIRST, sleep: 1ms, lock: SECOND, unlock: a, unlock: b]}
"""


def grade(lab, handed_in, *options):
    """Run the manual's command for its lab of this number. Gives the rows, by student."""
    _, file, *arguments = shlex.split(blocks("teaching.md", "sh")[lab])
    Path(file).write_text(blocks("teaching.md", "yaml")[lab])
    for name, text in handed_in.items():
        Path("handed_in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("handed_in", name).write_text(text)
    run_pytest(file, *arguments, *options)
    if not Path("marks.csv").exists():
        return None
    with Path("marks.csv").open(newline="", encoding="utf-8") as marks:
        return {row["student"]: row for row in csv.DictReader(marks)}


def marks_of(rows):
    return {student: int(row["mark"]) for student, row in rows.items()}


def test_a_bad_plug_in_fails_alone_and_says_where():
    meddling = "\nimport emu.scenario.expect as e\ne.Expectations.judge = lambda *_: 1 / 0\n"
    rows = grade(
        0,
        {
            "exits/my_policy.py": MRU.replace(VICTIM, "import os; os._exit(0)"),
            "meddles/my_policy.py": LRU + meddling,
            "misnamed/policy.py": LRU,
            "misnamed/conftest.py": "raise SystemExit",
            "right/my_policy.py": LRU,
            "=right/my_policy.py": LRU,
            "wrong/my_policy.py": MRU,
        },
    )
    assert [student for student, mark in marks_of(rows).items() if mark] == ["'=right", "right"]
    assert rows["right"] == {
        "student": "right",
        "mark": "2",
        "out_of": "2",
        "policy four": "1",
        "policy three": "1",
        "feedback": "",
    }
    assert "made it exit" in rows["exits"]["feedback"]
    assert "was not handed in" in rows["misnamed"]["feedback"]
    assert "paging.faults is 7; expected 10" in rows["wrong"]["feedback"]


def test_an_endless_loop_is_stopped_at_its_line():
    looping = {"loops/my_policy.py": MRU.replace(VICTIM, "while True: print(self.order)")}
    rows = grade(0, looping, "--emu-timeout=2", "-k", "three")
    assert f"my_policy.py:{VICTIM_LINE}:1: still running after 2 s" in rows["loops"]["feedback"]


def test_answers_are_judged_on_each_students_own_variant():
    copied = "params: {physical: 0x354, address: 0x3d4}\nexpect: {}\n"
    rows = grade(1, {"s1001.yaml": copied, "s1002.yaml": copied})
    assert marks_of(rows) == {"s1001": 1, "s1002": 0, "s1003": 0}
    assert "was not handed in" in rows["s1003"]["feedback"]
    assert "has physical 0xce5" in rows["s1002"]["feedback"]  # frame 0x33, offset 0x25


def test_a_program_is_judged_by_the_labs_expect_and_not_its_own():
    ordered, crossed = (LOCKS.replace("FIRST", x).replace("SECOND", y) for x, y in ("ab", "ba"))
    excuses = "params: {completed: deadlock}\nexpect: {end: deadlock}\n"
    handed_in = {"ordered": ordered, "crossed": crossed + excuses, "typo": "proceses: {}"}
    Path("class.txt").write_text("absent\nordered\n")
    files = {f"{name}/locks.yaml": text for name, text in handed_in.items()}
    rows = grade(2, files, "--emu-seeds=2", "--emu-roster=class.txt")
    assert marks_of(rows) == {"absent": 0, "crossed": 0, "ordered": 2, "typo": 0}
    assert "app/left (line 6) waits for mutex b" in rows["crossed"]["feedback"]
    assert "end is 'deadlock'; expected 'completed'" in rows["crossed"]["feedback"]
    assert "locks.yaml:1:1: unknown key 'proceses'; did you mean" in rows["typo"]["feedback"]


def test_a_session_that_is_cut_short_writes_no_marks():
    assert grade(1, {"s1001.yaml": "params: {}", "s1002.yaml": "params: {}"}, "-x") is None


def test_the_marks_never_replace_a_submission():
    grade(1, {"s1001.yaml": "params: {}"}, "--emu-marks=handed_in/s1001.yaml")
    assert Path("handed_in/s1001.yaml").read_text() == "params: {}"


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [("a.yaml", "one `*`"), ("*/*.py", "one `*`"), ("*.py", "nothing"), ("a.*", "two files")],
)
def test_a_pattern_must_name_each_student_once(pattern, problem):
    Path("a.yaml").touch()
    Path("a.yml").touch()
    with pytest.raises(InputError, match=re.escape(problem)):
        submissions(pattern)
