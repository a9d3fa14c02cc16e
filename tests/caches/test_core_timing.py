"""When accesses end, in cases worked by hand from the rules in docs/caches.md."""

from pathlib import Path

import pytest
from support import one_thread, run

# A format with a kind, an address, instructions, and how many reads back the address came from.
TIMED = """
from librt.vecs import append
from emu.traces.reader import Reader
from emu.vm.access import DATAFLOW_SHIFT, FETCH, INSTRUCTIONS_SHIFT, READ, WRITE
from emu.vm.dataflow import ACCESS, new_table, operation

class Timed(Reader):
    def read(self, batch):
        table, n_reads = new_table(), 0
        with open(self.replay.path) as lines:
            for kind, address, instructions, back in map(str.split, lines):
                attributes = int(instructions) << INSTRUCTIONS_SHIFT | len(table) << DATAFLOW_SHIFT
                batch.add(int(address), 1, attributes | {"r": READ, "w": WRITE, "x": FETCH}[kind])
                source = int(back) and 2 + n_reads - int(back)
                table = append(table, operation(ACCESS, 2 + n_reads, source, 0))
                n_reads += kind == "r"
        batch.operations = table
        return False
"""
# A hit takes 4 cycles and a miss 104. Translation is free, and line 0 is in the cache.
MACHINE = {
    "caches": {"l1d": {"size": "4KiB", "cycles": 4}},
    "memory": {"access_cycles": 100},
    "mmu": {"page_size": "64KiB", "tlb": {"hit_cycles": 0}},
    "cpu": {"step_cycles": 0},
}
WIDE = {"cpu.window": 64, "cpu.outstanding_misses": 16}


def access(line, instructions=1, back=0, kind="r"):
    return f"{kind} {64 * line} {instructions} {back}\n"


def misses(n, **how):
    return [access(line, **how) for line in range(1, n + 1)]


def timed(records, settings, first=({"read": 0},)):
    """The events of these accesses, each with the cycle at which it retired as `end`."""
    Path("timed.py").write_text(TIMED)
    Path("t").write_text("".join(records))
    steps = [*first, {"compute": 5000}, {"replay": {"file": "t", "format": "timed"}}]
    result = run(
        one_thread(steps, "flat"), config=MACHINE, set=settings, plugins=[Path("timed.py")]
    )
    events = result.of("access")[len(first) :]
    start = events[0]["cycle"] - events[0]["cycles"]
    return [event | {"end": event["cycle"] - start} for event in events]


def ends(records, settings):
    return [event["end"] for event in timed(records, settings)]


def test_by_default_the_core_waits_for_each_access():
    records = [access(1), access(1), access(2, kind="w"), access(0, 10)]
    assert ends(records, {}) == [105, 110, 215, 229]


def test_each_level_adds_its_cycles():
    levels = {"caches.l2": {"size": 128, "cycles": 11}, "caches.l3": {"size": 512, "cycles": 30}}
    records = [access(line, 0) for line in (1, 1, 0, 2, 1)]
    events = timed(records, levels | {"caches.l1d.size": 64})
    assert [each["served_by"] for each in events] == ["memory", "l1d", "l2", "memory", "l3"]
    assert [each["cycles"] for each in events] == [145, 4, 15, 145, 45]


@pytest.mark.parametrize(("width", "cycles"), [(0.5, 240), (1, 120), (2.5, 48), (3, 40), (4, 30)])
def test_width(width, cycles):
    events = timed([access(0, 2)] * 60, {"cpu.width": width})
    assert sum(each["parts"].get("compute", 0) for each in events) == cycles


def test_independent_hits_follow_a_cycle_apart():
    assert ends([access(0)] * 4, WIDE) == [5, 6, 7, 8]


def test_dependent_hits_each_take_the_latency():
    assert ends([access(0, back=1)] * 4, WIDE) == [5, 9, 13, 17]


def test_independent_misses_overlap():
    assert ends(misses(4), WIDE) == [105, 106, 107, 108]


def test_dependent_misses_do_not():
    assert ends(misses(4, back=1), WIDE) == [105, 209, 313, 417]


def test_two_chains_overlap_each_other():
    assert ends(misses(6, back=2), WIDE) == [105, 106, 209, 210, 313, 314]


def test_a_dependence_counts_only_reads():
    records = [access(1), access(0, kind="w"), access(2, back=1)]
    assert ends(records, WIDE)[-1] == 209


def test_a_write_waits_for_its_address_but_not_for_its_line():
    records = [access(1, kind="w"), access(2), access(3), access(4, back=1, kind="w")]
    assert ends(records, WIDE) == [1, 106, 107, 108]


