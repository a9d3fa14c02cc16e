"""Leaves and the cleanup stack. The numbered cases were observed on Symbian's own code."""

import pytest
from support import one_thread, plain_yaml, run

PRELUDE = """
classes:
  C: {cbase: true, fields: [id], args: [id], constructor: [{let: {this.id: id}}],
      destructor: [{print: "~{this.id}"}]}
  Owner: {refs: [owned], cbase: true, destructor: [{print: "~owner"}, {free: this.owned}]}
  Leaver:
    size: 8
    constructor: [{local: {class: C, args: [9]}}, {leave: -5}]
    destructor: [{print: "~leaver"}]
procedures:
  say: {args: [n], steps: [{print: "~{n}"}]}
  push_more: {steps: [{print: "~pusher"}, {cleanup.push: {procedure: say, arg: 7}}]}
  leave_7: {steps: [{leave: -7}]}
  early:
    steps:
      - trap: {do: [{local: {class: C, args: [1]}}, {return: 5}, {print: unreached}]}
      - print: unreached
"""


def play(steps, debug=False, stack=True, **process):
    """`steps` is a YAML list in flow style, in which `+N` pushes an item that prints `~N`."""
    for n in "123456789":
        steps = steps.replace(f"+{n}", f"{{cleanup.push: {{procedure: say, arg: {n}}}}}")
    listed = ["cleanup.create"] * stack + plain_yaml(steps)
    scenario = plain_yaml(PRELUDE)
    scenario["processes"] = {"app": {**process, "threads": {"main": {"steps": listed}}}}
    return run(scenario, set={"heap.debug": debug})


def trapped(body):
    return f"[{{trap: {{do: [{body}], as: r}}}}, {{print: '={{r}}'}}]"


def cbase(reason):
    return ("panic", reason, "E32USER-CBase")


NORMAL = ("kill", 0, "Kill")
PUSH_C = "{{new: {{class: C, args: [{0}], as: c{0}}}}}, {{cleanup.push: c{0}}}".format

CASES = {
    "32": (
        trapped(
            f"{PUSH_C(1)}, {{local: {{class: C, args: [9]}}}}, {PUSH_C(2)}, {PUSH_C(3)}, leave: -2"
        ),
        "~3 ~2 ~1 ~9 =-2",
        NORMAL,
    ),
    "33": (
        trapped("+1, {trap: {do: [+2, leave: -1], as: i}}, print: 'inner={i}', cleanup.destroy"),
        "~2 inner=-1 ~1 =0",
        NORMAL,
    ),
    "34": (trapped("+1, leave: 0, print: unreached"), "~1 =0", NORMAL),
    "38i": ("[+1]", "", cbase(66)),
    "38ii": ("[cleanup.pop]", "", cbase(64)),
    "38iii": ("[leave: -1]", "", cbase(65)),
    "40i": (trapped("+1"), "", cbase(71)),
    "40ii": (trapped("+1, cleanup.destroy: 2"), "~1", cbase(63)),
    "40iii": (trapped("+1, cleanup.destroy: 3"), "", cbase(64)),
    "40iv": (trapped("+1, {trap: {do: [cleanup.pop]}}"), "", cbase(63)),
    "40v": (trapped("+1, {trap: {do: [cleanup.check: 1]}}"), "", cbase(90)),
    "41i": (trapped("cleanup.pop: -1"), "", cbase(70)),
    "41ii": (trapped("{cleanup.push: {procedure: 'null'}}"), "", cbase(67)),
    "41iii": (
        trapped("cleanup.push: 'null', cleanup.push: 'null', cleanup.destroy: 2, cleanup.pop: 0"),
        "=0",
        NORMAL,
    ),
    "43i": (
        trapped("{cleanup.push: {procedure: push_more}}, cleanup.destroy"),
        "~pusher",
        cbase(105),
    ),
    "43ii": (
        trapped("+1, {cleanup.push: {procedure: push_more}}, leave: -1"),
        "~pusher ~7 ~1 =-1",
        NORMAL,
    ),
    "44": (trapped("+1, {cleanup.push: {procedure: leave_7}}, leave: -1"), "~1 =-7", NORMAL),
    "47": (
        trapped("{alloc: {size: 20, as: a}}, alloc: 20, cleanup.push: a, free: a, leave: -1"),
        "",
        ("panic", 44, "USER"),
    ),
    "check passes": (trapped("+1, cleanup.check: 1, cleanup.pop"), "=0", NORMAL),
    "positive code": (trapped("leave: 3"), "=3", NORMAL),
    "return from a trap": ("[{call: {procedure: early, as: n}}, print: '{n}']", "~1 5", NORMAL),
    "delete destroys the rest": (trapped("+1, +2, cleanup.delete"), "~2 ~1 =0", NORMAL),
    "exit runs no cleanup": (trapped("+1, exit: 0"), "", NORMAL),
    "a throw reaches a trap": (trapped("+1, throw: 1"), "", ("panic", 0, "USER")),
    "a leave passes a try": (trapped("{try: {do: [+1, leave: -3]}}"), "~1 =-3", NORMAL),
}


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize(("steps", "output", "exit"), CASES.values(), ids=CASES)
def test_case(steps, output, exit, debug):
    result = play(steps, debug)
    assert (" ".join(result.output), result.exit()) == (output, exit)


