# compiled
"""The cleanup stack. Its slots are a cell of the heap, which grows as the real one does."""

from collections.abc import Callable
from functools import partial
from typing import Final, final

from mypy_extensions import i64

from emu.base.errors import GuestError, Panic
from emu.base.events import Channel, Record
from emu.heap.heap import Heap
from emu.kernel.sched.thread import Activity
from emu.runtime.code import number_of
from emu.runtime.leave import Leave
from emu.runtime.task import Task
from emu.userlib.heap_calls import on_heap
from emu.vm.access import INCIDENTAL, READ, WRITE

_OWN_CELLS: Final = (("CTrapCleanup", 16), ("CCleanup", 16), ("the cleanup stack's slots", 64))
_SLOT_BYTES: Final = 8
_GROWTH: Final = 4
_SPARE: Final = 2  # so that a trap and one push can always start without memory


@final
class CleanupItem:
    """A value pushed at `line`, and how a leave is to destroy it."""

    def __init__(
        self, value: object, kind: str, destroy: Callable[[Task, object], Activity], line: int
    ) -> None:
        self.value = value
        self.kind = kind
        self.destroy = destroy
        self.line = line


@final
class _Marker:
    """The foot of a level. Traps nested with no item between them share one."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.n_levels = 1


def _misuse(reason: int, cause: str) -> Panic:
    return Panic("E32USER-CBase", reason, cause)


@final
class CleanupStack:
    """Each trap opens a level. Misuse panics E32USER-CBase, with Symbian's reason numbers."""

    def __init__(self, task: Task, cells: list[int]) -> None:
        self.task = task
        self.cells = cells
        self.capacity = _OWN_CELLS[-1][1] // _SLOT_BYTES
        self.slots: list[CleanupItem | _Marker] = []
        self.pushed = task.log.channel("cleanup.push")
        self.popped = task.log.channel("cleanup.pop")
        self.destroyed = task.log.channel("cleanup.destroy")

    def open_level(self) -> None:
        top = self._top()
        if isinstance(top, _Marker):
            top.n_levels += 1
            self._touch(WRITE)
        else:
            self._store(_Marker(self.task.log.line))

    def close_level(self) -> None:
        top = self._top()
        if not isinstance(top, _Marker):
            left = "" if top is None else f", such as the {top.kind} pushed at line {top.line}"
            raise _misuse(71, f"a trap ended with items still on the cleanup stack{left}")
        self._touch(WRITE)
        top.n_levels -= 1
        if top.n_levels == 0:
            self.slots.pop()

    def push(self, item: CleanupItem) -> None:
        """The item is stored first, so if growing then fails, the leave destroys it too."""
        if not self.slots:
            raise _misuse(66, "an item was pushed outside any trap")
        self._store(item)
        self.task.pin(item.value)
        self._log(self.pushed, item)
        if self.capacity - len(self.slots) < _SPARE:
            self.task.begin(self._grow())

    def _grow(self) -> Activity:
        size = (self.capacity + _GROWTH) * _SLOT_BYTES
        grow = partial(Heap.realloc, address=self.cells[-1], size=size, origin=self.task.origin())
        self.cells[-1] = yield from on_heap(self.task, grow)
        self.capacity += _GROWTH

    def pop(self, count: int, expected: int | None) -> None:
        """`expected` is compared with the deepest item, on a debug heap only."""
        self._check_count(count)
        for remaining in range(count, 0, -1):
            self._check_top(expected if remaining == 1 else None)
            self.task.unpin(self._take(self.popped).value)

    def pop_and_destroy(self, count: int, expected: int | None) -> Activity:
        self._check_count(count)
        for remaining in range(count, 0, -1):
            self._check_top(expected if remaining == 1 else None)
            depth = len(self.slots) - 1
            yield from self._destroy_top()
            if len(self.slots) != depth:
                raise _misuse(105, "destroying an item changed the depth of the cleanup stack")

    def _check_count(self, count: int) -> None:
        if count < 0:
            raise _misuse(70, f"{count} items were to be popped")
        if count > len(self.slots):
            n_items = sum(isinstance(slot, CleanupItem) for slot in self.slots)
            raise _misuse(64, f"{count} items were to be popped, with {n_items} pushed")

    def _check_top(self, expected: int | None) -> None:
        if expected is not None and self.task.current_heap().config.debug:
            self.check(expected)
        if not isinstance(self._top(), CleanupItem):
            raise _misuse(63, "a pop reached the foot of the current trap's level")

    def check(self, expected: int) -> None:
        top = self._top()
        if not isinstance(top, CleanupItem) or number_of(top.value) != expected:
            found = (
                f"the {top.kind} from line {top.line}"
                if isinstance(top, CleanupItem)
                else "no item"
            )
            raise _misuse(90, f"{expected:#x} should be on top of the cleanup stack; {found} is")
        self._touch(READ)

    def unwind(self, task: Task, leave: Leave) -> Activity:
        """Destroy the current level's items, newest first, close it, and let the leave go on."""
        if not self.slots:
            raise _misuse(65, leave.story())
        while isinstance(self._top(), CleanupItem):
            yield from self._destroy_top()
        self.close_level()
        raise leave

    def destroy_all(self) -> Activity:
        while self.slots:
            if isinstance(self.slots[-1], CleanupItem):
                yield from self._destroy_top()
            else:
                self.slots.pop()

    def _top(self) -> CleanupItem | _Marker | None:
        return self.slots[-1] if self.slots else None

    def _store(self, slot: CleanupItem | _Marker) -> None:
        if len(self.slots) == self.capacity:
            raise _misuse(68, "the cleanup stack is full, since it failed to grow")
        self.slots.append(slot)
        self._touch(WRITE)

    def _take(self, channel: Channel) -> CleanupItem:
        """Take the top item off. Its value is still pinned."""
        self._touch(READ)
        item = self.slots.pop()
        assert isinstance(item, CleanupItem)
        self._log(channel, item)
        return item

    def _destroy_top(self) -> Activity:
        item = self._take(self.destroyed)
        return self.task.then_unpin(item.destroy(self.task, item.value), item.value)

    def _touch(self, kind: i64) -> None:
        address = self.cells[-1] + _SLOT_BYTES * (len(self.slots) - 1)
        self.task.backlog.access(address, _SLOT_BYTES, kind | INCIDENTAL)

    def _log(self, channel: Channel, item: CleanupItem) -> None:
        if channel.note():
            fields: Record = {"item": item.kind, "value": hex(number_of(item.value))}
            channel.write(fields | {"pushed_line": item.line, "depth": len(self.slots)})


