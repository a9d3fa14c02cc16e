"""Seeing inside a long run: `emu show`, the player, and `emu pages`."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from bench_replay import write_trace
from harness import EMU, Row, process


def measure(folder: Path, seed: int) -> Iterator[Row]:
    write_trace(folder / "sort.lackey", 10**6, seed)
    process([*EMU, "replay", "sort.lackey", "-o", "run"], folder, 1)
    plain = process([*EMU, "replay", "sort.lackey", "--log", "off"], folder, 3)[0]
    late = json.loads((folder / "run/summary.json").read_text())["log"]["events"] - 2000
    for title, arguments, high in (
        ("`emu show` at the end", ["show", "run"], 2.5),
        ("`emu show --at` a late event", ["show", "run", "--at", str(late)], 4),
    ):
        seconds = process([*EMU, *arguments], folder, 3)[0]
        yield Row(
            f"{title} of a million accesses, beside the replay", seconds / plain, "x", high=high
        )
    process(
        [*EMU, "report", "run", "--play", f"{late - 3000}..{late}", "-o", "run.html"], folder, 1
    )
    size = (folder / "run.html").stat().st_size / 1e6
    yield Row("A report whose player has 3,000 events of those", size, "MB", high=10)
    references = ",".join(map(str, random.Random(seed).choices(range(10), k=40)))
    seconds = process([*EMU, "pages", references, "--frames", "4"], folder, 3)[0]
    yield Row("`emu pages` of 40 references under three policies, whole process", seconds, "s")
