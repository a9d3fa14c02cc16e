"""What sets each design apart, worked out from its rules; and what each option and key changes."""

import random

import pytest
from heaps import ALLOCATORS, make_heap
from support import Run, one_thread, plan_of, refusal, run

from emu.base.errors import GuestError

CHURN = {"churn": {"count": 40, "lifetime": {"exponential": 20}, "touch": True, "reads": 1}}


def offsets(heap, *sizes):
    return [heap.place(size) for size in sizes]


def holes(heap):
    return sorted(heap.allocator.free_lengths())


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ({"order": "lifo"}, 4),
        ({"order": "address"}, 0),
        ({"fit": "best"}, 2),
    ],
)
def test_explicit_order_and_fit(options, chosen):
    heap = make_heap(allocator={"name": "explicit", **options})
    cells = offsets(heap, 200, 8, 100, 8, 300, 8, 8)
    for index in (6, 0, 2, 4):
        heap.release(cells[index])
    assert heap.place(90) == cells[chosen]


def test_explicit_next_fit_resumes_where_it_left_off():
    heap = make_heap(allocator={"name": "explicit", "order": "address", "fit": "next"})
    first, last = offsets(heap, 200, 8)
    heap.release(first)
    assert heap.place(90) == last + 16


@pytest.mark.parametrize("name", ["implicit", "explicit"])
def test_deferred_coalescing_merges_only_when_a_search_fails(name):
    heap = make_heap(allocator={"name": name, "coalesce": "deferred"})
    for cell in offsets(heap, 2040, 2040):
        heap.release(cell)
    assert holes(heap) == [2048, 2048]
    assert (heap.place(3000), heap.allocator.size()) == (16, 4112)


@pytest.mark.parametrize(("realloc", "expected"), [("move", 128), ("in_place", 16)])
def test_textbook_realloc(realloc, expected):
    heap = make_heap(allocator={"name": "implicit", "realloc": realloc})
    assert heap.resize(heap.place(100), 200) == expected


def test_the_textbook_gives_null_for_nothing():
    heap = make_heap(allocator="implicit")
    assert (heap.alloc(0), heap.realloc(heap.alloc(8), 0), holes(heap)) == (0, 0, [4096])


def test_implicit_counts_every_block_that_it_visits():
    heap = make_heap(allocator="implicit")
    offsets(heap, 8, 8, 8)
    assert heap.n_steps == 1 + 2 + 3


@pytest.mark.parametrize("fit", ["first", "next", "best"])
def test_tracking_changes_no_address_or_step(fit):
    def history(tracked):
        heap, rng, live = (
            make_heap(allocator={"name": "implicit", "fit": fit}),
            random.Random(1),
            [],
        )
        heap.arena.tracked = tracked
        for i in range(700):
            if live and rng.random() < (0.35 if i % 350 < 200 else 0.8):
                heap.release(live.pop(rng.randrange(len(live))))
                heap.compress()
            else:
                live.append(heap.place(rng.randrange(1, 1500)))
            yield list(live), heap.n_steps

    assert list(history(True)) == list(history(False))


def test_realloc_slides_down_over_a_hole():
    heap = make_heap(allocator="tlsf")
    a, b, _ = offsets(heap, 100, 100, 8)
    heap.release(a)
    with pytest.raises(GuestError, match="without moving"):
        heap.resize(b, 200, False)
    assert heap.resize(b, 200) == a


@pytest.mark.parametrize(
    ("design", "reused"),
    [
        ({"name": "tlsf"}, True),
        ({"name": "tlsf", "classes": 1}, False),  # the class of 1024 to 2047 is not sure to fit
        ({"name": "segregated", "classes": 1}, True),
        ({"name": "segregated", "classes": 1, "probes": 1}, False),  # it sees only the short one
        ({"name": "segregated", "probes": 1}, True),
    ],
)
def test_size_classes(design, reused):
    heap = make_heap(allocator=design, min="16KiB")
    long, _, short, _ = offsets(heap, 1900, 2000, 1100, 2000)
    heap.release(long)
    heap.release(short)
    assert (heap.place(1800) == long) == reused


