"""A procedure's frame is used again by its next call, and must then be as good as new."""

from support import run


def play(body, *calls):
    """`f` has these steps, on line 3. The first call is on line 8."""
    steps = "".join(f"          {call},\n" for call in calls)
    return run(
        "classes: {Box: {fields: [n]}}\n"
        "procedures:\n"
        f"  f: {{args: [n], steps: [{body}]}}\n"
        "processes:\n  app:\n    threads:\n      main: {steps: [\n"
        f"{steps}          ]}}\n"
    ).assert_ok()


def call(n):
    return f"{{call: {{procedure: f, args: [{n}], as: r}}}}"


def test_a_variable_that_this_call_has_not_set_is_null():
    body = "{if: {cond: n, then: [{let: {x: 7}}]}}, print: '{x}'"
    assert play(body, call(1), call(0)).output == ["7", "0"]


def test_a_finding_names_the_call_that_it_was_made_in():
    findings = play("alloc: 8", call(0), call(0)).findings
    assert [finding["call_chain"][0]["line"] for finding in findings] == [8, 9]


def test_each_call_has_its_locals_at_its_own_depth():
    body = (
        f"{{if: {{cond: n, then: [{call('n - 1')}]}}}}, {{local: {{class: Box, as: b}}}},"
        "print: '{b - stack.pointer} {stack.base + stack.size - stack.pointer}'"
    )
    first, inner, outer, last = play(body, call(0), call(1), call(0)).output
    assert first == outer == last != inner


def test_a_return_from_inside_a_trap_leaves_no_value_behind():
    body = "{trap: {do: [{if: {cond: n, then: [return: n]}}]}}"
    assert play(body, call(5), "print: '{r}'", call(0), "print: '{r}'").output == ["5", "0"]


def test_recursion_deeper_than_the_frames_that_are_kept():
    body = f"{{if: {{cond: not n, then: [return: 0]}}}}, {call('n - 1')}, return: r + n"
    calls = [step for n in (100, 3, 150) for step in (call(n), "print: '{r}'")]
    assert play(body, *calls).output == [str(n * (n + 1) // 2) for n in (100, 3, 150)]


def test_threads_that_are_in_one_procedure_together_keep_their_own_variables():
    result = run("""
        procedures:
          f: {args: [n], steps: [{let: {x: 10 * n}}, yield, return: x + n]}
        processes:
          app:
            threads:
              worker:
                count: 3
                steps:
                  - repeat:
                      times: 3
                      as: i
                      do: [{call: {procedure: f, args: [replica + i], as: r}}, print: "{r}"]
    """).assert_ok()
    assert result.output == [str(11 * (replica + i)) for i in range(3) for replica in range(3)]
