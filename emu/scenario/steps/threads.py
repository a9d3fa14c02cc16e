"""Waiting for threads and processes, controlling them, and ending."""

import re
from collections.abc import Callable
from functools import partial

from emu.base.codes import NOT_FOUND
from emu.base.document import as_text
from emu.base.errors import GuestError, InputError, Panic
from emu.base.scalars import Choice, Flag, Words
from emu.kernel.process import exits
from emu.kernel.process.exits import PENDING, ExitStatus, ThreadObject
from emu.kernel.process.process import Process, UserThread
from emu.kernel.sched import priorities
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Expr
from emu.runtime.task import Task
from emu.scenario.handles import ask_server
from emu.scenario.step import Args, Step
from emu.scenario.steps.requests import GIVES_REQUEST, RequestValue
from emu.scenario.steps.spawn import named
from emu.scenario.syntax import NUMBER, OTHER, Arg, Builtin, Syntax

_TARGET = (
    Arg("thread", OTHER, "`THREAD`, `PROCESS/THREAD`, `PROCESS`, or a handle from `spawn`.", None),
    Arg("process", OTHER, "A process's name, even if a thread has that name too.", None),
)
_SIBLING = Arg("thread", OTHER, "Its name or handle. By default, this thread.", None)
_REASON = Arg("reason", NUMBER, "The reason in the exit record.", 0)


class _OnThreads(Step):
    """A step about a thread, all its replicas, or a process."""

    def __init__(self, args: Args, optional: bool = False) -> None:
        super().__init__(args)
        self.names: list[str] = []
        self.program = args.unit.program
        self.handle: Expr | None = None
        if optional and not args.has("thread"):
            return
        key = args.one_of("thread", "process")
        written = args.text(key)
        if args.scope.knows(written) and not args.unit.names_thread(written):
            self.handle = args.expr(key)
        else:
            target = named(args, key)
            self.names = args.unit.program.threads.get(target, [target])

    def exit_statuses(self, task: Task) -> list[ExitStatus]:
        if self.handle is None:
            return [
                task.kernel.lifecycle.exit_statuses[task.user.process.own_name(n)]
                for n in self.names
            ]
        kernel_object = task.user.handles.target(self.handle.number(task))
        if not isinstance(kernel_object, ThreadObject):
            raise Panic(
                "KERN-EXEC", 0, f"the handle is to a {kernel_object.kind}, not a thread or process"
            )
        return [kernel_object.exit_status]

    def create_manual(self, task: Task) -> Activity:
        """Create, suspended, each `manual` target that has not begun and that nothing spawns."""
        lifecycle, own = task.kernel.lifecycle, task.user.process
        for declared in self.names:
            name = own.own_name(declared)
            if lifecycle.exit_statuses[name].begun or declared in self.program.spawned:
                continue
            job: Callable[[], object]
            if name in lifecycle.images and lifecycle.images[name].start is None:
                job = partial(lifecycle.create_process, lifecycle.images[name], suspended=True)
                yield from ask_server(task, "process.create", job)
            elif name.startswith(own.name + "/") and lifecycle.thread_images[name].start is None:
                image = lifecycle.thread_images[name]
                job = partial(lifecycle.create_thread, own, image, suspended=True)
                yield from ask_server(task, "thread.create", job)

    def living(self, task: Task) -> list[UserThread | Process]:
        """Those that have not ended. A thread must be of this process."""
        lifecycle, own = task.kernel.lifecycle, task.user.process
        found: list[UserThread | Process] = []
        for exit_status in self.exit_statuses(task):
            name = exit_status.name
            if name not in lifecycle.images and not name.startswith(own.name + "/"):
                raise Panic("KERN-EXEC", 46, f"{name} is a thread of another process")
            if not exit_status.begun:
                raise GuestError(NOT_FOUND, f"{name} has not been started; `spawn` it first")
            target = own.threads.get(name) or lifecycle.processes.get(name)
            if (
                target
                and target.kernel_object.exit_status is exit_status
                and target.exit is PENDING
            ):
                found.append(target)
        return found


class Join(_OnThreads):
    syntax = Syntax(
        "join",
        "Waits for a thread, all its replicas, or a process to end, even one not yet started.",
        _TARGET,
        gives="The exit reason; of replicas, the last one's.",
    )

    def run(self, task: Task) -> None:
        task.kernel.charge_call()
        task.begin(self._join(task))

    def _join(self, task: Task) -> Activity:
        reason = 0
        for exit_status in self.exit_statuses(task):
            reason = yield from task.kernel.lifecycle.join(task.thread, exit_status)
            if self.result:
                task.kernel.lifecycle.acknowledge(exit_status)
        return reason


