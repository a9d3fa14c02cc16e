"""The bundled machines."""

import json
from itertools import permutations
from pathlib import Path

import pytest
from support import one_thread, plan_of, run

import emu

MACHINES = [
    "arm926",
    "arm1176",
    "cortex_a8",
    "cortex_a53",
    "x86_64",
    "zen4",
    "apple_m1",
    "sifive_u74",
]


def config_of(*names):
    return plan_of(one_thread(["yield"], "flat"), config=list(names)).config


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("x86_64", [4, 12, 42, 42 + 51 * 4]),
        ("zen4", [4, 14, 50, 73 * 5]),
        ("cortex_a53", [3, 15, 15 + 128 * 1.5]),
        ("apple_m1", [3, 16, 16 + 12.5 * 3.2, 16 + 91 * 3.2]),
        ("sifive_u74", [3, 12, 100 * 1.2]),
    ],
)
def test_the_levels_add_up_to_the_published_latencies(name, published):
    config = config_of(name)
    costs = [cache.cycles for level, cache in config.caches.levels().items() if level != "l1i"]
    costs.append(config.memory.access_cycles)
    assert [sum(costs[: i + 1]) for i in range(len(costs))] == pytest.approx(published, abs=0.5)


@pytest.mark.parametrize("name", ["x86_64", "zen4", "apple_m1"])
def test_only_the_program_looks_in_the_first_level_data_cache(name):
    steps = [
        {"chunk.create": {"size": "1MiB", "as": "c"}},
        {"touch": {"at": "c.base", "span": "1MiB", "stride": 1024}},
    ]
    metrics = run(one_thread(steps), config=name).metrics
    assert metrics["walk.reads"] > 0
    assert metrics["l1d.lookups"] == metrics["l1d.misses"] == metrics["accesses"] == 1024


def test_a_machine_keeps_nothing_of_the_hardware_under_it():
    for under, name in permutations(["arm926", "cortex_a53", "x86_64", "apple_m1"], 2):
        alone, stacked = config_of(name), config_of(under, name)
        for section in ("cpu", "caches", "mmu"):
            assert stacked.written()[section] == alone.written()[section]


def test_which_configs_have_flat_costs():
    assert all(config_of(*names).is_flat for names in ([], ["textbook"], ["replay"], ["ideal"]))
    assert not any(config_of(name).is_flat for name in MACHINES)


def test_a_run_stored_before_its_machine_had_caches_runs_again_without_them():
    folder = Path(__file__).parents[1] / "data/runs/format-1-x86_64"  # it stores no events
    stored = json.loads((folder / "summary.json").read_text())["metrics"]
    accesses = list(emu.load(folder).events("access"))
    assert len(accesses) == stored["accesses"]
    assert {access["parts"]["memory"] for access in accesses} == {4}
