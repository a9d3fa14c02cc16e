# compiled
"""Asynchronous requests, and timers."""

from functools import partial
from typing import ClassVar, Final, final

from emu.base.constants import REQUEST_PENDING
from emu.base.errors import Panic, script_fault
from emu.base.scalars import Flag
from emu.kernel.ipc.requests import RequestStatus, UserTimer, wait_for
from emu.kernel.process.exits import word
from emu.runtime.code import Expr, Value
from emu.runtime.task import Task
from emu.scenario import handles
from emu.scenario.step import Args, Step
from emu.scenario.steps.cpu import Ticks
from emu.scenario.syntax import ANY, CYCLES, NUMBER, Arg, Builtin, Syntax

_REQUEST: Final = Arg("request", ANY, "What the step that made it gave.")
GIVES_REQUEST: Final = "A request, with the fields `status` and `pending`."


class RequestValue(Value):
    def __init__(self, request: RequestStatus) -> None:
        self.request = request

    def as_number(self) -> int:
        return self.request.status

    def describe(self) -> str:
        return "a request"

    def get(self, task: Task, field: str) -> object:
        if field == "status":
            return self.request.status
        return int(self.request.pending) if field == "pending" else super().get(task, field)


def _request_at(task: Task, written: Expr) -> RequestStatus:
    value = written.value(task)
    if not isinstance(value, RequestValue):
        raise script_fault("this is not a request; keep one with `as`")
    return value.request


@final
class CreateRequest(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "request.create",
        "Makes a pending request, for another thread of the process to complete.",
        gives=GIVES_REQUEST,
    )

    def run(self, task: Task) -> None:
        self.keep(task, RequestValue(RequestStatus(task.user, f"the request of line {self.line}")))


@final
class CompleteRequest(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "request.complete",
        "Completes a request that is pending, and signals the thread that made it.",
        (_REQUEST, Arg("code", NUMBER, "Its status.", 0)),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.request, self.code = args.expr("request"), args.expr("code")

    def run(self, task: Task) -> None:
        task.kernel.charge_call()
        _request_at(task, self.request).complete(word(self.code.number(task)))


@final
class WaitFor(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "request.wait",
        "Waits until a request is complete, and uses up one signal. Waiting twice blocks.",
        (Arg("request", ANY, "Without one, any completion will do.", None),),
        gives="The request's status, which is not a failure of this step.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.request = args.optional("request")

    def run(self, task: Task) -> None:
        task.kernel.charge_call()
        task.begin(wait_for(task.user, _request_at(task, self.request) if self.request else None))


@final
class Cancel(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "request.cancel",
        "Completes a request now: a logon with 0, and any other with KErrCancel.",
        (_REQUEST,),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.request = args.expr("request")

    def run(self, task: Task) -> None:
        task.kernel.charge_call()
        _request_at(task, self.request).cancel()


@final
class CreateTimer(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "timer.create", "Makes a timer, which the thread owns.", gives="A handle."
    )

    def run(self, task: Task) -> None:
        make = partial(UserTimer, task.kernel.objects, task.scheduler, f"of line {self.line}")
        task.begin(handles.create(task, "timer", "", "thread", make))


@final
class StartTimer(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "timer.after",
        "Starts a timer, rounding as `after` does. One that is pending panics with KERN-EXEC 15.",
        (
            Arg("timer", ANY, "Its handle."),
            Arg("time", CYCLES, "Even 0 waits for a tick."),
            Arg("high_res", Flag(), "As for `after`.", False),
        ),
        gives=GIVES_REQUEST,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.timer, self.time = args.expr("timer"), args.expr("time")
        self.ticks = Ticks(args)

    def run(self, task: Task) -> None:
        cycles = self.time.small(task)
        if cycles < 0:
            raise Panic("USER", 87, f"a timer was given {cycles} cycles")
        timer = task.user.handles.target(self.timer.number(task), "timer")
        assert isinstance(timer, UserTimer)
        task.kernel.charge_call()
        due = self.ticks.due(task.scheduler.now(), cycles)
        self.keep(task, RequestValue(timer.start(task.user, due)))


FIELDS: Final = {
    "status": f"A request's code, or {REQUEST_PENDING} while it is pending.",
    "pending": "Whether a request has yet to complete.",
}

BUILTINS: Final = [
    Builtin(
        "thread.signals",
        "Completions of this thread's requests that no `request.wait` has used up.",
        lambda task: task.user.n_signals,
    )
]
