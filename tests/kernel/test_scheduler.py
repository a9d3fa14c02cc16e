"""Priorities, deadlocks, limits, several cores and jitter."""

import pytest
from support import one_thread, plan_of, run

from emu.runs.machine import Machine

MS = 400_000


@pytest.mark.parametrize(
    ("process", "levels"),
    [
        ("low", [1, 2, 3, 4, 5, 22]),
        ("background", [5, 6, 7, 8, 9, 22]),
        ("foreground", [10, 11, 12, 13, 14, 22]),
        ("high", [17, 18, 19, 20, 22, 23]),
        ("file_server", [15, 16, 21, 24, 25, 28]),
        ("real_time_server", [26, 27, 28, 29, 30, 31]),
    ],
)
def test_the_priority_table(process, levels):
    names = ["EPriorityMuchLess", "less", "Normal", "more", "much_more", "real_time"]
    steps = [
        step for name in names for step in ({"priority": name}, {"print": "{thread.priority}"})
    ]
    assert run(one_thread(steps, priority=process)).output == list(map(str, levels))


def test_relative_priorities_follow_the_process_and_absolute_ones_do_not():
    result = run("""
        processes:
          app:
            threads:
              main:
                steps:
                  - sleep: 500us
                  - process.priority: high
                  - priority: {priority: thread.priority - 12, thread: set}
                  - sleep: 1ms
              relative: {priority: less, steps: [{sleep: 1ms}, {print: "{thread.priority}"}]}
              absolute:
                priority: absolute_foreground
                steps: [{sleep: 1ms}, {print: "{thread.priority}"}]
              set: {steps: [{sleep: 1ms}, {print: "{thread.priority}"}]}
    """)
    printed = {event["thread"]: event["text"] for event in result.of("print")}
    assert printed == {"app/relative": "18", "app/absolute": "15", "app/set": "7"}


def test_a_deadlock_names_who_waits_for_what():
    result = run("""\
        mutexes: [a, b]
        semaphores: {never: 0}
        processes:
          app:
            threads:
              main: {steps: [{lock: a}, yield, {lock: b}]}
              other: {steps: [{lock: b}, {lock: a}]}
              waiter: {steps: [{wait: never}]}
              joiner: {steps: [{join: unborn}]}
              unborn: {start: manual}
              sleeper: {steps: [suspend]}
              server: {steps: [{server.create: s}, receive, receive]}
              client: {start: 1ms, steps: [{connect: {server: s, as: s}}, {send: s}]}
    """)
    assert (result.ok, result.summary["end"]) == (False, "deadlock")
    assert result.findings[0]["message"].split("; ") == [
        "app/main (line 6) waits for mutex b, held by app/other",
        "app/other (line 7) waits for mutex a, held by app/main",
        "app/waiter (line 8) waits for semaphore never",
        "app/joiner (line 9) waits for app/unborn to end, and it has not been started",
        "app/sleeper (line 11) waits for another thread to resume it",
        "app/server (line 12) waits for a message to server s",
        "app/client (line 13) waits for a reply from server s",
    ]


def test_a_limit_says_which_it_was_and_who_was_running():
    spinning = "processes: {app: {threads: {main: {steps: [{repeat: {while: 1, do: []}}]}}}}"
    for key, value in [("limits.time", 9000), ("limits.steps", 50)]:
        result = run(spinning, set={key: value})
        assert (result.ok, result.summary["end"]) == (False, "limit")
        assert result.summary["why"].endswith(f"({key}) while app/main was at line 1")


def test_a_timer_that_was_cancelled_does_not_lengthen_the_run():
    steps = [{"timer.create": {"as": "t"}}, {"timer.after": {"timer": "t", "time": "1h"}}]
    assert run(one_thread(steps)).metrics["cycles.total"] < MS


