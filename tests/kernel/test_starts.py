"""Threads and processes that have yet to start."""

import pytest
from support import run

KILLED = ("kill", 7, "Kill")


def test_resume_starts_a_manual_thread_and_suspensions_count_from_one():
    result = run("""
        processes:
          app:
            threads:
              main:
                steps:
                  - repeat: {times: 2, do: [suspend: t]}
                  - repeat: {times: 3, as: i, do: [print: "{i}", resume: t]}
                  - resume: other
                  - join: other
              t: {start: manual, priority: more, steps: [print: t]}
          other: {start: manual, threads: {main: {steps: [print: other]}}}
    """).assert_ok()
    assert result.output == ["0", "1", "2", "t", "other"]


def test_a_thread_waiting_for_its_start_ends_with_its_process():
    result = run("""
        processes:
          app:
            threads:
              main: {steps: [exit: 7]}
              late: {start: 5ms, steps: [print: late]}
          watcher: {threads: {main: {steps: [join: {thread: app/late, as: r}, print: "{r}"]}}}
    """).assert_ok()
    assert result.output == ["7"]
    assert result.exit("app/late") == KILLED
    assert [(f["kind"], f["thread"]) for f in result.findings] == [("killed_at_exit", "app/late")]


def test_a_thread_waiting_for_its_start_can_be_killed():
    result = run("""
        processes:
          app:
            threads:
              main: {steps: [kill: {thread: late, reason: 7}, join: late, sleep: 10ms]}
              late: {start: 5ms, steps: [print: late]}
    """).assert_ok()
    assert (result.output, result.findings, result.exit("app/late")) == ([], [], KILLED)


def test_the_start_of_an_only_thread_is_that_of_its_process():
    result = run("""
        processes:
          app: {threads: {main: {steps: [sleep: 9ms, spawn: manual/main, join: manual/main]}}}
          timed: {threads: {main: {start: 5ms, steps: [print: "timed {now / 1ms}"]}}}
          manual: {threads: {main: {start: manual, steps: [print: "manual {now / 1ms}"]}}}
    """).assert_ok()
    assert result.output == ["timed 5", "manual 9"]


@pytest.mark.parametrize(("keeps", "ok"), [(", as: code", True), ("", False)])
def test_a_thread_with_no_heap_fails_the_run_unless_its_code_is_kept(keeps, ok):
    result = run(f"""
        processes:
          app:
            threads:
              main: {{steps: [spawn: big, join: {{thread: big{keeps}}}]}}
              big: {{heap: {{min: 200MiB, max: 200MiB}}}}
    """)
    assert (result.ok, result.exit("app/big")) == (ok, ("kill", -4, "Kill"))


def test_a_main_thread_can_start_after_the_others_and_share_their_heap():
    result = run("""
        processes:
          app:
            threads:
              late:
                start: 5ms
                heap: {share: early}
                steps: [print: "late {now / 1ms} {heap.count}"]
              early: {steps: [alloc: 8, print: "early {now / 1ms}", sleep: 6ms]}
    """).assert_ok()
    assert result.output == ["early 0", "late 5 1"]


def test_the_run_does_not_wait_for_the_start_of_a_main_thread_that_was_killed():
    result = run("""
        processes:
          app: {threads: {main: {start: 1s, steps: [print: late]}, other: {steps: [kill: main]}}}
    """).assert_ok()
    assert result.output == []
    assert result.metrics["cycles.idle"] == 0


def test_a_process_lives_until_the_last_replica_of_its_main_thread_has_ended():
    result = run("""
        processes:
          app:
            threads:
              worker: {count: 3, steps: [sleep: (replica + 1) * 1ms, print: "{replica}"]}
              helper: {steps: [sleep: 1s, print: unreached]}
    """).assert_ok()
    assert result.output == ["0", "1", "2"]
    assert [(f["kind"], f["thread"]) for f in result.findings] == [("killed_at_exit", "app/helper")]
