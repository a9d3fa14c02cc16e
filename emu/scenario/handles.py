# compiled
"""A handle as a variable holds it, and what the steps that make and use handles share."""

from collections.abc import Callable
from functools import partial
from typing import Final, final

from emu.base.document import as_text
from emu.base.errors import GuestError, script_fault
from emu.base.scalars import Choice
from emu.kernel.objects import Handles, KernelObject
from emu.kernel.process import exits
from emu.kernel.process.process import Process, UserThread
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Expr
from emu.runtime.expressions import FieldOf, Global, Variable
from emu.runtime.task import Task
from emu.scenario.step import Args
from emu.scenario.subscripts import ElementOf
from emu.scenario.syntax import Arg
from emu.scenario.template import Named, Template

OWNER: Final = Arg(
    "owner",
    Choice("process", "thread"),
    "Who may use the handle, and whose end closes it.",
    "process",
)


@final
class Handle(Named):
    """Only its number counts, so a copy of a closed handle is as stale as on Symbian."""

    def __init__(self, number: int, name: str = "") -> None:
        super().__init__(name)
        self.number = number
        # Speed: a chunk's base, which stands for as long as `table` has the handle.
        self.base: object = None
        self.base_for: Task | None = None
        self.table: Handles | None = None

    def as_number(self) -> int:
        return self.number

    def describe(self) -> str:
        return "a handle"

    def inherited(self) -> "Handle":
        return Handle(self.number, self.name)

    def get(self, task: Task, field: str) -> object:
        is_base = field == "base"
        if is_base and task is self.base_for and self.table and self.number in self.table.targets:
            return self.base
        target = task.user.handles.target(self.number)
        found = target.field(task.user.process, field)
        if found is None:
            raise script_fault(f"{target.kind} {target.name} has no field '{field}'")
        if is_base:
            self.base, self.base_for, self.table = (
                found,
                task,
                task.user.handles.holding(self.number),
            )
        return found

    def close(self, task: Task) -> Activity:
        if self.number != 0:
            yield from ask_server(task, "close", partial(_close, task.user, self.number))


def _close(user: UserThread, number: int) -> None:
    user.handles.holding(number).close(number)


def ask_server(task: Task, request: str, job: Callable[[], object]) -> Activity:
    return task.kernel.server.request(task.thread, request, job)


def handle_to(task: Task, made: Process | UserThread) -> Handle:
    """If there is no room for the handle, what was made ends before it has run."""
    try:
        return Handle(task.user.process.handles.open(made.kernel_object))
    except GuestError as error:
        task.kernel.lifecycle.kill(made, exits.killed(error.code))
        raise


def handles_of(task: Task, owner: str) -> Handles:
    user = task.user
    return user.handles if owner == "thread" else user.process.handles


def create(
    task: Task, kind: str, name: str, owner: str, make: Callable[[], KernelObject]
) -> Activity:
    """Have the kernel server make an object, global if it has a name, and give a handle to it."""

    def job() -> Handle:
        if name:
            task.kernel.objects.names.check_new(kind, name)
        return Handle(handles_of(task, owner).adopt(make(), publish=name != ""))

    return ask_server(task, kind + ".create", job)


def open_handle(task: Task, request: str, owner: str, find: Callable[[], KernelObject]) -> Activity:
    """Have the kernel server find an object, and give a new handle to it."""
    return ask_server(task, request, lambda: Handle(handles_of(task, owner).open(find())))


def name_of(args: Args, key: str) -> Template:
    """An object's name, in which `{expression}` stands for a number."""
    return Template(args, args.text(key))


def place_of(args: Args, key: str) -> Expr | None:
    """Where an argument's value is kept, if it is something that can be set."""
    written = args.scope.expression(as_text(args.node(key)))
    return written if isinstance(written, (Variable, Global, FieldOf, ElementOf)) else None
