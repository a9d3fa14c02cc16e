"""Copying between a server's memory and the buffers that a message names."""

from emu.kernel.ipc.messages import MAX_DESCRIPTOR
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.steps.messages import MESSAGE, message_at
from emu.scenario.syntax import BYTES, NUMBER, Arg, Syntax

_BUFFER = Arg("arg", NUMBER, "Which of its arguments is the client's buffer.", 0)
_OFFSET = Arg("offset", BYTES, "Where in that buffer to start.", 0)


class ReadClient(Step):
    syntax = Syntax(
        "message.read",
        "Copies from a client's buffer into the server's memory.",
        (
            MESSAGE,
            _BUFFER,
            Arg("at", BYTES, "The server's address to copy to."),
            Arg("size", BYTES, "The most to copy.", MAX_DESCRIPTOR),
            _OFFSET,
        ),
        gives="The bytes copied.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.message = args.expr("message")
        self.numbers = [args.expr(key) for key in ("arg", "offset", "at", "size")]

    def run(self, task: Task) -> None:
        message = message_at(task, self.message)
        copy = message.read if self.name == "message.read" else message.write
        task.kernel.charge_call()
        task.begin(copy(task.user, *[each.number(task) for each in self.numbers]))


class WriteClient(ReadClient):
    syntax = Syntax(
        "message.write",
        "Copies from the server's memory into a client's buffer, or fails with KErrOverflow.",
        (
            MESSAGE,
            _BUFFER,
            Arg("at", BYTES, "The server's address to copy from."),
            Arg("size", BYTES, "How many bytes."),
            _OFFSET,
        ),
        gives="The bytes copied.",
    )
