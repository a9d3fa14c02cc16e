"""Resizing and protecting a chunk that is open."""

from collections.abc import Callable

from emu.base.errors import InputError
from emu.base.scalars import Choice
from emu.kernel.memory.chunk import CODE_RIGHTS, DATA_RIGHTS
from emu.kernel.memory.user_chunk import DISCONNECTED, DOUBLE_ENDED, NORMAL, UserChunk
from emu.runtime.task import Task
from emu.scenario import handles
from emu.scenario.step import Args
from emu.scenario.steps.chunks import ChunkStep, require, require_range
from emu.scenario.syntax import ANY, BYTES, Arg, Syntax
from emu.vm.access import ALL_RIGHTS, READ

_CHUNK = Arg("chunk", ANY, "Its handle.")
_RANGE = (
    _CHUNK,
    Arg("offset", BYTES, "From the chunk's base.", 0),
    Arg("size", BYTES, "Every page that the range touches is included."),
)
_RIGHTS = {
    "none": 0,
    "read_only": READ,
    "read_write": DATA_RIGHTS,
    "r": READ,
    "rw": DATA_RIGHTS,
    "rx": CODE_RIGHTS,
    "rwx": ALL_RIGHTS,
}


class _OnChunk(ChunkStep):
    """A call that the thread makes itself, unless the kernel server must enlarge a reservation."""

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.handle = args.expr("chunk")

    def chunk(self, task: Task, handle: int) -> UserChunk:
        found = task.user.handles.target(handle, "chunk")
        assert isinstance(found, UserChunk)
        return found

    def resize(self, task: Task, shape: str, end: int, change: Callable[[UserChunk], int]) -> None:
        handle = self.handle.number(task)
        chunk = self.chunk(task, handle)
        task.kernel.charge_call()
        chunk.check_resize(task.user.process, shape, end)
        if self.reach(chunk, end) <= chunk.reserved:
            self.keep(task, change(chunk))
        else:
            task.begin(
                handles.ask_server(task, self.name, lambda: change(self.chunk(task, handle)))
            )

    def reach(self, chunk: UserChunk, end: int) -> int:
        """How much of the chunk must be reserved."""
        return end


class Adjust(_OnChunk):
    syntax = Syntax(
        "chunk.adjust",
        "Sets a normal chunk's size, or a double-ended one's range. Pages that stay committed "
        "keep their bytes.",
        (
            _CHUNK,
            Arg("size", BYTES, "Rounded up to pages.", None),
            Arg("bottom", BYTES, "Rounded down to pages.", None),
            Arg("top", BYTES, "Rounded up to pages.", None),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.top = args.expr(args.one_of("size", "top"))
        self.bottom = args.optional("bottom")
        if args.has("bottom") != args.has("top"):
            raise InputError(args.place, "`chunk.adjust` takes `size`, or both `bottom` and `top`")

    def run(self, task: Task) -> None:
        bottom, top = self.bottom.number(task) if self.bottom else 0, self.top.number(task)
        if self.bottom:
            require_range(bottom, top, 124)
        require((top >= 0, 102, "the size is negative"))
        shape = DOUBLE_ENDED if self.bottom else NORMAL
        self.resize(task, shape, top, lambda chunk: chunk.set_range(bottom, top))


class Commit(_OnChunk):
    syntax = Syntax(
        "chunk.commit",
        "Commits pages of a disconnected chunk. If any is already committed, it commits none "
        "and fails with KErrAlreadyExists.",
        _RANGE,
    )
    first_panic = 157

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.offset, self.size = args.expr("offset"), args.expr("size")

    def run(self, task: Task) -> None:
        offset, size = self.offset.number(task), self.size.number(task)
        require(
            (offset >= 0, self.first_panic, "the offset is negative"),
            (size >= 0, self.first_panic + 1, "the size is negative"),
        )
        end = offset + size if size else 0
        self.resize(task, DISCONNECTED, end, lambda chunk: self.change(chunk, offset, size))

    def change(self, chunk: UserChunk, offset: int, size: int) -> int:
        return chunk.commit_new(offset, size)


class Decommit(Commit):
    syntax = Syntax(
        "chunk.decommit", "Frees pages of a disconnected chunk. Holes are ignored.", _RANGE
    )
    first_panic = 160

    def change(self, chunk: UserChunk, offset: int, size: int) -> int:
        if size:
            chunk.decommit(offset, offset + size)
        return offset

    def reach(self, chunk: UserChunk, end: int) -> int:
        return 0


class Allocate(_OnChunk):
    syntax = Syntax(
        "chunk.allocate",
        "Finds the lowest uncommitted range of a disconnected chunk that is large enough, and "
        "commits it.",
        (_CHUNK, Arg("size", BYTES, "Rounded up to pages.")),
        gives="Its offset from the chunk's base.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.size = args.expr("size")

    def run(self, task: Task) -> None:
        size = self.size.number(task)
        require((size >= 0, 159, "the size is negative"))
        self.resize(task, DISCONNECTED, size, lambda c: c.commit_new(c.find_hole(size), size))

    def reach(self, chunk: UserChunk, end: int) -> int:
        return chunk.find_hole(end) + end


class Protect(_OnChunk):
    syntax = Syntax(
        "chunk.protect",
        "Changes what this process may do with a chunk, and drops its TLB entries.",
        (_CHUNK, Arg("access", Choice(*_RIGHTS), "What is allowed from now on.", "read_only")),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.rights = _RIGHTS[args.constant("access")]

    def run(self, task: Task) -> None:
        task.kernel.charge_call()
        self.chunk(task, self.handle.number(task)).protect(task.user.process, self.rights)
