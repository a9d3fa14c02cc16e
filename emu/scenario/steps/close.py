"""Closing a handle or a heap."""

from emu.base.errors import Panic
from emu.kernel.sched.thread import Activity
from emu.runtime.task import Task
from emu.scenario import handles
from emu.scenario.handles import Handle
from emu.scenario.step import Args, Step
from emu.scenario.syntax import ANY, Arg, Syntax


class CloseHandle(Step):
    syntax = Syntax(
        "close",
        "Closes a handle or a heap, and makes its variable null. Closing null does nothing.",
        (
            Arg(
                "handle",
                ANY,
                "What to close. A kernel object is destroyed when its last handle is closed.",
            ),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.handle = args.expr("handle")
        self.place = handles.place_of(args, "handle")

    def run(self, task: Task) -> None:
        value = self.handle.value(task)
        closable = Handle(value) if isinstance(value, int) else value
        if not hasattr(closable, "close"):
            raise Panic("KERN-EXEC", 0, "only a handle or a heap can be closed")
        closing: Activity = closable.close(task)
        if self.place:
            self.place.assign(task, Handle(0))
        task.begin(closing)
