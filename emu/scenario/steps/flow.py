# compiled
"""Variables, loops, conditions, calls and output."""

import re
from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.document import Map, Seq, as_map, as_text, check_keys
from emu.base.errors import InputError, Panic, script_fault
from emu.runtime.code import Expr, Instruction, number_of
from emu.runtime.control import Jump
from emu.runtime.expressions import Variable
from emu.runtime.frame import new_frame
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import ANY, NUMBER, OTHER, STEPS, Arg, Builtin, Syntax
from emu.scenario.template import Template


@final
class Let(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "let", "Assigns each `NAME: VALUE` in order. A name may be a field.", any_keys=True
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.values: Final[list[Expr]] = []
        self.targets: Final[list[Expr]] = []
        for name, value in args.given.named():
            self.values.append(args.scope.expression(as_text(value)))
            self.targets.append(args.scope.target(name))

    def emit(self, args: Args) -> None:
        """`as` is a name like any other here."""

    def run(self, task: Task) -> None:
        for i in range(len(self.values)):
            self.targets[i].assign(task, self.values[i].value(task))


@final
class If(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "if",
        "Takes one of two branches.",
        (
            Arg("cond", ANY, "Anything but 0 is true."),
            Arg("then", STEPS, "Steps for when it is true.", None),
            Arg("else", STEPS, "Steps for when it is not.", None),
        ),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.condition = args.expr("cond")
        self.otherwise: i64 = 0

    def emit(self, args: Args) -> None:
        if not (args.has("then") or args.has("else")):
            raise InputError(
                args.place, "`if` needs `then` or `else`: write {cond: ..., then: [...]}"
            )
        code = args.builder.code
        args.steps("then")
        past_else = Jump()
        if args.has("else"):
            code.append(past_else)
        self.otherwise = len(code)
        args.steps("else")
        past_else.to = len(code)

    def run(self, task: Task) -> None:
        if self.condition.number(task) == 0:
            task.frame.pc = self.otherwise


@final
class Again(Instruction):
    """The foot of a loop, where it decides whether to go round."""

    def __init__(self, done: Variable, times: Variable, condition: Expr | None) -> None:
        super().__init__()
        self.done: Final = done
        self.times = times
        self.condition = condition
        self.counter: Expr | None = None
        self.top: i64 = 0
        self.loop_line: i64 = 0

    def run(self, task: Task) -> None:
        task.log.line = self.loop_line
        done = self.done.value(task)
        n = number_of(done)
        if self.condition is None and n >= self.times.number(task):
            return
        if self.counter is not None:
            self.counter.assign(task, done)
        if self.condition is not None and self.condition.number(task) == 0:
            return
        self.done.assign(task, n + 1)
        task.frame.pc = self.top


@final
class Repeat(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "repeat",
        "Runs steps a number of times, or while a condition holds.",
        (
            Arg("times", NUMBER, "How many, worked out once.", None),
            Arg("while", ANY, "Tested before each round, whose number it can see.", None),
            Arg("do", STEPS, "The steps of one round."),
        ),
        gives="The round, from 0.",
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        args.one_of("times", "while")
        self.times = args.optional("times")
        self.foot = Again(args.scope.hidden(), args.scope.hidden(), None)
        self.foot_at: i64 = 0

    def emit(self, args: Args) -> None:
        code, foot = args.builder.code, self.foot
        args.scope.enter_loop()
        foot.counter = args.target("as") if args.has("as") else None
        foot.condition = args.optional("while")
        foot.top = len(code)
        foot.loop_line = self.line
        args.steps("do", is_loop=True)
        args.scope.leave_loop()
        self.foot_at = len(code)
        if self.foot_at == foot.top:
            foot.line = self.line  # with no steps inside, each round is one, so that time passes
        code.append(foot)

    def run(self, task: Task) -> None:
        self.foot.done.assign(task, 0)
        if self.times is not None:
            self.foot.times.assign(task, self.times.number(task))
        task.frame.pc = self.foot_at


def call_arguments(args: Args, names: list[str], callee: str) -> list[Expr]:
    """The `args` of a step, given by name or in order, as an expression for each of `names`."""
    node = args.node("args")
    if isinstance(node, Seq):
        if len(node) != len(names):
            raise InputError(node.place, f"{callee} takes [{', '.join(names)}]")
        return [args.scope.expression(as_text(item)) for item in node]
    given: Map = as_map(node)
    check_keys(given, names, f"argument of {callee}")
    for name in names:
        if name not in given:
            raise InputError(given.place, f"{callee} needs `args: {{{name}: ...}}`")
    return [args.scope.expression(as_text(given[name])) for name in names]


@final
class CallStep(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "call",
        "Calls a procedure. Its frame takes 16 bytes of stack and a word for each variable.",
        (
            Arg("procedure", OTHER, "Its name."),
            Arg("args", OTHER, "Values by name, or a list of them in order.", {}),
        ),
        gives="What it returns.",
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.procedure: Final = args.unit.procedure(args.text("procedure"))
        self.arguments: Final = call_arguments(args, self.procedure.arguments, self.procedure.name)

    def run(self, task: Task) -> None:
        frame = new_frame(self.procedure)
        for i in range(len(self.arguments)):
            frame.slots[i] = self.arguments[i].value(task)
        task.push(frame)


@final
class Return(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "return",
        "Leaves the procedure. In a thread's own steps, ends the thread with that reason.",
        (Arg("value", ANY, "The result.", 0),),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.value = args.expr("value")

    def run(self, task: Task) -> None:
        task.finish(self.value.value(task))


@final
class Print(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "print",
        "Adds a line to the run's output.",
        (Arg("text", OTHER, "With `{expression}` for a value, or `{expression:#x}` for hex."),),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.template = Template(args, as_text(args.node("text")))

    def run(self, task: Task) -> None:
        line = self.template.render(task)
        if task.run_state.add_output(task.kernel, line):
            task.log.emit("print", {"text": line})


@final
class Assert(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "assert",
        "Panics the thread with ASSERT 0 unless a condition holds.",
        (
            Arg("cond", ANY, "Anything but 0 is true."),
            Arg("message", OTHER, "What to report, written as for `print`.", None),
        ),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.condition = args.expr("cond")
        self.written = str(args.node("cond"))
        self.message: Template | None = None
        if args.has("message"):
            self.message = Template(args, as_text(args.node("message")))

    def run(self, task: Task) -> None:
        if self.condition.number(task) != 0:
            return
        if self.message is not None:
            raise Panic("ASSERT", 0, self.message.render(task))
        words = re.findall(r"[^\W\d]\w*", self.written)
        known = dict(zip(task.user.process.image.globals, task.globals.values, strict=True))
        known.update(zip(task.frame.procedure.variables, task.frame.slots, strict=False))
        values = ", ".join(
            [f"{name} = {number_of(value)}" for name, value in known.items() if name in words]
        )
        raise Panic("ASSERT", 0, f"`{self.written}` is false" + (f" ({values})" if values else ""))


def _random(task: Task, low: int, high: int) -> int:
    if high < low:
        raise script_fault(f"random({low}, {high}) has nothing to choose from")
    return task.rng.between(low, high)


BUILTINS: Final = [
    Builtin("random", "From `low` to `high`, both included; seeded.", _random, ("low", "high")),
    Builtin("min", "The lesser.", lambda task, a, b: min(a, b), ("a", "b")),
    Builtin("max", "The greater.", lambda task, a, b: max(a, b), ("a", "b")),
    Builtin("replica", "Which of a thread's `count` this is, from 0.", lambda task: task.replica),
]
