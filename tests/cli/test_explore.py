"""`emu explore`."""

import json
import shlex
from pathlib import Path

import pytest

pytestmark = pytest.mark.once

COUNTER = """\
mutexes: [m]
params: {safe: 0}
procedures:
  add:
    steps:
      - repeat:
          times: 3
          do:
            - if: {cond: safe, then: [{lock: m}]}
            - let: {seen: total}
            - let: {total: seen + 1}
            - if: {cond: safe, then: [{unlock: m}]}
processes:
  app:
    globals: {total: 0}
    threads:
      main: {steps: [{join: adder}, {print: "{total}"}]}
      adder: {count: 2, steps: [{call: add}]}
expect: {output: ["6"]}
"""


def test_it_finds_a_race_that_a_plain_run_misses_and_each_command_reproduces_it(cli):
    Path("race.yaml").write_text(COUNTER)
    assert cli("run", "race.yaml").returncode == 0
    finished = cli("explore", "race.yaml", "--seeds", 16, "--json", "--jobs", 1)
    failures = json.loads(finished.stdout)["failures"]
    assert finished.returncode == 1
    assert failures
    for failure in failures[:3]:
        assert cli(*shlex.split(failure["command"])[1:]).returncode == 1
    assert (
        cli("explore", "race.yaml", "--seeds", 16, "--json", "--jobs", 2).stdout == finished.stdout
    )


def test_a_lock_cures_it(cli):
    Path("race.yaml").write_text(COUNTER)
    finished = cli("explore", "race.yaml", "--seeds", 16, "-p", "safe=1", "--jobs", 1)
    assert (finished.returncode, finished.stdout) == (0, "ok  race: 0 of 16 schedules failed\n")


def test_a_finding_fails_it_unless_it_is_expected(cli):
    arguments = ("explore", "lost_object", "--seeds", 2, "--jobs", 1, "--case")
    assert cli(*arguments, "no barrier").returncode == 0
    assert cli(*arguments, "yuasa", "-p", "barrier=none").returncode == 1


def test_a_deadlock_fails_it_unless_that_is_the_expected_end(cli):
    stuck = "semaphores: {s: 0}\nprocesses: {app: {threads: {main: {steps: [{wait: s}]}}}}\n"
    for expect, code in (("", 1), ("expect: {end: deadlock}", 0)):
        Path("s.yaml").write_text(stuck + expect)
        assert cli("explore", "s.yaml", "--seeds", 1).returncode == code


def test_out_keeps_the_run_that_failed(cli):
    Path("race.yaml").write_text(COUNTER)
    finished = cli("explore", "race.yaml", "--seeds", 8, "--seed", 3, "-o", "kept", "--json")
    first = json.loads(finished.stdout)["failures"][0]
    summary = json.loads(Path(first["folder"], "summary.json").read_text())
    assert (summary["ok"], summary["seed"]) == (False, first["seed"])