@pytest.mark.parametrize(("debug", "offset"), [(False, 124), (True, 156)])
def test_31_a_cleanup_stack_is_three_cells_that_never_leak(debug, offset):
    steps = "[print: '{heap.count} {heap.allocated}', {alloc: {size: 1, as: p}},"
    result = play(steps + "print: '{p - heap.base}', free: p]", debug)
    assert (result.output, result.findings) == (["3 108", str(offset)], [])


@pytest.mark.parametrize("k", [1, 2, 3])
def test_a_cleanup_stack_that_cannot_be_made_leaves_nothing(k):
    steps = f"[heap.fail: {k}, {{cleanup.create: {{status: e}}}}, print: '{{e}} {{heap.count}}']"
    assert play(steps, stack=False).output == ["-4 0"]


def test_35_an_item_whose_push_fails_is_destroyed_too():
    result = play(trapped("heap.fail: 1, +1, +2, +3, +4, +5, +6, print: unreached"), debug=True)
    assert " ".join(result.output) == "~6 ~5 ~4 ~3 ~2 ~1 =-4"


def test_36_the_stack_grows_by_four_slots():
    push = "{repeat: {times: 16, do: [+1, print: '{heap.allocated} {heap.count}']}}"
    result = play(trapped(push + ", cleanup.pop: 16"))
    sizes = [108 + 32 * sum(n >= at for at in (6, 10, 14)) for n in range(1, 17)]
    assert result.output == [f"{size} 3" for size in sizes] + ["=0"]
    assert result.findings == []


def test_37_directly_nested_traps_share_a_slot():
    inner = "heap.fail: 1, +1, +2, +3, +4, +5, cleanup.pop: 5"
    nested = f"{{trap: {{do: [{{trap: {{do: [{inner}], as: i}}}}]}}}}, print: '{{i}}'"
    assert play(trapped(nested), debug=True).output == ["0", "=0"]


def test_a_push_after_a_failed_growth_finds_no_slot():
    failing = "{cleanup.push: {item: 'null', status: e}}"
    steps = (
        f"{{heap.fail: {{rate: 1, mode: deterministic}}}},{{repeat: {{times: 8, do: [{failing}]}}}}"
    )
    assert play(trapped(steps)).exit() == cbase(68)


@pytest.mark.parametrize(
    ("steps", "output", "exit"),
    [
        (trapped("+1"), [], cbase(69)),
        (trapped("leave: -3"), ["=-3"], NORMAL),
        ("[leave: -3]", [], ("panic", 175, "USER")),
    ],
)
def test_39_with_no_cleanup_stack(steps, output, exit):
    result = play(steps, stack=False)
    assert (result.output, result.exit()) == (output, exit)


@pytest.mark.parametrize(
    ("debug", "output", "exit"), [(True, "~2", cbase(90)), (False, "~2 ~1 =0", NORMAL)]
)
def test_42_the_expected_item_is_checked_only_when_debugging(debug, output, exit):
    result = play(trapped("+1, +2, {cleanup.destroy: {count: 2, last: 2}}"), debug)
    assert (" ".join(result.output), result.exit()) == (output, exit)


