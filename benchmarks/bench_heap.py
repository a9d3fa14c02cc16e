"""Allocation traces on each design, in operations per bare SimPy event."""

import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from harness import EMU, Row, bare_event, best_time, process

import emu

DATA = Path(__file__).parent.parent / "tests/data/heap"
SCORED = ("mixed.rep", "interleaved.rep", "growing.rep", "sqlite3.mtrace", "perl.valgrind.log")


def write_trace(path: Path, n_live: int, n_swaps: int, seed: int) -> int:
    """Allocate log-normal sizes, replace random blocks, and free all. Counts the operations."""
    rng = random.Random(seed)
    sizes = [1 + int(rng.lognormvariate(3.5, 1)) for _ in range(10_007)]
    lines = [f"a {i} {sizes[i % len(sizes)]}\n" for i in range(n_live)]
    for i in range(n_swaps):
        victim = rng.randrange(n_live)
        lines += (f"f {victim}\n", f"a {victim} {sizes[i % len(sizes)]}\n")
    lines += [f"f {i}\n" for i in range(n_live)]
    path.write_text(f"{n_live} {len(lines)}\n" + "".join(lines))
    return len(lines)


def seconds(trace: Path, allocator: str, tracked: bool = True, repeats: int = 3) -> float:
    settings = {"heap.allocator": allocator, "heap.track_accesses": tracked}
    return best_time(lambda: emu.replay(trace, format="rep", set=settings), repeats)


def measure(folder: Path, seed: int) -> Iterator[Row]:
    trace = folder / "swaps.rep"
    write_trace(trace, 1, 0, seed)
    set_up = seconds(trace, "implicit", repeats=9)
    for name, n_operations in (("interleaved.rep", 9000), ("mixed.rep", 8424)):
        speed = n_operations * bare_event() / (seconds(DATA / name, "implicit", False, 9) - set_up)
        yield Row(f"`implicit` untracked, {name}, less set-up", speed, "per event", low=0.5)

    n_operations = write_trace(trace, 1000, 500_000, seed)
    for name in ("segregated", "tlsf", "buddy"):
        for tracked in (True, False):
            speed = n_operations * bare_event() / seconds(trace, name, tracked)
            title = f"`{name}` {'tracked' if tracked else 'untracked'}, a million operations"
            yield Row(title, speed, "per event", low=None if name == "buddy" else 2)
    whole, megabytes, _ = process([*EMU, "replay", trace, "-s", "heap.allocator=tlsf"], folder)
    yield Row("A million operations, `emu replay`, whole process", whole, "s")
    yield Row("A million operations, peak memory", megabytes, "MB")

    small, large = folder / "small.rep", folder / "large.rep"
    n_small = write_trace(small, 10_000, 1_490_000, seed)
    n_large = write_trace(large, 1_000_000, 500_000, seed)
    for name in ("segregated", "tlsf", "buddy"):
        growth = seconds(large, name, False, 1) / n_large / seconds(small, name, False, 1) * n_small
        title = f"`{name}`, cost of an operation at 1,000,000 live cells over 10,000"
        yield Row(title, growth, "x", high=1.5)

    results = [emu.replay(DATA / name, set={"heap.allocator": "segregated"}) for name in SCORED]
    utilisation = 100 * mean(result.metrics["heap.utilisation"] for result in results)
    yield Row("`segregated`, mean utilisation on five traces", utilisation, "%", low=90)
