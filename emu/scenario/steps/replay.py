"""Replaying a trace, or a short list of pages."""

import re

from emu.base.document import Node, Text, as_list, text
from emu.base.errors import InputError, unknown
from emu.base.scalars import Integer
from emu.runtime.replay import Replays
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import OTHER, Arg, Syntax
from emu.traces.detect import as_keys
from emu.traces.formats.recording import Recording
from emu.traces.options import NAMES, SCALARS, Options
from emu.vm.access import READ


def _option(name: str, description: str, default: object = None) -> Arg:
    return Arg(name, SCALARS.get(name, OTHER), description, default)


class ReplayStep(Step):
    syntax = Syntax(
        "replay",
        "Makes the accesses, or the heap requests, of a trace, reading it as it goes.",
        (
            Arg("file", OTHER, "The trace, compressed or not, relative to the scenario.", None),
            Arg("pages", OTHER, "In place of a file: page numbers, as a list or a param.", None),
            _option("format", "The trace's format. By default, emu tells it from the content."),
            _option(
                "columns",
                "What each field of a line is: `address`, `page`, `op`, `size`, `process`, "
                "`thread`, `pc`, or `-` to ignore it.",
            ),
            _option(
                "base",
                "The base of addresses and pages that are written without `0x`: 2, 10 or 16.",
            ),
            _option("skip_lines", "Lines of header to leave out.", 0),
            _option("only", "Keeps just the `data` accesses, or the `fetches`.", "all"),
            _option("split", "With false, sizes are ignored, so no access spans pages.", True),
            _option("skip_bad", "Leaves out bad lines, and counts them.", False),
            _option("skip", "Accesses, or heap operations, to leave out at the start.", 0),
            _option(
                "warmup",
                "How many to make next without counting them. The run's counts start after them.",
                0,
            ),
            _option("limit", "The most to make after the warm-up."),
            _option("function", "In a recording, counts only what happens inside this function."),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        unit, mmu = args.unit, args.unit.config.mmu
        given = {name: args.node(name) for name in NAMES if args.has(name)}
        self.addresses: list[int] | None = None
        if args.one_of("file", "pages") == "pages":
            for name in given:
                raise args.error(name, f"`{name}` has no effect on a list of pages; remove it")
            self.addresses = _page_addresses(args)
            return
        options = Options(given, unit.constants, as_keys)
        self.reader = options.reader(_path(args), unit.plugins, mmu.address_bits, mmu.page_shift)
        self.format = options.format
        if self.reader.allocates and not unit.has_chunks:
            raise args.error("file", "an allocation trace needs a heap; use layout: symbian")
        if isinstance(self.reader, Recording) and unit.layout != "mapped":
            raise args.error("file", "a recording maps its own memory; use layout: mapped")
        if isinstance(self.reader, Recording) and (collector := unit.config.heap.collector).kind:
            message = "a recorded program frees its own cells; remove heap.collector"
            raise InputError(collector.node.where("name"), message)
        self.open = unit.program.trace_cache.opener(self.reader)

    def run(self, task: Task) -> None:
        if self.addresses is None:
            task.begin(
                task.kernel.attached(Replays).play(task, self.reader, self.format, self.open)
            )
            return
        for address in self.addresses:
            task.backlog.access(address, 1, READ)


def _page_addresses(args: Args) -> list[int]:
    mmu = args.unit.config.mmu
    page = Integer(0, (1 << mmu.address_bits - mmu.page_shift) - 1)
    return [page.parse(item, args.unit.constants) << mmu.page_shift for item in _pages(args)]


def _pages(args: Args) -> list[Node]:
    if not isinstance(args.node("pages"), Text):
        return as_list(args.node("pages"))
    written = args.text("pages")
    items = re.finditer(r"[^\s,;[\]{}]+", written.rstrip().removesuffix("."))
    return [text(each[0], written.at(each.start())) for each in items]


def _path(args: Args) -> str:
    program = args.unit.program
    path = program.trace_cache.locate(program.folder / args.text("file"))
    if not path.is_file():
        near = [each.name for each in path.parent.glob("*") if each.is_file()]
        advice = f"paths are relative to the scenario, and there is no {path}"
        raise args.error("file", unknown("trace file", path.name, near, advice))
    program.traces[path] = None
    return str(path)