def test_an_hour_of_idling_is_a_few_events():
    result = run(one_thread([{"sleep": "1h"}], layout="flat"))
    assert result.metrics["cycles.idle"] == 3_600_000 * MS - 200  # less the switch to null
    assert len(result.events) < 20


def test_inheritance_stops_after_ten_holders():
    """Thread i holds mutex i and waits for mutex i - 1. The last is urgent."""
    threads = {"t0": {"steps": [{"lock": "m0"}, {"sleep": "20ms"}, {"print": "{thread.priority}"}]}}

    def level_of_the_first(n):
        for i in range(1, n + 1):
            steps = [{"lock": f"m{i}"}, {"lock": f"m{i - 1}"}]
            threads[f"t{i}"] = {"start": f"{i}ms", "priority": 30 if i == n else 12, "steps": steps}
        mutexes = [f"m{i}" for i in range(n + 1)]
        return run({"mutexes": mutexes, "processes": {"app": {"threads": threads}}}).output

    assert (level_of_the_first(10), level_of_the_first(11)) == (["30"], ["12"])


def test_a_waiter_that_is_suspended_or_killed_lends_nothing():
    result = run("""
        mutexes: [m]
        processes:
          app:
            threads:
              main:
                steps:
                  - lock: m
                  - spawn: urgent
                  - print: "{thread.priority}"
                  - suspend: urgent
                  - print: "{thread.priority}"
                  - resume: urgent
                  - print: "{thread.priority}"
                  - kill: urgent
                  - print: "{thread.priority}"
              urgent: {priority: 30, steps: [{lock: m}]}
    """)
    assert result.output == ["30", "12", "30", "12"]


def test_the_best_threads_have_the_cores():
    result = run("""
        config: {cpu: {cores: 2}}
        procedures:
          work: {steps: [{compute: 10ms}, {print: "{thread.priority} at {now / 1ms}"}]}
        processes:
          app:
            layout: flat
            threads:
              main: {priority: 40, steps: [{sleep: 50ms}]}
              middle: {priority: 12, steps: [{call: work}]}
              low: {priority: 10, steps: [{call: work}]}
              high: {priority: 14, start: 4ms, steps: [{call: work}]}
    """)
    assert result.output == ["12 at 10", "14 at 14", "10 at 16"]


@pytest.mark.parametrize("cores", [2, 3])
def test_a_thread_never_runs_before_the_signal_that_woke_it(cores):
    scenario = """
        semaphores: {ping: 0, pong: 0}
        processes:
          app:
            layout: flat
            globals: {sent: 0}
            threads:
              main:
                steps:
                  - repeat:
                      times: 30
                      do:
                        - compute: random(5000, 8000)  # so that the other is waiting by now
                        - let: {sent: now}
                        - signal: ping
                        - wait: pong
              busy: {priority: 5, count: 3, steps: [{compute: 1ms}]}
              woken:
                priority: 20
                steps:
                  - repeat: {times: 30, do: [{wait: ping}, {assert: now >= sent}, {signal: pong}]}
    """
    run(scenario, set={"cpu.cores": cores}).assert_ok()


@pytest.mark.parametrize(("cores", "shootdowns"), [(1, 0), (3, 2)])
def test_shrinking_a_chunk_shoots_down_each_core_that_cached_it(cores, shootdowns):
    result = run(
        """
        processes:
          app:
            globals: {base: 0}
            threads:
              main:
                priority: more
                steps:
                  - chunk.create: {size: 4KiB, as: c}
                  - let: {base: c.base}
                  - spawn: reader
                  - compute: 2ms
                  - chunk.adjust: {chunk: c, size: 0}
                  - print: shrunk
                  - join: reader
              reader: {count: 2, steps: [{read: base}, {compute: 5ms}, {read: base}]}
        """,
        set={"cpu.cores": cores},
    )
    assert sum(event["line"] == 13 for event in result.of("tlb.shootdown")) == shootdowns
    assert result.exit("app/reader.0") == result.exit("app/reader.1") == ("panic", 3, "KERN-EXEC")


