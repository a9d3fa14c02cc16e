# compiled
"""Servers, sessions and messages."""

from typing import ClassVar, Final, final

from emu.base.codes import code_name
from emu.base.document import Map, Node, as_list, as_text, check_keys
from emu.base.errors import GuestError, InputError, Panic, script_fault
from emu.base.scalars import Flag, Words
from emu.kernel import exits
from emu.kernel.ipc import (
    CONNECT,
    MAX_DESCRIPTOR,
    N_ARGUMENTS,
    Descriptor,
    Message,
    Server,
    Session,
)
from emu.kernel.objects import Handles, object_at
from emu.kernel.requests import Request
from emu.kernel.thread import Activity
from emu.runtime.code import Expr, Value, number_of
from emu.runtime.task import Task
from emu.scenario import handles
from emu.scenario.handles import Handle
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


def _block_for(task: Task, request: Request) -> bool:
    """Block the thread if a synchronous request is still pending. The caller then yields."""
    if request.pending:
        task.scheduler.block(task.thread, request)
    return request.pending


def _reply(request: Request) -> int:
    if request.status < 0:
        raise GuestError(request.status, f"{request.description} was {code_name(request.status)}")
    return request.status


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
            return Server(task.kernel, name, self.sharable, self.notify)

        task.begin(handles.create(task, "server", name, "thread", make))


@final
class Connect(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "connect",
        "Opens a session with a server, or fails with KErrNotFound if there is none yet.",
        (
            Arg("server", OTHER, "Its name.", None),
            Arg("name", OTHER, "The same as `server`.", None),
            Arg("slots", NUMBER, "For asynchronous messages; -1 is the kernel's pool.", -1),
            Arg("share", Flag(), "Whether the process's other threads may use it.", False),
        ),
        gives="A handle.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.server_name = handles.name_of(args, args.one_of("server", "name"))
        self.slots, self.share = args.expr("slots"), args.constant("share")

    def run(self, task: Task) -> None:
        task.begin(self._connect(task, self.server_name.render(task), self.slots.number(task)))

    def _connect(self, task: Task, name: str, n_slots: int) -> Activity:
        def make() -> Session:
            server = task.kernel.names.look_up("server", name)
            assert isinstance(server, Server)
            if self.share and not server.sharable:
                raise Panic("KERN-EXEC", 23, f"server {name} does not let sessions be shared")
            return Session(server, n_slots)

        owner = "process" if self.share else "thread"
        handle: Handle = yield from handles.create(task, "session", "", owner, make)
        session = _session(task, handle.number)
        if session.server.notify:
            request = session.send(task.user, CONNECT, [], synchronous=True)
            if _block_for(task, request):
                yield
            if request.status < 0:
                yield from handle.close(task)
            _reply(request)
        session.connected = True
        return handle


def _session(task: Task, handle: int) -> Session:
    found = object_at(task.user, handle, "session")
    assert isinstance(found, Session)
    return found


@final
class _Buffer:
    """An argument written as `{at, size, max, const, as}`."""

    def __init__(self, args: Args, node: Map) -> None:
        check_keys(node, ["at", "size", "max", "const", "as"], "key of a buffer")
        if "at" not in node or not ("size" in node or "max" in node):
            raise InputError(node.place, "a buffer needs `at`, and `size` or `max`")
        self.given = {
            key: args.scope.expression(as_text(node[key]))
            for key in ("at", "size", "max")
            if key in node
        }
        self.writable = not ("const" in node and Flag().parse(node["const"], args.unit.constants))
        self.final_length = args.scope.target(as_text(node["as"])) if "as" in node else None
        if self.final_length and args.constant("async"):
            raise InputError(node.where("as"), "only a synchronous send keeps a buffer's length")

    def descriptor(self, task: Task) -> Descriptor:
        given = {key: written.number(task) for key, written in self.given.items()}
        length = given.get("size", 0)
        max_length = given.get("max", length)
        if not 0 <= length <= max_length <= MAX_DESCRIPTOR:
            raise script_fault(f"a buffer cannot have size {length:,} and max {max_length:,}")
        return Descriptor(given["at"], length, max_length, self.writable)


@final
class Send(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "send",
        "Sends a message and waits for the reply. A negative reply is the step's failure.",
        (
            Arg("session", ANY, "What `connect` gave."),
            Arg("function", NUMBER, "What the server is to do; not negative.", 0),
            Arg(
                "args",
                OTHER,
                "Up to four numbers, handles or buffers. A buffer is `{at, size}`, perhaps with "
                "a `max` for the reply, `const: true`, or `as` for its final length.",
                [],
            ),
            Arg("async", Flag(), "Whether to go on at once.", False),
        ),
        gives="The reply; or with `async` a request, which the reply completes.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.session, self.function = args.expr("session"), args.expr("function")
        self.synchronous = not args.constant("async")
        written = as_list(args.node("args"))
        if len(written) > N_ARGUMENTS:
            raise args.error("args", "a message has four arguments; put the rest in a buffer")
        self.arguments = [_argument(args, node) for node in written]

    def run(self, task: Task) -> None:
        function = self.function.number(task)
        if function < 0:
            raise Panic("USER", 72, f"a message's function cannot be {function}")
        session = _session(task, self.session.number(task))
        values: list[int | Descriptor] = [
            each.descriptor(task) if isinstance(each, _Buffer) else each.number(task)
            for each in self.arguments
        ]
        task.scheduler.charge_call()
        request = session.send(task.user, function, values, self.synchronous)
        if self.synchronous:
            task.begin(self._await(task, request, values))
        else:
            self.keep(task, RequestValue(request))

    def _await(self, task: Task, request: Request, values: list[int | Descriptor]) -> Activity:
        if _block_for(task, request):
            yield
        code = _reply(request)
        for i in range(len(values)):
            written, value = self.arguments[i], values[i]
            if isinstance(written, _Buffer) and written.final_length:
                assert isinstance(value, Descriptor)
                written.final_length.assign(task, value.length)
        return code


def _argument(args: Args, node: Node) -> Expr | _Buffer:
    return _Buffer(args, node) if isinstance(node, Map) else args.scope.expression(as_text(node))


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
            found = object_at(task.user, self.handle.number(task), "server")
            assert isinstance(found, Server)
            return found
        name = self.server_name.render(task) if self.server_name else ""
        own: Handles = task.user.handles
        for each in own.targets.values():
            if isinstance(each, Server) and (not name or name.lower() == each.name.lower()):
                return each
        raise Panic("KERN-EXEC", 0, f"the thread has no server {name}".rstrip())

    def _await(self, task: Task, request: Request) -> Activity:
        if _block_for(task, request):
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
class Complete(_Answer):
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
            Arg("reason", NUMBER, "For the exit record.", 0),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.category = args.constant("category")

    def run(self, task: Task) -> None:
        message, reason = self.take(task)
        panic = Panic(self.category, reason, f"{task.user.name} panicked it through a message")
        if message.reply is not None:
            task.kernel.lifecycle.end_thread(message.reply.user, exits.panicked(panic))
        message.complete(0)


_ARG_FIELDS: Final = {f"arg{i}": f"The same as `args[{i}]`." for i in range(N_ARGUMENTS)}

FIELDS: Final = {
    "function": "What a message asks for.",
    "args": "Its four arguments, by index. That of a buffer is its length.",
    **_ARG_FIELDS,
    "message": "What an asynchronous `receive` got, or null.",
}
