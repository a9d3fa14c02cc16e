"""Later wins: defaults, the scenario's config, each -c, each --set."""

from pathlib import Path

import pytest
from support import one_thread, plan_of, run

from emu.base.bundled import bundled
from emu.config.schema import flatten

FLAT = one_thread([], "flat")


def resolved(scenario=FLAT, **options):
    return flatten(plan_of(scenario, **options).config.written())


def test_a_layer_changes_only_the_keys_that_it_writes():
    scenario = FLAT | {"config": {"mmu": {"walk_cycles": 1, "tlb": {"entries": 8, "ways": 8}}}}
    config = resolved(
        scenario,
        config=[{"mmu": {"tlb": {"entries": 16}, "asids": 5}}, {"mmu": {"asids": 6, "levels": 3}}],
        set={"mmu.levels": 4},
    )
    keys = ("walk_cycles", "tlb.entries", "tlb.ways", "asids", "levels", "page_size")
    assert [config[f"mmu.{key}"] for key in keys] == [1, 16, 8, 6, 4, 4096]


def test_none_removes_an_optional_key():
    config = resolved(config="arm1176", set={"mmu.itlb": "none", "mmu.table_bits": "None"})
    assert (config["mmu.itlb"], config["mmu.table_bits"]) == ("none", "none")
    assert config["mmu.l2_tlb.entries"] == 64
    capped = {"paging": {"policy": "lru", "frames": 3}}
    assert resolved(config=capped, set={"paging.frames": "none"})["paging.frames"] == "all"


@pytest.mark.parametrize("time", ["0.5ns", "2.5000001ns"])
def test_a_time_is_stored_exactly(time):
    assert resolved(set={"paging.read_time": time})["paging.read_time"] == time


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"paging.policy": "clock"}, ("clock", False)),
        ({"paging.policy": "fifo"}, ("fifo", None)),
        ({"paging.policy.load_referenced": "true"}, ("clock", True)),
        ({"paging.policy": "{name: clock, load_referenced: true}"}, ("clock", True)),
    ],
)
def test_only_a_new_name_drops_a_plugins_options(settings, expected):
    below = {"paging": {"policy": {"name": "clock", "load_referenced": False}}}
    config = resolved(config=below, set=settings)
    assert (config["paging.policy"], config.get("paging.policy.load_referenced")) == expected


def test_extends_is_relative_to_its_file():
    Path("sub").mkdir()
    Path("sub/base.yaml").write_text("extends: arm926\nmmu: {walk_cycles: 7}")
    Path("sub/mine.yaml").write_text("extends: base.yaml\ncpu: {clock: 1GHz}")
    config = resolved(config="sub/mine.yaml")
    assert (config["mmu.asids"], config["mmu.walk_cycles"], config["cpu.clock"]) == (0, 7, 10**9)


def test_params_serve_in_the_config():
    config = {"paging": {"policy": "policy", "frames": "n * 2"}, "kernel": {"timeslice": "slice"}}
    scenario = FLAT | {"params": {"policy": "lru", "n": 2, "slice": "5ms"}, "config": config}
    found = resolved(scenario, params={"n": 5, "policy": "fifo"})
    keys = ("paging.policy", "paging.frames", "kernel.timeslice")
    assert [found[key] for key in keys] == ["fifo", 10, "5ms"]


@pytest.mark.parametrize(
    ("options", "size"),
    [({"config": {"heap": {"min": "64K"}}}, 8192), ({"set": {"heap.min": "16K"}}, 16384)],
)
def test_a_threads_heap_keys_outrank_configs_but_not_set(options, size):
    scenario = one_thread([{"print": "{heap.size}"}], thread={"heap": {"min": "8K"}})
    assert run(scenario, **options).output == [str(size - 120)]


@pytest.mark.parametrize("name", bundled("config"))
def test_a_resolved_config_reads_back_as_itself(name):
    written = plan_of(FLAT, config=name).config.written()
    assert plan_of(FLAT, config=written).config.written() == written
