"""Creating and opening chunks."""

from collections.abc import Callable
from functools import partial
from typing import Any

from emu.base.errors import GuestError, InputError, Panic
from emu.base.scalars import Choice, Flag, Integer, Size
from emu.kernel.memory.chunk import NEW_BYTE
from emu.kernel.memory.user_chunk import DISCONNECTED, DOUBLE_ENDED, NORMAL, ChunkSpec, UserChunk
from emu.kernel.objects import KernelObject
from emu.runtime.task import Task
from emu.scenario import handles
from emu.scenario.handles import OWNER, Handle
from emu.scenario.step import Args, Step
from emu.scenario.steps.messages import message_at
from emu.scenario.syntax import ANY, BYTES, NUMBER, OTHER, Arg, Builtin, Syntax


def require(*checks: tuple[bool, int, str]) -> None:
    """Each check is what must hold, the USER panic if it does not, and the cause."""
    for holds, reason, cause in checks:
        if not holds:
            raise Panic("USER", reason, cause)


def require_range(bottom: int, top: int, first_reason: int) -> None:
    require(
        (bottom >= 0, first_reason, "the bottom is negative"),
        (top >= 0, first_reason + 1, "the top is negative"),
        (top >= bottom, first_reason + 2, "the top is below the bottom"),
    )


