"""Caches, and two levels of TLB, beside pycachesim: from din text, and from memory."""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import peer_caches
from bench_replay import SAMPLE, InMemory, sample_records, stretches, write_trace
from harness import EMU, Row, process, times_as_fast

from emu.runs.machine import Machine
from emu.runs.plan import prepare
from emu.runs.request import Request, trace_workload

# They are virtual, so that both see the same addresses and must count the same misses.
THREE_LEVELS = {
    name: {"size": kib << 10, "ways": ways, "line": 64, "index": "virtual"}
    for name, kib, ways in (("l1d", 32, 8), ("l2", 256, 8), ("l3", 8192, 16))
}
HIERARCHIES = {"one cache": {"l1d": THREE_LEVELS["l1d"]}, "three caches": THREE_LEVELS}
TLBS = {"tlb": {"entries": 64, "ways": 4}, "l2_tlb": {"entries": 1536, "ways": 12}}
TLBS_AS_CACHES = {
    name: {"size": tlb["entries"] << 12, "ways": tlb["ways"], "line": 4096}
    for name, tlb in TLBS.items()
}


def from_din(folder: Path, seed: int) -> Iterator[Row]:
    trace, labels = folder / "sort.din", {b"L": 0, b"S": 1, b"M": 1, b"I": 2}
    lines = [b"%d %x\n" % (labels[kind], address) for kind, address in sample_records()]
    write_trace(trace, 10**7, seed, lines)
    for title, levels in HIERARCHIES.items():
        setting = f"caches={json.dumps(levels)}"
        ours, _, summary = process([*EMU, "replay", trace, "-s", setting, "--json"], folder)
        peer = [sys.executable, peer_caches.__file__, json.dumps(levels), trace]
        theirs, _, misses = process(peer, folder)
        assert json.loads(summary)["metrics"]["l1d.misses"] == int(misses)
        what = f"10 million din records, {title}, whole process beside pycachesim"
        yield Row(what, theirs / ours, "x", low=2)


def from_memory(title: str, addresses: list[int], config: dict, levels: dict[str, dict]) -> Row:
    """`levels` is what pycachesim is given in place of `config`."""
    plan = prepare(Request(trace_workload(SAMPLE), (config,)), InMemory(addresses))
    misses = set()

    def ours() -> None:
        metrics = Machine(plan).run()["metrics"]
        misses.add(tuple(metrics[f"{name}.misses"] for name in levels))

    def theirs() -> None:
        peer, caches = peer_caches.hierarchy(levels)
        peer.load(addresses, length=1)
        misses.add(tuple(cache.stats()["MISS_count"] for cache in caches.values()))

    ratio = times_as_fast(ours, theirs, 5)
    assert len(misses) == 1, misses
    return Row(f"{title}, from memory beside pycachesim", ratio, "x", low=2)


def measure(folder: Path, seed: int) -> Iterator[Row]:
    sample, rng = [address for _, address in sample_records()], random.Random(seed)
    real = [address for stretch in stretches(sample, 5_000_000, seed) for address in stretch]
    workloads = {
        "Real trace": real,
        "Uniform over 128 KiB": [rng.randrange(128 << 10) for _ in range(2_000_000)],
        "Uniform over 16 MiB": [rng.randrange(16 << 20) for _ in range(2_000_000)],
    }
    for name, addresses in workloads.items():
        for title, levels in HIERARCHIES.items():
            yield from_memory(f"{name}, {title}", addresses, {"caches": levels}, levels)
        mmu = {"mmu": TLBS | {"walk_cache": 32}}
        yield from_memory(f"{name}, two TLBs and a walk cache", addresses, mmu, TLBS_AS_CACHES)
    yield from from_din(folder, seed)
