"""Scripted interleavings. The table is from an independent model of the barriers."""

import pytest
from interleavings import CASES, COLUMNS, play

import emu
from emu.gc.tracing import MODES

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
