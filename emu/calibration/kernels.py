"""Build kernels.c, and time its kernels."""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory
from typing import NamedTuple

from emu.calibration.host import Host, cannot

_OF_SHARED_CACHE = ("revisit", "reread")


class Probe(NamedTuple):
    """A function in kernels.c, and its numbers."""

    name: str
    x: int = 0
    y: int = 0
    z: int = 0


def arena_bytes(host: Host) -> int:
    """How much memory the kernels work in: far more than the caches hold."""
    largest = max(cache.size for cache in host.caches.values())
    return min(max(8 * largest, 256 << 20), 1 << 30, host.ram >> 22 << 20)


def time_kernels(host: Host, kernels: Iterable[Probe], seconds: float) -> dict[Probe, float]:
    """Nanoseconds for a step of each. They take turns, round after round, for about so long.

    Each keeps the median of its rounds: a program meets the usual conditions, and not the best.
    But other machines' use of a shared cache comes in spells, so its kernels keep their best.
    """
    rounds: dict[Probe, list[float]] = {kernel: [] for kernel in kernels}
    questions = "".join(" ".join(map(str, kernel)) + "\n" for kernel in rounds)
    with TemporaryDirectory() as folder:
        command = [_compile(Path(folder)), *map(str, (arena_bytes(host), host.line, host.cpu))]
        ends_at = time.monotonic() + seconds
        while True:
            started = time.monotonic()
            answers = _run(command, "the kernels failed", questions).split()
            for times, answer in zip(rounds.values(), answers, strict=True):
                times.append(float(answer))
            if 2 * time.monotonic() - started > ends_at:
                return {
                    kernel: min(times) if kernel.name in _OF_SHARED_CACHE else median_low(times)
                    for kernel, times in rounds.items()
                }


def _compile(folder: Path) -> str:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if shutil.which(compiler[0]) is None:
        raise cannot(
            f"the kernels are C, and there is no C compiler '{compiler[0]}'; "
            "install one with `apt install gcc` or `dnf install gcc`, or set CC"
        )
    program, source = str(folder / "kernels"), str(Path(__file__).with_name("kernels.c"))
    _run([*compiler, "-O2", "-o", program, source], f"{compiler[0]} cannot build the kernels")
    return program


def _run(command: list[str], problem: str, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        said = " ".join(done.stderr.splitlines()[:4])
        raise cannot(f"{problem}: {said or f'exit status {done.returncode}'}")
    return done.stdout
