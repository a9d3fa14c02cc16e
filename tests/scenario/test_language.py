"""Loops, calls in expressions and `p[i]`. Where Python has the same thing, it gives the answer."""

import random
from pathlib import Path

import jsonschema
import pytest
import yaml
from support import one_thread, refusal, run, run_pytest

from emu.scenario.json_schema import json_schema

SAY = "say: {args: [x], steps: [print: '{x}', return: x]}"
BOX = "classes: {Box: {refs: [next], fields: [n], destructor: [print: 'gone {this.n}']}}\n"
MAKE = "make: {args: [n], steps: [new: {class: Box, as: b}, let: {b.n: n}, return: b]}"


def scenario(steps, *procedures, head=""):
    return f"{head}procedures: {{{', '.join(procedures)}}}\nsteps: [{steps}]\n"


def output(steps, *procedures, head="", **options):
    return " ".join(run(scenario(steps, *procedures, head=head), **options).assert_ok().output)


def test_top_level_steps_are_the_thread_app_main():
    steps = [{"let": {"g": "g + 1"}}, {"read": "0x1000"}]
    process = {"layout": "flat", "map": {1: 7}, "globals": {"g": 4}}
    short, long = run({**process, "steps": steps}), run(one_thread(steps, **process))
    assert short.assert_ok().metrics == long.metrics
    assert short.of("access")[0]["thread"] == "app/main"


@pytest.mark.parametrize("bounds", [(0, 3, 1), (2, 9, 3), (3, 0, -1), (5, 5, 1), (0, 4, -1)])
def test_for_counts_as_range_does(bounds):
    loop = "for: {{name: i, from: {}, to: {}, by: {}, do: [print: '{{i}}']}}".format(*bounds)
    assert output(loop) == " ".join(map(str, range(*bounds)))


def test_the_body_cannot_change_the_range():
    body = "print: '{i}', let: {i: 9, n: 0}"
    assert output(f"let: {{n: 3}}, for: {{name: i, to: n, do: [{body}]}}") == "0 1 2"


def test_a_stride_of_zero_panics():
    result = run("steps: [let: {n: 0}, for: {name: i, to: 3, by: n, do: []}]")
    assert result.exit() == ("panic", 1, "SCENARIO")


@pytest.mark.parametrize("body", ["", "continue"])
@pytest.mark.parametrize("cond", ["1", "one()"])
def test_an_endless_loop_reaches_the_limit(body, cond):
    text = scenario(f"while: {{cond: {cond}, do: [{body}]}}", "one: {steps: [return: 1]}")
    assert run(text, set={"limits.steps": 50}).summary["end"] == "limit"


def test_new_forms_cost_what_the_steps_they_stand_for_do():
    def metrics(loop, recurse):
        fib = f"fib: {{args: [n], steps: [if: {{cond: n < 2, then: [return: n]}}, {recurse}]}}"
        return run(scenario(loop, fib)).assert_ok().metrics

    call = "call: {{procedure: fib, args: [n - {}], as: {}}}".format
    assert metrics(
        "for: {name: i, to: 6, do: [call: fib(i)]}", "return: fib(n - 1) + fib(n - 2)"
    ) == metrics(
        "repeat: {times: 6, as: i, do: [call: {procedure: fib, args: [i]}]}",
        f"{call(1, 'a')}, {call(2, 'b')}, return: a + b",
    )


@pytest.mark.parametrize(
    ("steps", "printed"),
    [
        ("let: {a: 1, b: say(a + 1), a2: b + 1, c: say(a2)}", "2 3"),
        ("print: '{g} {bump()} {g}'", "0 1 1"),
        ("let: {x: g + bump() + g}, print: '{x}'", "2"),
        ("let: {x: 0 and say(1), y: 2 or say(3), z: say(0) or say(4)}", "0 4"),
        ("assert: {cond: say(1), message: '{say(2)}'}", "1"),
        ("repeat: {while: say(i) < 2, as: i, do: []}", "0 1 2"),
        ("for: {name: i, from: g, to: bump() + 1, do: [print: '{i}']}", "0 1"),
        ("alloc: {size: say(16), as: p}, let: {'p[bump()]': g + 5}, print: '{p[1]}'", "16 5"),
    ],
)
def test_calls_run_in_pythons_order(steps, printed):
    bump = "bump: {steps: [let: {g: g + 1}, return: g]}"
    assert output(steps, SAY, bump, head="globals: {g: 0}\n") == printed


def test_a_call_in_an_expression_may_wait():
    slow = "slow: {steps: [sleep: 1ms, return: 2]}"
    assert output("let: {t: now}, print: '{slow() + slow()} {now - t >= 2ms}'", slow) == "4 1"


def test_a_built_in_function_outranks_a_procedure_that_takes_as_many_arguments():
    low = "min: {args: [a, b], steps: [return: 99]}"
    high = "max: {args: [a], steps: [return: 99]}"
    assert output("print: '{min(1, 2)} {max(1)}'", low, high) == "1 99"


