"""The decisions of escape analysis. The first rows are what Go's compiler decides."""

import pytest
from support import plain_yaml, run

PRELUDE = """
config: {heap: {collector: mark_sweep, escape_analysis: true}}
classes:
  X: {refs: [f], fields: [n]}
  T: {refs: [f]}
  Wide: {size: 3000, fields: [n]}
  Showy: {constructor: [{let: {G: this}}]}
procedures:
  peek: {args: [p], steps: [{return: p.n + 1}]}
  same: {args: [p], steps: [{return: p}]}
  publish: {args: [p], steps: [{let: {G: p}}]}
  publish_child: {args: [p], steps: [{let: {G: p.f}}]}
  relay: {args: [p, n], steps: [{if: {cond: n, then: [{call: {procedure: relay, args: [p, n - 1]}}], else: [{call: {procedure: publish, args: [p]}}]}}]}
  deep: {args: [n], steps: [{new: {class: Wide, as: w}}, {if: {cond: n, then: [{call: {procedure: deep, args: [n - 1]}}]}}]}
"""  # noqa: E501
X, T = "{new: {class: X, as: x}}", "{new: {class: T, as: t}}"


def call(name, *arguments, result="r"):
    return f"{{call: {{procedure: {name}, args: [{', '.join(arguments)}], as: {result}}}}}"


def loop(body):
    return f"{{repeat: {{times: 3, do: [{body}]}}}}"


def play(body, set=None, findings=()):
    document = plain_yaml(PRELUDE)
    document["procedures"]["f"] = {
        "args": ["out"],
        "steps": plain_yaml(f"[{body}]"),
    }
    main = [
        {"new": {"class": "T", "as": "G"}},
        {"call": {"procedure": "f", "args": ["G"]}},
        "gc.collect",
    ]
    document["processes"] = {"app": {"globals": {"G": 0}, "threads": {"main": {"steps": main}}}}
    document["expect"] = {"findings": list(findings)}
    result = run(document, set=set).assert_ok()
    assert [finding["kind"] for finding in result.findings] == list(findings)
    return result


CASES = {
    "used locally": (X + ", {let: {x.n: 1}}, print: '{x.n} {x == 0}'", {"X": "stack"}),
    "passed to a reader": (f"{X}, {call('peek', 'x')}", {"X": "stack"}),
    "in a local that stays": (f"{X}, {T}, {{let: {{t.f: x}}}}", {"X": "stack", "T": "stack"}),
    "in a global": (X + ", {let: {G: x}}", {"X": 1}),
    "through a parameter": (X + ", {let: {out.f: x}}", {"X": 1}),
    "in a branch never taken": (X + ", {if: {cond: 0, then: [{let: {G: x}}]}}", {"X": 1}),
    "returned": (X + ", return: x", {"X": 2}),
    "kept past a loop": ("{let: {keep: 0}}, " + loop(X + ", {let: {keep: x}}"), {"X": 2}),
    "in a local that is returned": (f"{X}, {T}, {{let: {{t.f: x}}}}, return: t", {"X": 1, "T": 2}),
    "inside a loop": (loop(X + ", {let: {y: x}}"), {"X": "stack"}),
    "read after its loop": (loop(X) + ", print: '{x.n}'", {"X": 2}),
    "read in the next round": (loop("{let: {old: x}}, " + X), {"X": 2}),
    "held from outside a loop": (f"{T}, " + loop(X + ", {let: {t.f: x}}"), {"X": 2, "T": "stack"}),
    "handed back by a callee": (f"{X}, {call('same', 'x')}", {"X": "stack"}),
    "handed back and returned": (f"{X}, {call('same', 'x')}, return: r", {"X": 2}),
    "published by a callee": (f"{X}, {call('relay', 'x', '2')}", {"X": 1}),
    "its child published": (
        f"{X}, {T}, {{let: {{t.f: x}}}}, {call('publish_child', 't')}",
        {"X": 1, "T": "stack"},
    ),
    "loaded and published": (f"{X}, {T}, {{let: {{t.f: x, G: t.f}}}}", {"X": 1, "T": "stack"}),
    "published by its constructor": ("new: Showy", {"Showy": 1}),
    "used as a number": (X + ", {let: {G: x + 4}}", {"X": None}),
    "given to another step": (X + ", read: x", {"X": None}),
}


@pytest.mark.parametrize(("body", "expected"), CASES.values(), ids=CASES)
def test_decision(body, expected):
    result = play(body)
    decisions = [event for event in result.of("gc.escape") if event["procedure"] == "f"]
    found = {d["class"]: "stack" if d["where"] == "stack" else d["rule"] for d in decisions}
    assert found == expected
    in_heap = {event["class"] for event in result.of("heap.alloc")[1:]}
    assert in_heap == {name for name, where in expected.items() if where != "stack"}


def test_an_object_on_the_stack_keeps_heap_objects_alive():
    body = T + ", {new: {class: X, as: G.f}}, {let: {t.f: G.f, G.f: 0, t.f.n: 5}}"
    result = play(body + ", gc.collect, print: '{t.f.n}'")
    assert (result.output, result.metrics["gc.stack_objects"]) == (["5"], 1)
    assert result.of("gc.end")[0]["freed"] == 0


def test_it_never_causes_a_stack_overflow():
    """Half of the 8 KiB stack has room for one object of 3,000 bytes. The rest go in the heap."""
    metrics = play(call("deep", "299")).metrics
    assert (metrics["gc.stack_objects"], metrics["heap.allocs"]) == (1, 1 + 299)


UNCHANGED = {
    "a simulated failure": (
        "heap.fail: 1, {new: {class: X, as: x, status: e}}, print: '{e}'",
        ["-4"],
    ),
    "the last round's fields": (loop(X + ", print: '{x.n}', {let: {x.n: 5}}"), ["0"] * 3),
    "a local as deep as the object": (
        "{new: {class: X, count: 500, as: a}}, {local: {class: Wide}}, {local: {class: Wide}},"
        "{local: {class: X, as: y}}, {let: {y.n: 7, sum: 0}},"
        "{repeat: {times: 500, as: i, do: [{let: {sum: 'sum + a[i].n', 'a[i].n': 1}}]}},"
        "print: '{sum} {y.n}'",
        ["0 7"],
    ),
    "a holder with no room on the stack": (
        X + ", {new: {class: T, count: 2000, as: t}}, {let: {t.f: x}}, print: '{t.f.n}'",
        ["0"],
    ),
}


@pytest.mark.parametrize(("body", "output"), UNCHANGED.values(), ids=UNCHANGED)
@pytest.mark.parametrize("collector", ["atexit", "mark_sweep"])
def test_the_output_is_what_it_would_be_in_the_heap(body, output, collector):
    assert play(body, {"heap.collector": collector}).output == output


@pytest.mark.parametrize("collector", ["refcount", "mark_sweep"])
def test_an_object_on_the_stack_holds_nothing_once_it_is_dropped(collector):
    body = T + ", {new: {class: X, as: G.f}}, {let: {t.f: G.f, G.f: 0, t: 0}}, gc.collect"
    assert play(body + ", print: '{heap.count}'", {"heap.collector": collector}).output == ["1"]


@pytest.mark.parametrize("use", ["return: x", "{let: {G: x}}", "{let: {out.f: x}}"])
def test_a_local_whose_address_outlives_its_frame(use):
    play("{local: {class: X, as: x}}, " + use, findings=["dangling_stack_pointer"])


def test_a_local_that_is_only_lent():
    assert play("{local: {class: X, as: x}}, {let: {G: x, G: 0}}, " + call("peek", "x")).ok
