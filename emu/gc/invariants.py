# compiled
"""Find the step at which a tri-colour invariant breaks, while the program runs during marking.

    strong: nothing black refers to a white object.
    weak:   each white object that something black refers to can be reached from something grey,
            through white objects alone.

Roots are black once they have been scanned for the last time, and grey until then.
"""

from typing import Final, final

from mypy_extensions import i64

from emu.base.events import Record
from emu.gc import verifier
from emu.gc.collector import Collector
from emu.gc.objects import Obj, object_of
from emu.gc.tracer import Tracer
from emu.runtime.task import Task

_MOST_OBJECTS: Final = 100  # reported in one cycle
# A check walks the heap. These bound the objects walked: at first, and for each change since.
_FIRST_CREDIT: Final = 1_000_000
_CREDIT_PER_CHANGE: Final = 4


@final
class InvariantChecker:
    """It takes no simulated time, and reports each invariant once for an object in a cycle."""

    def __init__(self, tracer: Tracer, rescans_roots: bool) -> None:
        self.tracer = tracer
        self.collector: Final[Collector] = tracer.collector
        self.rescans_roots = rescans_roots
        self.credit: i64 = _FIRST_CREDIT
        self.exact = True  # no check has been passed over since the last one made

    def check(self, task: Task, line: int, unscanned: list[Task]) -> None:
        """That line of `task` has changed a reference. `unscanned` have grey stacks."""
        collector = self.collector
        self.credit += _CREDIT_PER_CHANGE
        if self.credit < 0 or len(collector.breaks) >= _MOST_OBJECTS:
            self.exact = False
            return
        black_roots, grey_roots = self._roots(unscanned)
        self.credit -= collector.n_objects + len(black_roots) + len(grey_roots)
        exposed = self._exposed(black_roots)
        protected = self._protected(grey_roots) if exposed else set()
        for obj, holder in exposed.items():
            self._report("strong", obj, holder, task, line)
            if obj not in protected:
                self._report("weak", obj, holder, task, line)
        self.exact = True

    def _roots(self, unscanned: list[Task]) -> tuple[list[Obj], list[Obj]]:
        roots = self.collector.roots
        if self.rescans_roots:
            return [], roots.all()
        black, grey = roots.shared(), list[Obj]()
        for task in roots.tasks.living:
            (grey if task in unscanned else black).extend(roots.of_stack(task))
        return black, grey

    def _exposed(self, black_roots: list[Obj]) -> dict[Obj, Obj | None]:
        """The white objects that something black refers to: a live object, or None for a root."""
        found: dict[Obj, Obj | None] = {obj: None for obj in black_roots if self._is_white(obj)}
        for holder in verifier.reachable(self.collector.roots):
            if holder.scanned_in == self.collector.number:
                for child in self._white_children(holder):
                    found[child] = holder
        return found

    def _protected(self, grey_roots: list[Obj]) -> set[Obj]:
        """The white objects that marking will still reach."""
        pending = [obj for obj in grey_roots if self._is_white(obj)]
        for queue in self.tracer.queues:
            for grey in queue:
                if grey.scanned_in != self.collector.number:
                    pending += self._white_children(grey)
        found: set[Obj] = set()
        while pending:
            obj = pending.pop()
            if obj not in found:
                found.add(obj)
                pending += self._white_children(obj)
        return found

    def _white_children(self, holder: Obj) -> list[Obj]:
        children = [object_of(value) for value in holder.slots]
        return [child for child in children if child is not None and self._is_white(child)]

    def _is_white(self, obj: Obj) -> bool:
        collector = self.collector
        return obj.storage is collector and not obj.dead and obj.reached_in != collector.number

    def _report(self, invariant: str, obj: Obj, holder: Obj | None, task: Task, line: int) -> None:
        collector = self.collector
        known = collector.breaks.setdefault(obj, {})
        if invariant not in known:
            known[invariant] = verifier.Break(line, self.exact)
            fields: Record = {"thread": task.thread.name, "line": line or None}
            fields |= collector.fields_of(obj) | {"invariant": invariant, "exact": self.exact}
            fields["holder"] = None if holder is None else hex(holder.address)
            collector.log.emit("gc.invariant", fields, collector.start_seq)
