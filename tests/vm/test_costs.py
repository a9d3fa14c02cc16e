"""Each key of `mmu` and `paging`, with figures worked out from the rules for the metrics."""

import pytest
from support import one_thread, refusal, run

# Costs that no sum of the others can be mistaken for. A page is filled in 4,096 / 4 cycles, and
# transferred in 4,096 / 4 MiB of a second.
MACHINE = {
    "cpu": {"clock": 1_024_000},
    "memory": {"access_cycles": 7},
    "mmu": {"walk_cycles": 31, "tlb": {"entries": 4, "ways": "full", "hit_cycles": 2}},
    "paging": {"fault_cycles": 503, "read_time": 20_000, "write_time": 50_000, "bandwidth": "4MiB"},
}
FILL, TRANSFER = 1024, 1000
ONE_FRAME = {"paging.policy": "fifo", "paging.frames": 1}


def read(page):
    return {"read": page * 4096}


def write(page):
    return {"write": page * 4096}


def flat(steps, settings=None):
    return run(one_thread(steps, "flat"), config=MACHINE, set=settings)


def pages(numbers, settings=None):
    return flat([{"replay": {"pages": numbers}}], settings).metrics


def test_a_first_touch_then_a_hit():
    first, second = flat([read(0), read(0)]).of("access")
    assert first["parts"] == {"tlb": 2, "walk": 31, "fault": 503 + FILL, "memory": 7}
    assert second["parts"] == {"tlb": 2, "memory": 7}


