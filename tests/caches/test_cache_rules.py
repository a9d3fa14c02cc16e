"""Writes, virtual caches, coherence, walks, flushes and classes of miss, worked by hand."""

import pytest
from support import one_thread, refusal, run

MACHINE = {
    "caches": {"l1d": {"size": 256, "ways": 1, "cycles": 4}},  # four sets
    "memory": {"access_cycles": 100, "snoop_cycles": 37},
}
L2 = {"caches.l2": {"size": "4KiB", "cycles": 11}}
VIRTUAL = {"caches.l1d.index": "virtual"}
CLASSIFY = {"caches.l1d.classify": True}


def reads(*addresses):
    return [{"read": address} for address in addresses]


def write(address):
    return {"write": address}


def flat(steps, settings=None):
    return run(one_thread(steps, "flat"), config=MACHINE, set=settings)


def served(result):
    return [each["served_by"] for each in result.of("access")]


def costs(result):
    return [each["parts"]["memory"] for each in result.of("access")]


def test_an_access_makes_one_lookup_for_each_line_even_across_pages():
    result = flat([{"read": {"at": 4096 - 65, "size": 130}}])
    assert (result.metrics["l1d.lookups"], costs(result)) == (4, [4 * 104])


def test_a_miss_names_its_set_and_tag_and_what_took_the_line_out():
    first, second, third = flat(reads(0x48, 0x148, 0x40)).of("l1d.miss")
    assert (second["address"], second["set"], second["tag"]) == ("0x148", 1, "0x1")
    assert (first.get("cause"), third["cause"]) == (None, second["seq"])


def test_write_back_loads_the_line_and_writes_it_when_it_is_evicted():
    result = flat([write(0), write(0), *reads(0, 256, 0)])
    assert costs(result) == [104, 4, 4, 104, 104]
    assert (result.metrics["l1d.evictions"], result.metrics["l1d.writebacks"]) == (2, 1)


def test_write_through_passes_on_every_write_and_loads_no_line_for_one():
    result = flat(
        [write(0), *reads(0), write(0), *reads(256)], L2 | {"caches.l1d.write": "through"}
    )
    assert costs(result) == [115, 15, 15, 115]
    assert (result.metrics["l1d.hits"], result.metrics["l1d.writebacks"]) == (1, 0)


def test_an_instruction_cache_takes_the_fetches():
    steps = [*reads(0), {"execute": 0}, {"execute": 0}]
    assert served(flat(steps, L2)) == ["memory", "l1d", "l1d"]
    assert served(flat(steps, L2 | {"caches.l1i.size": 256})) == ["memory", "l2", "l1i"]


@pytest.mark.parametrize(("index", "misses"), [("physical", 2), ("virtual", 4)])
def test_which_address_gives_the_set(index, misses):
    """Pages 0 and 2 get frames 0 and 1, and the cache is two pages long."""
    settings = {"caches.l1d.size": "8KiB", "caches.l1d.index": index}
    assert flat(reads(0, 8192, 0, 8192), settings).metrics["l1d.misses"] == misses


def test_a_virtual_cache_writes_back_to_the_physical_line():
    settings = VIRTUAL | {"caches.l2": {"size": 64}}
    assert served(flat([write(0x5000), *reads(0x5100, 0x5000)], settings))[-1] == "l2"


def two_processes(steps, settings):
    process = {"layout": "flat", "threads": {"main": {"steps": steps}}}
    return run({"processes": {"a": process, "b": process}}, config=MACHINE, set=settings)


def test_a_virtual_cache_keeps_processes_apart():
    result = two_processes([write(0x140), "yield", *reads(0x140)], VIRTUAL | {"caches.l1d.ways": 2})
    assert served(result) == ["memory", "memory", "l1d", "l1d"]


def test_a_virtual_set_and_tag_are_the_same_in_every_process():
    result = two_processes(reads(0x140), VIRTUAL | {"caches.l1d.size": 192})
    assert [(each["set"], each["tag"]) for each in result.of("l1d.miss")] == [(2, "0x1")] * 2


@pytest.mark.parametrize(("index", "last"), [("virtual", "l2"), ("physical", "l1d")])
def test_the_moving_models_flush_empties_a_virtual_cache(index, last):
    settings = L2 | {"caches.l1d.ways": 4, "caches.l1d.index": index}
    result = two_processes(
        [write(0), "yield", *reads(0)], settings | {"kernel.memory_model": "moving"}
    )
    assert served(result) == ["memory", "memory", last, last]
    assert result.metrics["l1d.writebacks"] == 2 * (index == "virtual")
    causes = [result.events[each["cause"] - 1] for each in result.of("l1d.miss")[2:]]
    assert all(each["event"] == "cache.flush" for each in causes)


def test_a_miss_after_a_flush_is_no_conflict():
    settings = VIRTUAL | CLASSIFY | {"kernel.memory_model": "moving"}
    metrics = two_processes([write(0), "yield", *reads(0)], settings).metrics
    assert metrics["l1d.compulsory_misses"] == metrics["l1d.misses"] == 4


