# compiled
"""What the GUI framework does around an application's main thread."""

from emu.base.errors import GuestError
from emu.kernel.process import exits
from emu.kernel.sched.thread import Activity
from emu.runtime.frame import NO_STEP
from emu.runtime.leave import Unwinding
from emu.runtime.task import Task
from emu.userlib.cleanup import cleanups
from emu.userlib.heap_calls import on_heap
from emu.userlib.traps import Trap


class _OuterTrap(Trap):
    """A leave that reaches it ends the application, with the code as its exit reason."""

    def unwind(self, task: Task, failure: Unwinding) -> Activity:
        code = yield from super().unwind(task, failure)
        task.return_at_end(code)


def start_framework(task: Task) -> Activity:
    if task.current_heap().config.debug:
        yield from on_heap(task, lambda heap: heap.mark())
    try:
        yield from cleanups(task).create(task)
    except GuestError as error:
        task.kernel.lifecycle.end_thread(task.user, exits.never_started(error))
        return
    task.frame.add_guard(_OuterTrap(task, NO_STEP, 0))
    task.before_exit = _stop_framework


def _stop_framework(task: Task) -> Activity:
    task.heap = task.user.heap  # where the framework's cleanup stack is
    while cleanups(task).stacks:
        yield from cleanups(task).delete(task)
    if task.current_heap().config.debug:
        yield from on_heap(task, lambda heap: heap.mark_end(0))
