"""Page replacement beside libCacheSim, on the same text file, and how it scales."""

import random
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

import peer_libcachesim
from bench_replay import sample_records, stretches
from harness import EMU, Row, best_time, process, times_as_fast

import emu
from emu.base.plugins import modules_in

N_REFERENCES = 5_000_000
FLAT = [name for name in modules_in("emu.vm.policies") if name not in ("opt", "lfu", "aging")]


def real_pages(seed: int) -> list[int]:
    pages = [address >> 12 for _, address in sample_records()]
    return [page for stretch in stretches(pages, N_REFERENCES, seed) for page in stretch]


def zipf_pages(seed: int) -> list[int]:
    rng = random.Random(seed)
    pages = rng.sample(range(1 << 20), 65_536)
    weights = list(accumulate(1 / rank for rank in range(1, len(pages) + 1)))
    return rng.choices(pages, cum_weights=weights, k=N_REFERENCES)


def beside_libcachesim(trace: Path, title: str, frames: int) -> Iterator[Row]:
    for policy in ("lru", "fifo", "clock"):
        settings = {"paging.policy": policy, "paging.frames": frames}
        ours = partial(emu.replay, trace, set=settings, format="pages")
        theirs = partial(peer_libcachesim.faults, trace, policy, frames, N_REFERENCES)
        faults = ours().metrics["paging.faults"]
        assert faults == theirs()
        what = f"{title}, {policy}, {faults / N_REFERENCES:.1%} faults, beside libCacheSim"
        yield Row(what, times_as_fast(ours, theirs, 3), "x", low=2)


def touching(pages: int, count: int) -> dict:
    step = {"touch": {"span": pages * 4096, "count": count, "pattern": "uniform", "writes": 0.3}}
    process = {"layout": "flat", "threads": {"main": {"steps": [step]}}}
    return {"config": "replay", "processes": {"app": process}}


def seconds_each(metric: str, pages: int, settings: dict, seed: int) -> float:
    work = partial(emu.run, touching(pages, 1_500_000), set=settings, seed=seed)
    return best_time(work, 2) / work().metrics[metric]


def scaling(seed: int) -> Iterator[Row]:
    """The pages stay the same, so that the host's caches serve both sizes alike."""
    for policy in FLAT:
        sizes = [{"paging.policy": policy, "paging.frames": frames} for frames in (64, 4096)]
        few, many = (seconds_each("paging.faults", 16_384, size, seed) for size in sizes)
        yield Row(f"Time a fault, 4,096 frames over 64, {policy}", many / few, "x", high=1.5)
    sizes = [{"mmu.tlb.entries": 1024, "mmu.tlb.ways": ways} for ways in (2, 1024)]
    few, many = (seconds_each("tlb.misses", 2048, size, seed) for size in sizes)
    yield Row("Time a miss, 1,024 TLB ways over 2", many / few, "x", high=1.5)


def memory(trace: Path, folder: Path) -> Row:
    """The longer replay reads the trace again and again."""
    peaks = []
    for n_references in (10**7, 10**8):
        step = f"{{replay: {{file: {trace.name}, format: pages}}}}"
        steps = f"[{{repeat: {{times: {n_references // N_REFERENCES}, do: [{step}]}}}}]"
        scenario = folder / "long.yaml"
        scenario.write_text(
            f"config: replay\nprocesses: {{app: {{layout: flat, threads: {{main: "
            f"{{steps: {steps}}}}}}}}}\n"
        )
        peaks.append(process([*EMU, "run", scenario, "-s", "paging.frames=4096"], folder, 1)[1])
    return Row("Memory for 100 million references over 10", peaks[1] / peaks[0], "x", high=1.1)


def measure(folder: Path, seed: int) -> Iterator[Row]:
    trace = folder / "pages.txt"
    for title, pages, frames in (("Real trace", real_pages, 32), ("Zipf", zipf_pages, 2560)):
        with trace.open("w") as file:
            file.writelines(f"{page}\n" for page in pages(seed))
        yield from beside_libcachesim(trace, title, frames)
    yield from scaling(seed)
    yield memory(trace, folder)