@final
class Cleanups:
    """A thread's cleanup stacks. The newest is in use; deleting it brings back the one before."""

    def __init__(self) -> None:
        self.stacks: list[CleanupStack] = []

    @property
    def latest(self) -> CleanupStack | None:
        return self.stacks[-1] if self.stacks else None

    def current(self) -> CleanupStack:
        if not self.stacks:
            raise _misuse(69, "the thread has no cleanup stack; start with `cleanup.create`")
        return self.stacks[-1]

    def create(self, task: Task) -> Activity:
        """On GuestError nothing is left allocated."""
        cells: list[int] = []
        try:
            for name, size in _OWN_CELLS:
                origin = task.origin(name)
                origin.exempt = True
                cells.append(
                    (yield from on_heap(task, partial(Heap.alloc, size=size, origin=origin)))
                )
        except GuestError as error:
            failure = error
        else:
            self.stacks.append(CleanupStack(task, cells))
            task.before_unwinding = self.stacks[-1].unwind
            return
        yield from _free(task, cells)
        raise failure

    def delete(self, task: Task) -> Activity:
        stack = self.current()
        yield from stack.destroy_all()
        self.stacks.pop()
        task.before_unwinding = self.stacks[-1].unwind if self.stacks else None
        yield from _free(task, stack.cells)


def _free(task: Task, cells: list[int]) -> Activity:
    for cell in reversed(cells):
        yield from on_heap(task, partial(Heap.free, address=cell))


def cleanups(task: Task) -> Cleanups:
    if not isinstance(task.cleanups, Cleanups):
        task.cleanups = Cleanups()
    return task.cleanups
