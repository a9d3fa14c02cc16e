# compiled
"""What the interpreter runs: instructions, over expressions and values.

A task runs instructions and they act on it, so `Task` is named here, for annotations only.
"""

from typing import TYPE_CHECKING, Final, cast

from mypy_extensions import i64, mypyc_attr

from emu.base.errors import script_fault
from emu.heap.origin import Origin

if TYPE_CHECKING:
    from emu.runtime.task import Task

_ARGUMENT_LIMIT: Final = 1 << 60


@mypyc_attr(allow_interpreted_subclasses=True)
class Value:
    """Anything that a variable can hold other than a plain `int`: a handle, or a reference."""

    def as_number(self) -> int:
        """What arithmetic sees: an address, or a handle's number."""
        raise NotImplementedError

    def describe(self) -> str:
        """A noun phrase for messages, such as "a handle"."""
        return "this value"

    def cell_origin(self) -> Origin | None:
        """Of the heap cell that it was made for, if any."""
        return None

    def inherited(self) -> "Value | None":
        """What a forked process gets in its place; None if it cannot be copied."""
        return None

    def held(self, task: "Task", shared: bool) -> None:
        """One more variable or field holds it. `shared` is for one that other threads can see."""

    def dropped(self, task: "Task") -> None:
        """One fewer does."""

    def get(self, task: "Task", field: str) -> object:
        """Read a field, making any access that this takes. So too the three below."""
        raise script_fault(f"{self.describe()} has no field '{field}'")

    def put(self, task: "Task", field: str, value: object) -> None:
        raise script_fault(f"{self.describe()} has no field '{field}' that can be set")

    def element(self, task: "Task", index: int) -> object:
        raise script_fault(f"{self.describe()} is not an array")

    def put_element(self, task: "Task", index: int, value: object) -> None:
        raise script_fault(f"{self.describe()} has no elements that can be set")


def number_of(value: object) -> int:  # inline
    if isinstance(value, int):
        return value
    return cast(Value, value).as_number()


def origin_of(value: object) -> Origin | None:
    if isinstance(value, int):
        return None
    return cast(Value, value).cell_origin()


def hold(task: "Task", value: object, shared: bool = False) -> None:  # inline
    """Tell a value that it has been stored. Each `hold` must be matched by one `drop`."""
    if not isinstance(value, int):
        cast(Value, value).held(task, shared)


def drop(task: "Task", value: object) -> None:  # inline
    if not isinstance(value, int):
        cast(Value, value).dropped(task)


class Expr:
    """A subclass gives `value`; and `number` too where that saves boxing an integer."""

    def value(self, task: "Task") -> object:
        raise NotImplementedError

    def number(self, task: "Task") -> int:
        return number_of(self.value(task))

    def assign(self, task: "Task", value: object) -> None:
        """Only a variable, a global, a field or an element can be assigned to."""
        raise NotImplementedError

    def small(self, task: "Task") -> i64:
        """The number, as a size, count or time."""
        n = self.number(task)
        if not -_ARGUMENT_LIMIT <= n <= _ARGUMENT_LIMIT:
            raise script_fault(f"{n:#x} is too large for a size, count or time")
        return n


@mypyc_attr(allow_interpreted_subclasses=True)
class Instruction:
    """A step, or a jump between steps.

    `run` takes effect at once, and leaves its cost in the thread's backlog. To wait and then go
    on, it hands an activity to `Task.begin`. It fails by raising GuestError or Panic.
    """

    def __init__(self) -> None:
        self.name = ""
        self.line: i64 = 0  # 0 for what the user did not write: it costs nothing, and is no step
        self.result: Expr | None = None  # `as`
        self.status: Expr | None = None

    def run(self, task: "Task") -> None:
        raise NotImplementedError

    def keep(self, task: "Task", value: object) -> None:
        """Store the step's result, if it was asked for."""
        if self.result is not None:
            self.result.assign(task, value)
