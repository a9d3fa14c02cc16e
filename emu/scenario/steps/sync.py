# compiled
"""Semaphores and mutexes."""

from functools import partial
from typing import ClassVar, Final, final

from emu.base.codes import ARGUMENT
from emu.base.errors import GuestError, Panic, unknown
from emu.kernel.ipc.sync import Mutex, Semaphore
from emu.kernel.objects import KernelObject
from emu.runtime.code import Expr
from emu.runtime.task import Task
from emu.scenario import handles
from emu.scenario.handles import OWNER
from emu.scenario.step import Args, Step
from emu.scenario.syntax import CYCLES, NUMBER, OTHER, Arg, Syntax

_SEMAPHORE: Final = Arg("semaphore", OTHER, "A name from `semaphores`, or a handle.")
_MUTEX: Final = Arg("mutex", OTHER, "A name from `mutexes`, or a handle.")
_NEW_NAME: Final = Arg("name", OTHER, "Makes it global, so that other processes can open it.", "")
_NAME: Final = Arg("name", OTHER, "In any letter case.")


class _OnObject(Step):
    """Its first argument is an object that the scenario declares, or a handle to one."""

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.kind = args.syntax.args[0].name
        scenario = args.unit.program.scenario
        declared = list(scenario.semaphores if self.kind == "semaphore" else scenario.mutexes)
        written = args.text(self.kind)
        self.declared = str(written)
        self.handle: Expr | None = None
        if args.scope.knows(written) or written not in declared:
            if written.isidentifier() and not args.scope.knows(written):
                key = "semaphores: {NAME: 0}" if self.kind == "semaphore" else "mutexes: [NAME]"
                advice = f"declare it at the top of the scenario, as `{key}`"
                raise args.error(self.kind, unknown(self.kind, written, declared, advice))
            self.handle = args.expr(self.kind)

    def target(self, task: Task) -> KernelObject:
        task.scheduler.charge_call()
        if self.handle is None:
            return task.kernel.lifecycle.declared[self.declared]
        return task.user.handles.target(self.handle.number(task), self.kind)

    def semaphore(self, task: Task) -> Semaphore:
        found = self.target(task)
        assert isinstance(found, Semaphore)
        return found

    def mutex(self, task: Task) -> Mutex:
        found = self.target(task)
        assert isinstance(found, Mutex)
        return found


@final
class WaitStep(_OnObject):
    syntax: ClassVar[Syntax] = Syntax(
        "wait",
        "Takes a token from a semaphore, waiting for one if need be.",
        (_SEMAPHORE, Arg("timeout", CYCLES, "Fails with KErrTimedOut after this; 0 is never.", 0)),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.timeout = args.expr("timeout")

    def run(self, task: Task) -> None:
        semaphore, timeout = self.semaphore(task), self.timeout.small(task)
        if timeout < 0:
            raise GuestError(ARGUMENT, "the timeout is negative")
        if not semaphore.take():
            task.begin(semaphore.wait(task.thread, timeout))


@final
class Signal(_OnObject):
    syntax: ClassVar[Syntax] = Syntax(
        "signal",
        "Adds tokens to a semaphore. Waiters get them by priority, and then in order of arrival.",
        (_SEMAPHORE, Arg("count", NUMBER, "How many.", 1)),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.count = args.expr("count")

    def run(self, task: Task) -> None:
        count = self.count.number(task)
        if count < 0:
            raise Panic("USER", 106, f"a semaphore cannot be signalled {count} times")
        self.semaphore(task).signal(count)


@final
class LockStep(_OnObject):
    syntax: ClassVar[Syntax] = Syntax(
        "lock",
        "Locks a mutex. While this thread waits, it lends its priority to the holder. A thread "
        "may lock one that it holds already.",
        (_MUTEX,),
    )

    def run(self, task: Task) -> None:
        mutex = self.mutex(task)
        if not mutex.take(task.thread):
            task.begin(mutex.wait(task.thread))


@final
class Unlock(_OnObject):
    syntax: ClassVar[Syntax] = Syntax(
        "unlock", "Releases a mutex. Panics with KERN-EXEC 1 unless the thread holds it.", (_MUTEX,)
    )

    def run(self, task: Task) -> None:
        self.mutex(task).unlock(task.thread)


class _Named(Step):
    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.kind = args.syntax.name.partition(".")[0]
        self.object_name = handles.name_of(args, "name")
        self.owner: str = args.constant("owner")


@final
class CreateSemaphore(_Named):
    syntax: ClassVar[Syntax] = Syntax(
        "semaphore.create",
        "Makes a semaphore as the thread runs.",
        (Arg("count", NUMBER, "How many tokens it starts with.", 0), _NEW_NAME, OWNER),
        gives="A handle, with the field `count`.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.count = args.expr("count")

    def run(self, task: Task) -> None:
        count, name = self.count.number(task), self.object_name.render(task)
        if count < 0:
            raise Panic("USER", 105, f"a semaphore cannot start with {count} tokens")
        make = partial(
            Semaphore, task.kernel.objects, task.scheduler, name or f"of line {self.line}", count
        )
        task.begin(handles.create(task, self.kind, name, self.owner, make))


@final
class CreateMutex(_Named):
    syntax: ClassVar[Syntax] = Syntax(
        "mutex.create", "Makes a mutex as the thread runs.", (_NEW_NAME, OWNER), gives="A handle."
    )

    def run(self, task: Task) -> None:
        name = self.object_name.render(task)
        kernel, title = task.kernel, name or f"of line {self.line}"
        make = partial(
            Mutex, kernel.objects, task.scheduler, title, kernel.config.kernel.inheritance
        )
        task.begin(handles.create(task, self.kind, name, self.owner, make))


class OpenSemaphore(_Named):
    syntax: ClassVar[Syntax] = Syntax(
        "semaphore.open", "Opens a global semaphore.", (_NAME, OWNER), gives="A handle."
    )

    def run(self, task: Task) -> None:
        find = partial(task.kernel.objects.names.look_up, self.kind, self.object_name.render(task))
        task.begin(handles.open_handle(task, self.name, self.owner, find))


@final
class OpenMutex(OpenSemaphore):
    syntax: ClassVar[Syntax] = Syntax(
        "mutex.open", "Opens a global mutex.", (_NAME, OWNER), gives="A handle."
    )


FIELDS: Final = {"count": "A semaphore's tokens."}
