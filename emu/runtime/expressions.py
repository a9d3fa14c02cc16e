# compiled
"""The nodes that expressions are compiled to."""

from collections.abc import Callable
from sys import intern
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.errors import cpu_fault, script_fault
from emu.base.operators import apply
from emu.runtime.code import Expr, Value, drop, hold, number_of
from emu.runtime.task import Task
from emu.vm.access import READ, WRITE


@final
class Constant(Expr):
    def __init__(self, n: int) -> None:
        self.n = n
        self.boxed: object = n

    def value(self, task: Task) -> object:
        return self.boxed

    def number(self, task: Task) -> int:
        return self.n


@final
class Variable(Expr):
    def __init__(self, slot: i64) -> None:
        self.slot = slot

    def value(self, task: Task) -> object:
        return task.frame.slots[self.slot]

    def number(self, task: Task) -> int:
        return number_of(task.frame.slots[self.slot])

    def assign(self, task: Task, value: object) -> None:
        slots = task.frame.slots
        old = slots[self.slot]
        slots[self.slot] = value
        hold(task, value)  # before the drop, since the two may be one object
        drop(task, old)


@final
class Global(Expr):
    def __init__(self, index: i64) -> None:
        self.index = index

    def value(self, task: Task) -> object:
        self._access(task, READ)
        return task.globals.values[self.index]

    def assign(self, task: Task, value: object) -> None:
        self._access(task, WRITE)
        old = task.globals.values[self.index]
        task.globals.values[self.index] = value
        hold(task, value, True)
        drop(task, old)

    def _access(self, task: Task, kind: i64) -> None:
        shared = task.globals
        if shared.address:
            offset: int = self.index * shared.word_size
            task.backlog.access(shared.address + offset, shared.word_size, kind)


@final
class Arithmetic(Expr):
    def __init__(self, operator: i64, left: Expr, right: Expr) -> None:
        self.operator = operator
        self.left: Final = left
        self.right: Final = right

    def value(self, task: Task) -> object:
        return self.number(task)

    def number(self, task: Task) -> int:
        a, b = self.left.number(task), self.right.number(task)
        try:
            return apply(self.operator, a, b)
        except ZeroDivisionError as error:
            raise cpu_fault(str(error)) from None
        except ArithmeticError as error:
            raise script_fault(str(error)) from None


@final
class Logical(Expr):
    """`and` or `or`: the left value if that settles it, and else the right."""

    def __init__(self, settled_if_true: bool, left: Expr, right: Expr) -> None:
        self.settled_if_true = settled_if_true
        self.left: Final = left
        self.right: Final = right

    def value(self, task: Task) -> object:
        left = self.left.value(task)
        return left if (number_of(left) != 0) == self.settled_if_true else self.right.value(task)


@final
class FieldOf(Expr):
    def __init__(self, owner: Expr, name: str) -> None:
        self.owner: Final = owner
        self.name: Final = intern(str(name))

    def value(self, task: Task) -> object:
        return _owner(self.owner.value(task), self.name).get(task, self.name)

    def assign(self, task: Task, value: object) -> None:
        _owner(self.owner.value(task), self.name).put(task, self.name, value)


def _owner(value: object, field: str) -> Value:
    if isinstance(value, Value):
        return value
    n = number_of(value)
    if n == 0:
        raise cpu_fault(f"field '{field}' of null was used")
    raise script_fault(
        f"field '{field}' of the plain number {n:#x} was used; only references have those"
    )


@final
class BuiltinCall(Expr):
    """A built-in name, or a function of one or two numbers."""

    def __init__(self, function: Callable[..., object], arguments: list[Expr]) -> None:
        self.function = function
        self.arguments: Final = vec[Expr](arguments)

    def value(self, task: Task) -> object:
        arguments = self.arguments
        if len(arguments) == 0:
            return self.function(task)
        if len(arguments) == 1:
            return self.function(task, arguments[0].number(task))
        return self.function(task, arguments[0].number(task), arguments[1].number(task))
