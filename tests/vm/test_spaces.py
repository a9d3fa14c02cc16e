"""The rules of mmap and its kin, files, huge pages and fork."""

import pytest
from support import one_thread, plan_of, refusal, run
from vm_audit import audit

from emu.base.errors import GuestError, InputError
from emu.base.events import EventLog
from emu.vm.access import READ, WRITE
from emu.vm.memory import VirtualMemory
from emu.vm.mmap import add_file, madvise, mmap, mprotect, mremap, munmap, sbrk
from emu.vm.physical.buddy import NONE_FREE, FrameAllocator
from emu.vm.spaces.region import FIXED, MemoryObject, Region

K = 4096
RW = READ | WRITE
NOT_FOUND, NO_MEMORY, ARGUMENT = -1, -4, -6
# A huge page is four small ones.
HUGE = {"mmu.address_bits": 20, "mmu.levels": 4, "paging.huge": "always"}
FILES = {"files": {"data": {"size": 8 * K, "fill": 1}}}


class Space:
    """One address space, with no kernel. Places are in pages."""

    def __init__(self, settings=None):
        self.vm = VirtualMemory(plan_of(mapped(), set=settings).config, EventLog([]), 0)
        self.space = self.vm.create_space("app")

    def call(self, function, first, n_pages, *more):
        function(self.vm, self.space, first * K, n_pages * K, *more)
        audit(self.vm)

    def write(self, *pages):
        for page in pages:
            self.vm.faults.touch(self.space, page, WRITE)
            self.space.write(page * K, 4, page)

    def read(self, *pages):
        return [self.space.read(page * K, 4) for page in pages]

    def regions(self):
        return [(region.first, region.end) for region in self.space.regions]

    def frame(self, page):
        pte = self.space.table.ptes.get(page)
        first = self.vm.frames.numbers[self.vm.pages.frame(self.vm.ptes.page(pte))]
        return first + page - self.vm.ptes.numbers[pte]

    def is_huge(self, page):
        return self.vm.ptes.order(self.space.table.ptes.get(page)) > 0


def mapped(*steps, **process):
    return one_thread(steps, "mapped", **process)


def on(step, first, n_pages, **more):
    return {step: {"at": first * K, "size": n_pages * K, **more}}


def writes(*pages):
    return [{"write": {"at": page * K, "value": 9}} for page in pages]


def forking(*in_child):
    branch = {"cond": "child", "then": [{"join": "child"}], "else": [*in_child, {"exit": 0}]}
    return [{"fork": {"as": "child"}}, {"if": branch}]


def counts(result, *names):
    return [result.metrics[f"paging.{name}"] for name in names]


def test_regions_split_and_merge_again():
    s = Space()
    s.call(mmap, 10, 4, RW)
    s.call(mmap, 14, 4, RW)
    assert s.regions() == [(10, 18)]
    s.call(mprotect, 12, 3, READ)
    assert s.regions() == [(10, 12), (12, 15), (15, 18)]
    s.call(mprotect, 11, 5, RW)
    assert s.regions() == [(10, 18)]
    s.call(munmap, 13, 1)
    assert s.regions() == [(10, 13), (14, 18)]
    s.call(mmap, 13, 1, RW)
    assert s.regions() == [(10, 18)]


def test_parts_of_a_file_merge_only_where_their_offsets_follow_on():
    s = Space()
    file = add_file(s.vm, "data", 8 * K, cached=True)
    for first, index, shared in ((10, 0, True), (11, 1, True), (12, 3, True), (13, 4, False)):
        s.call(mmap, first, 1, RW, shared, file, index * K)
    assert s.regions() == [(10, 12), (12, 13), (13, 14)]


def test_mappings_grow_down_from_the_middle_and_then_from_the_top():
    s = Space({"mmu.address_bits": 20})
    assert [mmap(s.vm, s.space, None, n * K, RW).first for n in (8, 100, 30, 19)] == [
        *(120, 20, 226, 1)
    ]
    with pytest.raises(GuestError, match="no free range"):
        mmap(s.vm, s.space, None, 99 * K, RW)