def test_classes_of_miss():
    lines = [0, 4, 0, 1, 2, 3, 4]  # by the last, four others have been used since line 4
    result = flat(reads(*(64 * line for line in lines)), CLASSIFY)
    classes = ["compulsory"] * 2 + ["conflict"] + ["compulsory"] * 3 + ["capacity"]
    assert [each["class"] for each in result.of("l1d.miss")] == classes
    assert all(result.metrics[f"l1d.{name}_misses"] == classes.count(name) for name in classes)


def test_a_fully_associative_lru_cache_has_no_conflicts():
    touch = {"span": 512, "stride": 8, "count": 300, "pattern": "uniform", "writes": 0.3}
    metrics = flat([{"touch": touch}], CLASSIFY | {"caches.l1d.ways": "full"}).metrics
    assert metrics["l1d.capacity_misses"] == metrics["l1d.misses"] - 8 > 0


def in_turn(steps, settings=None):
    """Two threads, each on its own core, take one step in turn. Idle turns are None."""

    def thread(mine):
        wait = [{"compute": 20_000}]
        turns = [each for step in steps[mine::2] for each in (step, *wait * 2) if each]
        return {"steps": [*wait * (mine + 1), *turns]}

    process = {"layout": "flat", "threads": {"a": thread(0), "b": thread(1)}}
    settings = {"cpu.cores": 2, "kernel.timeslice": 10**7} | (settings or {})
    return run({"processes": {"app": process}}, config=MACHINE, set=settings)


def test_readers_share_a_line():
    result = in_turn(reads(0, 0, 0, 0))
    assert (costs(result), result.metrics["l1d.invalidations"]) == ([104, 104, 4, 4], 0)


def test_a_write_takes_the_line_from_the_other_core():
    result = in_turn([*reads(0, 0), write(0), *reads(0)], CLASSIFY)
    assert costs(result) == [104, 104, 4 + 37, 104 + 37]
    (taken,), last = result.of("l1d.invalidate"), result.of("l1d.miss")[-1]
    assert (last["class"], last["cause"]) == ("coherence", taken["seq"])
    assert result.metrics["l1d.writebacks"] == 1


@pytest.mark.parametrize(("apart", "misses"), [(8, 6), (64, 2)])
def test_false_sharing(apart, misses):
    assert in_turn([write(0), write(apart)] * 3).metrics["l1d.misses"] == misses


@pytest.mark.parametrize("more", [{}, {"caches.l1i": {"size": 256, "shared": True}}])
def test_a_dirty_line_reaches_the_other_core_through_the_shared_level(more):
    settings = {"caches.l2": {"size": 64, "cycles": 11, "shared": True}} | more
    result = in_turn([write(0), *reads(64), None, *reads(0)], settings)
    assert costs(result)[-1] == 37 + 4 + 11


def test_a_shared_first_level_needs_no_snooping():
    assert costs(in_turn([write(0)] * 3, {"caches.l1d.shared": True})) == [104, 4, 4]


def test_a_prefetch_leaves_no_stale_copy_of_a_line_that_another_core_is_writing():
    steps = [write(64), *reads(0), write(64), *reads(64)]
    assert served(in_turn(steps, {"caches.l1d.prefetch": "next_line"}))[-1] == "memory"


@pytest.mark.parametrize(
    ("through", "cycles", "lookups"), [("none", 0, (3, 3)), ("l1d", 8, (8, 5)), ("l2", 22, (3, 8))]
)
def test_walks_read_through_the_cache_that_the_config_names(through, cycles, lookups):
    """The walks read 1, 2 and 2 entries, which lie in two lines."""
    settings = L2 | {"caches.l1d": {"size": "4KiB", "ways": 8}, "mmu.walk_through": through}
    result = flat(reads(0, 4096, 8192), settings | {"mmu.walk_cycles": 3})
    assert result.of("access")[-1]["parts"]["walk"] == 2 * 3 + cycles
    assert (result.metrics["l1d.lookups"], result.metrics["l2.lookups"]) == lookups


def test_a_fault_can_leave_its_page_in_a_cache():
    assert served(flat(reads(0, 4032), L2 | {"paging.fill_through": "l2"})) == ["l2", "l2"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"caches.l1d.size": 100}, "not a whole number of lines"),
        ({"caches.l1d.ways": 3}, "set ways to 1, 2, 4 or full"),
        ({"caches.l2": {"size": 512, "line": 32}}, "lines of l2 are shorter"),
        ({"caches.l2": {"size": 512, "index": "virtual"}}, "l2 cannot be virtual"),
        (L2 | {"caches.l1d.shared": True}, "so l2 must be too"),
        ({"caches.l1i": {"size": 512, "write": "through"}}, "nothing writes to l1i"),
        ({"mmu.walk_through": "l2"}, "there is no caches.l2"),
        ({"cpu.outstanding_misses": 4}, "raise cpu.window"),
        ({"caches.l1d.size": "4GiB"}, "the most is"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    assert message in refusal(one_thread([]), config=MACHINE, set=settings)
