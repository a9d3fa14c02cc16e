# compiled
"""A server's side: receiving messages, and answering them."""

from typing import ClassVar, Final, final

from emu.base.errors import Panic
from emu.base.scalars import Flag, Words
from emu.kernel.ipc.messages import (
    N_ARGUMENTS,
    Descriptor,
    Message,
    Server,
)
from emu.kernel.ipc.requests import RequestStatus
from emu.kernel.objects import Handles
from emu.kernel.process import exits
from emu.kernel.process.process import UserThread
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Expr, Value, number_of
from emu.runtime.task import Task
from emu.scenario import handles
from emu.scenario.step import Args, Step
from emu.scenario.steps.requests import RequestValue
from emu.scenario.syntax import ANY, NUMBER, OTHER, Arg, Syntax
from emu.scenario.template import Template

MESSAGE: Final = Arg("message", ANY, "What `receive` gave.")


@final
class MessageValue(Value):
    """`m[i]` is an argument; of a buffer, its length."""

    def __init__(self, message: Message) -> None:
        self.message = message

    def as_number(self) -> int:
        return self.message.sent_seq

    def describe(self) -> str:
        return "a message"

    def get(self, task: Task, field: str) -> object:
        if field == "function":
            return self.message.function
        if field == "args":
            return self
        return (
            self.element(task, int(field[3])) if field in _ARG_FIELDS else super().get(task, field)
        )

    def element(self, task: Task, index: int) -> object:
        argument = self.message.argument(index)
        return argument.length if isinstance(argument, Descriptor) else argument


@final
class _Receipt(RequestValue):
    def get(self, task: Task, field: str) -> object:
        if field != "message":
            return super().get(task, field)
        payload = self.request.payload
        return MessageValue(payload) if isinstance(payload, Message) else 0


def message_at(task: Task, written: Expr) -> Message:
    value = written.value(task)
    if isinstance(value, MessageValue) and not value.message.completed:
        return value.message
    if number_of(value) == 0:
        raise Panic("USER", 70, "the message is null, or has been completed")
    raise Panic("KERN-EXEC", 44, "this is not a message, or is a copy of a completed one")


def block_for(task: Task, request: RequestStatus) -> bool:
    """Block the thread if a synchronous request is still pending. The caller then yields."""
    if request.pending:
        task.scheduler.block(task.thread, request)
    return request.pending


@final
class CreateServer(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "server.create",
        "Makes a server, which ends with this thread or when it is closed.",
        (
            Arg("name", OTHER, "What clients connect to."),
            Arg("sharable", Flag(), "Whether a client's threads may share a session.", False),
            Arg("notify", Flag(), "Whether it receives connects (-1) and disconnects (-2).", False),
        ),
        gives="A handle.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.server_name = handles.name_of(args, "name")
        self.sharable, self.notify = args.constant("sharable"), args.constant("notify")

    def run(self, task: Task) -> None:
        name = self.server_name.render(task)

        def make() -> Server:
            kernel = task.kernel
            return Server(
                kernel.objects, kernel.vm, kernel.bounds, name, self.sharable, self.notify
            )

        task.begin(handles.create(task, "server", name, "thread", make))


@final
class Receive(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "receive",
        "Waits for a server's next message.",
        (
            Arg("server", OTHER, "Its handle or name. By default the thread's first.", None),
            Arg("async", Flag(), "Whether to go on at once.", False),
        ),
        gives="A message, with `function` and `args[i]`; or a request, with its `message`.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.synchronous = not args.constant("async")
        self.handle: Expr | None = None
        self.server_name: Template | None = None
        if args.has("server") and args.scope.knows(args.text("server")):
            self.handle = args.expr("server")
        elif args.has("server"):
            self.server_name = handles.name_of(args, "server")

    def run(self, task: Task) -> None:
        task.scheduler.charge_call()
        request = self._server(task).receive(task.user, self.synchronous)
        if self.synchronous:
            task.begin(self._await(task, request))
        else:
            self.keep(task, _Receipt(request))

    def _server(self, task: Task) -> Server:
        if self.handle is not None:
            found = task.user.handles.target(self.handle.number(task), "server")
            assert isinstance(found, Server)
            return found
        name = self.server_name.render(task) if self.server_name else ""
        own: Handles = task.user.handles
        for each in own.targets.values():
            if isinstance(each, Server) and (not name or name.lower() == each.name.lower()):
                return each
        raise Panic("KERN-EXEC", 0, f"the thread has no server {name}".rstrip())

    def _await(self, task: Task, request: RequestStatus) -> Activity:
        if block_for(task, request):
            yield
        message = request.payload
        assert isinstance(message, Message)
        return MessageValue(message)


class _Answer(Step):
    """It completes a message, and makes the variable that held it null."""

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.message, self.place = args.expr("message"), handles.place_of(args, "message")
        self.code = args.expr("code" if args.has("code") else "reason")

    def take(self, task: Task) -> tuple[Message, int]:
        message, code = message_at(task, self.message), exits.word(self.code.number(task))
        if self.place:
            self.place.assign(task, 0)
        task.scheduler.charge_call()
        return message, code


@final
class CompleteMessage(_Answer):
    syntax: ClassVar[Syntax] = Syntax(
        "complete",
        "Answers a message, and makes its variable null.",
        (
            MESSAGE,
            Arg("code", NUMBER, "The reply.", 0),
            Arg("reason", NUMBER, "The same as `code`.", 0),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        if args.has("code"):
            args.one_of("code", "reason")

    def run(self, task: Task) -> None:
        message, code = self.take(task)
        message.complete(code)


@final
class PanicClient(_Answer):
    syntax: ClassVar[Syntax] = Syntax(
        "message.panic",
        "Panics the thread that sent a message, which also completes it.",
        (
            MESSAGE,
            Arg("category", Words(), "Cut to 16 characters."),
            Arg("reason", NUMBER, "The reason in the exit record.", 0),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.category = args.constant("category")

    def run(self, task: Task) -> None:
        message, reason = self.take(task)
        panic = Panic(self.category, reason, f"{task.user.name} panicked it through a message")
        if message.reply is not None:
            assert isinstance(message.reply.user, UserThread)
            task.kernel.lifecycle.end_thread(message.reply.user, exits.panicked(panic))
        message.complete(0)


_ARG_FIELDS: Final = {f"arg{i}": f"The same as `args[{i}]`." for i in range(N_ARGUMENTS)}

FIELDS: Final = {
    "function": "What a message asks for.",
    "args": "Its four arguments, by index. That of a buffer is its length.",
    **_ARG_FIELDS,
    "message": "What an asynchronous `receive` got, or null.",
}