def test_45_an_untyped_push_skips_the_destructor():
    steps = (
        "{new: {class: Owner, as: o}}, {alloc: {size: 30, as: o.owned}}, {cleanup.push: {cell: o}}"
    )
    result = play(trapped(steps + ", leave: -1"))
    assert result.output == ["=-1"]
    assert [(each["kind"], each["size"]) for each in result.findings] == [("leak", 30)]


@pytest.mark.parametrize(("form", "leaked"), [("", 1), (", status: e", 0)])
def test_46_a_constructor_that_leaves(form, leaked):
    result = play(trapped(f"{{new: {{class: Leaver{form}}}}}"))
    assert result.output == ["~9", "=-5"]
    assert result.metrics["heap.leaked_cells"] == leaked


def test_30_the_out_of_memory_loop_over_two_phase_construction():
    text = """
    classes:
      Pair: {cbase: true, refs: [a, b], destructor: [{free: this.a}, {free: this.b}]}
    procedures:
      NewL:
        steps:
          - new: {class: Pair, as: self}
          - cleanup.push: self
          - alloc: {size: 10, as: self.a}
          - alloc: {size: 10, as: self.b}
          - cleanup.pop
          - return: self
    processes:
      app:
        threads:
          main:
            steps:
              - cleanup.create
              - repeat:
                  times: 4
                  as: i
                  do:
                    - heap.fail: i + 1
                    - heap.mark
                    - trap: {do: [{call: {procedure: NewL, as: pair}}, {delete: pair}], as: r}
                    - heap.mark_end
                    - print: "{r}"
    """
    assert run(text, set={"heap.debug": True}).assert_ok().output == ["-4", "-4", "-4", "0"]


def test_an_untrapped_leave_names_the_step_the_code_and_the_cause():
    (problem,) = play("[alloc: 2MiB]", stack=False).summary["problems"]
    assert "USER 175: `alloc` left with KErrNoMemory (-4)" in problem["message"]
    assert "2,097,152 bytes" in problem["message"]


def test_the_gui_framework_traps_and_cleans_up():
    result = play("[+1, leave: -6, print: unreached]", stack=False, kind="gui").assert_ok()
    assert (result.output, result.exit(), result.findings) == (["~1"], ("kill", -6, "Kill"), [])


@pytest.mark.parametrize("debug", [False, True])
def test_the_gui_framework_checks_for_leaks_on_a_debug_heap(debug):
    result = play("[alloc: 8]", debug, stack=False, kind="gui")
    assert result.exit()[2].startswith("ALLOC: " if debug else "Kill")
    assert [finding["kind"] for finding in result.findings] == ["leak"]


def test_a_leave_closes_a_pushed_handle():
    create = "{chunk.create: {name: shared, size: 4KiB, max: 4KiB, as: c}}"
    steps = trapped(f"{create}, cleanup.push: c, leave: -1")[:-1]
    result = play(steps + ", {chunk.open: {name: shared, status: e}}, print: '{e}']")
    assert result.output == ["=-1", "-1"]


def test_a_leak_tells_its_whole_story():
    result = run("""\
        classes: {Buffer: {size: 48}}
        procedures:
          inner:
            steps:
              - new: {class: Buffer, as: b}
              - return: b
          outer:
            steps:
              - call: {procedure: inner, as: first}
              - let: {second: first}
              - let: {first: null}
              - let: {second: null}
              - compute: 1
        processes: {app: {threads: {main: {steps: [{call: outer}]}}}}
    """)
    (leak,) = result.findings
    assert (leak["size"], leak["class"], leak["line"], leak["lost_line"]) == (48, "Buffer", 5, 12)
    assert leak["call_chain"] == [
        {"procedure": "inner", "line": 9},
        {"procedure": "outer", "line": 14},
    ]


def test_a_gui_thread_may_end_on_another_heap():
    steps = [{"heap.create": {"as": "other"}}, {"heap.switch": "other"}]
    assert run(one_thread(steps, kind="gui")).exit() == ("kill", 0, "Kill")
