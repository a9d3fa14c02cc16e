"""Unix address spaces: mapping memory, and `fork`."""

from functools import partial

from emu.base.errors import InputError, unknown
from emu.base.scalars import Choice, Flag
from emu.runtime.fork import Continuation
from emu.runtime.task import Task
from emu.scenario.handles import ask_server, handle_to
from emu.scenario.presets import Protection
from emu.scenario.step import Args, Step
from emu.scenario.syntax import BYTES, OTHER, Arg, Syntax
from emu.vm.mmap import madvise, mmap, mprotect, munmap, sbrk

_AT = Arg("at", BYTES, "The first address, which must start a page.")
_SIZE = Arg("size", BYTES, "In bytes, rounded up to whole pages.")
_WHY_NOT = {
    "symbian": "a Symbian process's memory is made of chunks, which are never copied or remapped",
    "flat": "every address of a flat process is mapped already",
}


def _require_layout(args: Args, *refused: str) -> None:
    if args.unit.layout in refused and args.unit.process:
        why = _WHY_NOT[args.unit.layout]
        raise InputError(args.place, f"{why}; `{args.syntax.name}` needs `layout: mapped`")


class Mmap(Step):
    syntax = Syntax(
        "mmap",
        "Maps a range of addresses. No page gets a frame until it is touched.",
        (
            _SIZE,
            _AT._replace(
                description="Where to map it, in place of whatever is there. By default, "
                "a free range is found.",
                default=None,
            ),
            Arg("protection", Protection(), "`none`, or some of `rwx`.", "rw"),
            Arg("shared", Flag(), "Whether writes reach the file, and forked processes.", False),
            Arg("file", OTHER, "One of the scenario's `files`. By default, zeros.", None),
            Arg("offset", BYTES, "Where in the file, which must be the start of a page.", 0),
        ),
        gives="The first address.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        _require_layout(args, "symbian", *["flat"] * (not args.has("at")))
        self.size, self.at, self.offset = (
            args.expr("size"),
            args.optional("at"),
            args.expr("offset"),
        )
        self.rights, self.shared = args.constant("protection"), args.constant("shared")
        self.file = str(args.text("file")) if args.has("file") else None
        files = args.unit.program.scenario.files
        if self.file is not None and self.file not in files:
            advice = "declare it, as in `files: {data: {size: 64KiB}}`"
            raise args.error("file", unknown("file", self.file, files, advice))
        if self.file is None and args.has("offset"):
            raise args.error("offset", "`offset` has no effect without `file`; remove it")

    def run(self, task: Task) -> None:
        vm, at = task.kernel.vm, self.at.number(task) if self.at else None
        size, offset = self.size.number(task), self.offset.number(task)
        file = None if self.file is None else vm.files[self.file]
        task.kernel.charge_call()
        region = mmap(vm, task.space, at, size, self.rights, self.shared, file, offset)
        self.keep(task, region.first << vm.page_shift)


class _OnRange(Step):
    def __init__(self, args: Args) -> None:
        super().__init__(args)
        _require_layout(args, "symbian")
        self.at, self.size = args.expr("at"), args.expr("size")

    def run(self, task: Task) -> None:
        at, size = self.at.number(task), self.size.number(task)
        task.kernel.charge_call()
        self.apply(task, at, size)

    def apply(self, task: Task, at: int, size: int) -> None:
        raise NotImplementedError


class Munmap(_OnRange):
    syntax = Syntax("munmap", "Unmaps a range, some of which must be mapped.", (_AT, _SIZE))

    def apply(self, task: Task, at: int, size: int) -> None:
        munmap(task.kernel.vm, task.space, at, size)


class Mprotect(_OnRange):
    syntax = Syntax(
        "mprotect",
        "Changes what may be done with a range, all of which must be mapped.",
        (_AT, _SIZE, Arg("protection", Protection(), "`none`, or some of `rwx`.")),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.rights = args.constant("protection")

    def apply(self, task: Task, at: int, size: int) -> None:
        mprotect(task.kernel.vm, task.space, at, size, self.rights)


class Madvise(_OnRange):
    syntax = Syntax(
        "madvise",
        "Advises the kernel about a range, all of which must be mapped.",
        (
            _AT,
            _SIZE,
            Arg(
                "advice",
                Choice("dontneed", "huge", "no_huge"),
                "`dontneed` frees its private pages. The others ask for huge pages or small ones.",
            ),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.advice = args.constant("advice")

    def apply(self, task: Task, at: int, size: int) -> None:
        madvise(task.kernel.vm, task.space, at, size, self.advice)


class Sbrk(Step):
    syntax = Syntax(
        "sbrk",
        "Moves the program break, which is the end of a Unix process's heap.",
        (Arg("by", BYTES, "How many bytes to add. It may be negative, or 0."),),
        gives="Where the break was.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        _require_layout(args, "symbian", "flat")
        self.by = args.expr("by")

    def run(self, task: Task) -> None:
        by = self.by.number(task)
        task.kernel.charge_call()
        self.keep(task, sbrk(task.kernel.vm, task.space, by))


class Fork(Step):
    syntax = Syntax(
        "fork",
        "Makes a copy of the process, with this thread alone. Both go on from the next step.",
        gives="0 in the child. In the parent, a handle that `join` takes.",
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        _require_layout(args, "symbian")

    def run(self, task: Task) -> None:
        task.begin(ask_server(task, "process.fork", partial(self._fork, task, Continuation(task))))

    def _fork(self, task: Task, continuation: Continuation) -> object:
        child = task.kernel.lifecycle.fork(task.user, continuation.resume)
        return handle_to(task, child) if self.result else None
