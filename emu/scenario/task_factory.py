"""Make the task that a new thread runs, with whatever must come before its first step."""

from emu.base.events import Record
from emu.gc.stats import GcStats
from emu.kernel.kernel import kernel_of
from emu.kernel.process.process import UserThread
from emu.kernel.sched.thread import Activity
from emu.runtime.frame import Procedure
from emu.runtime.task import Task
from emu.scenario.hints import with_flat_hint
from emu.userlib.gui import start_framework


class TaskFactory:
    """For the threads of one process."""

    def __init__(self, gui: bool, could_be_flat: bool) -> None:
        self.gui = gui
        self.could_be_flat = could_be_flat  # and its author may have forgotten to say so
        self.decisions: list[Record] = []  # of escape analysis

    def task(self, procedure: Procedure, replica: int, user: UserThread) -> Task:
        task = Task(user, procedure, replica)
        if self.could_be_flat:
            task.explain = with_flat_hint
        kernel_of(user.process).attached(GcStats)
        if user.is_main and (self.gui or self.decisions):
            task.begin_later(self._before_main(task))
        return task

    def _before_main(self, task: Task) -> Activity:
        for decision in self.decisions:
            task.log.emit("gc.escape", decision)
        if self.decisions:
            task.run_state.escapes[task.user.process.name] = self.decisions
        if self.gui:
            yield from start_framework(task)
