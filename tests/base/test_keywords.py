"""A numeric param does not hide a keyword of the same name."""

from pathlib import Path

import pytest
from support import one_thread, plan_of, run

TOUCH = {"touch": {"span": "64K", "count": 50, "pattern": "phases", "phase_count": 10}}


@pytest.mark.parametrize("value", [5, "25%"])
@pytest.mark.parametrize(
    "name", ["clock", "phases", "full", "none", "all", "pages", "access", "completed", "normal"]
)
def test_an_unused_param_changes_nothing(name, value):
    Path("t").write_text("1 2 3")
    replay = {"replay": {"file": str(Path("t").resolve()), "format": "pages"}}
    scenario = one_thread([TOUCH, replay], "flat") | {
        "config": {"paging": {"policy": "clock"}, "mmu": {"tlb": {"ways": "full"}}},
        "expect": {"end": "completed", "events": [{"event": "access"}]},
    }
    plain, named = run(scenario), run(scenario | {"params": {name: value}}).assert_ok()
    assert named.plan.config.written() == plain.plan.config.written()
    assert named.events == plain.events


def test_the_param_still_serves_wherever_a_number_is_wanted():
    paging = {"policy": "clock", "frames": "clock"}
    scenario = one_thread([]) | {"params": {"clock": 50, "full": 2}}
    config = plan_of(
        scenario | {"config": {"paging": paging}}, set={"mmu.tlb.ways": "(full)"}
    ).config
    assert (config.paging.policy.name, config.paging.frames, config.mmu.tlb.ways) == (
        "clock",
        50,
        2,
    )


def test_a_param_that_is_text_still_stands_in():
    scenario = one_thread([]) | {"params": {"clock": "lru"}}
    assert plan_of(scenario, set={"paging.policy": "clock"}).config.paging.policy.name == "lru"
