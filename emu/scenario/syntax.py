"""How steps and built-in names are declared. Checking, the manual and the schema all read this."""

from collections.abc import Callable
from typing import Any, NamedTuple

from emu.base.scalars import Scalar
from emu.base.units import PLAIN, SIZE, TIME

REQUIRED = object()


class Expression(NamedTuple):
    """An argument that is worked out each time the step runs."""

    dimension: str


ANY = Expression("")
NUMBER = Expression(PLAIN)
BYTES = Expression(SIZE)
CYCLES = Expression(TIME)
STEPS = "steps"  # a list of steps
OTHER = "other"  # the step reads the node itself: a name, a list or a mapping


class Arg(NamedTuple):
    """`default` is as it would be written in a file; None makes the argument optional."""

    name: str
    type: Expression | Scalar[Any] | str
    description: str
    default: object = REQUIRED


class Syntax(NamedTuple):
    """`op: X` is short for `op: {FIRST_ARGUMENT: X}`."""

    name: str
    description: str
    args: tuple[Arg, ...] = ()
    gives: str = ""  # what `as` keeps, if the step has a result
    takes_status: bool = True
    any_keys: bool = False  # its mapping is not of arguments, as in `let`
    needs_heap: bool = False

    def takes(self, name: str) -> bool:
        return any(arg.name == name for arg in self.args)


class Builtin(NamedTuple):
    """A name such as `heap.size`, or with `arguments` a function. Step modules list `BUILTINS`."""

    name: str
    description: str
    evaluate: Callable[..., object]  # given the task, then each argument's number
    arguments: tuple[()] | tuple[str] | tuple[str, str] = ()
