# compiled
"""A client's side: connecting to a server, and sending it messages."""

from typing import ClassVar, final

from emu.base.codes import code_name
from emu.base.document import Map, Node, as_list, as_text, check_keys
from emu.base.errors import GuestError, InputError, Panic, script_fault
from emu.base.scalars import Flag
from emu.kernel.ipc.messages import (
    CONNECT,
    MAX_DESCRIPTOR,
    N_ARGUMENTS,
    Descriptor,
    Server,
    Session,
)
from emu.kernel.ipc.requests import RequestStatus
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Expr
from emu.runtime.task import Task
from emu.scenario import handles
from emu.scenario.handles import Handle
from emu.scenario.step import Args, Step
from emu.scenario.steps.messages import block_for
from emu.scenario.steps.requests import RequestValue
from emu.scenario.syntax import ANY, NUMBER, OTHER, Arg, Syntax


def _reply(request: RequestStatus) -> int:
    if request.status < 0:
        raise GuestError(request.status, f"{request.description} was {code_name(request.status)}")
    return request.status


@final
class Connect(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "connect",
        "Opens a session with a server, or fails with KErrNotFound if there is none yet.",
        (
            Arg("server", OTHER, "Its name.", None),
            Arg("name", OTHER, "The same as `server`.", None),
            Arg(
                "slots",
                NUMBER,
                "How many asynchronous messages can wait for a reply at once. With -1, "
                "they come from "
                "the kernel's pool.",
                -1,
            ),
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
            server = task.kernel.objects.names.look_up("server", name)
            assert isinstance(server, Server)
            if self.share and not server.sharable:
                raise Panic("KERN-EXEC", 23, f"server {name} does not let sessions be shared")
            return Session(server, n_slots)

        owner = "process" if self.share else "thread"
        handle: Handle = yield from handles.create(task, "session", "", owner, make)
        session = _session(task, handle.number)
        if session.server.notify:
            request = session.send(task.user, CONNECT, [], synchronous=True)
            if block_for(task, request):
                yield
            if request.status < 0:
                yield from handle.close(task)
            _reply(request)
        session.connected = True
        return handle


def _session(task: Task, handle: int) -> Session:
    found = task.user.handles.target(handle, "session")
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

    def _await(
        self, task: Task, request: RequestStatus, values: list[int | Descriptor]
    ) -> Activity:
        if block_for(task, request):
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
