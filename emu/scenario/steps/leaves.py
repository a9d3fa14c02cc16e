# compiled
"""Traps and leaves, try and throw, the cleanup stack, and exit handlers."""

from functools import partial
from typing import ClassVar, Final

from emu.base.codes import GENERAL
from emu.base.errors import InputError, Panic
from emu.gc.objects import SINGLE, Obj
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Instruction, Value
from emu.runtime.control import Jump
from emu.runtime.frame import Guard, Procedure
from emu.runtime.leave import Leave, Throw
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import ANY, NUMBER, OTHER, STEPS, Arg, Builtin, Syntax
from emu.userlib.cleanup import CleanupItem, cleanups
from emu.userlib.new_delete import BAD_ALLOC, BAD_ARRAY_NEW_LENGTH, NewHandler, delete, free_cell
from emu.userlib.traps import Trap, Try


class _EndOfGuarded(Instruction):
    """The end of a trap's or try's steps, reached without a failure."""

    def __init__(self, opener: Instruction) -> None:
        super().__init__()
        self.opener = opener

    def run(self, task: Task) -> None:
        guards = task.frame.guards
        assert guards
        guard = guards.pop()
        rest = guard.close(task)
        if rest is None:
            self.opener.keep(task, 0)
        else:  # it was a local's, inside the opener's
            task.frame.pc -= 1
            task.begin(rest)


class _Guarded(Step):
    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.resume_at = 0

    def emit(self, args: Args) -> None:
        end = _EndOfGuarded(self)
        args.steps("do", closing=end)
        super().emit(args)
        code = args.builder.code
        past_catch = Jump()
        code += [end, past_catch]
        self.resume_at = len(code)
        args.steps("catch")
        past_catch.to = len(code)

    def guard(self, task: Task) -> Guard:
        raise NotImplementedError

    def run(self, task: Task) -> None:
        task.frame.add_guard(self.guard(task))


class TrapStep(_Guarded):
    syntax: ClassVar[Syntax] = Syntax(
        "trap",
        "Runs steps, and catches any leave from them.",
        (
            Arg(
                "do",
                STEPS,
                "The steps to run. They must pop whatever they push on the cleanup stack.",
            ),
        ),
        gives="The leave's code, or 0.",
        takes_status=False,
    )

    def guard(self, task: Task) -> Guard:
        return Trap(task, self, self.resume_at)


class TryStep(_Guarded):
    syntax: ClassVar[Syntax] = Syntax(
        "try",
        "Runs steps, and catches any C++ exception from them. Leaves pass through.",
        (Arg("do", STEPS, "The steps to try."), Arg("catch", STEPS, "Run after a catch.", None)),
        gives="What was thrown, or 0.",
        takes_status=False,
    )

    def guard(self, task: Task) -> Guard:
        return Try(self, self.resume_at)


