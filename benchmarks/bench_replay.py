"""A real lackey trace, from a file, beside pycachesim."""

import gzip
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import EMU, Row, bare_event, best_time, process

import emu

SAMPLE = Path(__file__).parent.parent / "tests/data/vm/sort-200k.lackey.gz"
PEER = Path(__file__).parent / "peer_pycachesim.py"


def write_trace(path: Path, n_records: int, seed: int) -> None:
    """Stretches of 10,000 records from a real trace of `sort`, in a seeded order."""
    lines = gzip.decompress(SAMPLE.read_bytes()).splitlines(keepends=True)
    rng = random.Random(seed)
    with path.open("wb") as file:
        for _ in range(n_records // 10_000):
            start = rng.randrange(len(lines) - 10_000)
            file.writelines(lines[start : start + 10_000])


def measure(folder: Path, seed: int) -> Iterator[Row]:
    trace = folder / "sort.lackey"
    for millions in (1, 10):
        n_records, large = millions * 10**6, millions == 10
        write_trace(trace, n_records, seed)
        ours, megabytes, _ = process([*EMU, "replay", trace, "--json"], folder)
        theirs, _, misses = process([sys.executable, PEER, trace], folder)
        unsplit = process([*EMU, "replay", trace, "--no-split", "--json"], folder, 1)[2]
        assert json.loads(unsplit)["metrics"]["tlb.misses"] == int(misses)
        title = f"{millions} million lackey records"
        yield Row(f"{title}, `emu replay`, whole process", ours, "s")
        yield Row(f"{title}, beside pycachesim", theirs / ours, "x", low=3 if large else None)
        yield Row(f"{title}, peak memory", megabytes, "MB", high=200)
        seconds = best_time(lambda: emu.replay(trace))
        yield Row(f"{title}, `emu.replay`", n_records * bare_event() / seconds, "per event")
