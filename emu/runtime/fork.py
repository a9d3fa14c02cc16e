"""The interpreter's part of `fork`: a copy of a task, which goes on in a new process."""

from collections.abc import Iterable

from emu.base.codes import NOT_SUPPORTED
from emu.base.errors import GuestError
from emu.kernel.process.process import UserThread
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Value
from emu.runtime.frame import StackFrame
from emu.runtime.task import Task


class Continuation:
    """All that a task has still to do after its current step, with its variables as they are now.

    Making one changes nothing. It fails with KErrNotSupported if something cannot be copied.
    """

    def __init__(self, task: Task) -> None:
        if task.stack_pointer:
            raise _refusal("a Symbian thread's stack and heap are chunks, which are never copied")
        self.replica = task.replica
        self.at_exit = list(task.siblings.at_exit)
        self.globals = _copies(task.user.process.image.globals, task.globals.values)
        self.frames: list[StackFrame] = []  # innermost first
        frame: StackFrame | None = task.frame
        while frame is not None:
            if frame.activity is not None and frame is not task.frame:
                raise _refusal(f"{self.frames[-1].procedure.name} is running as a handler")
            self.frames.append(_copy_of(frame))
            frame = frame.caller

    def resume(self, user: UserThread) -> Task:
        """The task for a new process's thread, to which the step gives 0. Call it once."""
        task = Task(user, self.frames[-1].procedure, self.replica)
        for index, value in enumerate(self.globals):
            task.globals.values[index] = value
        task.siblings.at_exit[:] = self.at_exit
        for frame, caller in zip(self.frames, self.frames[1:], strict=False):
            frame.caller = caller
        task.frame, task.depth = self.frames[0], len(self.frames) - 1
        task.begin_later(_no_more())  # the step ends when the new thread first runs
        return task


def _no_more() -> Activity:
    yield from ()


def _copy_of(frame: StackFrame) -> StackFrame:
    copy = StackFrame(frame.procedure)
    for slot, value in enumerate(_copies(frame.procedure.variables, frame.slots)):
        copy.slots[slot] = value
    copy.pc, copy.step = frame.pc, frame.step
    copy.guards = list(frame.guards or [])  # with no heap, a trap or try has no state of its own
    return copy


def _copies(names: Iterable[str], values: Iterable[object]) -> list[object]:
    copies = []
    for name, value in zip(names, values, strict=True):
        copy = value.inherited() if isinstance(value, Value) else value
        if copy is None:
            assert isinstance(value, Value)
            holder = f"`{name}`" if name.isidentifier() else "a half-done expression"
            raise _refusal(f"{holder} holds {value.describe()}, which cannot be copied")
        copies.append(copy)
    return copies


def _refusal(why: str) -> GuestError:
    return GuestError(NOT_SUPPORTED, f"the thread cannot fork: {why}")