def _page_order(args: Args) -> int:
    if not args.has("page_size"):
        return 0
    small = args.unit.config.mmu.page_size
    sizes = Size(small, 1 << 30, power_of_two=True)
    return (sizes.parse(args.node("page_size"), args.unit.constants) // small).bit_length() - 1


class ChunkStep(Step):
    def __init__(self, args: Args) -> None:
        super().__init__(args)
        if not args.unit.has_chunks:
            lacks = f"a {args.unit.layout} process has no chunks"
            message = f"{lacks}; `{args.syntax.name}` needs layout: symbian"
            raise InputError(args.place, message)


class CreateChunk(ChunkStep):
    syntax = Syntax(
        "chunk.create",
        "Reserves a range of addresses, and commits some of its pages.",
        (
            Arg("size", BYTES, "What to commit from the base, rounded up to pages.", 0),
            Arg(
                "max",
                BYTES,
                "The most that it can grow to; by default `size` or `top`. Most memory "
                "models round it "
                "up to a multiple of 1 MiB.",
                None,
            ),
            Arg("reserve", BYTES, "What to reserve at first, if not the whole max.", None),
            Arg(
                "name",
                OTHER,
                "A name, by which other processes can open it. It may have `{expression}` in it.",
                "",
            ),
            Arg("kind", Choice(NORMAL, DOUBLE_ENDED, DISCONNECTED), "How it is resized.", NORMAL),
            Arg("bottom", BYTES, "Where the committed range starts, unless it is normal.", 0),
            Arg("top", BYTES, "Where that ends; by default `size` above the bottom.", None),
            OWNER,
            Arg(
                "global",
                Flag(),
                "Lets a chunk with no name be passed to another process in a message.",
                False,
            ),
            Arg("fill", Integer(0, 255), "The byte that new pages hold.", NEW_BYTE),
            Arg("read_only", Flag(), "Other processes may only read it (`flexible`).", False),
            Arg("restricted", Flag(), "Other processes may not resize it.", False),
            Arg("page_size", OTHER, "A size for large pages, which are never paged out.", None),
            Arg("global_entries", Flag(), "Its TLB entries are shared, and never flushed.", False),
        ),
        gives="A handle, with the fields `base`, `size`, `max`, `reserved`, `bottom` and `top`.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        ranged = args.has("bottom") or args.has("top")
        self.shape = DOUBLE_ENDED if ranged and not args.has("kind") else args.constant("kind")
        if ranged and self.shape == NORMAL:
            raise args.error("kind", "a normal chunk has no `bottom` or `top`; give it a `size`")
        if args.has("top"):
            args.one_of("top", "size")
        elif not (args.has("size") or args.has("max")):
            raise InputError(args.place, "`chunk.create` needs `size` or `max`")
        self.size, self.bottom = args.expr("size"), args.expr("bottom")
        self.top, self.max = args.optional("top"), args.optional("max")
        self.reserve = args.optional("reserve")
        self.chunk_name = handles.name_of(args, "name")
        self.owner, self.anonymous = args.constant("owner"), args.constant("global")
        keys = ("fill", "read_only", "restricted", "global_entries")
        self.options: list[Any] = [*map(args.constant, keys), _page_order(args)]

    def run(self, task: Task) -> None:
        bottom = self.bottom.number(task)
        top = self.top.number(task) if self.top else bottom + self.size.number(task)
        limit = self.max.number(task) if self.max else max(top, 0)
        require((limit >= 0, 99, "the chunk's max is negative"))
        if self.shape == NORMAL:
            require((top >= 0, 100, "the size is negative"))
        else:
            require_range(bottom, top, 120)
        require((top <= limit, 101 if self.shape == NORMAL else 123, "it is larger than its max"))
        name = self.chunk_name.render(task)
        reserve = self.reserve.number(task) if self.reserve else None
        spec = ChunkSpec(
            name, self.anonymous or name != "", self.shape, limit, reserve, *self.options
        )
        make = partial(self._make, task, spec, bottom, top)
        task.begin(handles.create(task, "chunk", name, self.owner, make))

    def _make(self, task: Task, spec: ChunkSpec, bottom: int, top: int) -> UserChunk:
        chunk = UserChunk(task.kernel.memory, task.user.process, spec)
        try:
            if spec.shape == DISCONNECTED:
                chunk.commit_new(bottom, top - bottom)
            else:
                chunk.set_range(bottom, top)
        except GuestError:
            chunk.close()
            raise
        return chunk


class OpenChunk(ChunkStep):
    syntax = Syntax(
        "chunk.open",
        "Opens a global chunk, and maps it if the process has not yet.",
        (
            Arg("name", OTHER, "In any letter case; or what `chunk.find` gave.", None),
            Arg("message", ANY, "In place of a name: a message with its client's handle.", None),
            Arg("arg", NUMBER, "Which of the message's arguments that is.", 0),
            OWNER,
            Arg("read_only", Flag(), "Accepted and ignored, as on Symbian.", False),
        ),
        gives="A handle.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        by_name = args.one_of("name", "message") == "name"
        self.chunk_name = handles.name_of(args, "name") if by_name else None
        self.found = args.expr("name") if by_name and args.scope.knows(args.text("name")) else None
        self.message, self.index = args.optional("message"), args.expr("arg")
        self.owner = args.constant("owner")
        args.constant("read_only")

    def run(self, task: Task) -> None:
        find: Callable[[], KernelObject]
        if self.chunk_name:
            found = self.found.value(task) if self.found else None
            name = (isinstance(found, Handle) and found.name) or self.chunk_name.render(task)
            find = partial(task.kernel.objects.names.look_up, "chunk", name)
        else:
            assert self.message is not None
            message = message_at(task, self.message)
            find = partial(message.chunk, self.index.number(task))
        task.begin(handles.open_handle(task, self.name, self.owner, find))


class Find(ChunkStep):
    syntax = Syntax(
        "chunk.find",
        "Opens the oldest global chunk whose whole name matches, or fails with KErrNotFound.",
        (
            Arg("pattern", OTHER, "`*` is any run of characters and `?` any one. Quote it.", "*"),
            Arg("skip", NUMBER, "How many matches to pass over first.", 0),
            OWNER,
        ),
        gives='A handle, which shows as the chunk\'s name in text such as `"{found}"`.',
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.pattern = handles.name_of(args, "pattern")
        self.skip = args.expr("skip")
        self.owner = args.constant("owner")

    def run(self, task: Task) -> None:
        pattern, skip = self.pattern.render(task), self.skip.number(task)

        def job() -> Handle:
            chunk = task.kernel.objects.names.find("chunk", pattern, skip)
            return Handle(handles.handles_of(task, self.owner).open(chunk), chunk.name)

        task.begin(handles.ask_server(task, self.name, job))


FIELDS = {
    "base": "A chunk's first address, in this process.",
    "size": "How many of a chunk's bytes are committed.",
    "max": "The most that it can grow to.",
    "reserved": "How many bytes of addresses it has reserved.",
    "bottom": "The offset at which a double-ended chunk's committed range starts; else 0.",
    "top": "The bottom plus the size.",
}

BUILTINS = [
    Builtin(
        "ram.free",
        "The bytes in frames that nothing holds.",
        lambda task: task.kernel.vm.frames.n_free * task.kernel.vm.page_size,
    ),
    Builtin(
        "kernel.cells",
        "The kernel heap's allocated cells.",
        lambda t: t.kernel.objects.heap.n_cells,
    ),
]
