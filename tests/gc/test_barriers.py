"""Scripted interleavings. The table is from an independent model of the barriers."""

import pytest
from support import run

import emu
from emu.gc.tracing import MODES

# Each case: what is set up, then the steps of the cycle. A and B are rooted; r is a variable.
CASES = {
    "L1": ("B.f=C", "scan A; r=B.f; A.f=r; B.f=null; r=null"),
    "L2": ("B.f=C; B.f.f=D", "scan A; r=B.f; r=r.f; A.f=r; B.f=null; r=null"),
    "L3": ("B.f=C", "r=B.f; B.f=null"),
    "L4": ("r=C", "scan A; A.f=r; r=null; stack main"),
    "L5": ("", "scan A; r=N; A.f=r; r=null"),
    "L6": ("", "r=N"),
    "F1": ("B.f=C", "B.f=null"),
    "F2": ("B.f=C", "scan A; r=B.f; A.f=r; B.f=null; A.f=null; r=null"),
}
COLUMNS = [
    ("none", False),
    ("dijkstra", False),
    ("dijkstra", True),
    ("steele", True),
    ("yuasa", False),
    ("baker", False),
    ("hybrid", False),
]
# !X: X is lost. ~: C floats.
TABLE = {
    "L1": "!C ok ok ok ok ok ok",
    "L2": "!D ok ok ok ~  ~  ~",
    "L3": "!C !C ok ok ok ok ok",
    "L4": "!C ok ok ok !C !C ok",
    "L5": "!N ok ok ok !N !N ok",
    "L6": "!N !N ok ok !N !N !N",
    "F1": "ok ok ok ok ~  ok ~",
    "F2": "ok ~  ~  ok ~  ~  ~",
}


def steps_of(script):
    for item in filter(None, map(str.strip, script.split(";"))):
        if " " in item:
            yield {"gc.step": dict([item.split()])}
        else:
            target, value = item.split("=")
            yield (
                {"new": {"class": value, "as": target}}
                if value in "ABCDN"
                else {"let": {target: value}}
            )


def play(case, **collector):
    before, during = CASES[case]
    steps = [*steps_of(f"A=A; B=B; r=null; {before}"), "gc.start", *steps_of(during), "gc.finish"]
    return run(
        {
            "config": {
                "heap": {"collector": {"name": "mark_sweep", "mode": "incremental", **collector}}
            },
            "classes": {name: {"size": 16, "refs": ["f"]} for name in "ABCDN"},
            "processes": {
                "app": {"globals": {"A": 0, "B": 0}, "threads": {"main": {"steps": steps}}}
            },
        }
    )


def outcome(result):
    assert {each["kind"] for each in result.summary["problems"]} <= {"lost_object"}
    lost = "".join(f"!{each['class']}" for each in result.findings if each["kind"] == "lost_object")
    return lost or {0: "ok", 16: "~"}[result.metrics["gc.floating_bytes"]]


@pytest.mark.parametrize("case", TABLE)
def test_the_table(case):
    row = [
        play(case, barrier=name, rescan_roots=rescan, allocate="white") for name, rescan in COLUMNS
    ]
    assert [outcome(result) for result in row] == TABLE[case].split()


@pytest.mark.parametrize("case", ["L5", "L6"])
def test_allocating_black_saves_new_objects_under_every_barrier(case):
    for name, rescan in COLUMNS:
        assert outcome(play(case, barrier=name, rescan_roots=rescan, allocate="black")) == "ok"


@pytest.mark.parametrize("mode", MODES)
def test_the_default_barrier_loses_nothing(mode):
    assert [play(case, mode=mode).findings for case in CASES] == [[]] * len(CASES)


@pytest.mark.parametrize("barrier", ["dijkstra", "steele", "yuasa", "baker", "hybrid"])
def test_each_barriers_own_defaults_lose_nothing_when_all_roots_are_scanned(barrier):
    assert not any(play(case, barrier=barrier).findings for case in CASES if case != "L4")


def test_a_loss_names_the_steps_that_caused_it():
    (finding,) = emu.run("lost_object", case="no barrier").findings
    assert [(step["line"], step["what"]) for step in finding["steps"]] == [
        (14, "allocated"),
        (17, "last stored"),
        (18, "another reference overwritten"),
    ]
    assert "field 'next' of the Node from line 12, after that was scanned" in finding["message"]