def test_outstanding_misses():
    settings = WIDE | {"cpu.outstanding_misses": 2}
    assert ends(misses(6), settings) == [105, 106, 209, 210, 313, 314]


def test_a_hit_needs_no_place_among_the_misses():
    records = [access(1), *[access(0, back=back) for back in (0, 1, 1)]]
    assert ends(records, WIDE | {"cpu.outstanding_misses": 1}) == [105, 106, 107, 108]


def test_writes_that_miss_use_up_the_places():
    settings = WIDE | {"cpu.outstanding_misses": 2}
    assert ends(misses(5, kind="w"), settings) == [1, 2, 105, 106, 209]


def test_an_instruction_is_issued_once_the_one_a_window_before_has_retired():
    assert ends(misses(7), WIDE | {"cpu.window": 3}) == [105, 106, 107, 209, 210, 211, 313]


@pytest.mark.parametrize(("apart", "end"), [(63, 168), (64, 209)])
def test_instructions_between_two_misses_fill_the_window(apart, end):
    assert ends([access(1), access(2, apart)], WIDE) == [105, end]


def test_a_hit_on_a_line_that_is_on_its_way_waits_for_it():
    records = [access(1), access(1), access(2, back=1)]
    assert ends(records, WIDE) == [105, 106, 209]


def test_the_bandwidth_of_memory():
    assert ends(misses(4), WIDE | {"memory.line_cycles": 30}) == [105, 135, 165, 195]


def test_a_write_waits_for_its_turn_on_the_way_to_memory():
    assert ends(misses(4, kind="w"), WIDE | {"memory.line_cycles": 30}) == [1, 31, 61, 91]


@pytest.mark.parametrize("prefetch", ["none", "stride"])
def test_a_stream_of_writes_loads_and_writes_back_each_line_within_the_bandwidth(prefetch):
    settings = WIDE | {"memory.line_cycles": 30, "caches.l1d.prefetch": prefetch}
    retired = ends(misses(200, kind="w"), settings)
    assert retired[199] - retired[99] == 100 * 2 * 30


def test_the_bandwidth_of_a_cache():
    assert ends([access(0)] * 4, WIDE | {"caches.l1d.line_cycles": 3}) == [5, 8, 11, 14]


def test_a_write_back_takes_its_turn_on_the_way_to_memory():
    settings = WIDE | {"memory.line_cycles": 30, "caches.l1d.size": 64}
    assert ends([access(0, kind="w"), *misses(2)], settings) == [1, 106, 166]


def test_a_fetch_that_hits_is_free_and_one_that_misses_holds_up_what_follows():
    records = [access(0, kind="x"), access(1, kind="x"), access(2, 0)]
    assert ends(records, WIDE) == [1, 106, 210]


@pytest.mark.parametrize(("ahead", "stall"), [(0, 104), (30, 74), (200, 54)])
def test_fetching_runs_ahead_of_issue_by_up_to_a_mispredictions_cost(ahead, stall):
    """The code falls through from line 0 into line 1, some 50 cycles after the core was idle."""
    records = ["x 63 50 0\n", "x 64 0 0\n"]
    assert ends(records, WIDE | {"cpu.mispredict_cycles": ahead}) == [50, 50 + stall]


def test_latency_is_the_accesss_own_and_cycles_are_its_stall():
    events = timed(misses(2), WIDE)
    assert [each["latency"] for each in events] == [104, 104]
    assert [each["parts"] for each in events] == [{"compute": 1, "memory": 104}, {"compute": 1}]


def test_walks_overlap_and_a_stall_is_shared_by_latency():
    """Each takes 96 cycles for its walk and 104 for its line. The second stalls for 50."""
    settings = WIDE | {"mmu.tlb": {"entries": 1, "ways": 1}, "mmu.walk_cycles": 48}
    settings["memory.line_cycles"] = 147
    first = [{"read": 1 << 16}, {"read": 0}]
    one, two = timed([access(1025), access(1)], settings, first)
    assert one["parts"] == {"compute": 1, "walk": 96, "memory": 104}
    assert two["parts"] == {"compute": 1, "walk": 24, "memory": 26}


def test_an_accesss_walk_cannot_hide_behind_its_own_fault():
    settings = WIDE | {"mmu.levels": 1, "paging.fault_cycles": 500}
    (event,) = timed([access(1024)], settings | {"memory.copy_bytes_per_cycle": "64KiB"})
    assert event["parts"] == {"compute": 1, "walk": 30, "fault": 501, "memory": 104}
