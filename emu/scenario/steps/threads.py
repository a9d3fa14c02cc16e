"""Starting threads and processes, waiting for them, and ending."""

from functools import partial

from emu.base.errors import Panic
from emu.base.scalars import Choice, Words
from emu.kernel.thread import Activity
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import NUMBER, OTHER, Arg, Syntax


class Spawn(Step):
    syntax = Syntax(
        "spawn",
        "Has the kernel server start a thread of this process, or another process.",
        (
            Arg(
                "thread",
                OTHER,
                "A thread's name; all its replicas start. A process's will do.",
                None,
            ),
            Arg("process", OTHER, "A process's name.", None),
            Arg("heap", Choice("own", "parent"), "Whose heap a thread uses.", "own"),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        unit, key = args.unit, args.one_of("thread", "process")
        written = args.text(key)
        is_process = key == "process" and written in unit.program.scenario.processes
        self.target = str(written) if is_process else unit.resolve(written)
        self.threads = unit.program.threads.get(self.target)
        if self.threads is None and args.has("heap"):
            raise args.error("heap", "a process cannot share a heap; remove `heap`")
        if self.threads and unit.process and not self.target.startswith(unit.process + "/"):
            raise args.error(key, f"{self.target} is in another process; spawn that process")
        self.shares_heap = args.constant("heap") == "parent"
        unit.program.spawned.update(self.threads or [self.target])

    def run(self, task: Task) -> None:
        task.begin(self._spawn(task))

    def _spawn(self, task: Task) -> Activity:
        lifecycle, server = task.kernel.lifecycle, task.kernel.server
        if self.threads is None:
            job = partial(lifecycle.create_process, lifecycle.images[self.target])
            yield from server.request(task.thread, "process.create", job)
            return
        process = task.user.process
        heap = task.current_heap() if self.shares_heap else None
        images = {image.name: image for image in process.image.threads}
        for name in self.threads:
            create = partial(lifecycle.create_thread, process, images[name], heap)
            yield from server.request(task.thread, "thread.create", create)


class Join(Step):
    syntax = Syntax(
        "join",
        "Waits for a thread, all its replicas, or a process to end, even one not yet started.",
        (Arg("thread", OTHER, "`THREAD`, `PROCESS/THREAD` or `PROCESS`."),),
        gives="The exit reason; of replicas, the last one's.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        target = args.unit.resolve(args.text("thread"))
        self.names = args.unit.program.threads.get(target, [target])

    def run(self, task: Task) -> None:
        task.kernel.charge_call()
        task.begin(self._join(task))

    def _join(self, task: Task) -> Activity:
        reason = 0
        for name in self.names:
            reason = yield from task.kernel.lifecycle.join(task.thread, name)
        return reason


class Exit(Step):
    syntax = Syntax(
        "exit",
        "Ends the thread. The main thread takes its process with it.",
        (Arg("reason", NUMBER, "For the exit record.", 0),),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.reason = args.expr("reason")

    def run(self, task: Task) -> None:
        task.exit(self.reason.number(task))


class PanicStep(Step):
    syntax = Syntax(
        "panic",
        "Panics the thread.",
        (
            Arg("category", Words(), "Cut to 16 characters."),
            Arg("reason", NUMBER, "For the exit record.", 0),
        ),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.category = args.constant("category")
        self.reason = args.expr("reason")

    def run(self, task: Task) -> None:
        raise Panic(self.category, self.reason.number(task), "the thread panicked itself")
