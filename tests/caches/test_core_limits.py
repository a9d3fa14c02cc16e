"""Branches, walks, prefetches and a shared cache, on a core that overlaps its work."""

import random
from pathlib import Path

import pytest
from support import one_thread, refusal, run

import emu

CORE = {"cpu.window": 64, "cpu.outstanding_misses": 8, "caches.l1d.size": "4KiB"}


def branching(ways, penalty):
    """A loop with one branch in it, which jumps over an instruction where `ways` is true."""
    rounds = ([0x1000, 0x1008] if taken else [0x1000, 0x1004, 0x1008] for taken in ways)
    Path("loop").write_text("".join(f"I  {at:08x},4\n" for each in rounds for at in each))
    settings = CORE | {"cpu.mispredict_cycles": penalty}
    return emu.replay("loop", set=settings, format="lackey").metrics


@pytest.mark.parametrize("pattern", [[1], [0], [1, 0], [1, 1, 0, 1, 0], [1] * 11 + [0]])
def test_a_pattern_of_branches_is_learnt(pattern):
    early, late = (branching(pattern * n, 10)["branch.mispredictions"] for n in (30, 60))
    assert early == late


def test_half_of_random_branches_are_mispredicted_and_each_pays():
    ways = random.Random(1).choices([0, 1], k=1500)
    cheap, dear = branching(ways, 10), branching(ways, 30)
    assert cheap["branch.mispredictions"] == pytest.approx(750, rel=0.1)
    extra = dear["cycles.total"] - cheap["cycles.total"]
    assert extra == pytest.approx(20 * cheap["branch.mispredictions"], rel=0.01)


@pytest.mark.parametrize(("n_instructions", "cycles"), [(2, 1), (4, 1), (5, 1.25), (10, 2.5)])
def test_a_loop_is_limited_by_the_width_and_by_one_jump_a_cycle(n_instructions, cycles):
    loop = "".join(f"I  {0x1000 + 4 * i:08x},4\n" for i in range(n_instructions))
    Path("loop").write_text(loop * 1000)
    settings = CORE | {"cpu.width": 4, "mmu.tlb.hit_cycles": 0}
    metrics = emu.replay("loop", set=settings, format="lackey").metrics
    assert metrics["cycles.compute"] == pytest.approx(cycles * 1000, abs=1)


def touching(settings, **touch):
    steps = [{"touch": {"at": 0, **touch}}] * 2  # the first makes the pages valid
    return run(one_thread(steps, "flat"), set=CORE | settings).metrics


@pytest.mark.parametrize("at_once", [1, 2, 4])
def test_only_so_many_walks_are_under_way(at_once):
    settings = {"cpu.outstanding_walks": at_once, "mmu.walk_cycles": 500}
    few, more = (
        touching(settings, span="1MiB", stride="4KiB", count=n)["cycles.total"] for n in (512, 768)
    )
    assert (more - few) / (2 * 256) == pytest.approx(2 * 500 / at_once, rel=0.02)


@pytest.mark.parametrize(("stride", "n_sets"), [(512, 1), (256, 2), (128, 4)])
def test_the_misses_of_one_set_take_turns(stride, n_sets):
    each = cycles_each({"caches.l1d.set_cycles": 40}, span="16KiB", stride=stride)
    assert each == pytest.approx(40 / n_sets, rel=0.02)


def cycles_each(settings, **touch):
    few, more = (touching(settings, count=n, **touch)["cycles.total"] for n in (512, 1024))
    return (more - few) / (2 * 512)


@pytest.mark.parametrize(("writes", "cycles"), [(0, 40), (1, 90)])
def test_replacing_a_dirty_line_may_hold_its_set_for_longer(writes, cycles):
    settings = {"caches.l1d.set_cycles": 40, "caches.l1d.set_write_cycles": 90}
    each = cycles_each(settings, span="16KiB", stride=512, writes=writes)
    assert each == pytest.approx(cycles, rel=0.02)


@pytest.mark.parametrize(("stride", "n_banks"), [(512, 1), (256, 2), (64, 8)])
def test_the_misses_of_one_bank_take_turns(stride, n_banks):
    each = cycles_each({"caches.l1d.bank_cycles": 80}, span="16KiB", stride=stride)
    assert each == pytest.approx(80 / n_banks, rel=0.02)


def test_misses_4_kib_apart_take_turns_whatever_their_sets():
    """The cache has 256 sets of one line, so these fall in four of them."""
    cache = {"size": "16KiB", "ways": 1, "set_cycles": 40}
    each = cycles_each({"caches.l1d": cache}, span="64KiB", stride="4KiB")
    assert each == pytest.approx(40, rel=0.02)


def test_prefetching_into_a_lower_level_cannot_outrun_memory():
    settings = {"caches.l2": {"size": "8KiB", "prefetch": "stride"}, "memory.line_cycles": 500}
    settings |= CORE | {"mmu.page_size": "64KiB"}
    few, more = (
        run(one_thread([{"touch": {"span": span, "stride": 64}}], "flat"), set=settings).metrics
        for span in ("16KiB", "32KiB")
    )
    assert more["l2.misses"] == few["l2.misses"]
    assert (more["cycles.total"] - few["cycles.total"]) / 256 == pytest.approx(500, rel=0.02)


def test_a_prefetcher_can_go_on_into_a_valid_page():
    def misses_a_round(crosses):
        settings = {"caches.l1d.prefetch": "stride", "cpu.prefetch_across_pages": crosses}
        few, more = (touching(settings, span="64KiB", stride=64, count=n) for n in (1024, 2048))
        return (more["l1d.misses"] - few["l1d.misses"]) / 2

    assert misses_a_round(False) >= 16  # at the start of each page
    assert misses_a_round(True) == 3  # where it starts again, until it has seen the stride twice


@pytest.mark.parametrize(("pause", "misses"), [(400_000, 256), (700_000, 512)])
def test_other_work_pushes_lines_out_of_the_last_level(pause, misses):
    """The lines fill half of each set, so they last for half of the lifetime."""
    touch = {"touch": {"at": 0, "span": "16KiB", "stride": 64}}
    settings = {"caches.l3": {"size": "32KiB", "ways": 8, "lifetime_cycles": 1_000_000}}
    metrics = run(
        one_thread([touch, {"compute": pause}, touch], "flat"), set=CORE | settings
    ).metrics
    assert metrics["l3.misses"] == misses


@pytest.mark.parametrize(("others_ways", "misses"), [(4, 256), (5, 512)])
def test_other_work_may_keep_some_ways_of_the_last_level(others_ways, misses):
    """The lines fill four ways of each set."""
    l3 = {"size": "32KiB", "ways": 8, "others_ways": others_ways}
    assert touching({"caches.l3": l3}, span="16KiB", stride=64)["l3.misses"] == misses


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"caches.l3": {"size": "1MiB", "others_ways": 8}}, "leaves none of the 8 ways"),
        ({"cpu.mispredict_cycles": 9}, "raise cpu.window, or set mispredict_cycles to 0"),
        ({"cpu.outstanding_walks": 2}, "raise cpu.window, or set outstanding_walks to any"),
        ({"caches.l3": {"size": "1MiB", "lifetime_cycles": 9, "policy": "random"}}, "lru or fifo"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_refused(settings, message):
    assert message in refusal(one_thread(["yield"]), set=settings)
