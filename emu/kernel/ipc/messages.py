# compiled
"""Servers, sessions and messages."""

from collections import deque
from typing import Final, final

from emu.base import codes
from emu.base.errors import GuestError, Panic
from emu.base.events import Channel
from emu.kernel.bounds import MESSAGES, Bounds
from emu.kernel.ipc.caller import Caller
from emu.kernel.ipc.copying import copy
from emu.kernel.ipc.requests import RequestStatus
from emu.kernel.memory.user_chunk import UserChunk
from emu.kernel.objects import KernelObject, ObjectTable
from emu.kernel.sched.thread import Activity
from emu.vm.memory import VirtualMemory

N_ARGUMENTS: Final = 4
CONNECT: Final = -1
DISCONNECT: Final = -2
MAX_OUTSTANDING: Final = 512
MAX_DESCRIPTOR: Final = (1 << 28) - 1
SLOT_BYTES: Final = 64


@final
class Descriptor:
    """A buffer in the client's address space."""

    def __init__(self, address: int, length: int, max_length: int, writable: bool) -> None:
        self.address = address
        self.length = length
        self.max_length = max_length
        self.writable = writable


@final
class Server(KernelObject):
    """One queue, first come first served. It ends with the handle that its thread owns."""

    def __init__(
        self,
        table: ObjectTable,
        vm: VirtualMemory,
        bounds: Bounds,
        name: str,
        sharable: bool,
        notify: bool,
    ) -> None:
        super().__init__(table, "server", name)
        self.vm = vm
        self.bounds = bounds
        self.sharable = sharable
        self.notify = notify  # it gets a message for each connection and disconnection
        self.queue: deque[Message] = deque()
        self.unanswered: dict[Message, None] = {}
        self.most_unanswered: int = bounds.most(MESSAGES)
        self.receiver: RequestStatus | None = None
        # What its thread and its clients are said to wait for.
        self.a_message = f"a message to server {name}"
        self.a_reply = f"a reply from server {name}"
        self.sent: Channel = vm.log.channel("message.send")
        self.answered: Channel = vm.log.channel("message.complete")

    def receive(self, user: Caller, synchronous: bool) -> RequestStatus:
        """The request's payload will be the message."""
        if self.receiver is not None and self.receiver.pending:
            raise Panic("KERN-EXEC", 19, f"server {self.name} is already waiting for a message")
        request = self.receiver = RequestStatus(user, self.a_message, synchronous)
        self._deliver()
        return request

    def post(self, message: "Message") -> None:
        if self.sent.note():
            self.sent.write({"server": self.name, "function": message.function})
        message.sent_seq = self.sent.log.seq
        self.unanswered[message] = None
        if len(self.unanswered) > self.most_unanswered:
            self.bounds.check(MESSAGES, len(self.unanswered))
        self.queue.append(message)
        self._deliver()

    def destroy(self) -> None:
        if self.receiver is not None:
            self.receiver.cancel()
        for message in list(self.unanswered):
            message.complete(codes.SERVER_TERMINATED)

    def _deliver(self) -> None:
        if self.queue and self.receiver is not None and self.receiver.pending:
            self.receiver.payload = self.queue.popleft()
            self.receiver.complete(0)


def awaits_clients(user: Caller) -> bool:
    """Whether all that holds the thread up is that a server of its own has no message."""
    return user.thread.suspensions == 0 and any(
        isinstance(each, Server) and each.receiver is not None and each.receiver.blocks_thread()
        for each in user.handles.targets.values()
    )


@final
class Session(KernelObject):
    """With `n_slots` of -1, asynchronous messages come from the kernel's pool."""

    def __init__(self, server: Server, n_slots: int) -> None:
        if not -1 <= n_slots <= MAX_OUTSTANDING:
            raise GuestError(codes.ARGUMENT, f"a session has -1 to 512 slots, not {n_slots}")
        super().__init__(server.table, "session", server.name, SLOT_BYTES * max(n_slots, 0))
        self.server = server
        self.n_slots = n_slots
        self.n_outstanding = 0  # of asynchronous messages
        self.awaited: dict[RequestStatus, None] = {}  # the replies to synchronous ones
        self.connected = False

    def send(
        self, user: Caller, function: int, args: list[int | Descriptor], synchronous: bool
    ) -> RequestStatus:
        """A message that cannot be sent completes at once, with the reason."""
        request = RequestStatus(user, self.server.a_reply, synchronous)
        request.on_cancel = _cannot_cancel
        if self.server.references == 0:
            request.complete(codes.SERVER_TERMINATED)
        elif not synchronous and self.n_outstanding == self.n_slots:
            request.complete(codes.SERVER_BUSY)
        elif not synchronous and self.n_outstanding == MAX_OUTSTANDING:
            request.complete(codes.OVERFLOW)
        else:
            if synchronous:
                self.awaited[request] = None
            else:
                self.n_outstanding += 1
            self.server.post(Message(self, function, args, request))
        return request

    def destroy(self) -> None:
        server = self.server
        for reply in self.awaited:
            reply.complete(codes.SESSION_CLOSED)
        if self.connected and server.notify and server.references:
            server.post(Message(self, DISCONNECT, [], None))


