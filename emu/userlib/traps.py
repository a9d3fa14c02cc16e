# compiled
"""The two ways of catching: Symbian's TRAP, and C++'s try. Neither catches what is the other's."""

from emu.base.errors import Panic
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Instruction
from emu.runtime.frame import Guard
from emu.runtime.leave import Leave, Throw, Unwinding
from emu.runtime.task import Task
from emu.userlib.cleanup import cleanups


class Trap(Guard):
    """It opens a level on the cleanup stack, if the thread has one. A leave closes that itself."""

    def __init__(self, task: Task, step: Instruction, resume_at: int) -> None:
        super().__init__(step)
        self.resume_at = resume_at
        self.stack = cleanups(task).latest
        if self.stack is not None:
            self.stack.open_level()

    def close(self, task: Task) -> Activity | None:
        if self.stack is not None and self.stack in cleanups(task).stacks:
            task.log.line = self.step.line or task.log.line
            self.stack.close_level()
        return None

    def unwind(self, task: Task, failure: Unwinding) -> Activity:
        if not isinstance(failure, Leave):
            cause = f"a C++ exception from line {failure.line} reached a trap: {failure.cause}"
            raise Panic("USER", 0, cause)
        yield from ()
        return _caught(task, "trap", failure, self.resume_at)


class Try(Guard):
    def __init__(self, step: Instruction, resume_at: int) -> None:
        super().__init__(step)
        self.resume_at = resume_at

    def unwind(self, task: Task, failure: Unwinding) -> Activity:
        if not isinstance(failure, Throw):
            raise failure
        yield from ()
        return _caught(task, "catch", failure, self.resume_at)


def _caught(task: Task, kind: str, failure: Unwinding, resume_at: int) -> int:
    task.log.emit(kind, {"code": failure.code, "from_line": failure.line}, failure.seq)
    task.resume_at(resume_at)
    return failure.code
