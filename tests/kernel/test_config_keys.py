"""Each key of the cpu, memory, kernel and limits sections changes a run, as its rule says."""

import pytest
from support import one_thread, refusal, run

from emu.config.schema import Config

MS = 400_000  # cycles, at the default clock

TWO_PROCESSES = """
    processes:
      p: {threads: {main: {steps: [{spawn: q}, {join: q}]}}}
      q: {threads: {main: {}}}
"""
TWO_WORKERS = """
    processes:
      app:
        layout: flat
        threads:
          main: {steps: [{join: worker}]}
          worker: {count: 2, steps: [{repeat: {times: 5, do: [{compute: 2ms}]}}]}
"""
INVERSION = """
    mutexes: [m]
    processes:
      app:
        threads:
          low: {priority: 5, steps: [{lock: m}, {compute: 2ms}, {return: thread.priority}]}
          high: {priority: 9, start: 1ms, steps: [{lock: m}]}
"""
INTERLEAVED = """
    processes:
      app:
        layout: flat
        threads:
          main: {steps: [{join: worker}]}
          worker:
            count: 2
            steps: [{repeat: {times: 40, do: [{compute: 100}, {print: "{replica}"}]}}]
"""


def flat(*steps):
    return one_thread(steps, layout="flat")


def metric(name):
    return lambda result: result.metrics[name]


def reason(result):
    return next(iter(result.summary["threads"].values()))["exit"]["reason"]


def status_of(step, **arguments):
    return one_thread([{step: {**arguments, "status": "e"}}, {"return": "e"}])


def longest_streak(result):
    text = "".join(result.output)
    return max(map(len, text.replace("01", "0 1").replace("10", "1 0").split()))


