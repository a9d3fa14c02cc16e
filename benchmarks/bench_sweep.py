"""A TLB sweep beside pycachesim, and a report beside bare SimPy events."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from bench_replay import write_trace
from harness import EMU, Row, bare_event, process

PEER = Path(__file__).parent / "peer_sweep.py"
GRID = ["--vary", "mmu.tlb.entries=8..1024x2", "--vary", "mmu.tlb.ways=1,2,4,8"]


def measure(folder: Path, seed: int) -> Iterator[Row]:
    trace = folder / "sort.lackey"
    for millions in (1, 10):
        write_trace(trace, millions * 10**6, seed)
        # pycachesim is fastest when it ignores sizes, so both do, and the misses must agree.
        ours, _, rows = process([*EMU, "sweep", trace, *GRID, "--no-split", "--json"], folder, 2)
        theirs, _, misses = process([sys.executable, PEER, trace], folder, 2)
        assert [row["metrics"]["tlb.misses"] for row in json.loads(rows)["rows"]] == json.loads(
            misses
        )
        title = f"32 TLBs, {millions} million lackey records"
        yield Row(f"{title}, `emu sweep`, whole process", ours, "s")
        yield Row(
            f"{title}, beside pycachesim", theirs / ours, "x", low=2 if millions == 10 else None
        )
    seconds = process([*EMU, "sweep", "tour", "--seeds", 500, "--json"], folder, 2)[0]
    yield Row("500 cells of `tour`, whole process", seconds, "s")
    yield from _reports(folder, trace, seed)


def _reports(folder: Path, trace: Path, seed: int) -> Iterator[Row]:
    write_trace(trace, 10**6, seed)
    for log, source in (("all", "stored"), ("auto", "past the log's cap")):
        summary = process([*EMU, "replay", trace, "--log", log, "-o", log, "--json"], folder, 1)[2]
        n_events = json.loads(summary)["log"]["events"]
        seconds, megabytes, _ = process([*EMU, "report", log, "-o", "run.html"], folder)
        title = f"`emu report` of a million events, {source}"
        yield Row(title, seconds / n_events / bare_event(), "SimPy events each", high=3)
        yield Row(f"{title}, peak memory", megabytes, "MB")
    yield Row("The page", (folder / "run.html").stat().st_size / 1e6, "MB", high=10)