RACE = """
    mutexes: [m]
    processes:
      app:
        globals: {total: 0}
        threads:
          main: {steps: [{join: adder}, {print: "{total}"}]}
          adder:
            count: 3
            steps:
              - print: "{replica}"
              - repeat:
                  times: 4
                  do: [LOCK {let: {x: total}}, {let: {total: x + 1}}, UNLOCK {compute: 900}]
"""


@pytest.mark.parametrize("cores", [1, 2, 4])
def test_jitter_varies_the_schedule_and_finds_a_race_that_a_mutex_cures(cores):
    def outputs(scenario, jitter, n_seeds):
        keys = {"cpu.cores": cores, "kernel.jitter": jitter}
        return [run(scenario, set=keys, seed=seed).assert_ok().output for seed in range(n_seeds)]

    racy = RACE.replace("UNLOCK", "").replace("LOCK", "")
    locked = RACE.replace("UNLOCK", "{unlock: m},").replace("LOCK", "{lock: m},")
    calm = outputs(racy, 0, 2)
    assert calm[0] == calm[1]
    shaken = outputs(racy, 100, 12)
    assert len({tuple(output[:3]) for output in shaken}) > 1
    assert len({output[3] for output in shaken}) > 1
    assert {output[3] for output in outputs(locked, 100, 6)} == {"12"}


@pytest.mark.parametrize(
    ("waiting", "last", "end"),
    [
        ("receive", "yield", "completed"),
        ("{receive: {async: true}}, request.wait", "yield", "completed"),
        ("{receive: {async: true, as: r}}, request.wait: r", "yield", "completed"),
        ("{receive: {async: true}}, request.create: {as: r}, request.wait: r", "yield", "deadlock"),
        ("receive", "join: files", "deadlock"),
    ],
)
def test_a_server_that_has_run_out_of_clients_is_no_deadlock(waiting, last, end):
    server = f"[server.create: s, receive: {{as: m}}, complete: m, {waiting}]"
    client = f"[connect: {{server: s, as: s}}, send: s, {last}]"
    result = run(f"""
        processes:
          files: {{threads: {{main: {{steps: {server}}}}}}}
          app: {{start: 1ms, threads: {{main: {{steps: {client}}}}}}}
    """)
    assert (result.summary["end"], result.ok) == (end, end == "completed")
    assert result.exit("files/main")[0] == "pending"


def critical_sections(cores, inside, outside, times=30):
    loop = [{"lock": "m"}, *inside, {"unlock": "m"}, {"compute": outside}]
    threads = {"w": {"count": 4, "steps": [{"repeat": {"times": times, "do": loop}}]}}
    scenario = {"mutexes": ["m"], "processes": {"app": {"threads": threads}}}
    return run(scenario, set={"cpu.cores": cores})


@pytest.mark.parametrize(("work", "outside"), [(900, 0), (20, 100), (20, 333)])
def test_two_cores_are_never_inside_a_critical_section_at_once(work, outside):
    result = critical_sections(4, [{"print": "in"}, {"compute": work}, {"print": "out"}], outside)
    cycles = [event["cycle"] for event in result.of("print")]
    assert (result.output, cycles) == (["in", "out"] * 120, sorted(cycles))
    assert result.metrics["cycles.total"] > 120 * work


def test_short_critical_sections_are_quicker_on_four_cores_than_on_two():
    two, four = (critical_sections(n, [{"compute": 20}], 100, 400).metrics for n in (2, 4))
    assert two["cycles.total"] > 2 * four["cycles.total"]  # on two, each unlock costs a switch


