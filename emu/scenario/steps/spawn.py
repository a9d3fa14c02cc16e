"""Starting threads and processes."""

from dataclasses import replace
from functools import partial
from typing import Any

from emu.base.document import Map, as_text
from emu.base.scalars import Choice, Flag
from emu.kernel.memory.user_heap import UserHeap
from emu.kernel.process.images import ThreadImage
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Expr
from emu.runtime.task import Task
from emu.scenario.handles import Handle, ask_server, handle_to
from emu.scenario.step import Args, Step
from emu.scenario.steps.heap_sharing import heap_at
from emu.scenario.syntax import OTHER, Arg, Syntax


def named(args: Args, key: str) -> str:
    written = args.text(key)
    is_process = key == "process" and written in args.unit.program.scenario.processes
    return str(written) if is_process else args.unit.resolve(written)


class Spawn(Step):
    syntax = Syntax(
        "spawn",
        "Has the kernel server start a thread of this process, or another process.",
        (
            Arg(
                "thread",
                OTHER,
                "The name of the thread, all of whose replicas start. A process's name also works.",
                None,
            ),
            Arg("process", OTHER, "A process's name.", None),
            Arg(
                "heap",
                OTHER,
                "`parent` for this thread's current heap, one from `heap.create`, `own`, "
                "or what the thread's `heap` key takes. By default as that key says.",
                None,
            ),
            Arg("suspended", Flag(), "Whether it waits for a `resume` before it runs.", False),
        ),
        gives="A handle, with `exit_type` and `exit_reason`. Close it before a second `spawn`.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        unit, key = args.unit, args.one_of("thread", "process")
        self.target = named(args, key)
        process = self.target.partition("/")[0]
        main = f"{process}/{next(iter(unit.program.scenario.processes[process].threads))}"
        if self.target == main and process != unit.process:
            self.target = process
        self.threads = unit.program.threads.get(self.target)
        if self.threads and unit.process and not self.target.startswith(unit.process + "/"):
            raise args.error(key, f"{self.target} is in another process; spawn that process")
        self.suspended = args.constant("suspended")
        self.shares_current = False
        self.heap: Expr | None = None
        self.heap_keys: dict[str, Any] = {}  # in place of its image's
        if args.has("heap"):
            self._read_heap(args)
        if args.has("as") and len(self.threads or ()) > 1:
            raise args.error("as", f"a handle is to one thread; spawn {self.target}.0 and so on")
        unit.program.spawned.update([self.target] if self.threads is None else self.threads)

    def _read_heap(self, args: Args) -> None:
        node = args.node("heap")
        if self.threads is None or not args.unit.has_chunks:
            raise args.error("heap", "only a thread of a Symbian process is given a heap")
        if isinstance(node, Map):
            heap, shares = args.unit.heap_of(self.target, node)
            self.heap_keys = {"heap": heap, "shares": shares}
        elif args.scope.knows(as_text(node)) or not as_text(node).isidentifier():
            self.heap = args.expr("heap")
        elif Choice("own", "parent").parse(node, args.unit.constants) == "own":
            self.heap_keys = {"shares": None}
        else:
            self.shares_current = True

    def run(self, task: Task) -> None:
        task.begin(self._spawn(task))

    def _spawn(self, task: Task) -> Activity:
        if self.threads is None:
            return (yield from ask_server(task, "process.create", partial(self._process, task)))
        heap = heap_at(task, self.heap).heap if self.heap else None
        heap = task.current_heap() if self.shares_current else heap
        handle = None
        for name in self.threads:
            declared = task.kernel.lifecycle.thread_images[task.user.process.own_name(name)]
            image = replace(declared, **self.heap_keys)
            job = partial(self._thread, task, image, heap)
            handle = yield from ask_server(task, "thread.create", job)
        return handle

    def _process(self, task: Task) -> Handle | None:
        lifecycle = task.kernel.lifecycle
        process = lifecycle.create_process(lifecycle.images[self.target], self.suspended)
        if self.suspended:
            task.user.process.unresumed[process.name] = process
        return handle_to(task, process) if self.result else None

    def _thread(self, task: Task, image: ThreadImage, heap: UserHeap | None) -> Handle | None:
        user = task.kernel.lifecycle.create_thread(task.user.process, image, heap, self.suspended)
        return handle_to(task, user) if self.result else None
