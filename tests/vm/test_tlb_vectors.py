"""Counts from pycachesim and Dinero IV on a real valgrind trace."""

import json

import pytest
from support import DATA

import emu
from emu.base.host import is_compiled

TRACE = DATA / "vm/sort-200k.lackey.gz"
VECTORS = json.loads((DATA / "vm/tlb-lackey.json").read_text())
EVERY = 1 if is_compiled() else 18  # each case replays 200,000 records


def shape(sets, ways, policy):
    return {"entries": sets * ways, "ways": ways, "policy": policy}


@pytest.mark.once
@pytest.mark.parametrize(
    "case", VECTORS["cases"][::EVERY], ids=lambda c: "-".join(map(str, [*c.values()][:6]))
)
def test_single_level(case):
    mmu = {"page_size": case["page_size"], "tlb": shape(case["sets"], case["ways"], case["policy"])}
    only = {"all": "all", "data": "data", "instr": "fetches"}[case["stream"]]
    metrics = emu.replay(TRACE, {"mmu": mmu}, only=only, split=case["straddle"] == "split").metrics
    counts = ("lookups", "hits", "misses")
    assert [metrics[f"tlb.{n}"] for n in counts] == [case[n] for n in counts]


@pytest.mark.parametrize("case", VECTORS["two_level_cases"][::EVERY])
def test_split_tlbs_over_a_second_level(case):
    first = shape(case["l1_sets"], case["l1_ways"], case["policy"])
    second = shape(case["l2_sets"], case["l2_ways"], case["policy"])
    mmu = {"page_size": case["page_size"], "tlb": first, "itlb": first, "l2_tlb": second}
    metrics = emu.replay(TRACE, {"mmu": mmu}).metrics
    for ours, theirs in (("tlb", "dtlb"), ("itlb", "itlb"), ("l2_tlb", "l2")):
        assert {n: metrics[f"{ours}.{n}"] for n in ("hits", "misses")} == case[theirs]


def test_records_and_first_touches():
    metrics = emu.replay(TRACE).metrics
    assert metrics["accesses"] == sum(VECTORS["trace"]["records"].values())
    assert metrics["paging.faults"] == VECTORS["trace"]["distinct_4k_pages"]
