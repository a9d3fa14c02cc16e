# compiled
"""What the tracing collectors share: their options, their threads, and collecting in one pause."""

from typing import Any, ClassVar, Final

from mypy_extensions import i32, mypyc_attr

from emu.base.plugins import Option
from emu.base.scalars import Choice, Cycles, Flag, Integer, OrWord
from emu.gc import verifier
from emu.gc.collector import PRESSURE_OPTIONS, Collector
from emu.gc.gc_heap import GcHeap
from emu.gc.objects import Obj
from emu.gc.workers import GcWorkers
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.code import number_of
from emu.runtime.task import Task
from emu.vm.access import WRITE

STOP_THE_WORLD: Final = "stop_the_world"
INCREMENTAL: Final = "incremental"
CONCURRENT: Final = "concurrent"
MOSTLY_CONCURRENT: Final = "mostly_concurrent"
MOSTLY_CONCURRENT_INCREMENTAL: Final = "mostly_concurrent_incremental"
MODES: Final = (
    STOP_THE_WORLD,
    INCREMENTAL,
    CONCURRENT,
    MOSTLY_CONCURRENT,
    MOSTLY_CONCURRENT_INCREMENTAL,
)

TRACING_OPTIONS: Final = {
    **PRESSURE_OPTIONS,
    "mode": Option(Choice(*MODES), STOP_THE_WORLD, "How collecting and the program share time."),
    "workers": Option(
        Integer(1, 64),
        1,
        "How many threads collect. One that runs out of work takes some from another.",
    ),
    "barrier": Option(
        Choice("auto", "dijkstra", "steele", "yuasa", "baker", "hybrid", "none"),
        "auto",
        "What tells the collector of changes. `auto` is safe; `none` is there to show the failure.",
    ),
    "rescan_roots": Option(
        OrWord("auto", Flag()), "auto", "Whether marking ends by scanning the roots again."
    ),
    "allocate": Option(
        Choice("auto", "black", "white"), "auto", "The colour of objects made during marking."
    ),
    "trace_cycles": Option(Cycles(), 10, "The cycles for each root, and for each object scanned."),
    "steal_cycles": Option(
        Cycles(1), 50, "The cycles for each try at taking work from another thread."
    ),
}
SWEEP_OPTIONS: Final = {
    "sweep_cycles": Option(Cycles(), 4, "The cycles for each object that a sweep passes.")
}
BARRIER_OPTIONS: Final = {
    "barrier_cycles": Option(
        Cycles(), 3, "The cycles for each read or write that a barrier examines."
    )
}
COPYING_OPTIONS: Final = {
    "atomic_forwarding": Option(
        Flag(), True, "Whether a thread claims an object before copying it. Unsafe if not."
    )
}


@mypyc_attr(allow_interpreted_subclasses=True)
class TracingCollector(Collector):
    """A subclass that always stops the world need only give `place` and `trace`."""

    options: ClassVar[dict[str, Option]] = TRACING_OPTIONS

    def __init__(self, process: Process, name: str, gc_heap: GcHeap, **options: Any) -> None:
        super().__init__(process, name, gc_heap, **options)
        # Plug-ins know its workers by this name.
        self.crew = GcWorkers(process, name, options["workers"], self.background)

    @staticmethod
    def objection(options: dict[str, Any], scripted: bool) -> tuple[str, str] | None:
        return only_stops_the_world(options)

    def trace(self, full: bool) -> Activity:
        """Make one whole collection, on the leading worker, while the world is stopped."""
        raise NotImplementedError

    def background(self) -> Activity | None:
        """A piece of work for the workers to do unasked."""
        return None

    def collect(self, task: Task, waiting: Obj | None, full: bool) -> Activity:
        kind = "full" if full else "minor"
        return self.crew.stop_for(task, kind, self.trace_and_admit(task, waiting, full))

    def trace_and_admit(self, task: Task, waiting: Obj | None, full: bool) -> Activity:
        fields = self.roots.external_fields()
        before = [number_of(holder.slots[slot]) for holder, slot in fields]
        yield from self.trace(full)
        for i, (holder, slot) in enumerate(fields):
            if number_of(holder.slots[slot]) != before[i]:
                self._rewrite_outside(task, holder, slot)
        self.admit(task, waiting)

    def _rewrite_outside(self, task: Task, holder: Obj, slot: int) -> None:
        """The holder's memory may have gone with a heap or a thread."""
        address = holder.address + holder.layout.offset(slot)
        if not holder.dead and task.space.allows(address, holder.layout.word, WRITE):
            holder.storage.store(task, holder, address, number_of(holder.slots[slot]))
            self.gc_heap.touch(self.crew.leader.backlog, address, WRITE)

    def colour(self, obj: Obj) -> str | None:
        """Between collections every object is white."""
        if self.start_seq == 0 or obj.reached_in != self.number:
            return "white"
        return "black" if obj.scanned_in == self.number else "grey"

    def audit(self, objects: list[Obj]) -> None:
        """Call it when tracing ends, before freeing those of `objects` that were not reached."""
        verifier.audit(self.roots, objects, self.number, self.breaks, self.stats, self.log)

    def survivors(self, objects: list[Obj]) -> list[Obj]:
        """Reclaim the objects that were not reached, in a space that is given back as a whole."""
        number: i32 = self.number
        for obj in objects:
            if obj.reached_in != number:
                self.reclaim(obj)
        return [obj for obj in objects if not obj.dead]


def only_stops_the_world(options: dict[str, Any]) -> tuple[str, str] | None:
    if options["mode"] != STOP_THE_WORLD:
        why = "this collector moves objects, which it can do only while the program is stopped"
        return "mode", f"{why}; use mark_sweep for mode {options['mode']}"
    for name in ("barrier", "rescan_roots", "allocate"):
        if options[name] not in (None, "auto", "none"):
            why = "the program never runs while objects are being marked"
            return name, f"{name} has no effect, since {why}; remove it, or choose another mode"
    if options.get("atomic_forwarding") is False and options["workers"] == 1:
        return "atomic_forwarding", "one worker has nobody to race with; set workers to 2 or more"
    return None