@pytest.mark.parametrize("delay", [1, 500, 900, 1001])
def test_a_flag_is_seen_just_after_it_is_set(delay):
    result = run(f"""
        config: {{cpu: {{cores: 2}}}}
        processes:
          app:
            layout: flat
            globals: {{flag: 0}}
            threads:
              main:
                steps:
                  - compute: 10000 - now
                  - repeat: {{while: flag == 0, do: [{{compute: 1}}]}}
                  - print: "{{now - flag}}"
              writer: {{steps: [{{compute: 10000 + {delay} - now}}, {{let: {{flag: now}}}}]}}
    """)
    assert 0 <= int(result.output[0]) <= 2  # a round of the loop is 2 cycles


def test_long_computations_on_several_cores_are_a_few_turns():
    threads = {"w": {"count": 4, "steps": [{"compute": "1s"}]}}
    scenario = {"processes": {"app": {"threads": threads}}}
    result = run(scenario, set={"cpu.cores": 4, "kernel.timeslice": "1h"})
    assert result.metrics["cycles.total"] // MS == 1000
    assert result.kernel.simulation.n_turns < 1000


@pytest.mark.parametrize("step_cycles", [0, 1])
def test_a_thread_whose_work_ends_with_its_slice_does_not_wait_for_another(step_cycles):
    def job(cycles):
        steps = [{"compute": cycles - step_cycles}]
        return {"layout": "flat", "threads": {"main": {"steps": steps}}}

    free = {"switch_cycles": 0, "call_cycles": 0, "request_cycles": 0}
    config = {"cpu": {"step_cycles": step_cycles}, "kernel": {"timeslice": 4, **free}}
    result = run({"config": config, "processes": {"a": job(4), "b": job(8), "c": job(8)}})
    assert [event["cycle"] for event in result.of("thread.exit")] == [4, 16, 20]


def with_device(steps, device, cores):
    """The summary of a run that has `device(env, signal)` as a SimPy process."""
    scenario = {"semaphores": {"irq": 0}, **one_thread(steps, layout="flat")}
    machine = Machine(plan_of(scenario, set={"cpu.cores": cores}))
    kernel, env = machine.kernel, machine.kernel.simulation.env
    kernel.simulation.most_idle_events = 100
    env.process(device(env, lambda: kernel.lifecycle.declared["irq"].signal(1)))
    return machine.run()


@pytest.mark.parametrize("cores", [1, 2])
def test_a_simpy_process_wakes_a_thread_and_does_not_outlive_it(cores):
    def device(env, signal):
        while True:
            yield env.timeout(50_000)
            signal()

    summary = with_device([{"wait": "irq"}, {"print": "{now}"}] * 2, device, cores)
    # A switch takes 200 cycles, and the `print` 1.
    assert (summary["end"], summary["output"]) == ("completed", ["50201", "100201"])
    assert summary["metrics"]["cycles.total"] < 150_000


@pytest.mark.parametrize("n_events", [1, 10**18])
def test_a_simpy_process_that_wakes_no_one_ends_in_a_deadlock(n_events):
    def device(env, signal):
        for _ in range(n_events):
            yield env.timeout(50_000)

    assert with_device([{"wait": "irq"}], device, 1)["end"] == "deadlock"


@pytest.mark.parametrize("cores", [1, 2])
def test_a_simpy_process_acts_at_its_own_time_while_a_thread_computes(cores):
    def device(env, signal):
        yield env.timeout(50_000)
        signal()

    polled = {"wait": {"semaphore": "irq", "timeout": 1, "status": "e"}}
    for cycles, status in [(48_000, "-33"), (50_000, "0")]:
        steps = [{"compute": f"{cycles} - now"}, polled, {"print": "{e}"}]
        assert with_device(steps, device, cores)["output"] == [status]


def test_a_pause_comes_at_the_cycle_asked_for():
    kernel = Machine(plan := plan_of(one_thread([{"compute": "1s"}], layout="flat"))).kernel
    kernel.boot(plan.images)
    for cycle in (5000, 5001, 7 * MS):
        kernel.simulation.pause_at(cycle)
        assert kernel.simulation.advance()
        assert kernel.simulation.env.now == kernel.scheduler.now() == cycle
    assert not kernel.simulation.advance()
