"""An endless loop piles nothing up on the host, or else ends at a bound that names its line."""

import gc
from pathlib import Path

import pytest
from support import plan_of, run

from emu.gc.objects import MOST_DEAD_FIELDS, Obj
from emu.kernel import bounds
from emu.kernel.ipc.requests import RequestStatus
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Timer
from emu.runs.machine import Machine

SCENARIO = """\
processes:
  app:
    threads:
      main: {{steps: [{before} {{repeat: {{while: 1, do: [{body}]}}}}]}}
      idle: {{start: manual, steps: []}}
      doomed: {{start: manual, steps: [assert: 0]}}
      {thread}
  child: {{start: manual, threads: {{main: {{steps: [new: Node]}}}}}}
classes: {{Node: {{refs: [next]}}, Wide: {{refs: [next, a, b, c, d, e, f, g, h, i]}}}}
procedures: {{f: {{steps: []}}}}
"""
DEAF_SERVER = "deaf: {steps: [{server.create: s}, sleep: 1000s]}"
CHILD = "{spawn: {process: child, suspended: true, as: h}}, resume: h, join: h, close: h"


def loop(body, before="", thread=""):
    """It is on line 4."""
    return SCENARIO.format(body=body, before=before, thread=thread)


@pytest.fixture
def low_bounds(monkeypatch):
    """Each is 20, so that the tests are quick."""
    check = bounds.Bounds.check
    monkeypatch.setattr(bounds.Bounds, "most", lambda self, bound: 20)
    monkeypatch.setattr(
        bounds.Bounds, "check", lambda self, bound, n: check(self, bound._replace(most=20), n)
    )


BOUNDED = {
    "`atexit` handlers": loop("atexit: f"),
    "logons": loop("logon: idle"),
    "heaps made": loop("{heap.create: {as: h}}, heap.close: h"),
    "threads that panicked": loop(
        "{spawn: {thread: doomed, as: h}}, {join: {thread: h, status: e}}, close: h"
    ),
    "findings": loop(f"{CHILD}, repeat: {{times: 100, do: []}}"),
    "unanswered messages": loop(
        "{connect: {server: s, as: s}}, {send: {session: s, async: true}}, close: s",
        "yield,",
        DEAF_SERVER,
    ),
    "collector pauses": loop("gc.collect, repeat: {times: 100, do: []}")
    + "config: {heap: {collector: mark_sweep}}",
    "accesses": loop("touch: {at: p, span: 8, count: 3}", "{alloc: {size: 8, as: p}},"),
    "heap operations": loop("churn: 1e15"),
}


@pytest.mark.parametrize("what", BOUNDED)
def test_a_pile_ends_the_run_and_names_the_line(low_bounds, what):
    summary = run(BOUNDED[what], set={"limits.steps": 10_000}).summary
    assert summary["end"] == "limit"
    assert summary["why"].startswith(f"reached the limit of 20 {what}")
    assert summary["why"].endswith("at line 6" if "panicked" in what else "at line 4")


def flat(*steps):
    return {"processes": {"app": {"layout": "flat", "threads": {"main": {"steps": list(steps)}}}}}


def test_a_trace_counts_only_when_its_step_is_repeated(low_bounds):
    Path("t").write_text("1 2 3 " * 10)
    replay = {"replay": {"file": str(Path("t").resolve()), "format": "pages"}}
    assert run(flat(replay, replay)).summary["end"] == "completed"
    assert "20 accesses" in run(flat({"repeat": {"while": 1, "do": [replay]}})).summary["why"]


@pytest.mark.parametrize(
    ("step", "limit"),
    [
        ("churn: 1e15", "1,000,000,000 heap operations"),
        ("touch: {at: p, span: 8, count: 1e15}", "10,000,000,000 accesses"),
    ],
)
def test_an_absurd_count_ends_the_run_at_once(step, limit):
    steps = f"[{{alloc: {{size: 8, as: p}}}}, {step}]"
    done = run(f"processes: {{app: {{threads: {{main: {{steps: {steps}}}}}}}}}")
    assert limit in done.summary["why"]
    assert done.metrics["cycles.total"] < 10**6


def test_a_background_thread_may_have_an_absurd_count():
    threads = "{main: {steps: [sleep: 5000]}, load: {steps: [touch: {span: 8, count: 1e15}]}}"
    scenario = f"processes: {{app: {{layout: flat, threads: {threads}}}}}"
    done = run(scenario + "\nconfig: {kernel: {timeslice: 1000}}")
    assert done.summary["end"] == "completed"


@pytest.mark.parametrize(("steps", "most"), [(5, 100_000), (10**9, 1_000_000), (None, 10**15)])
def test_bounds_grow_with_the_step_limit(steps, most):
    stops = []
    limits = bounds.Bounds(steps, stops.append)
    assert limits.check(bounds.FINDINGS, most)
    assert limits.check(bounds.FINDINGS, most + 1) == (steps is None) == (not stops)


def n_kept(kind, scenario, steps, **settings):
    """How many more of these the host holds, once the loop has reached its step limit."""

    def count():
        gc.collect()
        return sum(type(each) is kind for each in gc.get_objects())

    machine = Machine(plan_of(scenario, set={"limits.steps": steps, **settings}))
    before = count()
    assert "steps (limits.steps)" in machine.run()["why"]
    return count() - before


def test_cancelled_timers_are_dropped():
    body = "{timer.after: {timer: t, time: 1000s, as: r}}, request.cancel: r"
    assert n_kept(Timer, loop(body, "{timer.create: {as: t}},"), 45_000) < 7000  # of 15,000


def test_cancelled_logons_are_dropped():
    assert n_kept(RequestStatus, loop("{logon: {thread: idle, as: r}}, request.cancel: r"), 300) < 5


def test_ended_processes_and_their_collectors_are_dropped():
    assert n_kept(Process, loop(CHILD), 300, **{"heap.collector": "mark_sweep"}) < 5


def test_a_stale_pointer_keeps_only_so_many_freed_objects():
    body = "{new: {class: Wide, as: n}}, let: {n.next: last}, delete: last, let: {last: n}"
    assert n_kept(Obj, loop(body, "let: {last: 0},"), 20_000) < MOST_DEAD_FIELDS / 10 + 10


def test_empty_levels_of_marks_are_dropped():
    body = "heap.mark, {alloc: {size: 8, as: p}}, free: p"
    assert n_kept(set, loop(body), 4000) < 100


def test_a_collector_thread_keeps_its_account_over_its_process_lives():
    scenario = """
        config: {heap: {collector: mark_sweep}}
        processes:
          app: {threads: {main: {steps: [repeat: {times: 3, do: [spawn: child, join: child]}]}}}
          child: {threads: {main: {steps: [new: Node, gc.collect]}}}
        classes: {Node: {}}
    """
    done = run(scenario)
    threads = done.summary["threads"].values()
    assert sum(each["metrics"]["cycles.gc"] for each in threads) == done.metrics["cycles.gc"] > 0
    assert done.summary["heaps"]["child/gc"]["metrics"]["heap.allocs"] == 3
