"""Many accesses in one step: generated ones, and traces. They carry no data."""

import re

from emu.base.document import Node, Text, as_list, as_text, text
from emu.base.errors import InputError, script_fault, unknown
from emu.base.rng import Rng
from emu.base.scalars import Choice, Flag, Integer, Real
from emu.runtime.heap_stream import stream_operations
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import BYTES, NUMBER, OTHER, Arg, Syntax
from emu.traces.detect import detect_format
from emu.traces.files import read_start
from emu.traces.patterns import HotCold, Phases, Sequential, Touches, Uniform, Zipf
from emu.traces.reader import FORMATS, KINDS, Reader, Replay, Tally
from emu.vm.access import READ

# Each pattern's class, and the arguments that are its alone.
_PATTERNS: dict[str, tuple[type, tuple[str, ...]]] = {
    "sequential": (Sequential, ()),
    "uniform": (Uniform, ()),
    "zipf": (Zipf, ("skew",)),
    "hot_cold": (HotCold, ("hot_span", "hot_share")),
    "phases": (Phases, ("phase_span", "phase_count")),
}


class Touch(Step):
    syntax = Syntax(
        "touch",
        "Makes one-byte accesses at `at`, `at + stride`, ... in a pattern.",
        (
            Arg("at", BYTES, "The lowest address.", 0),
            Arg("span", BYTES, "The length of the range. By default `count * stride`.", None),
            Arg("count", NUMBER, "How many accesses. By default one for each position.", None),
            Arg("pattern", Choice(*_PATTERNS), "How positions are picked.", "sequential"),
            Arg("stride", BYTES, "The distance between positions.", "page_size"),
            Arg("writes", Real(0, 1), "The share that are writes, such as 0.3 or 30%.", 0),
            Arg("skew", Real(0, 10), "For `zipf`: position k, from 1, has weight 1/k**skew.", 1),
            Arg("hot_span", Real(0, 1), "For `hot_cold`: the share of the range that is hot.", 0.2),
            Arg("hot_share", Real(0, 1), "For `hot_cold`: the share of accesses to that.", 0.8),
            Arg("phase_span", Real(0, 1), "For `phases`: the share of the range in each.", 0.1),
            Arg("phase_count", Integer(1), "For `phases`: the accesses in each.", 1000),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        if not (args.has("span") or args.has("count")):
            raise InputError(args.place, "`touch` needs `span`, `count` or both")
        self.at = args.expr("at")
        self.span = args.optional("span")
        self.count = args.optional("count")
        self.stride = args.expr("stride")
        self.pattern, own = _PATTERNS[args.constant("pattern")]
        self.options = [args.constant(name) for name in own]
        for pattern, (_, names) in _PATTERNS.items():
            for name in names:
                if args.has(name) and name not in own:
                    raise args.error(name, f"`{name}` has no effect without `pattern: {pattern}`")
        self.writes = args.constant("writes")

    def run(self, task: Task) -> None:
        start, stride = self.at.number(task), self.stride.small(task)
        count = self.count.small(task) if self.count else None
        span = self.span.small(task) if self.span else (count or 0) * stride
        if stride <= 0 or span < 0 or (count or 0) < 0 or span > 1 << 60:
            raise script_fault(f"`touch` was given stride {stride}, span {span} and count {count}")
        n_positions = -(-span // stride)
        if n_positions == 0:
            return
        for address in (start, start + (n_positions - 1) * stride):
            if not 0 <= address < 1 << task.kernel.config.mmu.address_bits:
                raise task.space.violation(address, 1, READ)
        task.kernel.heaps.check_use(task.space, start)
        pattern = self.pattern(n_positions, Rng(task.rng.bits(), "touch"), *self.options)
        count = n_positions if count is None else count
        touches = Touches(start, stride, count, self.writes, pattern)
        task.backlog.stream(task.run_state.accesses.generated(touches, count))


class ReplayStep(Step):
    syntax = Syntax(
        "replay",
        "Makes the accesses, or the heap requests, of a trace, reading it as it goes.",
        (
            Arg("file", OTHER, "The trace, compressed or not, relative to the scenario.", None),
            Arg("pages", OTHER, "In place of a file: page numbers, as a list or a param.", None),
            Arg("format", OTHER, "By default, the only one that the content fits.", None),
            Arg("only", Choice(*KINDS), "Keeps just the `data` accesses, or the `fetches`.", "all"),
            Arg("split", Flag(), "With false, sizes are ignored, so no access spans pages.", True),
            Arg("skip_bad", Flag(), "Leaves out bad lines, and counts them.", False),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        mmu = args.unit.config.mmu
        self.addresses: list[int] | None = None
        if args.one_of("file", "pages") == "pages":
            _refuse(args, ("format", "only", "split", "skip_bad"), "a list of pages")
            self.addresses = _page_addresses(args)
            return
        path = _trace_path(args)
        kinds = KINDS[args.constant("only")]
        split, skip_bad = args.constant("split"), args.constant("skip_bad")
        replay = Replay(path, mmu.address_bits, mmu.page_shift, kinds, split, skip_bad)
        reader = _reader_class(args, path)
        self.allocates = reader.allocates
        if self.allocates:
            _refuse(args, ("only", "split"), "an allocation trace")
            if args.unit.flat:
                raise args.error("file", "an allocation trace needs a heap; use layout: symbian")
        self.open = args.unit.program.shelf.opener(reader, replay)

    def run(self, task: Task) -> None:
        if self.addresses is not None:
            for address in self.addresses:
                task.backlog.access(address, 1, READ)
            return
        source = self.open()
        if isinstance(source, Reader):
            source.tally = task.kernel.attached(Tally)
        if self.allocates:
            stream_operations(task, task.run_state.operations.read(source, self))
        else:
            task.backlog.stream(task.run_state.accesses.read(source, self))


def _refuse(args: Args, names: tuple[str, ...], subject: str) -> None:
    for name in names:
        if args.has(name):
            raise args.error(name, f"`{name}` has no effect on {subject}; remove it")


def _page_addresses(args: Args) -> list[int]:
    mmu = args.unit.config.mmu
    page = Integer(0, (1 << mmu.address_bits - mmu.page_shift) - 1)
    return [page.parse(item, args.unit.constants) << mmu.page_shift for item in _pages(args)]


def _pages(args: Args) -> list[Node]:
    if not isinstance(args.node("pages"), Text):
        return as_list(args.node("pages"))
    written = args.text("pages")
    return [text(each[0], written.at(each.start())) for each in re.finditer(r"[^\s,[\]]+", written)]


def _trace_path(args: Args) -> str:
    path = args.unit.program.shelf.locate(args.unit.program.folder / args.text("file"))
    if not path.is_file():
        near = [each.name for each in path.parent.glob("*") if each.is_file()]
        advice = f"paths are relative to the scenario, and there is no {path}"
        raise args.error("file", unknown("trace file", path.name, near, advice))
    read_start(str(path), 1)
    args.unit.program.traces[path] = None
    return str(path)


def _reader_class(args: Args, path: str) -> type[Reader]:
    plugins = args.unit.plugins
    if args.has("format"):
        name: str = args.unit.constants.word(as_text(args.node("format")))
    else:
        name = detect_format(path, plugins)
    found: type[Reader] | None = plugins.find(FORMATS, name.lower())
    if found is None:
        raise args.error("format", unknown("trace format", name, plugins.names(FORMATS)))
    return found
