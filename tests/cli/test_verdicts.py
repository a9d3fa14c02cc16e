"""What fails a run, what a headline says, and what is compared with what."""

from pathlib import Path

import pytest
from support import one_thread, refusal, run

import emu

TWO_CELLS = ("alloc: {size: 16, as: p}", "alloc: {size: 24, as: q}")
STALE_WRITE = (*TWO_CELLS, "free: p", "write: {at: p + 8, value: 1}")
LOST = (
    "new: {class: Node, as: old}",
    *["gc.collect"] * 3,
    "new: {class: Node, as: young}",
    "let: {old.next: young}",
    "let: {young: null}",
    "repeat: {times: 30, do: [{new: {class: Big, as: t}}]}",
)
GENERATIONAL = """\
config: {heap: {collector: {name: generational, nursery: 16KiB}}}
classes: {Node: {refs: [next], size: 64}, Big: {size: 1000}}
"""


@pytest.mark.parametrize(
    ("expect", "code"),
    [
        ("{}", 1),
        ("{end: completed}", 1),
        ("{findings: [use_after_free, leak]}", 0),
        ("{events: [{event: finding, kind: use_after_free}]}", 0),
    ],
)
def test_a_memory_error_fails_a_run_unless_it_is_named(cli, scenario, expect, code):
    done = cli("run", scenario(*STALE_WRITE, rest=f"expect: {expect}"))
    assert done.returncode == code
    assert done.stdout.count("was freed at line 8 and used") == 1
    assert cli("explain").stdout.count("was freed at line 8 and used") == 1
    assert cli("compare", "s.yaml", "-c", "arm926", "-c", "arm1176").returncode == code


def test_the_collector_that_loses_an_object_is_not_the_best(cli_json, scenario):
    lost = scenario(*LOST, rest=GENERATIONAL)
    sweep = cli_json("sweep", lost, "--vary", "heap.collector.barrier=auto,none", "-j1", code=1)
    assert sweep["best"] == {"heap.collector.barrier": "auto"}
    assert sweep["rows"][1]["error"].startswith("lost object")


def test_a_leak_fails_nothing_and_is_in_every_headline(cli, scenario):
    leaky, told = scenario(*TWO_CELLS), "leaked 40 B in 2 cells"
    done = cli("run", leaky)
    assert done.returncode == 0
    assert done.stdout.splitlines()[0].endswith(told)
    assert told in repr(emu.load())
    for configs in (["arm926", "arm1176"], ["arm926", "arm1176", "cortex_a8", "x86_64"]):
        shown = cli("compare", leaky, *(f"-c{name}" for name in configs)).stdout
        assert "leaked" in "".join(shown.splitlines()[:3])
    assert told in cli("sweep", leaky, "--vary", "memory.access_cycles=1,2", "-j1").stdout
    cases = scenario(*TWO_CELLS, rest="cases: [{name: a}, {name: b}]")
    assert cli("run", cases).stdout.splitlines()[0].endswith("2 leaked")


@pytest.mark.parametrize(
    "columns",
    [("x86_64", "mmu.asids=0"), ("x86_64", "x86_64,mmu.asids=0"), ("mmu.asids=0", "x86_64")],
)
def test_a_columns_settings_change_only_themselves(cli_json, columns):
    Path("t.lackey").write_text(" L 1000,4\n")
    found = cli_json("compare", "t.lackey", *(f"-c{each}" for each in columns))
    assert list(found["config"]) == ["mmu.asids"]
    assert found["runs"] == list(columns)


def test_a_page_that_is_mapped_to_null_is_not_mapped():
    steps = [{"read": "0x1000"}, {"read": "0x2000"}]
    result = run(
        one_thread(steps, "flat", map={1: None, 2: 0}), config={"paging": {"policy": "lru"}}
    )
    assert [fault["page"] for fault in result.of("page.fault")] == ["0x1"]


@pytest.mark.parametrize(
    "scenario",
    [
        one_thread([]) | {"config": {"mmu": {"asids": None}}},
        one_thread([]) | {"config": {"mmu": {"asids": True}}},
        one_thread([]) | {"params": {"n": None}, "config": {"mmu": {"asids": "n"}}},
        one_thread([]) | {"expect": {"metrics": {"paging.faults": None}}},
        one_thread([]) | {"expect": {"metrics": {"paging.faults": {"max": None}}}},
        one_thread([], "flat", map={None: 1}),
        one_thread([], "flat", map={1: False}),
        one_thread([{"replay": {"pages": [1, None]}}], "flat"),
        one_thread([], thread={"start": None}),
    ],
)
def test_null_is_not_taken_for_a_number(scenario):
    assert "expected a number, not" in refusal(scenario)
