"""What every benchmark shares: timing, the SimPy yardstick, and the table of results."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import simpy

EMU = [sys.executable, "-P", "-m", "emu"]  # -P: the installed package, never the checkout


class Row(NamedTuple):
    """One figure. `low` or `high` is its target, if it has one."""

    what: str
    value: float
    unit: str
    low: float | None = None
    high: float | None = None


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of several tries, in seconds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def times_as_fast(ours: Callable[[], object], theirs: Callable[[], object], rounds: int) -> float:
    """From the best time of each. They go turn and turn about, so both meet the same load."""
    times = [(best_time(ours, 1), best_time(theirs, 1)) for _ in range(rounds)]
    our_best, their_best = map(min, zip(*times, strict=True))
    return their_best / our_best


def bare_event() -> float:
    """Seconds for one SimPy timeout, in a process that does nothing else.

    It is timed anew for each figure, since a shared machine's speed drifts during a run.
    """
    n_events = 100_000

    def loop() -> None:
        env = simpy.Environment()

        def ticker():
            for _ in range(n_events):
                yield env.timeout(1)

        env.process(ticker())
        env.run()

    return best_time(loop, 5) / n_events


def process(command: list[object], folder: Path, repeats: int = 3) -> tuple[float, float, bytes]:
    """Run a whole process. Gives its best seconds, its peak megabytes, and what it printed."""
    report = folder / "launched.txt"
    launch = [sys.executable, "-S", Path(__file__).with_name("launch.py"), report, *command]
    figures = []
    for _ in range(repeats):
        output = subprocess.check_output([*map(str, launch)], cwd=folder)
        figures.append([*map(float, report.read_text().split())])
    times, peaks = zip(*figures, strict=True)
    return min(times), max(peaks), output


def show(row: Row) -> bool:
    """Print a row, and say whether it met its target."""
    met = (row.low is None or row.value >= row.low) and (row.high is None or row.value <= row.high)
    target = f"at least {row.low:g}" if row.low is not None else ""
    target = f"at most {row.high:g}" if row.high is not None else target
    verdict = target + ("" if met else ": MISSED")
    value = float(f"{row.value:.3g}")
    print(f"| {row.what} | {value:,g} {row.unit} | {verdict} |", flush=True)
    return met
