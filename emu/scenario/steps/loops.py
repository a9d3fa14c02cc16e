# compiled
"""Loops, and the jumps out of them.

A loop's step runs once, and jumps to the foot. So a round costs one instruction of its own:

    step    top: the body's steps    foot: go back to top, or on
"""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.document import as_list
from emu.base.errors import InputError, script_fault
from emu.runtime.code import Expr, Instruction
from emu.runtime.control import CountRound, Jump, LoopFoot, NextInRange, WhileTrue
from emu.runtime.expressions import Constant
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import ANY, NUMBER, OTHER, STEPS, Arg, Syntax
from emu.scenario.uses import Loop

_DO: Final = Arg("do", STEPS, "The steps of one round.")
_NO_STRIDE: Final = "`by` is 0, so the loop would never end"


class LoopStep(Step):
    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.foot_at: i64 = 0

    def make_foot(self, args: Args) -> LoopFoot:
        """It may hoist instructions, which then run before each test."""
        raise NotImplementedError

    def emit(self, args: Args) -> None:
        code, scope, loop = args.builder.code, args.scope, Loop()
        scope.enter_loop()
        scope.allow_calls()
        foot = self.make_foot(args)
        before_test: list[Instruction] = scope.take_hoisted()
        foot.top = len(code)
        args.steps("do", loop)
        scope.leave_loop()
        if not as_list(args.node("do")):
            foot.line = self.line  # with no steps inside, each round is one, so that time passes
        self.foot_at = len(code)
        code += [*before_test, foot]
        for jump in loop.continues:
            jump.to = self.foot_at
        for jump in loop.breaks:
            jump.to = len(code)

    def run(self, task: Task) -> None:
        task.frame.pc = self.foot_at


@final
class While(LoopStep):
    syntax: ClassVar[Syntax] = Syntax(
        "while",
        "Runs steps for as long as a condition holds.",
        (Arg("cond", ANY, "Tested before each round. Anything but 0 is true."), _DO),
        takes_status=False,
    )

    def make_foot(self, args: Args) -> LoopFoot:
        return WhileTrue(self.line, args.expr("cond"))


@final
class For(LoopStep):
    syntax: ClassVar[Syntax] = Syntax(
        "for",
        "Runs steps once for each number in a range, which is worked out before the first round.",
        (
            Arg("name", OTHER, "The variable that takes each number."),
            Arg("from", ANY, "The first number.", 0),
            Arg("to", ANY, "Where the range ends. This number is left out, as in Python."),
            Arg("by", ANY, "What is added for each round. Below 0, the loop counts down.", 1),
            _DO,
        ),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.range: Final = args.scope.expressions([args.text_of(k) for k in ("from", "to", "by")])
        stride = self.range[2]
        if isinstance(stride, Constant) and stride.n == 0:
            raise args.error("by", _NO_STRIDE)
        self.foot: Final = NextInRange(
            args.place.line, args.scope.hidden(3), _counter(args, "name")
        )

    def make_foot(self, args: Args) -> LoopFoot:
        return self.foot

    def run(self, task: Task) -> None:
        first, end = self.range[0].number(task), self.range[1].number(task)
        stride = self.range[2].number(task)
        if stride == 0:
            raise script_fault(_NO_STRIDE)
        self.foot.start(task, first, end, stride)
        task.frame.pc = self.foot_at


@final
class Repeat(LoopStep):
    syntax: ClassVar[Syntax] = Syntax(
        "repeat",
        "Runs steps a number of times, or while a condition holds.",
        (
            Arg("times", NUMBER, "How many, worked out once.", None),
            Arg("while", ANY, "Tested before each round, whose number it can see.", None),
            _DO,
        ),
        gives="The round, from 0.",
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        args.one_of("times", "while")
        self.times: Final = args.optional("times")
        self.rounds: Final = NextInRange(
            args.place.line, args.scope.hidden(3), _counter(args, "as")
        )

    def make_foot(self, args: Args) -> LoopFoot:
        if self.times is not None:
            return self.rounds
        if self.rounds.counter is not None:
            args.scope.hoisted.append(CountRound(self.line, self.rounds.state, self.rounds.counter))
        return WhileTrue(self.line, args.expr("while"))

    def run(self, task: Task) -> None:
        self.rounds.start(task, 0, 0 if self.times is None else self.times.number(task), 1)
        task.frame.pc = self.foot_at


def _counter(args: Args, name: str) -> Expr | None:
    return args.target(name) if args.has(name) else None


class _JumpOut(Step):
    """The step itself only takes its time. What follows it ends each trap on the way, and jumps."""

    def jumps(self, loop: Loop) -> list[Jump]:
        raise NotImplementedError

    def emit(self, args: Args) -> None:
        code = args.builder.code
        for block in args.scope.use.block.outwards():
            if block.closing is not None:
                code.append(block.closing)
            if block.loop is not None:
                jump = Jump()
                self.jumps(block.loop).append(jump)
                code.append(jump)
                return
        message = f"`{self.name}` is outside any loop; to leave a procedure, write `return`"
        raise InputError(args.place, message)

    def run(self, task: Task) -> None:
        pass


@final
class BreakStep(_JumpOut):
    syntax: ClassVar[Syntax] = Syntax("break", "Ends the innermost loop.", takes_status=False)

    def jumps(self, loop: Loop) -> list[Jump]:
        return loop.breaks


@final
class ContinueStep(_JumpOut):
    syntax: ClassVar[Syntax] = Syntax(
        "continue", "Goes on with the innermost loop's next round.", takes_status=False
    )

    def jumps(self, loop: Loop) -> list[Jump]:
        return loop.continues