ENERGY = metric("energy.microjoules")
# By key: a scenario, what to measure, and two values of the key.
# Then either what the second adds to the measure, or a pair of the two measures.
KEYS = {
    "cpu.clock": (flat({"compute": "1ms"}), metric("cycles.compute"), "1MHz", "3MHz", 2000),
    "cpu.cores": (TWO_WORKERS, lambda r: r.metrics["cycles.total"] // MS, 1, 2, (20, 10)),
    "cpu.step_cycles": (flat("yield", "yield", "yield"), metric("cycles.compute"), 1, 8, 21),
    "cpu.active_power": (flat({"compute": "1s"}), lambda r: ENERGY(r) // 1000, "1W", "1.5W", 500),
    "cpu.idle_power": (flat({"sleep": "1h"}), lambda r: round(ENERGY(r)), "0uW", "2mW", 7_200_000),
    "memory.ram": (status_of("chunk.create", size="1MiB"), reason, "1MiB", "2MiB", (-4, 0)),
    "memory.access_cycles": (flat({"read": 0}, {"read": 0}), metric("cycles.memory"), 1, 6, 10),
    # The stack's two pages and the heap's one are filled.
    "memory.copy_bytes_per_cycle": (one_thread([]), metric("cycles.kernel"), 8, 4, 3 * 512),
    "kernel.memory_model": (TWO_PROCESSES, metric("tlb.flushes"), "multiple", "moving", (0, 2)),
    # 20 ms of work makes 3 more switches in slices of 4 ms than of 20, and then 1 to finish.
    "kernel.timeslice": (TWO_WORKERS, metric("sched.switches"), "20ms", "4ms", 4),
    "kernel.tick": (flat({"after": "3ms"}, {"return": "now / 1ms"}), reason, "2ms", "5ms", (4, 5)),
    "kernel.high_res_tick": (
        flat({"after": {"time": "3ms", "high_res": True}}, {"return": "now / 1ms"}),
        reason,
        "1ms",
        "2ms",
        (4, 6),
    ),
    "kernel.jitter": (INTERLEAVED, lambda r: longest_streak(r) < 40, 0, 300, (False, True)),
    "kernel.inheritance": (INVERSION, reason, False, True, (5, 9)),
    "kernel.max_stack": (one_thread([], thread={"stack": "1MiB"}), reason, "model", "1MiB", 40),
    # To the kernel server, to the thread, and to the server again.
    "kernel.switch_cycles": (flat(), metric("cycles.switch"), 0, 7, (0, 21)),
    # The thread's exit is a call too.
    "kernel.call_cycles": (flat("yield", "yield"), metric("cycles.kernel"), 0, 5, 15),
    # One request creates the process, and one reaps it.
    "kernel.request_cycles": (flat(), metric("cycles.kernel"), 0, 9, 18),
    # Three pages, at 4 bytes a cycle.
    "kernel.charge_fill": (one_thread([]), metric("cycles.kernel"), False, True, 3 * 1024),
    "kernel.heap_max": (
        one_thread(
            [
                {"repeat": {"times": 50, "do": [{"mutex.create": {"status": "e"}}]}},
                {"return": "e"},
            ]
        ),
        reason,
        "4KiB",
        "8KiB",
        (-4, 0),
    ),
    "limits.time": (flat({"compute": "1s"}), metric("cycles.total"), "1ms", "2ms", (MS, 2 * MS)),
    "limits.steps": (flat({"repeat": {"while": 1, "do": []}}), metric("steps"), 5, 90, (5, 90)),
}


@pytest.mark.parametrize("key", KEYS)
def test_a_key_has_its_effect(key):
    scenario, measure, first, second, expected = KEYS[key]
    before, after = (measure(run(scenario, set={key: value})) for value in (first, second))
    assert ((before, after) if isinstance(expected, tuple) else after - before) == expected


def test_the_quantum_bounds_how_far_one_core_runs_ahead():
    def streak(quantum):
        return longest_streak(run(INTERLEAVED, set={"cpu.cores": 3, "cpu.quantum": quantum}))

    assert streak(100_000) == 40
    assert streak(1) < 10


def test_no_key_is_left_out():
    sections = ("cpu", "memory", "kernel", "limits")
    keys = {f"{s}.{key}" for s in sections for key in Config.keys[s].type.section.keys}
    of_caches = {"cpu.width", "cpu.window", "cpu.outstanding_misses"}  # see test_every_key.py
    of_caches |= {"cpu.outstanding_walks", "cpu.mispredict_cycles"}  # test_core_limits.py
    of_caches |= {"cpu.prefetch_across_pages", "cpu.float_cycles"}  # and test_dataflow.py
    of_caches |= {f"cpu.{kind}forward_cycles" for kind in ("", "float_", "partial_")}
    of_caches |= {"cpu.atomic_cycles"}
    of_caches |= {"memory.line_cycles", "memory.snoop_cycles", "memory.placement"}
    assert keys == {*KEYS, *of_caches, "cpu.quantum", "kernel.scheduler"}  # see test_schedulers.py


@pytest.mark.parametrize(
    ("model", "option", "times"),
    [
        ("multiple", "load_cycles", 2),
        ("flexible", "load_cycles", 2),
        ("moving", "cache_flush_cycles", 2),
        ("moving", "move_cycles", 3),  # one entry out and one in; and then q has gone
    ],
)
def test_a_model_pays_for_each_change_of_process(model, option, times):
    def cost(cycles):
        chosen = {"kernel.memory_model": {"name": model, option: cycles}}
        return run(TWO_PROCESSES, set=chosen).metrics["cycles.switch"]

    assert cost(10) - cost(0) == 10 * times


def test_a_power_is_read_with_its_unit_and_written_back():
    config = run(flat(), set={"cpu.active_power": "0.3W", "cpu.idle_power": "40uW"}).plan.config
    assert config.written()["cpu"]["active_power"] == "300mW"
    assert config.written()["cpu"]["idle_power"] == "0.04mW"
    assert "such as 250mW" in refusal(flat(), set={"cpu.idle_power": "3 volts"})
