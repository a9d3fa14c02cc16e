"""What fork and many regions cost the host."""

import json
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import EMU, Row, best_time, process

import emu

PAGE = 4096
BASE = 1 << 32
FILES = {"data": {"size": "1GiB", "cached": True}}


def mapped(*steps: object) -> dict:
    return {"config": "x86_64", "layout": "mapped", "files": FILES, "steps": steps}


def seconds_beyond(*cases: tuple[list[object], object]) -> list[float]:
    """For each (setting up, work): the least time of the work. All take turns, under one load."""
    runs = [steps for before, work in cases for steps in ([*before, work], before)]
    rounds = [[best_time(partial(emu.run, mapped(*each)), 1) for each in runs] for _ in range(5)]
    least = [min(times) for times in zip(*rounds, strict=True)]
    return [whole - part for whole, part in zip(least[::2], least[1::2], strict=True)]


def touched(size: int, n_pages: int) -> list[object]:
    write = {"write": {"at": f"p + i * {PAGE}", "value": "i + 1"}}
    return [
        {"mmap": {"size": size, "as": "p"}},
        {"for": {"name": "i", "to": n_pages, "do": [write]}},
    ]


def forks(times: int, then: object) -> dict:
    child = {"if": {"cond": "not child", "then": [then, {"exit": 0}]}}
    return {"repeat": {"times": times, "do": [{"fork": {"as": "child"}}, child, "yield"]}}


def fork_time() -> Iterator[Row]:
    cases = [(1 << 24, 4000), (1 << 44, 4000), (1 << 44, 40_000)]
    times = seconds_beyond(*[(touched(*case), forks(20, {"write": "p"})) for case in cases])
    small, vast, more = (each / 20 / n for each, (_, n) in zip(times, cases, strict=True))
    yield Row("Fork and exit, for each page touched", small * 1e6, "µs")
    yield Row("Fork's time, 16 TiB mapped over 16 MiB", vast / small, "x", high=1.3)
    yield Row("Fork's time a page, 40,000 touched over 4,000", more / vast, "x", high=2)


def fork_memory(folder: Path) -> Iterator[Row]:
    """Ten children are alive at once."""

    def megabytes(size: int, n_children: int) -> float:
        scenario = mapped(*touched(size, 4000), forks(n_children, {"sleep": "1s"}))
        (folder / "fork.yaml").write_text(json.dumps(scenario))
        return process([*EMU, "run", "fork.yaml", "--log", "off"], folder, 1)[1]

    alone, small, vast = megabytes(1 << 24, 0), megabytes(1 << 24, 10), megabytes(1 << 44, 10)
    yield Row("A child's memory, for each page written", (small - alone) * 25, "bytes")
    yield Row("Memory with children, 16 TiB mapped over 16 MiB", vast / small, "x", high=1.1)


def regions(n_regions: int, n_pages: int = 20_000, **backing: str) -> list[object]:
    """The same pages, all touched. Neighbours differ in a right that no access needs."""
    size = n_pages // n_regions * PAGE
    protect = {"at": f"{BASE} + i * {size}", "size": size, "protection": "rwx"}
    return [
        {"mmap": {"at": BASE, "size": n_pages * PAGE, **backing}},
        {"for": {"name": "i", "to": n_regions, "by": 2, "do": [{"mprotect": protect}]}},
        {"touch": {"at": BASE, "count": n_pages, "writes": 0 if backing else 1}},
    ]


def many_regions(seed: int) -> Iterator[Row]:
    stride = random.Random(seed).randrange(1001, 9000, 10) * PAGE
    read = {"read": {"at": f"{BASE} + i * {stride} % {20_000 * PAGE}", "as": "x"}}
    touch = {"at": BASE, "span": 20_000 * PAGE, "count": 3_000_000, "pattern": "uniform"}
    reads = {"for": {"name": "i", "to": 400_000, "do": [read]}}
    for name, work, backing in (
        ("`touch`", {"touch": touch}, {}),
        ("`read`", reads, {}),
        ("`read` of a file", reads, {"file": "data"}),
    ):
        one, many = seconds_beyond(*[(regions(n, **backing), work) for n in (1, 10_000)])
        yield Row(f"Time an access by {name}, 10,000 regions over 1", many / one, "x", high=1.3)
    some, many = (best_time(partial(emu.run, mapped(*regions(n, n)))) / n for n in (10**4, 10**5))
    yield Row("Time to make and free a region, among 100,000 over 10,000", many / some, "x", high=2)


def measure(folder: Path, seed: int) -> Iterator[Row]:
    yield from fork_time()
    yield from fork_memory(folder)
    yield from many_regions(seed)
