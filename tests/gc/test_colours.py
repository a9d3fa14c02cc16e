"""Shades and scans in the log, each object's colour, and the step at which an invariant breaks."""

import pytest
from interleavings import CASES, COLUMNS, play, steps_of
from support import DATA, one_thread, plan_of, run

import emu
from emu.base.events import Subscription
from emu.gc.registry import Collectors
from emu.runs.machine import Machine

TRACING = ["mark_sweep", "mark_compact", "copying", "generational"]
CLASSES = {name: {"refs": ["f"]} for name in "ABCDN"}


def scenario(collector, script, *more):
    steps = [*steps_of(script), *more]
    return one_thread(steps) | {"classes": CLASSES, "config": {"heap": {"collector": collector}}}


def states_at(kinds, scenario):
    """Each such event, with what the collector says of its objects just then."""
    seen = []

    def look(event):
        (process,) = machine.kernel.lifecycle.processes.values()
        ((_, collector),) = process.attached(Collectors).by_settings
        states = collector.object_states()
        seen.append((event, {obj.layout.name: (colour, n) for obj, colour, n in states}))

    plan = plan_of(scenario)
    machine = Machine(plan, [Subscription(look, kinds)])
    assert machine.run() == Machine(plan).run(), "looking changed the result"
    return seen


@pytest.mark.parametrize("collector", TRACING)
def test_a_chain_is_shaded_and_scanned_in_turn_and_garbage_stays_white(collector):
    chain = scenario(collector, "a=A; a.f=B; g=C; g.f=a; g=null", {"gc.collect": "minor"})
    seen = states_at(["gc.shade", "gc.scan"], chain)
    story = [(e["event"], e["class"], *(state[name][0] for name in "ABC")) for e, state in seen]
    assert story == [
        ("gc.shade", "A", "grey", "white", "white"),
        ("gc.shade", "B", "grey", "grey", "white"),
        ("gc.scan", "A", "black", "grey", "white"),
        ("gc.scan", "B", "black", "black", "white"),
    ]
    assert [seen[0][1][name][1] for name in "ABC"] == [2, 1, 0]


def test_a_remembered_object_is_grey_until_it_is_scanned_and_other_old_ones_are_black():
    steps = ["gc.collect", *steps_of("a.f=C"), {"gc.collect": "minor"}]
    seen = states_at(["gc.shade", "gc.scan"], scenario("generational", "a=A; b=B", *steps))
    assert [[state[name][0] for name in "ABC"] for _, state in seen[-3:]] == [
        ["grey", "black", "grey"],
        ["black", "black", "grey"],
        ["black", "black", "black"],
    ]


def test_refcount_gives_counts_and_no_colours():
    cycle = scenario("refcount", "a=A; a.f=B; a.f.f=a; a=null; c=C; c.f=c; d=D; d=null")
    ((_, state),) = states_at(["gc.free"], cycle)[:1]
    assert state == {"A": (None, 1), "B": (None, 1), "C": (None, 2)}


def breaks(result):
    return [(each["invariant"], each["class"]) for each in result.of("gc.invariant")]


@pytest.mark.parametrize(
    ("barrier", "expected"),
    [
        ("none", [("strong", 17), ("weak", 18)]),
        ("yuasa", [("strong", 17)]),  # it keeps only the weak one
        ("dijkstra", []),
        ("steele", []),
        ("baker", []),
    ],
)
def test_the_lines_of_the_lost_object(barrier, expected):
    result = emu.run("lost_object", case=barrier.replace("none", "no barrier"))
    (first, *_) = result.events("heap.alloc")
    found = list(result.events("gc.invariant"))
    assert [(each["invariant"], each["line"]) for each in found] == expected
    assert all(each["holder"] == first["address"] and each["exact"] for each in found)
    for finding in result.findings:
        assert (finding["strong_line"], finding["weak_line"]) == (17, 18)
        assert "the weak tri-colour invariant broke at line 18" in finding["message"]


@pytest.mark.parametrize("case", CASES)
def test_an_object_is_lost_only_after_both_invariants_broke(case):
    for name, rescan in COLUMNS:
        result = play(case, barrier=name, rescan_roots=rescan, allocate="white")
        for finding in result.findings:
            assert {("strong", finding["class"]), ("weak", finding["class"])} <= {*breaks(result)}
        if name in ("dijkstra", "steele") and rescan:
            assert breaks(result) == []


def test_a_return_that_drops_the_last_grey_root_is_the_step():
    result = run("""\
        config: {heap: {collector: {name: mark_sweep, barrier: none, rescan_roots: true}}}
        classes: {Node: {refs: [f]}}
        procedures:
          link:
            args: [holder]
            steps:
              - new: {class: Node, as: n}
              - let: {holder.f: n}
              - return: 0
        steps:
          - new: {class: Node, as: a}
          - gc.start
          - gc.step: {scan: a}
          - call: link(a)
          - let: {x: 1}
          - gc.finish
    """)
    (finding,) = result.findings
    assert (finding["strong_line"], finding["weak_line"]) == (8, 9)


def test_an_unsafe_barrier_is_watched_in_cycles_that_nobody_scripts():
    collector = {"name": "mark_sweep", "mode": "incremental", "initial": 256, "slice": 1}
    grow = {"repeat": {"times": 60, "do": list(steps_of("r=N; r.f=a; a=r"))}}
    unsafe = run(scenario(collector | {"barrier": "none"}, "a=A", grow))
    assert ("weak", "N") in breaks(unsafe)
    assert breaks(run(scenario(collector, "a=A", grow))) == []


def test_a_folder_from_before_these_events_is_run_again_with_its_own_numbers():
    result = emu.load(DATA / "runs/format-1-collector")  # it stores only its findings
    (stored,) = result.findings
    again = list(result.events("*"))
    assert again[stored["seq"] - 1]["kind"] == "lost_object"
    assert len(again) == result.summary["log"]["events"]
