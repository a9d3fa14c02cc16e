"""What a profile costs beside the run itself, for real programs and for a scenario."""

import json
import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench_recording import LOOP, PROGRAMS, write_words
from harness import EMU, Row, process


def one_run(name: str, command: list[object], folder: Path, high: float) -> Iterator[Row]:
    """Each first profile is of a run of its own, since a second would find it stored."""
    runs, profiles = [], []
    for i in range(2):
        runs.append(process([*EMU, *command, "-o", f"{name}{i}", "--json"], folder, 1))
        profiles.append(process([*EMU, "profile", f"{name}{i}"], folder, 1))
    (running, _, summary), (profiling, _, _) = min(runs), min(profiles)
    n_accesses = json.loads(summary)["metrics"]["accesses"]
    yield Row(f"{name}: the first profile", profiling / running, "x the run", high=high)
    yield Row(f"{name}: of that, for each access", profiling / n_accesses * 1e9, "ns")
    again = [*EMU, "profile", f"{name}0", "--by", "line", "--sort", "tlb.misses"]
    yield Row(f"{name}: another --by and --sort", process(again, folder)[0], "s", high=1)


def record(name: str, command: list[object], folder: Path) -> list[object]:
    """Gives the command that replays it."""
    arguments = [*EMU, "record", "-o", f"{name}.rec", "--", *map(str, command)]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return ["replay", f"{name}.rec"]


def flat_memory(folder: Path) -> Iterator[Row]:
    (folder / "loop.c").write_text(LOOP)
    subprocess.run(["cc", "-O1", "-g", "-o", "loop", "loop.c"], cwd=folder, check=True)
    peaks = []
    for n_accesses in (3 * 10**7, 3 * 10**8):
        replay = record("loop", ["./loop", n_accesses * 13 // 10], folder)
        made = json.loads(process([*EMU, *replay, "--json"], folder, 1)[2])["metrics"]["accesses"]
        peaks.append(process([*EMU, "profile"], folder, 1)[1])
        yield Row(f"Peak memory to profile {made / 1e6:,.0f} million accesses", peaks[-1], "MB")
    yield Row("The second over the first", peaks[1] / peaks[0], "x", high=1.1)


def measure(folder: Path, seed: int) -> Iterator[Row]:
    rng = random.Random(seed)
    steps = [
        {"alloc": {"size": rng.randrange(16, 200), "as": "p"}},
        {"write": "p"},
        {"free": "p"},
    ]
    scenario = {"steps": [{"repeat": {"times": 500_000, "do": steps}}]}
    (folder / "steps.json").write_text(json.dumps(scenario, indent=1))
    yield from one_run("scenario", ["run", "steps.json"], folder, high=4)
    write_words(folder, rng)
    for name in ("sort", "perl", "python"):
        if shutil.which(PROGRAMS[name][0]):
            yield from one_run(name, record(name, PROGRAMS[name], folder), folder, high=2)
    yield from flat_memory(folder)
