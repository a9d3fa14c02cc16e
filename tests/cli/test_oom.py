"""`emu oom`, on pairs of wrong and right scenarios."""

import json
import shlex
from pathlib import Path

import pytest


def report(cli, *arguments):
    finished = cli("oom", *arguments, "--json")
    return finished.returncode, json.loads(finished.stdout)


def outcome(document):
    return {each["k"]: sorted(f["kind"] for f in each["findings"]) for each in document["failures"]}


@pytest.mark.parametrize(
    ("name", "attempts", "failures"),
    [
        ("orphaned_by_leave", 2, {2: ["leak"]}),
        ("orphaned_by_leave_fixed", 2, {}),
        ("one_phase_construction", 3, {2: ["leak"], 3: ["leak", "leak"]}),
        ("two_phase_construction", 3, {}),
        ("untyped_push", 3, {3: ["leak"]}),
        ("untyped_push_fixed", 3, {}),
        ("dangling_member", 3, {3: ["double_free", "leak", "panic"]}),
        ("dangling_member_fixed", 3, {}),
    ],
)
def test_pairs(cli, name, attempts, failures):
    code, document = report(cli, name, "--jobs", 1)
    assert (code, document["attempts"], outcome(document)) == (bool(failures), attempts, failures)


SWALLOWED = """\
processes:
  app:
    threads:
      main:
        steps:
          - alloc: {size: 8, as: optional, status: ignored}
          - free: optional
          - repeat:
              times: 3
              do:
                - alloc: {size: 8, as: a, status: e}
                - alloc: {size: 8, as: b, status: e}
                - if: {cond: b, then: [{free: a}, {free: b}]}
"""


@pytest.mark.once
def test_it_looks_past_a_swallowed_failure_and_its_command_reproduces_the_leak(cli):
    Path("my test.yaml").write_text(SWALLOWED)
    code, document = report(cli, "my test.yaml", "--jobs", 2, "-s", "heap.allocator=rheap")
    assert (code, outcome(document)) == (1, {3: ["leak"], 5: ["leak"], 7: ["leak"]})
    failure = document["failures"][0]
    again = json.loads(cli(*shlex.split(failure["command"])[1:], "--json").stdout)
    assert failure["line"] == 12
    assert [each for each in again["findings"] if each["kind"] == "leak"] == failure["findings"]


def test_failures_are_grouped_by_cause(cli):
    Path("s.yaml").write_text(SWALLOWED)
    shown = cli("oom", "s.yaml", "--jobs", 1).stdout
    assert "k = 3, 5, 7, failing the allocation at line 12" in shown
    assert shown.count("$ emu run s.yaml -s inject.fail_allocation=3") == 1


@pytest.mark.parametrize(("expect", "failures"), [("", {2: ["leak"]}), ("findings: [leak]", {})])
def test_a_leak_with_no_failure_counts_unless_it_is_expected(cli, expect, failures):
    steps = "[{alloc: {size: 8, status: e}}]"
    text = f"processes: {{app: {{threads: {{main: {{steps: {steps}}}}}}}}}\nexpect: {{{expect}}}"
    Path("s.yaml").write_text(text)
    assert outcome(report(cli, "s.yaml", "--jobs", 1)[1]) == failures


def test_the_growth_of_the_cleanup_stack_is_an_allocation_too(cli):
    pushes = "[{repeat: {times: 6, do: [{cleanup.push: null}]}}, {cleanup.pop: 6}]"
    Path("s.yaml").write_text(
        f"processes: {{app: {{kind: gui, threads: {{main: {{steps: {pushes}}}}}}}}}"
    )
    assert report(cli, "s.yaml", "--jobs", 1) == (0, {"ok": True, "attempts": 1, "failures": []})


@pytest.mark.once
def test_out_keeps_a_run_of_each_cause(cli):
    _, document = report(cli, "one_phase_construction", "-o", "kept", "--log", "heap.fail")
    assert len(document["failures"]) == 2
    for failure in document["failures"]:
        (event,) = map(json.loads, Path(failure["folder"], "events.jsonl").read_text().splitlines())
        assert (event["event"], event["line"]) == ("heap.fail", failure["line"])
    assert not Path("logs").exists()


CALLERS = """\
procedures:
  make: {steps: [{alloc: {size: 8, as: p, status: e}}, {return: p}]}
processes:
  app:
    threads:
      main:
        steps:
          - call: {procedure: make, as: a}
          - call: {procedure: make, as: b}
          - if: {cond: a and b, then: [{free: a}, {free: b}]}
"""


def test_leaks_from_one_helper_are_of_two_causes_if_it_had_two_callers(cli):
    Path("s.yaml").write_text(CALLERS)
    assert cli("oom", "s.yaml", "--jobs", 1).stdout.count("$ emu run") == 2
