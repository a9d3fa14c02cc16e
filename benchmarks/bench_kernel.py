"""Context switches, kernel calls and idling, beside a bare SimPy event."""

from collections.abc import Iterator
from pathlib import Path

from harness import Row, bare_event, best_time

from emu.runs import api
from emu.runs.machine import Machine
from emu.runs.plan import prepare
from emu.runs.request import Request

N_SWITCHES = 200_000


def repeat(times: int, *steps: object) -> dict:
    return {"repeat": {"times": times, "do": list(steps)}}


def yielding(n_threads: int, n: int) -> dict:
    worker = {"count": n_threads, "steps": [repeat(n // n_threads, "yield")]}
    return {"processes": {"app": {"threads": {"main": {"steps": [{"join": "w"}]}, "w": worker}}}}


def two_processes(first: list, second: list, **keys: object) -> dict:
    threads = [{"threads": {"main": {"steps": steps}}} for steps in (first, second)]
    return {**keys, "processes": dict(zip("ab", threads, strict=True))}


def sliced(n: int) -> dict:
    steps = [{"compute": n * 500}]
    return two_processes(steps, steps, config={"kernel": {"timeslice": 1000}})


def ping_pong(n: int) -> dict:
    return two_processes(
        [repeat(n // 2, {"signal": "ping"}, {"wait": "pong"})],
        [repeat(n // 2, {"wait": "ping"}, {"signal": "pong"})],
        semaphores={"ping": 0, "pong": 0},
    )


def messages(n: int) -> dict:
    return two_processes(
        [{"server.create": "s"}, repeat(n // 2, {"receive": {"as": "m"}}, {"complete": "m"})],
        [{"sleep": "1ms"}, {"connect": {"server": "s", "as": "s"}}, repeat(n // 2, {"send": "s"})],
    )


def on_cores(n_cores: int, step: object, n: int) -> dict:
    """Four threads share `n` rounds of a step."""
    worker = {"count": 4, "steps": [repeat(n // 4, step)]}
    process = {"layout": "flat", "threads": {"w": worker}}
    return {"config": {"cpu": {"cores": n_cores}}, "processes": {"app": process}}


def round_robin(n: int) -> dict:
    return sliced(n) | {"config": {"kernel": {"timeslice": 1000, "scheduler": "round_robin"}}}


def timed(scenario: dict, seed: int) -> tuple[float, int]:
    """The seconds that a run takes once it is compiled, and its switches."""
    plan = prepare(Request(api.workload(scenario), seed=seed))
    summaries = []
    seconds = best_time(lambda: summaries.append(Machine(plan).run()))
    assert summaries[0]["ok"]
    return seconds, summaries[0]["metrics"]["sched.switches"]


def per_switch(make, seed: int) -> float:
    """In bare events, with the steps that cause it. Starting and ending threads is taken off."""
    (long, many), (short, few) = timed(make(N_SWITCHES), seed), timed(make(2000), seed)
    return (long - short) / (many - few) / bare_event()


def measure(folder: Path, seed: int) -> Iterator[Row]:
    costs = {}
    for n_threads in (10, 100, 1000):
        costs[n_threads] = per_switch(lambda n, k=n_threads: yielding(k, n), seed)
        title = f"A switch by `yield`, among {n_threads:,} threads"
        yield Row(title, costs[n_threads], "events", high=5)
    yield Row("The same, 1,000 threads beside 10", costs[1000] / costs[10], "x", high=1.5)
    yield Row("A switch at the end of a slice", per_switch(sliced, seed), "events", high=5)
    yield Row("A switch by semaphore", per_switch(ping_pong, seed), "events", high=5)
    yield Row("A switch by message, with its `send`", per_switch(messages, seed), "events")
    yield Row("A switch under `round_robin`", per_switch(round_robin, seed), "events", high=5)
    for what, step in {"`compute: 1000`": {"compute": 1000}, "`read`": {"read": 0}}.items():
        cost = timed(on_cores(4, step, N_SWITCHES), seed)[0] / N_SWITCHES / bare_event()
        yield Row(f"A {what} on four cores in lockstep", cost, "events", high=1)
    idle = {"processes": {"app": {"threads": {"main": {"steps": [{"sleep": "1h"}]}}}}}
    yield Row("An hour of idling", 1000 * timed(idle, seed)[0], "ms", high=10)
    yield Row("Starting and ending 1,000 threads", timed(yielding(1000, 0), seed)[0], "s")
