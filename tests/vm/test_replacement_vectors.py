"""Faults and victims from OSTEP's simulator and libCacheSim."""

import json

import pytest
from support import DATA, PUBLIC, one_thread, run

import emu
from emu.base.host import is_compiled

VECTORS = json.loads((DATA / "vm/page-replacement.json").read_text())
STRINGS = {each["name"]: each["refs"] for each in VECTORS["strings"]}
POLICIES = {
    "fifo": "fifo",
    "lru": "lru",
    "opt": "opt",
    "clock": "clock",
    "clock_load_clear": {"name": "clock", "load_referenced": False},
}


@pytest.mark.parametrize(
    "case", VECTORS["cases"], ids=lambda c: f"{c['string']}-{c['policy']}-{c['frames']}"
)
def test_faults_and_victims(case):
    scenario = one_thread([{"replay": {"pages": STRINGS[case["string"]]}}], "flat")
    paging = {"policy": POLICIES[case["policy"]], "frames": case["frames"]}
    result = run(scenario, config={"paging": paging})
    assert result.metrics["paging.faults"] == case["faults"]
    faults = {event["seq"] for event in result.of("page.fault")}
    pattern = "".join("F" if each.get("cause") in faults else "." for each in result.of("access"))
    assert pattern == case["pattern"]
    victims = [int(event["page"], 16) for event in result.of("page.evict")]
    assert victims == case["victims"]


COURSE = json.loads((DATA / "vm/course-traces.json").read_text())["cases"]


@pytest.mark.once
@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the course traces may not be redistributed")
@pytest.mark.parametrize(
    "case",
    COURSE if is_compiled() else COURSE[:1],  # each is a million references
    ids=lambda c: f"{c['file']}-{c['policy']}-{c['frames']}",
)
def test_course_traces(case):
    paging = {"policy": POLICIES[case["policy"]], "frames": case["frames"]}
    metrics = emu.replay(PUBLIC / case["file"], {"paging": paging}).metrics
    assert metrics["paging.faults"] == case["faults"]
    assert metrics["paging.writebacks"] == case.get("writebacks", metrics["paging.writebacks"])
