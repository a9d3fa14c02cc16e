"""A task's copy goes on in another process. A stand-in for `fork` starts the process `child`."""

from dataclasses import replace

import pytest
from support import run

from emu.runtime.fork import Continuation
from emu.scenario.handles import ask_server
from emu.scenario.step import Step
from emu.scenario.syntax import Syntax
from emu.scenario.vocabulary import vocabulary


class Copy(Step):
    syntax = Syntax("copy", "Goes on in `child` too.", gives="1, and 0 in the child.")

    def run(self, task):
        continuation, lifecycle = Continuation(task), task.kernel.lifecycle
        image = lifecycle.images["child"]
        image = replace(image, threads=[replace(image.threads[0], make_body=continuation.resume)])
        task.begin(ask_server(task, "copy", lambda: lifecycle.create_process(image) and 1))


@pytest.fixture(autouse=True)
def copy_step(monkeypatch):
    monkeypatch.setitem(vocabulary().steps, "copy", Copy)


def play(steps, procedures="", layout="flat"):
    return run(f"""
        procedures: {{{procedures}}}
        processes:
          app: {{layout: {layout}, globals: {{g: 0}}, threads: {{main: {{steps: [{steps}]}}}}}}
          child: {{layout: flat, start: manual, globals: {{g: 0}}, threads: {{main: {{}}}}}}
    """)


def printed(result):
    prints = result.assert_ok().of("print")
    return [[e["text"] for e in prints if e["thread"] == t] for t in ("app/main", "child/main")]


def test_each_side_has_its_own_calls_loops_variables_and_globals():
    split = """split: {args: [n], steps: [
        if: {cond: n, then: [return: n + split(n - 1)]},
        copy: {as: parent}, return: 100 * parent]}"""
    body = "if: {cond: i == 1, then: [let: {x: g + split(3)}]}, let: {g: g + x}, print: '{i} {g}'"
    result = play(f"let: {{x: 5}}, for: {{name: i, to: 3, do: [{body}]}}", split)
    assert printed(result) == [["0 5", "1 116", "2 227"], ["1 16", "2 27"]]


def test_the_child_is_in_the_same_traps_and_has_the_same_exit_handlers():
    trap = "trap: {as: e, do: [let: {s: 7}, copy: {as: parent, status: s}, leave: parent - 5]}"
    result = play(f"atexit: bye, {trap}, print: '{{e}} {{s}}'", "bye: {steps: [print: bye]}")
    assert printed(result) == [["-4 0", "bye"], ["-5 0", "bye"]]


def test_a_handle_keeps_its_number():
    parent, child = printed(play("semaphore.create: {as: h}, copy, print: '{h:d}'"))
    assert parent == child != ["0"]


@pytest.mark.parametrize(
    ("steps", "layout", "why"),
    [
        ("copy", "symbian", "a Symbian thread's stack and heap"),
        ("request.create: {as: r}, copy", "flat", "`r` holds"),
        ("request.create: {as: g}, copy", "flat", "`g` holds"),
        ("atexit: bye", "flat", "bye is running as a handler"),
    ],
)
def test_what_cannot_be_copied_is_refused(steps, layout, why):
    result = play(steps, "bye: {steps: [copy]}", layout)
    (leave,) = result.of("leave")
    assert leave["code"] == -5
    assert why in leave["why"]
    assert not result.summary["threads"]["child/main"]["started"]
