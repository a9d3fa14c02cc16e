"""Standard C++ new, delete and atexit, and Symbian's forms of them."""

import pytest
from support import one_thread, plain_yaml, refusal, run

PRELUDE = """
classes:
  Plain: {size: 12, fields: [link, x]}  # a cell's first word still holds the free list's link
  Base: {size: 12, fields: [link, x], cbase: true}
  Big: {size: 3000}
  Loud:
    size: 12
    fields: [id]
    constructor:
      - if: {cond: made == bad, then: [{throw: 42}]}
      - let: {this.id: made, made: made + 1}
      - print: "+{this.id}"
    destructor: [{print: "-{this.id}"}]
  Outer:
    refs: [member]
    constructor: [{new: {class: Loud, style: cpp, as: this.member}}, {print: +outer}]
    destructor: farewell
procedures:
  farewell: {steps: [{print: -outer}, {delete: this.member}]}
  patient:
    steps:
      - let: {made: made + 1}
      - print: "handler {made}"
      - if: {cond: made == 3, then: [{free: reserve}]}
  give_up: {steps: [{print: handler}, {new_handler: "null"}]}
  thrower: {steps: [{throw: bad_alloc}]}
  nothing: {}
  one: {steps: [{print: one}]}
  two: {steps: [{print: two}]}
  chain: {steps: [{print: chain}, {atexit: two}]}
"""
FULL = "{alloc: {size: 3000, as: reserve}}, "


def scenario(steps, bad=-1, **threads):
    document = plain_yaml(PRELUDE)
    main = {"heap": {"max": 4096}, "steps": plain_yaml(f"[{steps}]")}
    process = {
        "globals": {"made": 0, "bad": bad, "reserve": 0},
        "threads": {"main": main, **threads},
    }
    return document | {"processes": {"app": process}}


def play(steps, **options):
    return run(scenario(steps, **options))


def caught(step):
    return f"{{try: {{do: [{step}], as: e}}}}, print: 'caught {{e}}'"


def kinds(result):
    return [finding["kind"] for finding in result.findings]


def test_the_chains_of_new_and_delete():
    result = play("{new: {class: Loud, style: cpp, as: p}}, delete: p")
    chain = [e["event"] for e in result.events if e["event"].startswith(("o", "heap.a", "heap.f"))]
    assert chain == [
        *["object.new", "operator.new", "heap.alloc", "object.construct"],
        *["object.delete", "object.destruct", "operator.delete", "heap.free"],
    ]


def test_deletion_reverses_construction():
    result = play("{new: {class: Outer, style: cpp, as: p}}, delete: p, delete: 'null'")
    assert (result.output, result.findings) == (["+0", "+outer", "-outer", "-0"], [])


def test_the_handler_is_called_until_the_allocation_succeeds():
    result = play(FULL + "new_handler: patient, {new: {class: Big, style: cpp, as: p}}, delete: p")
    assert result.assert_ok().output == ["handler 1", "handler 2", "handler 3"]


@pytest.mark.parametrize(
    ("steps", "output"),
    [
        (caught("{new: {class: Big, style: cpp}}"), ["caught -4"]),
        (
            "new_handler: give_up, " + caught("{new: {class: Big, style: cpp}}"),
            ["handler", "caught -4"],
        ),
        ("new_handler: thrower, " + caught("{new: {class: Big, style: cpp}}"), ["caught -4"]),
        (
            "new_handler: give_up, {new: {class: Big, style: cpp, as: p, status: e}},"
            "print: '{p} {e}'",
            ["handler", "0 -4"],
        ),
        ("new_handler: thrower, {new: {class: Big, style: cpp, status: e}}, print: '{e}'", ["-4"]),
        ("new_handler: give_up, {new: {class: Big, as: p, status: e}}, print: '{p} {e}'", ["0 -4"]),
        ("new_handler: give_up, {trap: {do: [new: Big], as: e}}, print: '{e}'", ["-4"]),
    ],
    ids=["throws", "handler", "handler throws", "nothrow", "nothrow catches", "symbian", "ELeave"],
)
def test_each_form_of_failure(steps, output):
    assert play(FULL + steps).assert_ok().output == output


