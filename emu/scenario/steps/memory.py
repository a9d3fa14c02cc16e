# compiled
"""Single reads, writes and fetches."""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.errors import script_fault
from emu.base.operators import MAX_BITS
from emu.kernel.memory.chunk import Chunk
from emu.runtime.code import number_of
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.subscripts import access
from emu.scenario.syntax import ANY, BYTES, NUMBER, Arg, Builtin, Syntax
from emu.userlib.pointers import note_written
from emu.vm.access import FETCH, MAX_ACCESS_BYTES, READ, WRITE

_AT: Final = Arg("at", BYTES, "The address.")
_SIZE: Final = Arg("size", BYTES, "How many bytes. It is one access, whatever pages it spans.", 4)
_VALUE_BYTES: Final = MAX_BITS // 8


class _Access(Step):
    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.at = args.expr("at")
        self.size = args.expr("size")
        self.address_end: int = 1 << args.unit.config.mmu.address_bits

    def sized(self, task: Task) -> i64:
        size = self.size.small(task)
        if not 0 < size <= MAX_ACCESS_BYTES:
            raise script_fault(f"an access is of 1 byte to 16 MiB, not {size}; see `touch`")
        return size


class Read(_Access):
    syntax: ClassVar[Syntax] = Syntax(
        "read",
        "Reads memory.",
        (_AT, _SIZE),
        gives="The value read, as an unsigned number. Only the first 16 bytes count.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.kind: i64 = READ

    def run(self, task: Task) -> None:
        address, size = self.at.number(task), self.sized(task)
        access(task, self.at, address, size, self.kind, self.address_end)
        if self.result is not None:
            self.result.assign(task, task.space.read(address, min(size, _VALUE_BYTES)))


@final
class Execute(Read):
    syntax: ClassVar[Syntax] = Read.syntax._replace(name="execute", description="Fetches code.")

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.kind = FETCH


@final
class Write(_Access):
    syntax: ClassVar[Syntax] = Syntax(
        "write",
        "Writes memory.",
        (
            _AT,
            _SIZE,
            Arg(
                "value",
                ANY,
                "The number to write. It is stored little-endian, cut or extended to `size`.",
                0,
            ),
            Arg("fill", NUMBER, "A byte to repeat, in place of a value.", None),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.fills = args.has("fill")
        self.value = args.expr(args.one_of("fill", "value") if self.fills else "value")

    def run(self, task: Task) -> None:
        address, size, value = self.at.number(task), self.sized(task), self.value.value(task)
        access(task, self.at, address, size, WRITE, self.address_end)
        if self.fills:
            task.space.fill(address, size, number_of(value) & 0xFF)
        else:
            task.space.write(address, size, number_of(value))
            note_written(task, value)


def _chunk(chunk: Chunk | None, role: str) -> Chunk:
    if chunk is None:
        raise script_fault(f"the process has no {role} chunk; give it `{role}: SIZE`")
    return chunk


BUILTINS: Final = [
    Builtin("word_size", "The bytes in a word, such as `p[i]`.", lambda t: t.globals.word_size),
    Builtin("page_size", "The size of a page, in bytes.", lambda task: task.kernel.vm.page_size),
    Builtin(
        "code.base", "Where the code starts.", lambda t: _chunk(t.user.process.code, "code").base
    ),
    Builtin(
        "code.size",
        "The code's committed bytes.",
        lambda t: _chunk(t.user.process.code, "code").size,
    ),
    Builtin(
        "data.base", "Where the data starts.", lambda t: _chunk(t.user.process.data, "data").base
    ),
    Builtin(
        "data.size",
        "The data's committed bytes.",
        lambda t: _chunk(t.user.process.data, "data").size,
    ),
    Builtin("stack.base", "The lowest address of the thread's stack.", lambda t: t.stack_base),
    Builtin(
        "stack.size", "The stack's length.", lambda task: task.user.stack_top - task.stack_base
    ),
    Builtin("stack.pointer", "The address of the current frame.", lambda t: t.stack_pointer),
]
