"""Flow and memory, with figures from the rules."""

import pytest
from support import one_thread, run


def test_loops_conditions_and_recursion():
    result = run("""
        params: {n: 10, name: fib}
        procedures:
          fib:
            args: [n]
            steps:
              - if: {cond: n < 2, then: [{return: n}]}
              - call: {procedure: fib, args: {n: n - 1}, as: a}
              - call: {procedure: fib, args: [n - 2], as: b}
              - return: a + b
        processes:
          app:
            threads:
              main:
                steps:
                  - call: {procedure: fib, args: [n], as: x}
                  - print: "{name}({n}) = {x} = {x:#x} {{braces}}"
                  - repeat:
                      while: n > 7
                      as: round
                      do:
                        - if: {cond: round, then: [{print: "{before}"}], else: [{print: first}]}
                        - let: {before: n, n: before - 1}
                  - repeat: {times: 0, do: [{print: never}]}
                  - return: n
    """)
    assert result.output == ["fib(10) = 55 = 0x37 {braces}", "first", "10", "9"]
    assert result.exit() == ("kill", 7, "Kill")


def test_each_step_costs_step_cycles_and_a_loop_is_one_step():
    steps = [{"repeat": {"times": 5, "do": [{"compute": 100}, {"let": {"x": 1}}]}}]
    metrics = run(one_thread(steps), set={"cpu.step_cycles": 3}).metrics
    assert (metrics["steps"], metrics["cycles.compute"]) == (11, 11 * 3 + 500)


def test_a_call_writes_its_frame_once_and_globals_are_real_accesses():
    scenario = one_thread([{"call": {"procedure": "f", "args": [1]}}], globals={"other": 0, "g": 5})
    body = [
        {"let": {"b": "a + g", "g": "b"}},
        {"print": "{stack.base + stack.size - stack.pointer}"},
    ]
    result = run(scenario | {"procedures": {"f": {"args": ["a"], "steps": body}}})
    assert result.output == [str(16 + 2 * 4)]
    frame, load, store = result.of("access")
    assert [each["access"] for each in (frame, load, store)] == ["write", "read", "write"]
    assert load["address"] == store["address"] == "0x400004"


def test_memory_holds_little_endian_bytes_across_pages():
    steps = [
        {"write": {"at": 4094, "value": 0x11223344}},
        {"read": {"at": 4096, "size": 2, "as": "high"}},
        {"write": {"at": 8, "size": 8, "value": -2}},
        {"read": {"at": 8, "size": 8, "as": "wide"}},
        {"write": {"at": 4000, "size": 95, "fill": 0xAB}},
        {"read": {"at": 4094, "as": "mixed"}},
        {"print": "{high:x} {wide:x} {mixed:x}"},
    ]
    result = run(one_thread(steps, "flat"))
    assert result.output == ["1122 fffffffffffffffe 112233ab"]
    assert (result.metrics["accesses"], result.metrics["tlb.lookups"]) == (6, 8)


@pytest.mark.parametrize(
    ("step", "exit"),
    [
        ({"read": 0}, (3, "KERN-EXEC")),
        ({"read": -4}, (3, "KERN-EXEC")),
        ({"write": "1 << 70"}, (3, "KERN-EXEC")),
        ({"read": "stack.base - 1"}, (3, "KERN-EXEC")),
        ({"touch": {"at": "heap.base", "span": "1MiB"}}, (3, "KERN-EXEC")),
        ({"compute": "1 / (now - now)"}, (3, "KERN-EXEC")),
        ({"compute": "1 << now"}, (1, "SCENARIO")),
        ({"compute": "-now"}, (1, "SCENARIO")),
        ({"sleep": -1}, (86, "USER")),
        ({"assert": "now == 0"}, (0, "ASSERT")),
        ({"panic": {"category": "A very long category", "reason": 9}}, (9, "A very long cate")),
    ],
)
def test_a_panic_ends_the_thread_and_fails_the_run(step, exit):
    result = run(one_thread([step, {"print": "unreached"}]))
    assert (result.exit(), result.output, result.ok) == (("panic", *exit), [], False)


def test_status_receives_the_code_and_the_result_is_null():
    step = {"alloc": {"size": "n", "as": "p", "status": "e"}}
    rounds = {"times": 2, "do": [step, {"print": "{p != null} {e}"}, {"let": {"n": 1}}]}
    result = run(one_thread([{"let": {"n": "2MiB"}}, {"repeat": rounds}]))
    assert result.output == ["0 -4", "1 0"]


def test_random_numbers_follow_the_seed():
    scenario = one_thread([{"repeat": {"times": 60, "do": [{"print": "{random(1, 3)}"}]}}])
    first, again, other = (run(scenario, seed=seed).output for seed in (1, 1, 2))
    assert first == again != other
    assert set(first) == {"1", "2", "3"}


@pytest.mark.parametrize("body", [[], ["yield"], [{"let": {"x": 1}}]])
def test_an_endless_loop_ends_at_a_limit_even_if_it_takes_no_time(body):
    settings = {"cpu.step_cycles": 0, "kernel.call_cycles": 0, "limits.steps": 100}
    summary = run(one_thread([{"repeat": {"while": 1, "do": body}}]), set=settings).summary
    assert (summary["end"], summary["ok"], summary["metrics"]["steps"]) == ("limit", False, 100)
    assert "100 steps (limits.steps) while app/main was at line" in summary["why"]


def test_a_number_can_share_its_name_with_what_it_counts():
    result = run("""
        params: {workers: 2, slots: 1}
        semaphores: {slots: slots}
        processes:
          app:
            threads:
              main: {steps: [join: workers, print: "{workers} done"]}
              workers: {count: workers, steps: [wait: slots, yield, print: in, signal: slots]}
    """).assert_ok()
    assert result.output == ["in", "in", "2 done"]


def test_null_is_no_argument_unless_it_could_be_a_value():
    pushing = [{"cleanup.push": None}, {"cleanup.pop": None}]
    steps = [{"yield": None}, {"cleanup.create": None}, {"trap": pushing}, {"free": None}]
    run(one_thread(steps)).assert_ok()  # the trap would panic had nothing been popped


def test_a_false_assert_shows_globals_too():
    steps = [{"let": {"n": 2, "total": "total + 1"}}, {"assert": "total == n"}]
    (problem,) = run(one_thread(steps, globals={"total": "~", "other": 0})).summary["problems"]
    assert problem["message"].endswith("is false (total = 1, n = 2)")


@pytest.mark.parametrize("size", [100, 4000, (1 << 29) - 4])
def test_static_data_is_zero_and_the_rest_of_its_page_is_as_any_new_page(size):
    steps = [
        {"read": {"at": f"data.base + {size - 2}", "as": "edge"}},
        {"read": {"at": "data.base", "as": "first"}},
        {"print": "{first} {edge:#x}"},
    ]
    result = run(one_thread(steps, data=size), set={"paging.policy": "clock"})
    assert result.output == ["0 0x3030000"]
