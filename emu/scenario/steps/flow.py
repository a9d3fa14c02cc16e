# compiled
"""Variables, conditions, calls and output."""

import re
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.document import Map, Seq, as_map, as_text, check_keys
from emu.base.errors import InputError, Panic, script_fault
from emu.base.expression import Invocation, parse
from emu.runtime.code import Expr, number_of
from emu.runtime.control import Assign, Jump, enter
from emu.runtime.frame import Procedure
from emu.runtime.task import Task
from emu.scenario.hints import no_value
from emu.scenario.step import Args, Step
from emu.scenario.syntax import ANY, OTHER, STEPS, Arg, Builtin, Syntax
from emu.scenario.template import Template


@final
class Let(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "let",
        "Assigns each `NAME: VALUE` in order. A name may be a field, or `p[i]`.",
        any_keys=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        values: list[Expr] = []
        targets: list[Expr] = []
        scope, line = args.scope, args.place.line
        for name, written in args.given.named():
            if written == "":
                raise InputError(name.place, no_value(name))
            start = len(scope.hoisted)
            value, mark = scope.expression(as_text(written)), len(scope.hoisted)
            target = scope.target(name)
            value = scope.work_out_first(value, mark, line)
            if len(scope.hoisted) > start:  # its calls must see the assignments before it
                pairs = zip(targets, values, strict=True)
                scope.hoisted[start:start] = [Assign(line, t, v) for t, v in pairs]
                values, targets = [], []
            values.append(value)
            targets.append(target)
        self.values: Final = vec[Expr](values)
        self.targets: Final = vec[Expr](targets)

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


def call_arguments(args: Args, names: list[str], callee: str) -> list[Expr]:
    """The `args` of a step, given by name or in order, as an expression for each of `names`."""
    node = args.node("args")
    if isinstance(node, Seq):
        if len(node) != len(names):
            raise InputError(node.place, f"{callee} takes [{', '.join(names)}]")
        return args.scope.expressions([as_text(item) for item in node])
    given: Map = as_map(node)
    check_keys(given, names, f"argument of {callee}")
    for name in names:
        if name not in given:
            raise InputError(given.place, f"{callee} needs `args: {{{name}: ...}}`")
    return args.scope.expressions([as_text(given[name]) for name in names])


@final
class CallStep(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "call",
        "Calls a procedure. Its frame takes 16 bytes of stack and a word for each variable.",
        (
            Arg("procedure", OTHER, "Its name, or the whole call, as in `sort(p, 0, n)`."),
            Arg("args", OTHER, "Values by name, or a list of them in order.", {}),
        ),
        gives="What it returns.",
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        procedure, arguments = _callee(args)
        self.procedure: Final = procedure
        self.arguments: Final = vec[Expr](arguments)

    def run(self, task: Task) -> None:
        enter(task, self.procedure, self.arguments)


def _callee(args: Args) -> tuple[Procedure, list[Expr]]:
    written = args.text("procedure")
    if "(" not in written or written in args.unit.program.scenario.procedures:
        procedure = args.unit.procedure(written)
        return procedure, call_arguments(args, procedure.arguments, procedure.name)
    tree = parse(written)
    if not isinstance(tree, Invocation):
        raise InputError(written.place, "`call` makes one call; to use its result, write a `let`")
    if args.has("args"):
        raise args.error("args", "the arguments are already in the brackets; remove `args`")
    return args.scope.callee(written, tree)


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
            mark = len(args.scope.hoisted)
            self.message = Template(args, as_text(args.node("message")))
            self.condition = args.scope.short_circuit(self.condition, True, mark, args.place.line)

    def run(self, task: Task) -> None:
        if self.condition.number(task) != 0:
            return
        if self.message is not None:
            raise Panic("ASSERT", 0, self.message.render(task))
        words = re.findall(r"[^\W\d]\w*", self.written)
        known = dict(zip(task.user.process.image.globals, task.globals.values, strict=True))
        known.update(zip(task.frame.procedure.variables, task.frame.slots, strict=True))
        values = ", ".join(
            [f"{name} = {number_of(value)}" for name, value in known.items() if name in words]
        )
        raise Panic("ASSERT", 0, f"`{self.written}` is false" + (f" ({values})" if values else ""))


def _random(task: Task, low: int, high: int) -> int:
    if high < low:
        raise script_fault(f"random({low}, {high}) has nothing to choose from")
    return task.rng.between(low, high)


BUILTINS: Final = [
    Builtin(
        "random",
        "A random number from `low` to `high`, both included. It follows from the run's seed.",
        _random,
        ("low", "high"),
    ),
    Builtin("min", "The lesser of the two.", lambda task, a, b: min(a, b), ("a", "b")),
    Builtin("max", "The greater of the two.", lambda task, a, b: max(a, b), ("a", "b")),
    Builtin("replica", "Which of a thread's `count` this is, from 0.", lambda task: task.replica),
]