@pytest.mark.parametrize(("apart", "largest"), [(True, 9 * 1008), (False, 1008)])
def test_small_blocks_apart_let_large_holes_merge(apart, largest):
    heap = make_heap(allocator={"name": "segregated", "small_apart": apart}, min=256)
    cells = offsets(heap, *[1000, 16] * 10)
    for cell in cells[::2]:
        heap.release(cell)
    assert holes(heap)[-1] == largest


@pytest.mark.parametrize("name", ["segregated", "tlsf", "hybrid", "buddy"])
def test_a_free_top_is_given_back(name):
    for trim_at, committed in (("64KiB", 4096), ("1MiB", 128 << 10)):
        heap = make_heap(allocator={"name": name, "trim_at": trim_at})
        heap.free(heap.alloc(128 << 10))
        assert committed <= heap.arena.committed <= committed * 1.1


def test_hybrid_slabs_start_at_a_chunk_size():
    def lengths(**keys):
        heap = make_heap(**keys)
        return [heap.alloc_len(heap.alloc(size)) for size in (1, 9, 17, 25, 48, 49)]

    assert lengths(allocator="hybrid") == [12, 12, 20, 28, 52, 52]
    assert lengths(allocator="hybrid", min="64KiB") == [8, 16, 24, 32, 48, 52]
    assert lengths(allocator="hybrid", min="64KiB", max="64KiB") == [12, 12, 20, 28, 52, 52]
    design = {"name": "hybrid", "slabs_from": 0}
    assert lengths(allocator=design, align=4) == [8, 12, 20, 32, 48, 52]


