"""What each shortcut of the memory system gains. One that does not pay should be deleted."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

from bench_paging import zipf_pages
from bench_replay import SAMPLE, InMemory, sample_records, stretches
from harness import Row, times_as_fast

from emu.runs.machine import Machine
from emu.runs.plan import prepare
from emu.runs.request import Request, trace_workload
from emu.vm.hardware.mmu import Mmu, Shortcut


def no_shortcut(mmu: Mmu) -> None:
    mmu.shortcut = Shortcut()


def no_swap_in(mmu: Mmu) -> None:
    mmu.shortcut.miss_run.swap_in.is_possible = False


def gain(title: str, addresses: list[int], settings: dict, remove: Callable[[Mmu], None]) -> Row:
    plan = prepare(Request(trace_workload(SAMPLE), settings=settings), InMemory(addresses))

    def without() -> object:
        machine = Machine(plan)
        remove(machine.kernel.vm.mmus[0])
        return machine.run()

    assert without() == Machine(plan).run()
    return Row(title, times_as_fast(lambda: Machine(plan).run(), without, 3), "x", low=1.1)


def measure(folder: Path, seed: int) -> Iterator[Row]:
    sample, rng = [address for _, address in sample_records()], random.Random(seed)
    real = [address for stretch in stretches(sample, 3_000_000, seed) for address in stretch]
    uniform = [rng.randrange(2048 << 12) for _ in range(2_000_000)]
    zipf = [page << 12 for page in zipf_pages(seed)]
    paging = {"paging.policy": "lru", "paging.frames": 2560}
    cache = {"caches.l1d.size": "32KiB"}
    yield gain("Runs of hits, on a real trace", real, {}, no_shortcut)
    yield gain("The same, with a cache", real, cache, no_shortcut)
    yield gain("Runs of misses, on uniform pages", uniform, {}, no_shortcut)
    yield gain("The same, with a cache", uniform, cache, no_shortcut)
    yield gain("Plain faults, on Zipf pages", zipf, paging, no_swap_in)
