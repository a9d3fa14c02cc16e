"""Panels on made-up events: against a plain model, and for the memory that they hold."""

import random
import tracemalloc
from collections import Counter

import pytest

from emu.report.panels.heap_maps import heap_maps
from emu.report.panels.heaps import Heaps
from emu.report.panels.panel import Bins
from emu.report.panels.sample import MOST_OF_A_KIND, Sample

SLOT = 192


def heap_events(n, n_slots, base=0x10000):
    """Fill or empty a random slot, `n` times. Each cell starts its slot."""
    rng, full = random.Random(1), set()
    for seq in range(1, n + 1):
        slot = rng.randrange(n_slots)
        full ^= {slot}
        kind = "heap.alloc" if slot in full else "heap.free"
        cell = {"heap": "h", "address": hex(base + slot * SLOT), "request": rng.randint(1, SLOT)}
        yield {"seq": seq, "cycle": seq, "event": kind, "line": 1, **cell}


@pytest.mark.parametrize("base", [0x10030, 2**64 - 2**30])
def test_each_raster_shows_how_full_each_block_was(base):
    events = list(heap_events(12_000, 9000, base))
    panel = Heaps(["h"], [], Bins(len(events)))
    for event in events:
        panel.take(event["event"], event)
    (drawn,) = heap_maps(panel)
    first, block = int(drawn["rows"][0], 16), drawn["block"]
    used = bytearray(len(drawn["rows"]) * drawn["row_bytes"])
    rasters = dict(zip((moment[0] for moment in drawn["moments"]), drawn["rasters"], strict=True))
    assert 50 <= len(rasters) <= 101
    for event in events:
        start = int(event["address"], 16) - first
        n_bytes = event["request"] * (event["event"] == "heap.alloc")
        used[start : start + SLOT] = b"\1" * n_bytes + bytes(SLOT - n_bytes)
        if event["seq"] in rasters and event["seq"] % 5 == 0:
            counts = (used.count(1, i, i + block) for i in range(0, len(used), block))
            ninths = "".join(str(-(-9 * n // block)) for n in counts)
            assert rasters[event["seq"]] == ninths.rstrip("0")


@pytest.mark.once
def test_a_heap_with_four_times_the_changes_takes_no_more_memory():
    """Each cell lives long enough to be in several moments, as garbage does."""
    panel, peaks = Heaps(["h"], [], Bins(60_000)), []
    tracemalloc.start()
    try:
        for event in heap_events(60_000, 2000):
            panel.take(event["event"], event)
            if event["seq"] % 15_000 == 0:
                peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
    assert peaks[-1] < 1.1 * peaks[0]


def test_a_sample_holds_a_bounded_number_from_all_of_the_run():
    sample = Sample(set())
    sample.wants("print")
    for seq in range(1, 60_001):
        sample.take("print", {"seq": seq, "line": 1})
    thirds = Counter((chain[0]["seq"] - 1) // 20_000 for chain in sample.kinds["print"].chains)
    assert thirds.total() <= MOST_OF_A_KIND
    assert min(thirds.values()) > 0.9 * max(thirds.values())