class Logon(_OnThreads):
    syntax = Syntax(
        "logon",
        "Asks to be told when a thread or process ends. The status will be its exit reason.",
        (*_TARGET, Arg("rendezvous", Flag(), "Whether its `rendezvous` step tells too.", False)),
        gives=GIVES_REQUEST,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        if self.handle is None and len(self.names) != 1:
            raise InputError(args.place, "a logon is to one thread; name a replica, as `NAME.0`")
        self.rendezvous = args.constant("rendezvous")

    def run(self, task: Task) -> None:
        task.kernel.charge_call()
        request = self.exit_statuses(task)[0].logon(task.user, self.rendezvous, task.kernel.bounds)
        self.keep(task, RequestValue(request))


class Rendezvous(Step):
    syntax = Syntax(
        "rendezvous",
        "Completes the rendezvous requests now outstanding on this thread; "
        "in a main thread, those on its process too.",
        (Arg("reason", NUMBER, "Their status.", 0),),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.reason = args.expr("reason")

    def run(self, task: Task) -> None:
        reason, user = exits.word(self.reason.number(task)), task.user
        task.kernel.charge_call()
        task.log.emit("thread.rendezvous", {"reason": reason})
        user.kernel_object.exit_status.meet(reason)
        if user.is_main:
            user.process.kernel_object.exit_status.meet(reason)


class _OnSiblings(_OnThreads):
    def __init__(self, args: Args) -> None:
        self.itself = not args.has("thread")
        super().__init__(args, optional=True)

    def run(self, task: Task) -> None:
        task.begin(self._act_on_each(task))

    def _act_on_each(self, task: Task) -> Activity:
        yield from self.create_manual(task)
        task.kernel.charge_call()
        for target in [task.user] if self.itself else self.living(task):
            if isinstance(target, Process):
                raise Panic("KERN-EXEC", 46, f"`{self.name}` is for threads, not for a process")
            self.act(task, target)

    def act(self, task: Task, user: UserThread) -> None:
        raise NotImplementedError


class Suspend(_OnSiblings):
    syntax = Syntax(
        "suspend",
        "Stops a thread of this process until as many `resume` steps have undone it.",
        (_SIBLING,),
    )

    def act(self, task: Task, user: UserThread) -> None:
        task.log.emit("thread.suspend", {"name": user.name, "count": user.thread.suspensions + 1})
        task.scheduler.suspend(user.thread)


class Resume(_OnThreads):
    syntax = Syntax(
        "resume",
        "Undoes one `suspend`, or starts a thread or process that is `manual` or was spawned "
        "`suspended`. One `resume` too many is ignored.",
        _TARGET,
    )

    def run(self, task: Task) -> None:
        task.begin(self._resume(task))

    def _resume(self, task: Task) -> Activity:
        yield from self.create_manual(task)
        task.kernel.charge_call()
        for target in self.living(task):
            if isinstance(target, Process):
                task.kernel.lifecycle.resume_process(target)
            else:
                count = max(target.thread.suspensions - 1, 0)
                task.log.emit("thread.resume", {"name": target.name, "count": count})
                task.scheduler.resume(target.thread)


class SetPriority(_OnSiblings):
    syntax = Syntax(
        "priority",
        "Changes the priority of a thread of this process, which goes to the tail of its level.",
        (
            Arg("priority", priorities.ThreadPriority(), "A Symbian name, or a level to 62."),
            _SIBLING,
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        words = re.findall(r"[^\W\d]\w*", as_text(args.node("priority")))
        known = [*args.scope.builtins, "thread"]
        computed = any(args.scope.knows(word) or word in known for word in words)
        self.level = args.expr("priority") if computed else None
        self.fixed: str | int = 0 if computed else args.constant("priority")

    def act(self, task: Task, user: UserThread) -> None:
        wanted = self.fixed if self.level is None else self.level.number(task)
        if isinstance(wanted, int) and not 0 < wanted < priorities.SERVER:
            raise Panic("KERN-EXEC", 14, f"{wanted} is not a priority from 1 to 62")
        user.set_priority(wanted)


class SetProcessPriority(Step):
    syntax = Syntax(
        "process.priority",
        "Changes this process's priority, and so that of each thread whose own is relative.",
        (Arg("priority", priorities.ProcessPriority(), "From `low` to `high`."),),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.priority = args.constant("priority")

    def run(self, task: Task) -> None:
        if self.priority not in priorities.SETTABLE:
            raise Panic("KERN-EXEC", 14, f"a running process cannot become {self.priority}")
        task.kernel.charge_call()
        task.user.process.set_priority(self.priority)


class Kill(_OnThreads):
    syntax = Syntax(
        "kill",
        "Ends a thread of this process, or any process. One that has ended keeps its record.",
        (
            *_TARGET,
            _REASON,
            Arg("type", Choice("kill", "terminate", "panic"), "The exit type.", "kill"),
            Arg("category", Words(), "A panic's, cut to 16 characters.", None),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.reason = args.expr("reason")
        self.category = args.constant("category") if args.has("category") else None
        self.type = "panic" if self.category and not args.has("type") else args.constant("type")
        if (self.type == "panic") != (self.category is not None):
            raise InputError(args.place, "`type: panic` needs a `category`, and no other type does")

    def run(self, task: Task) -> None:
        reason = self.reason.number(task)
        if self.category is not None:
            exit = exits.panicked(Panic(self.category, reason, f"{task.user.name} panicked it"))
        else:
            exit = exits.killed(reason) if self.type == "kill" else exits.terminated(reason)
        task.kernel.charge_call()
        for name in self.names:
            task.kernel.lifecycle.call_off(task.user.process, name, exit)
        for target in self.living(task):
            task.kernel.lifecycle.kill(target, exit)


class ExitStep(Step):
    syntax = Syntax(
        "exit",
        "Ends the thread. The main thread, or its last replica, takes its process with it.",
        (_REASON,),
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
        (Arg("category", Words(), "Cut to 16 characters."), _REASON),
        takes_status=False,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.category = args.constant("category")
        self.reason = args.expr("reason")

    def run(self, task: Task) -> None:
        raise Panic(self.category, self.reason.number(task), "the thread panicked itself")


FIELDS = {
    "exit_type": "Of a thread or process: 0 kill, 1 terminate, 2 panic, or 3 while it lives.",
    "exit_reason": "The reason in its exit record.",
}

BUILTINS = [
    Builtin(
        "thread.priority",
        "The level of the thread's priority now, which may be inherited.",
        lambda t: t.thread.priority,
    )
]