def _cannot_cancel() -> None:
    raise GuestError(codes.NOT_SUPPORTED, "only its server can complete a message")


@final
class Message:
    def __init__(
        self,
        session: Session,
        function: int,
        args: list[int | Descriptor],
        reply: RequestStatus | None,
    ) -> None:
        self.session = session
        self.function = function
        self.args = args
        self.reply = reply
        self.sent_seq: int = 0

    @property
    def completed(self) -> bool:
        return self not in self.session.server.unanswered

    def client(self) -> Caller:
        if self.reply is None or self.reply.user.has_ended:
            raise GuestError(codes.DIED, "the message's sender has gone")
        return self.reply.user

    def complete(self, code: int) -> None:
        """If the session has been closed, nobody is told."""
        session, server = self.session, self.session.server
        del server.unanswered[self]
        if server.answered.note():
            fields = {"server": server.name, "function": self.function, "code": code}
            server.answered.write(fields, self.sent_seq)
        if self.reply is not None and session.references:
            if self.reply.synchronous:
                del session.awaited[self.reply]
            else:
                session.n_outstanding -= 1
            self.reply.complete(code)

    def argument(self, index: int) -> int | Descriptor:
        if not 0 <= index < N_ARGUMENTS:
            raise GuestError(codes.ARGUMENT, f"a message has arguments 0 to 3, not {index}")
        return self.args[index] if index < len(self.args) else 0

    def descriptor(self, index: int) -> Descriptor:
        found = self.argument(index)
        if not isinstance(found, Descriptor):
            raise GuestError(codes.BAD_DESCRIPTOR, f"argument {index} is a number, not a buffer")
        return found

    def chunk(self, index: int) -> UserChunk:
        """The global chunk whose handle the client passed."""
        number = self.argument(index)
        try:
            found = self.client().handles.target(number if isinstance(number, int) else 0, "chunk")
        except Panic as panic:
            raise GuestError(codes.BAD_HANDLE, f"argument {index}: {panic.cause}") from None
        assert isinstance(found, UserChunk)
        if not found.spec.is_global:
            raise GuestError(codes.PERMISSION_DENIED, f"chunk {found.name} is local")
        return found

    def read(self, server: Caller, index: int, offset: int, to: int, size: int) -> Activity:
        """Copy from the client, cut to fit `size`. Gives the number of bytes."""
        buffer = self.descriptor(index)
        if size < 0 or not 0 <= offset <= buffer.length:
            raise GuestError(codes.ARGUMENT, f"cannot read {size} bytes from offset {offset}")
        size = min(size, buffer.length - offset)
        yield from self._copy(server, to, buffer.address + offset, size, to_client=False)
        return size

    def write(self, server: Caller, index: int, offset: int, source: int, size: int) -> Activity:
        """Copy to the client, whose buffer then ends where the copy does."""
        buffer = self.descriptor(index)
        if not buffer.writable:
            raise GuestError(codes.BAD_DESCRIPTOR, f"argument {index} is a constant buffer")
        if size < 0 or offset < 0:
            raise GuestError(codes.ARGUMENT, f"cannot write {size} bytes at offset {offset}")
        if offset + size > buffer.max_length:
            room = f"{buffer.max_length:,} bytes, not {offset + size:,}"
            raise GuestError(codes.OVERFLOW, f"the client's buffer holds {room}")
        yield from self._copy(server, source, buffer.address + offset, size, to_client=True)
        buffer.length = offset + size
        return size

    def _copy(self, server: Caller, near: int, far: int, size: int, to_client: bool) -> Activity:
        if size:
            vm = self.session.server.vm
            yield from copy(vm, server, near, self.client(), far, size, to_client)
            fields = {"server": self.session.name, "size": size, "to_client": to_client}
            vm.log.emit("message.copy", fields, self.sent_seq)
