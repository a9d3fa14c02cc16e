"""Threads, cores, paging, allocators, collectors and failures together keep every invariant."""

import subprocess
import sys

import pytest
import whole_system
from support import ROOT, Run, environment, plan_of

from emu.base.host import is_compiled


@pytest.mark.parametrize("seed", range(120 if is_compiled() else 8))
def test_invariants(seed):
    plan = plan_of(whole_system.scenario(seed), seed=seed)
    run = Run(plan)
    run.assert_all_is_given_back()
    assert run.metrics["gc.lost_objects"] == 0
    if plan.config.cpu.cores == 1:
        assert Run(plan, runs_ahead=False).events == run.events


@pytest.mark.skipif(not is_compiled(), reason="it needs a compiled build to set beside the source")
def test_the_source_gives_the_same_logs_as_the_compiled_build():
    seeds = range(200, 220)
    finished = subprocess.run(
        [sys.executable, whole_system.__file__, *map(str, seeds)],
        env=environment(PYTHONPATH=str(ROOT)),
        capture_output=True,
        check=True,
        text=True,
    )
    other_is_compiled, *digests = finished.stdout.split()
    assert other_is_compiled == "False"
    assert digests == [whole_system.digest(seed) for seed in seeds]


def test_a_collectors_worker_that_spins_starves_no_other_under_srtf():
    steps = [
        {
            "for": {
                "name": "i",
                "to": 60,
                "do": [{"new": {"class": "Node", "as": "b"}}, {"let": {"b.next": "a", "a": "b"}}],
            }
        }
    ]
    scenario = {
        "classes": {"Node": {"size": 40, "refs": ["next"]}},
        "steps": [{"let": {"a": 0}}, *steps, "gc.collect"],
    }
    collector = {"name": "generational", "initial": 1500, "workers": 2}
    settings = {"kernel.scheduler": "srtf", "heap.collector": collector, "limits.time": "20ms"}
    assert Run(plan_of(scenario, set=settings)).summary["end"] == "completed"
