"""A real trace beside pycachesim: as lackey and din text, and from memory."""

import gzip
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import EMU, Row, bare_event, best_time, process, times_as_fast
from librt.vecs import vec
from mypy_extensions import i64, u64
from peer_pycachesim import simulator

import emu
from emu.runs.machine import Machine
from emu.runs.plan import prepare
from emu.runs.request import Request, trace_workload
from emu.traces.cache import TraceCache
from emu.traces.reader import Reader
from emu.vm.access import BATCH, READ, SIZE_SHIFT

SAMPLE = Path(__file__).parent.parent / "tests/data/vm/sort-200k.lackey.gz"
PEER = Path(__file__).parent / "peer_pycachesim.py"


def sample_lines() -> list[bytes]:
    return gzip.decompress(SAMPLE.read_bytes()).splitlines(keepends=True)


def sample_records() -> list[tuple[bytes, int]]:
    return [(line[:2].strip(), int(line[3 : line.index(b",")], 16)) for line in sample_lines()]


def stretches(records: list, n_records: int, seed: int) -> Iterator[list]:
    """Stretches of 10,000 records, in a seeded order."""
    rng = random.Random(seed)
    for _ in range(n_records // 10_000):
        start = rng.randrange(len(records) - 10_000)
        yield records[start : start + 10_000]


def write_trace(path: Path, n_records: int, seed: int, lines: list[bytes] | None = None) -> None:
    """By default, from a real lackey trace of `sort`."""
    with path.open("wb") as file:
        for stretch in stretches(lines or sample_lines(), n_records, seed):
            file.writelines(stretch)


def from_lackey(folder: Path, seed: int) -> Iterator[Row]:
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


def from_din(folder: Path, seed: int) -> Iterator[Row]:
    trace, n_records = folder / "sort.din", 10**7
    labels = {b"L": 0, b"S": 1, b"M": 1, b"I": 2}
    lines = [b"%d %x\n" % (labels[kind], address) for kind, address in sample_records()]
    write_trace(trace, n_records, seed, lines)
    for title, work, low in (("replay", emu.replay, 30), ("curve", emu.curve, None)):
        rate = n_records * bare_event() / best_time(lambda work=work: work(trace))
        yield Row(f"10 million din records, `emu.{title}`", rate, "per event", low=low)


class InMemory(TraceCache):
    """Gives ready batches in place of a file's."""

    def __init__(self, addresses: list[int]) -> None:
        starts = range(0, len(addresses), BATCH)
        self.blocks = [vec[u64](addresses[start : start + BATCH]) for start in starts]

    def opener(self, reader):
        return lambda tally: Blocks(reader.replay, self.blocks)


class Blocks(Reader):
    def __init__(self, replay, blocks) -> None:
        super().__init__(replay)
        self.blocks = iter(blocks)
        self.attributes = vec[i64]([1 << SIZE_SHIFT | READ] * BATCH)

    def fill(self, batch) -> bool:
        block = next(self.blocks, None)
        if block is not None:
            batch.addresses, batch.attributes, batch.count = block, self.attributes, len(block)
        return block is not None


def from_memory(title: str, addresses: list[int], ways: int) -> Row:
    request = Request(trace_workload(SAMPLE), settings={"mmu.tlb.ways": ways})
    plan, misses = prepare(request, InMemory(addresses)), set()

    def theirs() -> None:
        peer, tlb = simulator(64 // ways, ways)
        peer.load(addresses, length=1)
        misses.add(tlb.stats()["MISS_count"])

    ratio = times_as_fast(
        lambda: misses.add(Machine(plan).run()["metrics"]["tlb.misses"]), theirs, 7
    )
    assert len(misses) == 1
    return Row(f"{title} from memory, {ways} ways of 64, beside pycachesim", ratio, "x", low=2)


def measure(folder: Path, seed: int) -> Iterator[Row]:
    yield from from_lackey(folder, seed)
    yield from from_din(folder, seed)
    sample, rng = [address for _, address in sample_records()], random.Random(seed)
    real = [address for stretch in stretches(sample, 5_000_000, seed) for address in stretch]
    uniform = [rng.randrange(2048 << 12) for _ in range(2_000_000)]
    for title, addresses in (("Real trace", real), ("Uniform over 2,048 pages", uniform)):
        for ways in (4, 64):
            yield from_memory(title, addresses, ways)
