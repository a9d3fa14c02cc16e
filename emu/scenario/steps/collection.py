"""Asking for a garbage collection, and scripting one step by step. With no collector, nothing."""

from emu.base.errors import script_fault
from emu.base.scalars import Choice
from emu.gc.collector import Collector
from emu.gc.objects import object_of
from emu.gc.registry import ensure_collector, manages_objects
from emu.kernel.sched.thread import Activity
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import ANY, NUMBER, OTHER, Arg, Syntax

_FREED = "How many objects were freed meanwhile."


class _CollectorStep(Step):
    def ask(self, task: Task, collector: Collector) -> Activity:
        raise NotImplementedError

    def run(self, task: Task) -> None:
        task.begin(self._run(task))

    def _run(self, task: Task) -> Activity:
        if not manages_objects(task.current_heap().config):
            return 0
        collector = yield from ensure_collector(task)
        before = collector.n_allocs - collector.n_objects
        yield from self.ask(task, collector)
        return collector.n_allocs - collector.n_objects - before


class Collect(_CollectorStep):
    syntax = Syntax(
        "gc.collect",
        "Waits for a whole new collection, made in the collector's mode.",
        (Arg("kind", Choice("full", "minor"), "Only `generational` has a minor one.", "full"),),
        gives=_FREED,
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.full = args.constant("kind") == "full"

    def ask(self, task: Task, collector: Collector) -> Activity:
        return collector.collect(task, None, self.full or not collector.has_nursery)


class Start(_CollectorStep):
    syntax = Syntax(
        "gc.start",
        "Opens a mark_sweep cycle that moves only by `gc.step`, and shades the roots. "
        "A stack that some `gc.step` names is left for that step.",
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.program = args.unit.program
        self.program.scripts_cycles = True

    def ask(self, task: Task, collector: Collector) -> Activity:
        return collector.open_cycle(task, self.program.late_stacks)


class StepCycle(_CollectorStep):
    syntax = Syntax(
        "gc.step",
        "Does some of the open cycle's marking. If none is open, it first opens one.",
        (
            Arg("count", NUMBER, "Scans this many grey objects.", 1),
            Arg("scan", ANY, "Scans this object: shades its children, and blackens it.", None),
            Arg("stack", OTHER, "Shades what this thread's variables hold.", None),
        ),
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        if args.has("scan") or args.has("stack"):
            args.one_of("count", "scan", "stack")
        self.count = args.expr("count")
        self.scan = args.optional("scan")
        self.stack = None
        if args.has("stack"):
            self.stack = args.unit.resolve(args.text("stack"))
            if args.unit.program.threads.get(self.stack) != [self.stack]:
                raise args.error("stack", "name one thread")
            args.unit.program.late_stacks.append(self.stack)

    def ask(self, task: Task, collector: Collector) -> Activity:
        obj = None
        if self.scan is not None and (obj := object_of(self.scan.value(task))) is None:
            raise script_fault("`gc.step` was given something to scan that is not an object")
        stacks = [each for each in task.siblings.living if each.thread.name == self.stack]
        count = max(self.count.small(task), 0) if self.stack is None else 0
        return collector.step_cycle(task, count, obj, stacks[0] if stacks else None)


class Finish(_CollectorStep):
    syntax = Syntax(
        "gc.finish",
        "Ends the open cycle: marks the rest, scans the roots again if so set, and sweeps. "
        "Under a collector that has no open cycles, it is `gc.collect`.",
        gives=_FREED,
        needs_heap=True,
    )

    def ask(self, task: Task, collector: Collector) -> Activity:
        return collector.close_cycle(task)