@pytest.mark.parametrize(
    ("function", "arguments", "code"),
    [
        (mmap, (10 * K + 1, K, RW), ARGUMENT),
        (mmap, (10 * K, 0, RW), ARGUMENT),
        (mmap, (-K, K, RW), ARGUMENT),
        (mmap, (10 * K, 1 << 32, RW), NO_MEMORY),
        (mmap, (None, 1 << 100, RW), NO_MEMORY),
        (munmap, (14 * K, 2 * K), NOT_FOUND),
        (munmap, (10 * K, -1), ARGUMENT),
        (mprotect, (12 * K, 3 * K, READ), NOT_FOUND),
        (madvise, (9 * K, 3 * K, "dontneed"), NOT_FOUND),
        (mremap, (10 * K, 5 * K, 20 * K, K), NOT_FOUND),
        (mremap, (10 * K, 4 * K, 12 * K, 4 * K), ARGUMENT),
        (sbrk, (-1,), ARGUMENT),
        (sbrk, (1 << 32,), NO_MEMORY),
    ],
)
def test_a_call_that_fails_changes_nothing(function, arguments, code):
    s = Space()
    s.call(mmap, 10, 4, RW)
    s.write(10, 13)
    before = (s.vm.log.seq, s.vm.log.clock.now, s.vm.usage.bytes)
    with pytest.raises(GuestError) as caught:
        function(s.vm, s.space, *arguments)
    assert caught.value.code == code
    assert (s.regions(), s.read(10, 13)) == ([(10, 14)], [10, 13])
    assert (s.vm.log.seq, s.vm.log.clock.now, s.vm.usage.bytes) == before


def test_mremap_moves_pages_with_their_frames_and_bytes():
    s = Space()
    s.call(mmap, 10, 3, RW)
    s.call(mmap, 21, 1, READ)
    s.write(10, 12)
    frames = [s.frame(10), s.frame(12)]
    s.call(mremap, 10, 3, 20 * K, 5 * K)
    assert (s.regions(), s.read(20, 21, 22, 24)) == ([(20, 25)], [10, 0, 12, 0])
    assert [s.frame(20), s.frame(22)] == frames
    s.call(mremap, 20, 5, 20 * K, 2 * K)
    s.call(mremap, 20, 2, 20 * K, 3 * K)
    s.call(mmap, 10, 1, RW)
    assert (s.regions(), s.read(10, 20, 22)) == ([(10, 11), (20, 23)], [0, 10, 0])
    assert s.vm.frames.total - s.vm.frames.n_free == 1


@pytest.mark.parametrize("shared", [True, False])
def test_a_file_that_mremap_moves_keeps_its_offsets(shared):
    s = Space()
    file = add_file(s.vm, "data", 8 * K, cached=True)
    file.content.write(4 * K, 4, 77)
    s.call(mmap, 10, 2, RW, shared, file, 2 * K)
    s.write(11)
    s.call(mremap, 10, 2, 30 * K, 3 * K)
    assert (s.regions(), s.read(31, 32)) == ([(30, 33)], [11, 77])
    assert file.content.read(3 * K, 4) == 11 * shared


@pytest.mark.parametrize(("to", "stays_huge"), [(16, True), (17, False)])
def test_mremap_keeps_a_huge_page_whole_if_it_stays_aligned(to, stays_huge):
    s = Space(HUGE)
    s.call(mmap, 8, 4, RW)
    s.write(10)
    frame = s.frame(10)
    s.call(mremap, 8, 4, to * K, 4 * K)
    assert (s.is_huge(to + 2), s.frame(to + 2), s.read(to + 2)) == (stays_huge, frame, [10])


def test_a_buddy_joins_only_its_own_twin():
    allocator = FrameAllocator(8, set())
    assert [allocator.take_one() for _ in range(9)] == [*range(8), NONE_FREE]
    for frame in (1, 2, 5, 6):
        allocator.give_back(frame, 0)
    assert allocator.take(1) == NONE_FREE
    for frame in (4, 7):
        allocator.give_back(frame, 0)
    assert [allocator.take(2), allocator.take(1)] == [4, NONE_FREE]


def fragmented():
    """Of 16 frames, the odd ones are free."""
    s = Space(HUGE | {"memory.ram": 16 * K})
    s.call(mmap, 16, 16, RW)
    s.call(madvise, 16, 16, "no_huge")
    s.write(*range(16, 32))
    for page in range(17, 32, 2):
        s.call(munmap, page, 1)
    return s


def test_fragmented_ram_gives_small_pages_until_a_block_is_free():
    s = fragmented()
    s.call(mmap, 40, 8, RW)
    s.write(40)
    assert not s.is_huge(40)
    s.call(munmap, 40, 4)
    s.call(munmap, 24, 4)
    s.write(45)
    assert (s.is_huge(45), s.frame(45)) == (True, 9)


def test_a_chunks_large_page_compacts_fragmented_ram():
    s = fragmented()
    chunk = MemoryObject("chunk", FIXED, order=2)
    s.vm.map(s.space, Region(chunk, 40, 44, RW))
    s.vm.commit(chunk, 0, 4)
    s.write(40)
    audit(s.vm)
    taken = {s.frame(page) for page in range(16, 32, 2)}
    assert len(taken | {*range(s.frame(40), s.frame(40) + 4)}) == 12


