# compiled
"""Addresses that remember their cell, so that one is known to be stale even after it is reused."""

from typing import Final, final

from mypy_extensions import mypyc_attr

from emu.base.operators import ADD
from emu.gc.objects import Obj
from emu.heap.heap import Heap
from emu.heap.origin import Origin
from emu.runtime.code import Expr, Value, origin_of
from emu.runtime.expressions import Arithmetic, FieldOf, Global, Variable
from emu.runtime.task import Task


@final
@mypyc_attr(free_list_len=1)
class Pointer(Value):
    """What `alloc` gives. It acts as a number."""

    def __init__(self, address: int, origin: Origin) -> None:
        self.address = address
        self.origin: Final = origin

    def as_number(self) -> int:
        return self.address

    def describe(self) -> str:
        return f"the cell at {self.address:#x}, which came from `alloc` and not `new`,"

    def cell_origin(self) -> Origin | None:
        return self.origin

    def held(self, task: Task, shared: bool) -> None:
        self.origin.n_refs += 1

    def dropped(self, task: Task) -> None:
        self.origin.n_refs -= 1
        note_drop(task, self.origin)


def note_drop(task: Task, origin: Origin) -> None:
    """A variable or field has just let go of the cell."""
    origin.lost_at = task.log.line
    origin.lost_step = task.run_state.n_steps
    origin.lost_with_thread = not task.alive


def check_use(task: Task, heap: Heap, address: int, origin: Origin | None) -> None:
    """Make the `use_after_free` finding, if the address or the cell of `origin` has been freed."""
    if heap.provenance.freed.used:
        heap.check_use(address, origin, task.frame.call_site())


def check_access(task: Task, at: Expr, address: int) -> None:
    """`check_use`, for an address that `at` gave."""
    heap = task.heaps.heap_at(task.space, address)
    if heap is not None and heap.provenance.freed.used:
        check_use(task, heap, address, origin_of(_base(task, at)))


def note_written(task: Task, value: object) -> None:
    """A `write` has put the value in memory, where it is a plain number."""
    origin = origin_of(value)
    if origin is not None:
        origin.written_at = task.log.line


def _base(task: Task, at: Expr) -> object:
    """The `p` of an address such as `p + 4 * i`. Looking costs the guest nothing."""
    if isinstance(at, Arithmetic):
        left, right = _base(task, at.left), _base(task, at.right)
        if origin_of(right) is None:
            return left
        # A difference of pointers is an offset, which may be added to a third.
        return right if at.operator == ADD and origin_of(left) is None else 0
    if isinstance(at, Variable):
        return at.value(task)
    if isinstance(at, Global):
        return task.globals.values[at.index]
    if isinstance(at, FieldOf) and not isinstance(at.owner, Arithmetic):
        owner = _base(task, at.owner)
        if isinstance(owner, Obj):
            return owner.slots[owner.slot(0, at.name)]
    return 0
