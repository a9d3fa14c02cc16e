"""Each limit that the manual states, from the command line and under caps on memory and time."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import environment, one_thread, refusal

import emu
from emu.base import yaml_reader

STEPS = "processes:\n app:\n  layout: flat\n  threads:\n   main:\n    steps:\n"


def doubling(first, times):
    lines = [f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]" for i in range(times)]
    return "\n".join([f"a0: &a0 {first}", *lines])


def steps(*lines):
    """The first is on line 7."""
    return STEPS + "".join(f"    - {line}\n" for line in lines)


def capped_run(scenario, *options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    Path("s.yaml").write_text(scenario)
    return subprocess.run(
        [sys.executable, "-m", "emu", "run", "s.yaml", *options],
        env=environment(),
        capture_output=True,
        text=True,
        preexec_fn=cap,
    )


REFUSALS = {
    "file": (lambda: "#" * (33 << 20), "the file is over 32 MiB"),
    "nesting": (lambda: "[" * 900 + "]" * 900, "nesting is over 100 levels deep"),
    "values": (lambda: doubling("[x, x]", 60), "over 2,000,000 values, counting each use"),
    "text": (lambda: doubling("x" * 10_000, 15), "over 32 MiB, counting each use of an alias"),
    "expression": (lambda: steps("compute: 1" + "+1" * 10**6), "may have 400 parts"),
    "threads": (
        lambda: "processes: {p: {threads: {a: {count: 20000}, b: {}}}}",
        "a scenario may have 20,000 threads",
    ),
    "tlbs": (
        lambda: "config: {cpu: {cores: 64}, mmu: {tlb: {entries: 1M}}}\n" + steps("yield"),
        "and the most is 8,388,608",
    ),
}


@pytest.mark.once
@pytest.mark.parametrize("limit", REFUSALS)
def test_input_past_a_limit_is_refused(limit):
    scenario, message = REFUSALS[limit]
    done = capped_run(scenario())
    assert (done.returncode, done.stderr[:7]) == (2, "s.yaml:")
    assert message in done.stderr
    assert not Path("logs").exists()


ENDINGS = {
    "a loop that takes no time": (
        steps("repeat: {while: 1, do: []}")
        + "config: {cpu: {step_cycles: 0}, limits: {steps: 1e5}}",
        "100,000 steps (limits.steps) while app/main was at line 7",
    ),
    "one long step": (
        steps("touch: {span: 4K, count: 1e15}") + "config: {limits: {time: 1ms}}",
        "(limits.time) while app/main was at line 7",
    ),
    "the end of time": (steps("repeat: {while: 1, do: [sleep: 2 ** 59]}"), "the time limit"),
    "output": (steps("repeat: {while: 1, do: [print: x]}"), "1,000,000 lines of output"),
    "calls": (
        steps("call: f") + "procedures: {f: {steps: [call: f]}}",
        "calls are nested over 2,000,000 deep",
    ),
    "an access": (steps("read: {at: 0, size: 17MiB}"), "SCENARIO 1"),
    "a number": (
        steps("let: {n: 2}", "repeat: {while: 1, do: [let: {n: n * n}]}"),
        "wider than 128 bits",
    ),
}


@pytest.mark.once
@pytest.mark.parametrize("what", ENDINGS)
def test_a_run_ends_at_a_limit(what):
    scenario, message = ENDINGS[what]
    done = capped_run(scenario)
    assert (done.returncode, done.stderr) == (1, "")
    assert message in done.stdout


def test_the_deepest_nesting_that_is_allowed_runs():
    nested = [{"compute": "-" * 398 + "1"}]
    for _ in range((yaml_reader.MAX_DEPTH - 7) // 3):
        nested = [{"if": {"cond": 1, "then": nested}}]
    assert emu.run(one_thread(nested)).ok
    deeper = one_thread([{"if": {"cond": 1, "then": nested}}])
    assert "nesting is over" in refusal(yaml.dump(deeper))