class LeaveStep(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "leave",
        "Raises a leave, Symbian's kind of exception. It destroys what was pushed on the "
        "cleanup stack since the innermost `trap` began, and the thread goes on after that "
        "`trap`.",
        (Arg("code", NUMBER, "The error code that the `trap` gets."),),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.code = args.expr("code")

    def run(self, task: Task) -> None:
        raise Leave(self.code.small(task), "the scenario asked it to", self.name, self.line)


class ThrowStep(LeaveStep):
    syntax: ClassVar[Syntax] = Syntax(
        "throw",
        "Throws a C++ exception.",
        (Arg("code", NUMBER, "A number, `bad_alloc` or `bad_array_new_length`.", GENERAL),),
        takes_status=False,
    )

    def run(self, task: Task) -> None:
        code = self.code.small(task)
        raise Throw(code, f"the value was {code}", self.name, self.line)


class CreateCleanup(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "cleanup.create",
        "Gives the thread a cleanup stack, which takes three cells. Fails with KErrNoMemory.",
        needs_heap=True,
    )

    def run(self, task: Task) -> None:
        task.begin(cleanups(task).create(task))


class DeleteCleanup(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "cleanup.delete", "Destroys what is still pushed, and frees the cleanup stack."
    )

    def run(self, task: Task) -> None:
        task.begin(cleanups(task).delete(task))


def _close(task: Task, handle: object) -> Activity:
    yield from handle.close(task)  # type: ignore[attr-defined]


def _call(procedure: Procedure, task: Task, value: object) -> Activity:
    yield from task.call(procedure, [value][: len(procedure.arguments)])


class Push(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "cleanup.push",
        "Pushes something on the cleanup stack, so that a leave will destroy it. If the stack "
        "then cannot grow, this step leaves.",
        (
            Arg(
                "item",
                ANY,
                "A CBase object is deleted, and a handle closed. Anything else is only freed.",
                None,
            ),
            Arg("cell", ANY, "Only freed, whatever it is.", None),
            Arg("delete", ANY, "An object or array to delete, CBase or not.", None),
            Arg("procedure", OTHER, "Called, with `arg` if it takes an argument.", None),
            Arg("arg", ANY, "For the procedure.", 0),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.form = args.one_of("item", "cell", "delete", "procedure")
        if args.has("arg") and self.form != "procedure":
            raise args.error("arg", "`arg` needs a `procedure` to take it")
        self.value = args.expr("arg" if self.form == "procedure" else self.form)
        self.procedure: Procedure | None = None
        if self.form == "procedure" and args.text("procedure") != "null":
            self.procedure = procedure_taking(args, "procedure", 1)

    def run(self, task: Task) -> None:
        cleanups(task).current().push(self._item(self.value.value(task)))

    def _item(self, value: object) -> CleanupItem:
        if self.form == "procedure":
            if self.procedure is None:
                raise Panic("E32USER-CBase", 67, "a cleanup item has no operation")
            return CleanupItem(value, "cleanup item", partial(_call, self.procedure), self.line)
        is_cbase = isinstance(value, Obj) and value.layout.cbase and value.count == SINGLE
        if self.form == "delete" or (self.form == "item" and is_cbase):
            return CleanupItem(value, "object", delete, self.line)
        if self.form == "item" and isinstance(value, Value) and hasattr(value, "close"):
            return CleanupItem(value, "handle", _close, self.line)
        return CleanupItem(value, "untyped cell", free_cell, self.line)


class Pop(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "cleanup.pop",
        "Takes items off the cleanup stack, without destroying them.",
        (
            Arg("count", NUMBER, "How many.", 1),
            Arg(
                "last",
                ANY,
                "What the last item taken off must be. It is checked only on a debug heap.",
                None,
            ),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.count = args.expr("count")
        self.last = args.optional("last")

    def run(self, task: Task) -> None:
        stack, count = cleanups(task).current(), self.count.number(task)
        last = None if self.last is None else self.last.number(task)
        if isinstance(self, PopAndDestroy):
            task.begin(stack.pop_and_destroy(count, last))
        else:
            stack.pop(count, last)


class PopAndDestroy(Pop):
    syntax: ClassVar[Syntax] = Pop.syntax._replace(
        name="cleanup.destroy", description="Pops items and destroys each, newest first."
    )


class CheckCleanup(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "cleanup.check",
        "Panics unless this is the top item of the cleanup stack.",
        (Arg("item", ANY, "What was pushed."),),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.item = args.expr("item")

    def run(self, task: Task) -> None:
        cleanups(task).current().check(self.item.number(task))


class AtExitStep(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "atexit",
        "Registers a procedure to run when the main thread ends without a panic. The last one "
        "registered runs first.",
        (Arg("procedure", OTHER, "One that takes no arguments."),),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.procedure = procedure_taking(args, "procedure", 0)

    def run(self, task: Task) -> None:
        task.siblings.register(self.procedure.name, partial(_call, self.procedure, value=0))


class SetNewHandler(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "new_handler",
        "Names what a C++ `new` calls when it fails, before trying again.",
        (Arg("procedure", OTHER, "One that takes no arguments; or `null`, for none.", "null"),),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        removes = args.text("procedure").lower() in ("null", "none", "0")
        self.procedure = None if removes else procedure_taking(args, "procedure", 0)

    def run(self, task: Task) -> None:
        task.user.process.attached(NewHandler).procedure = self.procedure


def procedure_taking(args: Args, name: str, most: int) -> Procedure:
    procedure = args.unit.procedure(args.text(name))
    if len(procedure.arguments) > most:
        allowed = "one argument at most" if most else "no arguments"
        raise InputError(args.node(name).place, f"`{args.syntax.name}` needs one with {allowed}")
    return procedure


BUILTINS: Final = [
    Builtin("bad_alloc", "What a C++ `new` throws for want of memory.", lambda _: BAD_ALLOC),
    Builtin(
        "bad_array_new_length",
        "What it throws for an impossible count.",
        lambda _: BAD_ARRAY_NEW_LENGTH,
    ),
]