def test_a_handler_that_never_helps_meets_the_step_limit():
    steps = FULL + "new_handler: nothing, {new: {class: Big, style: cpp}}"
    assert run(scenario(steps), set={"limits.steps": 50}).summary["end"] == "limit"


def test_an_uncaught_exception_terminates():
    assert play(FULL + "{new: {class: Big, style: cpp}}").exit() == ("panic", -4, "std::terminate")


@pytest.mark.parametrize("count", [-1, 2**30])
def test_an_impossible_count_throws_before_any_allocation(count):
    step = f"{{new: {{class: Loud, count: {count}, style: cpp}}}}"
    result = play(caught(step) + ", assert: e == bad_array_new_length").assert_ok()
    assert result.metrics["heap.allocs"] == result.metrics["heap.failures"] == 0


def test_an_array_has_a_cookie_and_an_order():
    cookie = (
        "{read: {at: a - 8, as: size}}, {read: {at: a - 4, as: n}}, print: '{size} {n} {a[2].id}'"
    )
    result = play(f"{{new: {{class: Loud, count: 3, style: cpp, as: a}}}}, {cookie}, delete: a")
    assert result.output == ["+0", "+1", "+2", "12 3 2", "-2", "-1", "-0"]
    (alloc,), (free,) = result.of("heap.alloc"), result.of("heap.free")
    assert (alloc["request"], free["address"]) == (8 + 3 * 12, alloc["address"])


@pytest.mark.parametrize(
    ("name", "count", "request_"), [("Plain", 3, 36), ("Loud", 0, 8), ("Plain", 0, 0)]
)
def test_the_cookie_is_for_destructors_and_an_empty_array_still_allocates(name, count, request_):
    result = play(f"{{new: {{class: {name}, count: {count}, as: a}}}}, assert: a, delete: a")
    assert [event["request"] for event in result.assert_ok().of("heap.alloc")] == [request_]
    assert result.findings == []


def test_an_element_that_throws_undoes_those_before_it():
    result = play(caught("{new: {class: Loud, count: 4, style: cpp}}"), bad=2)
    assert (result.output, result.findings) == (["+0", "+1", "-1", "-0", "caught 42"], [])


def test_delete_on_an_array_destroys_one_element_and_frees_inside_the_cell():
    steps = "{new: {class: Loud, count: 2, as: a}}, {delete: {object: a, array: false}}"
    result = run(scenario(steps), set={"heap.debug": True})
    assert (result.output, result.exit()) == (["+0", "+1", "-0"], ("panic", 42, "USER"))
    assert "mismatched_delete" in kinds(result)


@pytest.mark.parametrize(
    "steps",
    [
        "{new: {class: Plain, as: p}}, free: p",
        "{alloc: {size: 8, as: p}}, delete: p",
        "{new: {class: Plain, as: p}}, {delete: {object: p, array: true}}",
    ],
)
def test_mismatched_forms_that_the_heap_does_not_notice(steps):
    result = play(steps)
    assert (
        kinds(result)
        == [each["kind"] for each in result.summary["problems"]]
        == ["mismatched_delete"]
    )


def test_only_a_cbase_object_made_by_new_is_cleared():
    steps = (
        "{new: {class: Base, as: a}}, {new: {class: Plain, as: b}}, {local: {class: Base, as: c}},"
        "{new: {class: Base, count: 2, as: d}}, print: '{a.x:x} {b.x:x} {c.x:x} {d[1].x:x}'"
    )
    assert play(steps).output == ["0 3030303 29292929 3030303"]