def test_a_walk_stops_at_the_first_invalid_entry():
    settings = {"mmu.address_bits": 48, "mmu.levels": 4, "mmu.tlb.entries": 1}
    result = flat([read(page) for page in (0, 1, 1 << 9, 1 << 18, 1 << 27, 0)], settings)
    assert [each["parts"]["walk"] // 31 for each in result.of("access")] == [1, 4, 3, 2, 1, 4]
    assert result.metrics["memory.page_table_bytes"] == (1 + 2 + 3 + 4) * 4096
    assert result.metrics["memory.peak_bytes"] == (10 + 5) * 4096


def test_an_access_makes_one_lookup_for_each_page():
    metrics = flat([{"read": {"at": 4095, "size": 4098}}]).metrics
    names = ("accesses", "tlb.lookups", "tlb.misses", "paging.faults", "cycles.memory")
    assert [metrics[name] for name in names] == [1, 3, 3, 3, 21]


def test_only_a_dirty_victim_is_written_and_only_an_evicted_page_is_read():
    result = flat([write(0), read(1), read(0), read(2), read(1)], ONE_FRAME)
    waits = [each["parts"].get("io_wait", 0) for each in result.of("access")]
    reading = 20_000 + TRANSFER
    assert waits == [0, 50_000 + TRANSFER - FILL, reading, 0, reading]
    assert [each["dirty"] for each in result.of("page.evict")] == [True, False, False, False]
    assert result.metrics["cycles.fault"] == 5 * 503 + 3 * FILL
    assert result.metrics["tlb.lookups"] == result.metrics["tlb.misses"] == 5


def test_a_read_queues_behind_the_write_of_its_victim():
    last = flat([read(0), write(1), read(0)], ONE_FRAME).of("access")[-1]
    assert last["parts"]["io_wait"] == 50_000 + 20_000 + 2 * TRANSFER


def test_a_write_that_hits_in_the_tlb_sets_the_dirty_bit():
    assert flat([read(0), write(0), read(1)], ONE_FRAME).metrics["paging.writebacks"] == 1


def test_code_is_read_on_its_first_touch():
    scenario = one_thread([{"execute": "code.base"}], code="4KiB")
    (access,) = run(scenario, config=MACHINE, set={"paging.policy": "lru"}).of("access")
    assert (access["parts"]["fault"], access["parts"]["io_wait"]) == (503, 20_000 + TRANSFER)


def test_committed_memory_does_not_fault_under_policy_none():
    result = run(one_thread([{"read": "data.base"}], data="4KiB"), config=MACHINE)
    assert result.of("access")[0]["parts"] == {"tlb": 2, "walk": 62, "memory": 7}


def test_page_size():
    steps = [{"touch": {"span": "64KiB", "stride": 16}}]
    assert flat(steps, {"mmu.page_size": "16KiB"}).metrics["paging.faults"] == 4


def test_address_bits():
    assert flat([read(1 << 20)]).exit()[:3] == ("panic", 3, "KERN-EXEC")
    assert flat([read(1 << 20)], {"mmu.address_bits": 33}).ok


def test_the_top_of_a_64_bit_space():
    settings = {"mmu.address_bits": 64, "mmu.page_size": 16, "mmu.levels": 6}
    assert flat([{"read": 2**64 - 4}], settings).ok
    assert flat([{"read": 2**64 - 2}], settings).metrics["tlb.lookups"] == 2


@pytest.mark.parametrize(("bits", "size"), [("none", 4096 + 4096), (8, 16384 + 1024)])
def test_table_bits(bits, size):
    assert pages([0], {"mmu.table_bits": bits})["memory.page_table_bytes"] == size


def test_a_level_that_is_left_no_bits_is_dropped():
    two, three = (pages([0], {"mmu.table_bits": 10, "mmu.levels": n}) for n in (2, 3))
    assert three["memory.page_table_bytes"] == 4096 + 4096
    assert three["cycles.walk"] == two["cycles.walk"]


@pytest.mark.parametrize(("ways", "misses"), [(1, 6), (2, 2), ("full", 2)])
def test_ways(ways, misses):
    assert pages([0, 4] * 3, {"mmu.tlb.ways": ways})["tlb.misses"] == misses


@pytest.mark.parametrize(("policy", "misses"), [("lru", 5), ("fifo", 6), ("round_robin", 6)])
def test_tlb_policy(policy, misses):
    assert pages([0, 1, 2, 3, 0, 4, 0], {"mmu.tlb.policy": policy})["tlb.misses"] == misses


def test_a_slot_that_an_eviction_freed_is_used_first():
    # The TLB would replace page 1, but page 0 has just left it.
    settings = {"paging.policy": "fifo", "paging.frames": 4}
    assert pages([0, 1, 2, 3, 0, 4, 1, 2, 3], settings)["tlb.misses"] == 5


def test_an_instruction_tlb_takes_the_fetches():
    metrics = flat([read(0), {"execute": 0}, {"execute": 0}], {"mmu.itlb.hit_cycles": 5}).metrics
    assert (metrics["tlb.lookups"], metrics["itlb.lookups"], metrics["itlb.misses"]) == (1, 2, 1)
    assert metrics["cycles.tlb"] == 2 + 2 * 5


def test_a_second_level_hit_saves_the_walk():
    settings = {"mmu.tlb.entries": 1, "mmu.l2_tlb.hit_cycles": 9}
    last = flat([read(0), read(1), read(0)], settings).of("access")[-1]
    assert last["parts"] == {"tlb": 2 + 9, "memory": 7}


@pytest.mark.parametrize(("entries", "reads"), [("none", 2), (1, 2), (2, 1)])
def test_the_walk_cache_keeps_the_latest_upper_entries(entries, reads):
    settings = {"mmu.tlb.entries": 1, "mmu.walk_cache": entries}
    result = flat([read(0), read(1024)] * 3, settings)
    assert [e["parts"]["walk"] // 31 for e in result.of("access")] == [1, 1, 2, 2, reads, reads]
    assert result.metrics["walk.cache_hits"] == 2 * (reads == 1)


def taking_turns(settings):
    steps = [{"repeat": {"times": 3, "do": [read(0), "yield"]}}]
    process = {"layout": "flat", "threads": {"main": {"steps": steps}}}
    return run({"processes": {"a": process, "b": process}}, config=MACHINE, set=settings).metrics


def test_without_asids_each_change_of_space_flushes():
    tagged, untagged = taking_turns({}), taking_turns({"mmu.asids": 0, "mmu.flush_cycles": 11})
    assert (tagged["tlb.misses"], tagged["tlb.flushes"]) == (2, 0)
    assert (untagged["tlb.misses"], untagged["tlb.flushes"]) == (6, 7)
    assert untagged["cycles.switch"] - tagged["cycles.switch"] == 7 * 11


def test_a_flush_empties_the_walk_cache():
    assert taking_turns({"mmu.asids": 0, "mmu.walk_cache": 8})["walk.cache_hits"] == 0


def test_evicting_a_page_that_another_core_holds_pays_for_a_shootdown():
    threads = {
        "main": {"steps": [read(0), {"compute": 900_000}]},
        "other": {"start": 100_000, "steps": [read(1)]},
    }
    scenario = {"processes": {"app": {"layout": "flat", "threads": threads}}}
    settings = ONE_FRAME | {"cpu.cores": 2, "mmu.shootdown_cycles": 77}
    settings["kernel.timeslice"] = 1_000_000  # or else main would give its own core to the other
    result = run(scenario, config=MACHINE, set=settings)
    assert result.of("access")[1]["parts"]["kernel"] == 77


def test_soft_fault_cycles():
    settings = {"paging.policy": "live_list", "paging.frames": 2, "paging.soft_fault_cycles": 13}
    last = flat([read(0), read(1), read(0)], settings).of("access")[-1]
    assert last["parts"] == {"tlb": 2, "walk": 62, "fault": 13, "memory": 7}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"paging.frames": 4}, "paging.frames has no effect under policy none"),
        ({"paging.swap": "1MiB"}, "paging.swap has no effect under policy none"),
        ({"mmu.levels": 1, "mmu.walk_cache": 4}, "walk_cache has no effect"),
        ({"mmu.tlb.ways": 3}, "do not divide"),
        ({"paging.policy": "lur"}, "did you mean 'lru'"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    assert message in refusal(one_thread([]), set=settings)