def test_hybrid_gives_large_cells_whole_pages():
    assert make_heap(allocator="hybrid").place(65535) % 4096 != 0
    heap = make_heap(allocator={"name": "hybrid", "pages_from": 5000})
    cell = heap.place(5000)
    assert (cell % 4096, heap.allocator.alloc_len(cell) // 4096) == (0, 2)


@pytest.mark.parametrize("name", [name for name in ALLOCATORS if name != "rheap"])
def test_an_absurd_request_just_fails(name):
    heap = make_heap(allocator=name)
    cell = heap.alloc(500)
    for shift in (30, 58, 59):
        with pytest.raises(GuestError, match="exhausted"):
            heap.alloc(1 << shift)
        with pytest.raises(GuestError, match="exhausted"):
            heap.realloc(cell, 1 << shift)


def measured(name, steps=({"alloc": 5000},), **keys):
    return run(one_thread(steps), config={"heap": keys}).metrics[name]


def test_each_heap_key_has_its_effect():
    assert measured("heap.peak_size") == 8072
    assert measured("heap.peak_size", allocator="buddy") == 8192
    assert measured("heap.peak_size", min="16KiB") == 16384 - 120
    assert measured("heap.peak_size", grow_by="8KiB") == 12288 - 120
    assert measured("heap.failures", max="4KiB") == 1
    assert measured("heap.internal_fragmentation", align=1024) == 120 / 5120
    assert measured("heap.internal_fragmentation", debug=True) == 16 / 5016
    assert measured("accesses", track_accesses=False) == 0 < measured("accesses")
    assert measured("cycles.heap", call_cycles=7, search_cycles=0) == 7
    assert measured("cycles.heap", [{"alloc": 8}], call_cycles=0, search_cycles=9) == 9


@pytest.mark.parametrize("name", ALLOCATORS)
def test_a_debug_heap_fills_what_is_freed(name):
    steps = [
        {"alloc": {"size": 40, "as": "p"}},
        {"free": "p"},
        {"read": {"at": "p + 16", "as": "x"}},
        {"assert": "x == 0xDEDEDEDE"},
    ]
    scenario = one_thread(steps) | {"expect": {"findings": ["use_after_free"]}}
    run(scenario, config={"heap": {"allocator": name, "debug": True}}).assert_ok()


@pytest.mark.parametrize("name", ALLOCATORS)
def test_churn_runs_ahead_exactly_beside_other_threads(name):
    threads = {
        "main": {"steps": [CHURN, {"join": "sharer"}, {"join": "other"}]},
        "sharer": {"heap": {"share": "main"}, "start": 9000, "steps": [{"churn": 8}]},
        "other": {"steps": [{"sleep": 3000}, {"churn": 8}]},
    }
    config = {
        "heap": {"allocator": name, "min": 512, "grow_by": 128},
        "mmu": {"page_size": 512},
        "kernel": {"timeslice": 700},
        "paging": {"policy": "lru", "frames": 3, "read_time": 50, "write_time": 50}
        | {"bandwidth": "1TiB", "fault_cycles": 9},
    }
    plan = plan_of({"config": config, "processes": {"app": {"threads": threads}}})
    ahead = Run(plan).assert_ok()
    assert ahead.events == Run(plan, runs_ahead=False).events
    assert ahead.metrics["sched.switches"] > 15
    assert (ahead.metrics["heap.allocs"], ahead.metrics["heap.frees"]) == (56, 56)


def requests(**arguments):
    result = run(one_thread([{"churn": arguments}]), set={"heap.track_accesses": False})
    return result, [event["request"] for event in result.of("heap.alloc")]


@pytest.mark.parametrize(
    ("size", "low", "median", "high"),
    [
        ({"uniform": [10, 30]}, 10, 20, 30),
        ("random(10, 30)", 10, 20, 30),
        ({"one_of": [8, 16, 64]}, 8, 16, 64),
        ({"exponential": 100}, 1, 69, 2000),
        ({"lognormal": 100, "sigma": 0.1}, 60, 100, 160),
    ],
)
def test_churn_sizes(size, low, median, high):
    sizes = sorted(requests(count=400, size=size, lifetime=1)[1])
    assert low <= sizes[0] < sizes[-1] <= high
    assert sizes[200] == pytest.approx(median, rel=0.15)


def test_churn_lifetimes_touches_and_leftovers():
    result, _ = requests(count=50, size=8, lifetime=10, touch=True, reads=2, drain=False)
    metrics = result.metrics
    assert (metrics["heap.peak_payload"], metrics["heap.leaked_cells"]) == (80, 10)
    assert [event["access"] for event in result.of("access")] == ["write", "read", "read"] * 50


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ({"unifrom": [1, 2]}, "did you mean 'uniform'"),
        ([8, 64], "a list could be a range or a choice; write {uniform: [LOW, HIGH]}"),
        ({"uniform": [2, 1]}, "the lower first"),
        ({"exponential": 4, "one_of": [1]}, "exactly one of"),
    ],
)
def test_a_bad_distribution_is_refused(size, message):
    assert message in refusal(one_thread([{"churn": {"count": 1, "size": size}}]))


@pytest.mark.parametrize("name", sorted(set(ALLOCATORS) - {"rheap"}))
def test_a_heap_stops_at_a_max_that_is_less_than_a_page(name):
    steps = [{"alloc": 100}, {"alloc": {"size": 1025, "status": "s"}}]
    heap = {"allocator": name, "min": 1024, "max": 1024}
    result = run(one_thread(steps, thread={"heap": heap}))
    assert (result.metrics["heap.peak_size"], result.metrics["heap.failures"]) == (1024, 1)


@pytest.mark.parametrize(("step", "other"), [(48, 1000), (32, 300), (128, 1000)])
def test_segregated_never_needs_two_copies_of_a_buffer_that_keeps_growing(step, other):
    heap = make_heap(allocator="segregated")
    buffer, short_lived = offsets(heap, 512, other)
    for n in range(1, 1000):
        buffer = heap.resize(buffer, 512 + n * step)
        previous, short_lived = short_lived, heap.place(other)
        heap.release(previous)
    assert heap.usage.peak_size < 1.25 * heap.usage.peak_payload