def test_fields_are_the_objects_bytes():
    steps = (
        "{new: {class: Base, as: p}}, {let: {p.x: -2}}, {read: {at: p + 4, as: word}},"
        "{write: {at: p + 4, value: 7}}, print: '{word:#x} {p.x}', delete: p"
    )
    assert play(steps).output == ["0xfffffffe 7"]


def test_a_dangling_reference_is_found():
    result = play("{new: {class: Base, as: p}}, delete: p, {let: {p.x: 1}}")
    assert kinds(result) == ["use_after_free"]


def test_a_field_of_null_is_a_cpu_fault():
    assert play("{let: {p: 'null'}}, print: '{p.x}'").exit() == ("panic", 3, "KERN-EXEC")


def test_a_local_in_a_loop_is_destroyed_each_round_and_reuses_its_space():
    result = play("{repeat: {times: 900, do: [local: Loud]}}").assert_ok()
    assert result.output[:4] == ["+0", "-0", "+1", "-1"]
    assert len(result.output) == 1800


@pytest.mark.parametrize(
    ("steps", "output"),
    [
        ("atexit: one, atexit: two, atexit: one", ["one", "two", "one"]),
        ("atexit: one, atexit: chain", ["chain", "two", "one"]),
        ("atexit: one, exit: 3, print: unreached", ["one"]),
        ("atexit: one, panic: OOPS", []),
        ("atexit: one, {local: Loud}", ["+0", "-0", "one"]),
    ],
)
def test_exit_handlers(steps, output):
    assert play(steps).output == output


def test_exit_handlers_run_once_in_the_main_thread_after_the_others_are_killed():
    early = {"steps": [{"atexit": "one"}]}
    late = {"steps": [{"repeat": {"while": 1, "do": [{"sleep": 1000}]}}]}
    result = play("join: early, print: main", early=early, late=late)
    assert result.output == ["main", "one"]
    (killed,) = result.findings
    assert killed["seq"] < result.of("atexit.run")[0]["seq"]


def test_the_atexit_collector_registers_once_and_never_frees_twice():
    steps = "{repeat: {times: 3, do: [{new: {class: Plain, as: p}}]}}, delete: p, join: other"
    result = run(scenario(steps, other={"steps": [{"alloc": 8}]}), set={"heap.collector": "atexit"})
    assert len(result.of("atexit.register")) == 1
    assert (result.metrics["heap.frees"], result.metrics["gc.freed_objects"]) == (4, 3)
    assert result.assert_ok().findings == []


@pytest.mark.parametrize(
    ("make", "release"), [("alloc: {size: 8", "free"), ("new: {class: Plain", "delete")]
)
def test_a_handler_that_runs_after_the_atexit_collector_frees_nothing_twice(make, release):
    document = scenario(f"atexit: late, {{{make}, as: reserve}}}}")
    document["procedures"]["late"] = {"steps": [{"print": "{heap.count}"}, {release: "reserve"}]}
    result = run(document, set={"heap.collector": "atexit"}).assert_ok()
    assert (result.output, result.findings, result.metrics["heap.frees"]) == (["0"], [], 1)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("new: Lout", "unknown class 'Lout'; did you mean 'Loud'?"),
        ("{new: {class: Plain, as: p}}, print: '{p.y}'", "unknown field 'y'"),
        ("{new: {class: Plain, args: [1]}}", "Plain takes []"),
        ("print: '{this}'", "unknown name 'this'"),
    ],
)
def test_refusals(steps, message):
    assert message in refusal(scenario(steps))


@pytest.mark.parametrize("count", ["2**62", "2**64"])
@pytest.mark.parametrize("size", [0, 8])
def test_a_count_past_any_word_is_a_bad_argument(count, size):
    steps = [{"new": {"class": "A", "count": count, "status": "e"}}, {"print": "{e}"}]
    assert run(one_thread(steps) | {"classes": {"A": {"size": size}}}).output == ["-6"]
