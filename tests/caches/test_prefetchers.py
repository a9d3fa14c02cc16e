"""Each prefetcher, on caches and on TLBs, with counts worked by hand."""

from pathlib import Path

import pytest
from support import manual_plugin, one_thread, run

import emu

MACHINE = {"caches": {"l1d": {"size": "16KiB", "cycles": 4}}, "memory": {"access_cycles": 100}}


def walk(lines, prefetch, level="l1d", settings=None, **options):
    steps = [{"read": 64 * line} for line in lines]
    settings = {f"caches.{level}.prefetch": prefetch} | (settings or {})
    return run(one_thread(steps, "flat"), config=MACHINE, set=settings, **options)


def missed(result, level="l1d"):
    return [int(each["address"], 16) // 64 for each in result.of(f"{level}.miss")]


@pytest.mark.parametrize(("degree", "misses"), [(1, [0, 2, 4, 6]), (3, [0, 4])])
def test_next_line_fetches_after_a_miss(degree, misses):
    result = walk(range(8), {"name": "next_line", "degree": degree})
    assert (missed(result), result.metrics["l1d.prefetches"]) == (misses, 8 - len(misses))


def test_a_prefetch_stays_within_its_page():
    assert missed(walk([63, 64, 65], "next_line")) == [63, 64]


def test_a_prefetch_is_a_lookup_in_the_level_below_and_not_in_its_own():
    result = walk([0, 1], "next_line", settings={"caches.l2.size": "64KiB"})
    assert (result.metrics["l1d.lookups"], missed(result, "l2")) == (2, [0, 1])


def test_a_lower_levels_prefetcher_fills_only_that_level():
    result = walk([0, 1], "next_line", "l2", {"caches.l2.size": "64KiB"})
    assert [each["served_by"] for each in result.of("access")] == ["memory", "l2"]


def test_a_read_waits_for_a_prefetched_line_that_has_yet_to_arrive():
    """Line 1 is asked for with line 0, and waits 70 cycles for it. The next read starts at 106."""
    second = walk([0, 1], "next_line", settings={"memory.line_cycles": 70}).of("access")[1]
    assert (second["served_by"], second["parts"]["memory"]) == ("l1d", 70 + 100 - 106)


@pytest.mark.parametrize("lines", [range(1, 12), range(3, 40, 3), range(60, 0, -5)])
def test_stride_follows_once_it_has_seen_the_same_step_twice(lines):
    assert missed(walk(lines, "stride")) == list(lines[:3])


def test_stride_keeps_its_degree_ahead():
    assert walk(range(10), {"name": "stride", "degree": 6}).metrics["l1d.prefetches"] == 7 + 6


def test_stride_leaves_steps_that_are_too_long_or_uneven():
    assert len(missed(walk(range(0, 40, 4), {"name": "stride", "max_stride": 192}))) == 10
    assert walk([0, 1, 3, 6, 10, 15], "stride").metrics["l1d.prefetches"] == 0


@pytest.mark.parametrize(("other_pc", "misses"), [(0x404, 6), (0x400, 20)])
def test_stride_tells_instructions_apart(other_pc, misses):
    rows = (f"0x400 {64 * i:#x}\n{other_pc:#x} {8192 + 128 * i:#x}\n" for i in range(10))
    Path("t").write_text("".join(rows))
    result = emu.replay("t", MACHINE, {"caches.l1d.prefetch": "stride"}, columns="pc,address")
    assert result.metrics["l1d.misses"] == misses


def second_pass(pages, prefetch, tlb="tlb", **options):
    """The pages that miss, once a pass backwards has made all 64 valid and left the first few."""
    steps = [{"read": 4096 * page} for page in (*range(63, -1, -1), *pages)]
    settings = {f"mmu.{name}": {"entries": 8, "ways": "full"} for name in ("tlb", tlb)}
    settings[f"mmu.{tlb}"] |= {"prefetch": prefetch}
    result = run(one_thread(steps, "flat"), set=settings, **options)
    return [int(each["page"], 16) for each in result.of(f"{tlb}.miss")[64:]], result.metrics


@pytest.mark.parametrize("tlb", ["tlb", "l2_tlb"])
def test_next_line_on_a_tlb(tlb):
    misses, metrics = second_pass(range(20, 28), "next_line", tlb)
    assert (misses, metrics[f"{tlb}.prefetches"]) == ([20, 22, 24, 26], 4)


def test_stride_on_a_tlb_keeps_its_step_across_the_hits_that_it_does_not_see():
    assert second_pass(range(10, 50, 2), "stride")[0] == [10, 12, 14, 24, 34, 44]


def test_a_tlbs_prefetcher_causes_no_fault():
    steps = [{"touch": {"count": 8}}]
    metrics = run(one_thread(steps, "flat"), set={"mmu.tlb.prefetch": "next_line"}).metrics
    assert (metrics["tlb.prefetches"], metrics["paging.faults"]) == (0, 8)


def test_the_manuals_prefetcher_serves_caches_and_tlbs():
    Path("pair.py").write_text(manual_plugin("pair"))
    plugins = [Path("pair.py")]
    assert missed(walk([1, 0, 2, 3, 4], "pair", plugins=plugins)) == [1, 2, 4]
    assert second_pass([21, 20, 22, 23, 24], "pair", plugins=plugins)[0] == [21, 22, 24]


@pytest.mark.parametrize(("body", "code"), [("self.fetch(-1); self.fetch(2**70)", 0), ("1 / 0", 2)])
def test_a_faulty_prefetcher_is_ignored_or_blamed(cli, body, code):
    Path("odd.py").write_text(
        "from emu.vm.prefetcher import Prefetcher\n"
        f"class Odd(Prefetcher):\n    def observe(self, address, pc, hit):\n        {body}\n"
    )
    options = ("--case", "by rows", "--plugin", "odd.py", "-s", "caches.l1d.prefetch=odd")
    done = cli("run", "matrix_walk", *options)
    assert (done.returncode, "odd.py:4" in done.stderr) == (code, code == 2)