@pytest.mark.parametrize(
    "steps",
    [
        "let: {x: make(1).n}, print: '{heap.count}'",
        "if: {cond: make(1), then: [print: '{heap.count}']}",
        "if: {cond: not make(1), then: [yield]}, print: '{heap.count}'",
        "while: {cond: make(1), do: [break]}, print: '{heap.count}'",
        "trap: [let: {x: make(1).n + fail()}], print: '{heap.count}'",
    ],
)
def test_what_a_call_returned_is_dropped_when_its_step_ends(steps):
    counting = {"heap.collector": "refcount"}
    head = "classes: {Box: {fields: [n]}}\n"
    assert output(steps, MAKE, "fail: {steps: [leave: -1]}", head=head, set=counting) == "0"


@pytest.mark.parametrize("collector", ["mark_sweep", "copying", "mark_compact", "generational"])
def test_a_collection_in_a_later_call_spares_what_an_earlier_one_returned(collector):
    collect = "collect: {steps: [gc.collect, call: make(7), return: 0]}"
    first = "first: {args: [box, other], steps: [return: box.n]}"
    steps = "print: '{first(make(5), collect())}'"
    head = "classes: {Box: {fields: [n]}}\n"
    assert output(steps, MAKE, collect, first, head=head, set={"heap.collector": collector}) == "5"


@pytest.mark.parametrize(("jump", "printed"), [("break", "gone 0"), ("continue", "gone 0 gone 1")])
def test_a_jump_ends_each_trap_that_it_leaves(jump, printed):
    inner = f"try: [local: {{class: Box, as: b}}, let: {{b.n: i}}, {jump}]"
    loop = f"for: {{name: i, to: 2, do: [trap: {{as: e, do: [{inner}]}}, print: never]}}"
    steps = f"let: {{e: 9}}, trap: {{as: outer, do: [{loop}, leave: -3]}}, print: '{{e}} {{outer}}'"
    assert output(steps, head=BOX) == f"{printed} 0 -3"


def test_a_jump_out_of_a_catch():
    body = "try: {do: [throw: 4], catch: [break], as: e}"
    assert output(f"while: {{cond: 1, do: [{body}]}}, print: '{{e}}'") == "4"


def test_a_jump_out_of_a_trap_checks_the_cleanup_stack_as_its_end_does():
    def ending(last):
        body = f"trap: [alloc: {{size: 8, as: p}}, cleanup.push: p, {last}]"
        return run(scenario(f"cleanup.create, repeat: {{times: 1, do: [{body}]}}")).exit()

    assert ending("break") == ending("yield") == ("panic", 71, "E32USER-CBase")


@pytest.mark.parametrize(
    ("use", "where"),
    [
        ("let: {x: peek(b) + peek(b)}", "stack"),
        ("while: {cond: not same(b), do: [break]}", "stack"),
        ("let: {c: same(b), g: same(0)}", "stack"),
        ("let: {g: same(b)}", "heap"),
        ("let: {g: b, x: peek(b)}", "heap"),
        ("let: {g: b or same(0)}", "heap"),
        ("if: {cond: keep(b), then: []}", "heap"),
        ("call: keep(same(b))", "heap"),
        ("let: {last: same(b)}", "heap"),
        ("let: {'p[0]': b}", "heap"),
    ],
)
def test_escape_analysis_follows_calls_in_expressions(use, where):
    text = scenario(
        "alloc: {size: 8, as: p}, let: {last: 0},"
        f"for: {{name: i, to: 2, do: [new: {{class: Box, as: b}}, {use}]}}, free: p",
        "peek: {args: [box], steps: [return: box.n]}",
        "same: {args: [box], steps: [return: box]}",
        "keep: {args: [box], steps: [let: {g: box}]}",
        head="classes: {Box: {fields: [n]}}\nglobals: {g: 0}\n",
    )
    result = run(text, set={"heap.collector": "mark_sweep", "heap.escape_analysis": True})
    assert [each["where"] for each in result.assert_ok().of("gc.escape")] == [where]
    assert result.findings == []


@pytest.mark.parametrize(("config", "word"), [("arm926", 4), ("x86_64", 8)])
def test_an_element_is_a_signed_word(config, word):
    steps = f"let: {{'p[3]': -2}}, read: {{at: p + {3 * word}, size: {word}, as: x}}"
    shown = output(f"alloc: {{size: 64, as: p}}, {steps}, print: '{{p[3]}} {{x}}'", config=config)
    assert shown == f"-2 {2 ** (8 * word) - 2}"


def test_an_element_is_one_access_at_any_address():
    steps = "let: {p: 0x1000, 'p[2]': 0x80000000, 'p[2][1]': 5}"
    accesses = run(scenario(steps, head="layout: flat\n")).assert_ok().of("access")
    assert [each["address"] for each in accesses] == ["0x1008", "0x1008", "0x80000004"]


def test_an_element_of_a_freed_cell_is_a_finding_even_when_it_is_reused():
    steps = "alloc: {size: 32, as: p}, free: p, alloc: {size: 32, as: q}, let: {x: 'p[3]'}, free: q"
    assert [each["kind"] for each in run(scenario(steps)).findings] == ["use_after_free"]


