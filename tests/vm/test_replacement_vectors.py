"""Faults and victims from OSTEP's simulator and libCacheSim."""

import json

import pytest
from support import DATA, one_thread, run

VECTORS = json.loads((DATA / "vm/page-replacement.json").read_text())
STRINGS = {each["name"]: each["refs"] for each in VECTORS["strings"]}
POLICIES = {
    "fifo": "fifo",
    "lru": "lru",
    "clock": "clock",
    "clock_load_clear": {"name": "clock", "load_referenced": False},
}
CASES = [case for case in VECTORS["cases"] if case["policy"] in POLICIES]


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c['string']}-{c['policy']}-{c['frames']}")
def test_faults_and_victims(case):
    scenario = one_thread([{"replay": {"pages": STRINGS[case["string"]]}}], "flat")
    paging = {"policy": POLICIES[case["policy"]], "frames": case["frames"]}
    result = run(scenario, config={"paging": paging})
    assert result.metrics["paging.faults"] == case["faults"]
    faults = {event["seq"] for event in result.of("page.fault")}
    pattern = "".join("F" if each.get("cause") in faults else "." for each in result.of("access"))
    assert pattern == case.get("pattern", pattern)
    victims = [int(event["page"], 16) for event in result.of("page.evict")]
    assert victims == case.get("victims", victims)
