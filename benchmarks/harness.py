"""What every benchmark shares: timing, the SimPy yardstick, and the table of results."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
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


@cache
def bare_event() -> float:
    """Seconds for one SimPy timeout, in a process that does nothing else."""
    n_events = 500_000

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
    peaks, outputs = [], []

    def once() -> None:
        with subprocess.Popen([*map(str, command)], cwd=folder, stdout=subprocess.PIPE) as child:
            outputs.append(child.stdout.read())
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise RuntimeError(f"{command} exited with {child.returncode}")
        peaks.append(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))

    return best_time(once, repeats), max(peaks), outputs[-1]


def show(row: Row) -> bool:
    """Print a row, and say whether it met its target."""
    met = (row.low is None or row.value >= row.low) and (row.high is None or row.value <= row.high)
    target = f"at least {row.low:g}" if row.low is not None else ""
    target = f"at most {row.high:g}" if row.high is not None else target
    verdict = target + ("" if met else ": MISSED")
    value = float(f"{row.value:.3g}")
    print(f"| {row.what} | {value:,g} {row.unit} | {verdict} |", flush=True)
    return met