@pytest.mark.parametrize(
    ("setting", "advice", "n_huge"),
    [
        ("never", "huge", 0),
        ("madvise", "dontneed", 0),
        ("madvise", "huge", 2),
        ("always", "no_huge", 0),
    ],
)
def test_a_huge_page_needs_to_be_allowed_and_to_have_a_whole_aligned_range(setting, advice, n_huge):
    steps = [on("mmap", 7, 11), on("madvise", 7, 11, advice=advice), *writes(*range(7, 18))]
    result = run(mapped(*steps), set=HUGE | {"paging.huge": setting})
    assert counts(result, "huge_faults", "faults") == [n_huge, 11 - 3 * n_huge]


def test_a_fallback_is_counted_once_for_its_range():
    result = run(mapped(on("mmap", 8, 8), *writes(8, 12, 13)), set=HUGE | {"memory.ram": 7 * K})
    assert counts(result, "huge_faults", "huge_fallbacks", "faults") == [1, 1, 3]


@pytest.mark.parametrize(
    "change",
    [
        on("munmap", 9, 1),
        on("mprotect", 9, 1, protection="r"),
        on("madvise", 9, 1, advice="dontneed"),
    ],
    ids=lambda step: next(iter(step)),
)
def test_a_change_to_part_of_a_huge_page_splits_it_in_place(change):
    result = run(mapped(on("mmap", 8, 4), *writes(11), change, *writes(11, 10)), set=HUGE)
    assert counts(result, "huge_splits", "faults") == [1, 1]
    assert [(int(e["physical"], 16) // K, e.get("page_size")) for e in result.of("access")] == [
        *((3, 4 * K), (3, None), (2, None))
    ]


@pytest.mark.parametrize(
    "step", [on("mprotect", 9, 1, protection="rw"), on("madvise", 9, 1, advice="huge")]
)
def test_a_call_that_changes_nothing_leaves_a_huge_page_whole(step):
    steps = [on("mmap", 8, 4), on("madvise", 8, 4, advice="huge"), *writes(11), step, *writes(9)]
    assert counts(run(mapped(*steps), set=HUGE), "huge_splits", "faults") == [0, 1]


def test_eviction_splits_a_huge_page_and_takes_one_small_one():
    settings = HUGE | {"paging.policy": "fifo", "paging.frames": 4}
    result = run(mapped(on("mmap", 8, 5), *writes(8, 12, 9, 10, 11)), set=settings)
    assert counts(result, "huge_splits", "evictions", "writebacks", "faults") == [1, 1, 1, 2]


def test_a_huge_page_is_one_entry_to_fork_and_to_unmap():
    steps = [on("mmap", 8, 4), *writes(8, 9, 10, 11), *forking(), on("munmap", 8, 4)]
    free, dear = (run(mapped(*steps), set=HUGE | {"paging.entry_cycles": n}) for n in (0, 100))
    assert dear.metrics["cycles.kernel"] - free.metrics["cycles.kernel"] == 2 * 100


def test_a_write_to_a_shared_huge_page_copies_a_small_one():
    result = run(mapped(on("mmap", 8, 4), *writes(8), *forking(*writes(9)), *writes(10)), set=HUGE)
    assert counts(result, "cow_faults", "huge_splits") == [1, 1]
    assert [e.get("page_size") for e in result.of("access")] == [4 * K, None, 4 * K]
    result.assert_all_is_given_back()


@pytest.mark.parametrize("setting", [{"paging.huge": "always"}, {"mmu.page_size": "2MiB"}])
def test_a_page_of_2_mib_has_three_levels_of_9_bits(setting):
    steps = [{"mmap": {"size": "4MiB", "at": 3 << 39 | 5 << 30 | 7 << 21, "as": "p"}}]
    steps += [{"write": at} for at in ("p", "p + 2MiB", "p")]
    settings = {
        "mmu.tlb": {"entries": 1, "ways": 1},
        "mmu.l2_tlb": "none",
        "mmu.walk_cache": "none",
    }
    result = run(mapped(*steps), config="x86_64", set=settings | setting)
    (walk,) = result.of("access")[-1]["walks"]
    assert [int(entry, 16) % K // 8 for entry in walk["reads"]] == [3, 5, 7]


@pytest.mark.parametrize(("advice", "frames", "faults"), [("no_huge", 4, 6), ("huge", 5, 2)])
def test_opt_refuses_only_a_run_with_both_huge_pages_and_evictions(advice, frames, faults):
    def scenario(advice):
        pages = writes(8, 9, 10, 11, 12, 8, 9, 10, 11, 12)
        return mapped(on("mmap", 8, 5), on("madvise", 8, 5, advice=advice), *pages)

    settings = HUGE | {"paging.policy": "opt", "paging.frames": frames}
    assert counts(run(scenario(advice), set=settings), "faults") == [faults]
    with pytest.raises(InputError, match="gets huge pages"):
        run(scenario("huge"), set=settings | {"paging.frames": 4})


def test_a_files_pages_need_no_swap_and_only_dirty_ones_are_written():
    steps = [
        on("mmap", 8, 8, file="data", shared=True),
        *writes(8),
        {"touch": {"at": 9 * K, "count": 7}},
    ]
    steps += [{"read": {"at": 8 * K, "size": 5, "as": "x"}}, {"print": "{x:#x}"}]
    settings = {"paging.policy": "lru", "paging.frames": 2, "paging.swap": 0}
    result = run(mapped(*steps) | FILES, set=settings).assert_ok()
    assert result.output == ["0x100000009"]
    assert counts(result, "evictions", "writebacks", "page_ins", "swap_bytes") == [7, 1, 9, 0]
    assert result.of("page.writeback")[0]["of_file"]


def test_a_file_larger_than_ram_can_be_read_with_no_policy():
    steps = [on("mmap", 8, 8, file="data"), {"touch": {"at": 8 * K, "count": 8}}]
    result = run(mapped(*steps) | FILES, set={"memory.ram": 3 * K}).assert_ok()
    assert counts(result, "evictions", "writebacks", "swap_bytes") == [5, 0, 0]


def test_the_rest_of_a_files_last_page_is_zero():
    steps = [on("mmap", 8, 1, file="data"), {"read": {"at": 8 * K + 98, "as": "x"}}]
    files = {"files": {"data": {"size": 100, "fill": 1}}}
    assert run(mapped(*steps, {"print": "{x:#x}"}) | files).output == ["0x101"]


def test_unmapping_writes_a_dirty_page_back_once_and_leaves_it_cached():
    again = [on("mmap", 8, 2, file="data", shared=True), {"read": 8 * K}, {"read": 9 * K}]
    result = run(mapped(*again, *writes(8), on("munmap", 8, 2), *again) | FILES)
    assert counts(result, "writebacks", "page_ins") == [1, 2]


def test_unmapping_a_private_mapping_writes_nothing_back():
    steps = [on("mmap", 8, 1, file="data", shared=True), on("mmap", 20, 1, file="data")]
    steps += [*writes(8), {"read": 20 * K}, on("munmap", 20, 1), *writes(8), on("munmap", 8, 1)]
    assert counts(run(mapped(*steps) | FILES), "writebacks") == [1]


def test_a_fault_that_finds_no_frame_still_pays_for_its_walk():
    settings = {"memory.ram": K, "caches.l1d": {"size": 512}}
    served, failed = run(mapped(on("mmap", 8, 2), *writes(8, 9)), set=settings).of("access")
    assert failed["failed"]
    assert failed["parts"]["walk"] == 2 * served["parts"]["walk"]  # of two levels, and of one


def test_a_private_write_reads_its_page_through_the_page_cache():
    steps = [on("mmap", first, 1, file="data") for first in (8, 20, 30)]
    result = run(mapped(*steps, *writes(8, 20), {"read": 30 * K}) | FILES)
    assert counts(result, "faults", "cow_faults", "page_ins") == [3, 2, 1]


def test_a_private_page_follows_its_file_until_anything_writes_it():
    steps = [on("mmap", 8, 2, file="data"), on("mmap", 20, 2, file="data", shared=True)]
    steps += [{"read": 8 * K}, {"touch": {"at": 9 * K, "count": 1, "writes": 1}}, *writes(20, 21)]
    steps += [{"read": {"at": n * K, "size": 1, "as": f"x{n}"}} for n in (8, 9)]
    assert run(mapped(*steps, {"print": "{x8} {x9}"}) | FILES).output == ["9 1"]


def test_each_fault_says_its_kind():
    steps = [on("mmap", 8, 3), on("mmap", 20, 1, file="data", shared=True), {"read": 8 * K}]
    steps += [*writes(8, 20), *forking(*writes(20, 8)), *writes(9, 10, 20)]
    result = run(
        mapped(*steps, *writes(8)) | FILES, set={"paging.policy": "lru", "paging.frames": 3}
    )
    assert [fault["kind"] for fault in result.of("page.fault")] == [
        *("first_touch", "write_enable", "file", "minor", "copy_on_write"),
        *("first_touch", "first_touch", "swap"),
    ]


@pytest.mark.parametrize(
    "change",
    [[on("munmap", 8, 2)], [on("mprotect", 8, 2, protection="r")], forking()],
    ids=["munmap", "mprotect", "fork"],
)
@pytest.mark.parametrize("n_users", [0, 2])
def test_one_shootdown_for_each_other_core_that_holds_an_entry(change, n_users):
    """Three threads keep a core each. The kernel server forks on the one that the caller left."""
    user = [*writes(8, 9), {"compute": 1_000_000}]
    threads = {"main": {"steps": [on("mmap", 8, 2), {"spawn": "a"}, {"spawn": "b"}]}}
    threads["main"]["steps"] += [{"compute": 100_000}, *change, {"print": "done"}]
    threads["main"]["steps"] += [{"join": "a"}, {"join": "b"}]
    threads |= {name: {"steps": user if n_users else user[2:]} for name in "ab"}
    result = run(
        {"processes": {"app": {"layout": "mapped", "threads": threads}}}, set={"cpu.cores": 3}
    )
    done = result.assert_ok().of("print")[0]["seq"]
    targets = [e["target"] for e in result.of("tlb.shootdown") if e["seq"] < done]
    assert len(targets) == len(set(targets)) == n_users


def test_a_copy_is_put_down_to_the_fork_that_still_shares_its_page():
    """Each writer has since forked again, and that child has gone."""
    first = {"cond": "not first", "then": [*forking(), *writes(8), {"sleep": "1s"}, {"exit": 0}]}
    steps = [on("mmap", 8, 2), *writes(8, 9), {"fork": {"as": "first"}}, {"if": first}]
    result = run(mapped(*steps, *forking(), *writes(9), {"join": "first"}))
    copies = [e for e in result.of("page.fault") if e["kind"] == "copy_on_write"]
    fork = result.of("process.fork")[0]["seq"]
    assert {e["process"]: e["cause"] for e in copies} == {"app": fork, "app.1": fork}


def test_a_child_has_only_the_forking_thread_and_can_start_its_own():
    worker = [{"read": {"at": 8 * K, "as": "x"}}, {"print": "{x} {n}"}]
    run_worker = [{"spawn": "worker"}, {"join": "worker"}]
    main = [on("mmap", 8, 1), *forking(*writes(8), {"let": {"n": 2}}, *run_worker), *run_worker]
    threads = {"main": {"steps": main}, "worker": {"steps": worker}}
    threads["sleeper"] = {"steps": [{"sleep": "1ms"}, {"print": "woke"}]}
    main.append({"join": "sleeper"})
    process = {"layout": "mapped", "globals": {"n": 1}, "threads": threads}
    result = run({"processes": {"app": process}}).assert_ok()
    assert [(e["thread"], e["text"]) for e in result.of("print")] == [
        *(("app.1/worker", "9 2"), ("app/worker", "0 1"), ("app/sleeper", "woke"))
    ]
    result.assert_all_is_given_back()


def test_a_child_inherits_handles_and_closes_only_its_own():
    steps = [{"semaphore.create": {"as": "s"}}, *forking({"signal": "s"}, {"close": "s"})]
    result = run(mapped(*steps, {"wait": "s"}, {"close": "s"})).assert_ok()
    result.assert_all_is_given_back()


def test_children_are_numbered_and_join_gives_their_reason():
    steps = [
        *forking(*forking()),
        {"fork": {"as": "c"}},
        {"if": {"cond": "not c", "then": [{"exit": 7}]}},
    ]
    steps += [{"join": {"thread": "c", "as": "why"}}, {"print": "{why}"}]
    result = run(mapped(*steps)).assert_ok()
    assert (list(result.summary["processes"]), result.output) == (
        ["app", "app.1", "app.1.1", "app.2"],
        ["7"],
    )


def test_a_fork_that_fails_leaves_the_parent_whole():
    steps = [on("mmap", 8, 1), *writes(8), {"fork": {"status": "e"}}, {"print": "{e}"}, *writes(8)]
    result = run(mapped(*steps), set={"mmu.asids": 2, "kernel.memory_model": "multiple"})
    assert (result.output, counts(result, "faults")) == ([str(NO_MEMORY)], [1])
    result.assert_all_is_given_back()


def test_a_symbian_process_is_told_why_it_cannot_fork():
    assert "made of chunks" in refusal(one_thread(["fork"]))
