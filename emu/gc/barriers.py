# compiled
"""The barriers that keep a tri-colour invariant while the program runs during marking."""

from typing import Any, Final, NamedTuple, final

from mypy_extensions import i64

from emu.base.clock import GC
from emu.gc.objects import Obj, object_of
from emu.gc.tracer import Tracer
from emu.runtime.task import Task


class BarrierKind(NamedTuple):
    """What a barrier does, and the settings that make it safe."""

    shades_stored: bool = False  # strong invariant
    regreys_holder: bool = False  # strong invariant
    shades_overwritten: bool = False  # weak invariant
    shades_loaded: bool = False  # strong invariant, with black roots
    rescan_roots: bool = False
    allocate_black: bool = False
    stacks_one_by_one: bool = False  # it does not need all the roots at one instant


KINDS: Final = {
    "dijkstra": BarrierKind(shades_stored=True, rescan_roots=True),
    "steele": BarrierKind(regreys_holder=True, rescan_roots=True),
    "yuasa": BarrierKind(shades_overwritten=True, allocate_black=True),
    "baker": BarrierKind(shades_loaded=True, allocate_black=True),
    "hybrid": BarrierKind(
        shades_stored=True, shades_overwritten=True, allocate_black=True, stacks_one_by_one=True
    ),
    "none": BarrierKind(stacks_one_by_one=True),
}


@final
class Barrier:
    """Variables have no barrier. Globals have one only while some stack is still to be scanned."""

    def __init__(self, tracer: Tracer, options: dict[str, Any]) -> None:
        design = KINDS["hybrid" if options["barrier"] == "auto" else options["barrier"]]
        self.tracer = tracer
        self.collector = tracer.collector
        self.cycles: i64 = options["barrier_cycles"]
        self.shades_stored: bool = design.shades_stored
        self.regreys_holder: bool = design.regreys_holder
        self.shades_overwritten: bool = design.shades_overwritten
        self.shades_loaded: bool = design.shades_loaded
        self.stacks_one_by_one: bool = design.stacks_one_by_one
        rescan, colour = options["rescan_roots"], options["allocate"]
        self.rescan_roots: bool = design.rescan_roots if rescan is None else rescan
        self.allocate_black: bool = design.allocate_black if colour == "auto" else colour == "black"
        weakened = (
            self.rescan_roots < design.rescan_roots or self.allocate_black < design.allocate_black
        )
        self.is_safe: bool = options["barrier"] != "none" and not weakened

    def on_read(self, task: Task, holder: Obj, value: object) -> None:
        if self.shades_loaded:
            task.backlog.owe(GC, self.cycles)
            number = self.collector.number
            if holder.reached_in == number and holder.scanned_in != number:
                self._shade(task, object_of(value), "loaded")

    def on_write(self, task: Task, holder: Obj, old: object, new: object) -> None:
        if self.shades_stored or self.shades_overwritten or self.regreys_holder:
            task.backlog.owe(GC, self.cycles)
        if self.shades_overwritten:
            self._shade(task, object_of(old), "overwritten")
        target = object_of(new)
        if self.shades_stored:
            self._shade(task, target, "stored")
        number = self.collector.number
        black = holder.scanned_in == number
        if self.regreys_holder and black and target is not None and target.reached_in != number:
            holder.scanned_in = 0
            self.tracer.queues[0].append(holder)
            self.collector.barrier_hit(holder, "written to")

    def on_publish(self, task: Task, obj: Obj) -> None:
        if self.shades_stored:
            task.backlog.owe(GC, self.cycles)
            self._shade(task, obj, "stored")

    def _shade(self, task: Task, obj: Obj | None, because: str) -> None:
        if obj is not None and self.tracer.shade(task.backlog, 0, obj):
            self.collector.barrier_hit(obj, because)
