"""Predicted over real CPU time, on this computer as `emu calibrate` measures it.

The model was worked out on programs/development. Those in programs/held_out were written after it
was fixed. Each folder's programs.txt lists commands, of its own C programs or of the system's.
"""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from bench_recording import CACHEGRIND, SAME_HASHES, cpu_seconds
from harness import EMU, Row

import emu

PROGRAMS = Path(__file__).with_name("programs")
ROUNDS = 15


def commands(group: str, folder: Path) -> dict[str, list[str]]:
    """A group's commands by their text, with its programs built."""
    for source in (PROGRAMS / group).glob("*.c"):
        subprocess.run(["cc", "-O2", "-o", folder / source.stem, source], check=True)
    found = {}
    for line in (PROGRAMS / group / "programs.txt").read_text().splitlines():
        name, *arguments = shlex.split(line)
        own = shutil.which(name, path=folder)
        if program := own or shutil.which(name, path=os.defpath):
            found[line if own else name] = [program, *arguments]
    return found


def write_words(folder: Path, seed: int) -> None:
    rng = random.Random(seed)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(5000)]
    lines = (" ".join(rng.choices(words, k=6)) + "\n" for _ in range(15_000))
    (folder / "words").write_text("".join(lines))


def native_seconds(command: list[str], folder: Path) -> float:
    """Its output is thrown away, since the kernel's work on a pipe is not the program's."""
    process = subprocess.Popen(
        command, cwd=folder, env=os.environ | SAME_HASHES, stdout=subprocess.DEVNULL
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return usage.ru_utime + usage.ru_stime


def real_seconds(group: dict[str, list[str]], folder: Path) -> dict[str, float]:
    """The least CPU time of each. They take turns, so that a busy spell spoils few of its runs."""
    rounds = [[native_seconds(each, folder) for each in group.values()] for _ in range(ROUNDS)]
    return dict(zip(group, map(min, zip(*rounds, strict=True)), strict=True))


def predict(command: list[str], folder: Path) -> tuple[dict[str, float], float]:
    """The metrics of a program's replay, and the CPU time that the replay took."""
    cpu_seconds([*EMU, "record", "-o", "program.rec", "--", *command], folder)
    seconds, said, _ = cpu_seconds(
        [*EMU, "replay", "program.rec", "-c", "host.yaml", "--json"], folder
    )
    return json.loads(said)["metrics"], seconds


def cachegrind(command: list[str], config: dict, folder: Path) -> tuple[int | None, float]:
    """Its count of first-level data misses in a cache of this computer's shape, and its time.

    A program that forks has no count, since each child's starts from its parent's.
    """
    l1d = config["caches"]["l1d"]
    shape = f"--D1={int(l1d['size'].removesuffix('KiB')) << 10},{l1d['ways']},{l1d['line']}"
    seconds, _, said = cpu_seconds([*CACHEGRIND, shape, *command], folder)
    counts = re.findall(r"D1 +misses: +([\d,]+)", said)
    return int(counts[0].replace(",", "")) if len(counts) == 1 else None, seconds


def verdict(group: str, ratios: list[float]) -> Iterator[Row]:
    errors = [max(ratio, 1 / ratio) for ratio in ratios]
    within = 100 * sum(error <= 1.5 for error in errors) / len(errors)
    yield Row(f"{group}: geometric-mean error", geometric_mean(errors), "x", high=1.3)
    yield Row(f"{group}: within 1.5x", within, f"% of {len(errors)}", low=80)
    yield Row(f"{group}: worst error", max(errors), "x", high=2.5)


def measure(folder: Path, seed: int) -> Iterator[Row]:
    write_words(folder, seed)
    config = emu.calibrate(folder / "host.yaml")
    ratios: dict[str, list[float]] = {"development": [], "held_out": []}
    groups = {name: commands(name, folder) for name in ratios}
    real = {name: real_seconds(group, folder) for name, group in groups.items()}
    for group_name, group in groups.items():
        for name, command in group.items():
            metrics, replaying = predict(command, folder)
            misses, peer = cachegrind(command, config, folder)
            seconds = real[group_name][name]
            ratio = metrics["time.nanoseconds"] / 1e9 / seconds
            ratios[group_name].append(ratio)
            yield Row(f"{name}: predicted over a real {seconds * 1000:.1f} ms", ratio, "x")
            if misses is not None:
                error = (
                    abs((metrics["l1d.misses"] - metrics["l1d.split_misses"]) / misses - 1) * 100
                )
                yield Row(f"{name}: L1 data misses differ from cachegrind's by", error, "%", high=2)
            yield Row(
                f"{name}: CPU time to replay",
                replaying / peer,
                "x cachegrind",
                high=None if " " in name else 3,
            )
    for group_name, each in ratios.items():
        yield from verdict(group_name, each)
    yield from verdict("all", [ratio for each in ratios.values() for ratio in each])