def test_an_element_of_null_panics():
    assert run(scenario("let: {p: null, x: 'p[1]'}")).exit() == ("panic", 3, "KERN-EXEC")


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("break", "`break` is outside any loop"),
        ("for: {name: i, to: 3, by: 0, do: []}", "`by` is 0"),
        ("compute: say()", "write say(x)"),
        ("call: say(1) + 1", "`call` makes one call"),
        ("call: {procedure: say(1), args: [1]}", "remove `args`"),
        ("alloc: {size: 4, as: p}, read: {at: p, as: 'p[say(0)]'}", "cannot be called here"),
        ("churn: {count: 2, size: say(8)}", "cannot be called here"),
    ],
)
def test_refusals(steps, message):
    assert message in refusal(scenario(steps, SAY))


def test_the_json_schema_wants_steps_or_processes():
    valid = jsonschema.Draft202012Validator(json_schema(["scenario"])).is_valid
    loop = "for: {name: i, to: 3, do: [while: {cond: i, do: [break]}, continue]}"
    assert valid(yaml.safe_load(scenario(loop, head="layout: flat\n")))
    assert not valid({"steps": [{"for": {"name": "i", "do": []}}]})
    assert not valid({"steps": [], **one_thread([])})
    assert not valid({"description": "nothing"})


class RandomProgram:
    """The same random program as steps and as Python. `f` prints, and changes the global `g`."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.python = []
        self.steps = self.block(0, False)

    def expression(self, depth=3):
        if depth == 0:
            return self.rng.choice(["0", "1", "2", "a", "g", "p[a % 4]"])
        x, y = self.expression(depth - 1), self.expression(self.rng.randrange(depth))
        forms = ["({} - {})", "({} and {})", "({} or {})", "(0 + ({} < {}))", "f({}, {})"]
        return self.rng.choice([*forms, "min({}, {})", "p[({} + {}) % 4]"]).format(x, y)

    def block(self, depth, in_loop):
        return [self.step(depth, in_loop) for _ in range(self.rng.randint(1, 4))]

    def step(self, depth, in_loop):
        def write(line):
            self.python.append("  " * depth + line)

        kinds = ["let", "print"] + ["if", "for", "while", "trap"] * (depth < 3)
        kind = self.rng.choice(kinds + ["break", "continue"] * in_loop)
        x, y = self.expression(), self.expression(1)
        if kind == "let":
            pairs = {name: f"{self.expression()} % 9" for name in ("a", f"p[{y} % 4]", "g")}
            write("; ".join(f"{name} = {value}" for name, value in pairs.items()))
            return {"let": pairs}
        if kind == "print":
            write(f"out.append(f'{{{x}}} {{{y}}}')")
            return {"print": f"{{{x}}} {{{y}}}"}
        if kind == "if":
            write(f"if {x}:")
            then = self.block(depth + 1, in_loop)
            write("else:")
            return {"if": {"cond": x, "then": then, "else": self.block(depth + 1, in_loop)}}
        if kind == "for":
            write(f"for a in range({x} % 2, {y} % 4):")
            bounds = {"name": "a", "from": f"{x} % 2", "to": f"{y} % 4"}
            return {"for": {**bounds, "do": self.block(depth + 1, True)}}
        if kind == "while":
            write(f"while fuel() and {x}:")
            return {"while": {"cond": f"fuel() and {x}", "do": self.block(depth + 1, True)}}
        if kind == "trap":
            write("if True:")
            return {"trap": self.block(depth + 1, in_loop)}
        write(kind)
        return kind


PRELUDE = """
a, g, left, p, out = 1, 2, 12, [0] * 4, []
def f(x, y):
  global g
  g = (g + x + 2 * y + 1) % 7; out.append(f'f {g}'); return g - 2
def fuel():
  global left
  left -= 1; return 0 + (left > 0)
"""
PROCEDURES = yaml.safe_load("""
f:
  args: [x, y]
  steps: [let: {g: (g + x + 2 * y + 1) % 7}, print: 'f {g}', return: g - 2]
fuel: {steps: [let: {left: left - 1}, return: left > 0]}
""")


@pytest.mark.parametrize("seed", range(30))
def test_random_programs_print_what_python_does(seed):
    program, python = RandomProgram(seed), {}
    exec(PRELUDE + "\n".join(program.python), python)
    start = [{"alloc": {"size": 16, "zero": True, "as": "p"}}, {"let": {"a": 1}}]
    document = {"globals": {"g": 2, "left": 12}, "procedures": PROCEDURES}
    assert run(document | {"steps": start + program.steps}).assert_ok().output == python["out"]


def test_calls_nest_as_deep_as_an_expression_may():
    assert output(f"compute: {'say(' * 130}1{')' * 130}", SAY) == " ".join(["1"] * 130)


@pytest.mark.once
def test_pytest_collects_a_scenario_with_top_level_steps():
    Path("short.yaml").write_text("steps: [print: hi]\nexpect: {output: [hi]}\n")
    Path("pipeline.yaml").write_text("steps: [script: make]\n")
    assert "1 passed in" in run_pytest()
