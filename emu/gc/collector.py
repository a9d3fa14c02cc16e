# compiled
"""What a collector is, and the accounts that each keeps of the objects that it places."""

from collections.abc import Callable
from typing import Any, ClassVar, Final, NamedTuple

from mypy_extensions import i32, i64, mypyc_attr

from emu.base.clock import HEAP
from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError
from emu.base.events import Record
from emu.base.plugins import Option
from emu.base.scalars import Real, Size
from emu.base.units import format_size
from emu.gc import verifier
from emu.gc.gc_heap import GcHeap
from emu.gc.objects import Obj, StorageClass, address_of
from emu.gc.roots import Roots
from emu.gc.spaces import Space
from emu.gc.stats import GcStats
from emu.heap.findings import Leak, report_failure
from emu.kernel.kernel import kernel_of
from emu.kernel.memory.user_heap import UserHeap
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.shared import Globals, Tasks
from emu.runtime.task import Task
from emu.vm.access import INCIDENTAL

PRESSURE_OPTIONS: Final = {
    "initial": Option(
        Size(1), "1MiB", "The first collection starts when this many bytes are in use."
    ),
    "growth": Option(
        Real(1.1, 1000),
        2,
        "The next collection starts when the bytes in use are this many times what survived the "
        "last.",
    ),
}
# The options that a collector which never traces refuses.
TRACING_ONLY: Final = ("mode", "workers", "barrier", "rescan_roots", "allocate")


class ObjectState(NamedTuple):
    obj: Obj
    colour: str | None  # white, grey or black; None under a collector that does not trace
    n_refs: int  # the variables and fields that hold it, garbage included


@mypyc_attr(allow_interpreted_subclasses=True)
class Collector(StorageClass):
    """One serves all the threads of a process whose heaps have the same settings.

    A subclass makes its `spaces`, and gives `place` and `collect`.
    """

    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = PRESSURE_OPTIONS
    manages_objects: ClassVar[bool] = True  # or else objects are ordinary cells
    has_nursery: ClassVar[bool] = False

    def __init__(self, process: Process, name: str, gc_heap: GcHeap, **options: Any) -> None:
        super().__init__()
        self.process = process
        self.name = name
        self.gc_heap: Final = gc_heap
        self.log = kernel_of(process).log
        self.scheduler = kernel_of(process).scheduler
        self.stats: Final[GcStats] = kernel_of(process).attached(GcStats)
        self.roots = Roots(self, process.attached(Tasks), process.attached(Globals))
        self.spaces: list[Space] = []
        self.call_cycles: i64 = gc_heap.config.call_cycles
        self.initial: i64 = options["initial"]
        self.growth: float = options["growth"]
        self.number: i32 = 0  # of the latest collection
        self.freed_before: i64 = 0
        self.start_seq: i64 = 0
        self.used: i64 = 0  # bytes of the objects not yet reclaimed, with their headers
        self.due_at: i64 = self.initial  # `relieve` is called once `used` passes this
        self.n_objects: i64 = 0
        self.n_allocs: i64 = 0
        self.n_failures: i64 = 0
        self.payload: i64 = 0
        self.peak_payload: i64 = 0
        self.used_at_peak: i64 = 0
        self.peak_size: i64 = 0
        self.requested_bytes: i64 = 0
        self.leaks: list[Leak] = []
        self.listers: list[Callable[[], list[Obj]]] = []  # for `object_states`
        self.breaks: dict[Obj, dict[str, verifier.Break]] = {}  # by invariant, in this collection
        self.allocated: Final = self.log.channel("heap.alloc")
        self.freed: Final = self.log.channel("gc.free")
        self.hit = self.log.channel("gc.barrier")

    @staticmethod
    def objection(options: dict[str, Any], scripted: bool) -> tuple[str, str] | None:
        """An option that makes no sense beside the others, and why. `scripted`: by `gc.start`."""
        return None

    @staticmethod
    def adopt(heap: UserHeap) -> None:
        """A heap with this collector has been made."""

    # What a subclass decides.

    def place(self, task: Task, obj: Obj) -> bool:
        """Set the object's address, if there is room without collecting."""
        raise NotImplementedError

    def collect(self, task: Task, waiting: Obj | None, full: bool) -> Activity:
        """Collect for `task`. An object that is `waiting` gets `admit` before others can run."""
        raise NotImplementedError

    def relieve(self, task: Task, waiting: Obj) -> Activity:
        """`used` has passed `due_at`."""
        yield from self.collect(task, waiting, True)

    def make_room(self, task: Task, waiting: Obj) -> Activity:
        """There was no room. Afterwards there is, or a full collection has been made."""
        yield from self.collect(task, waiting, True)

    def open_cycle(self, task: Task, unscanned: list[str]) -> Activity:
        """`gc.start`. A collector that cannot stop midway does everything at `gc.finish`."""
        yield from ()

    def step_cycle(
        self, task: Task, n_objects: int, obj: Obj | None, stack: Task | None
    ) -> Activity:
        """`gc.step`."""
        yield from ()

    def close_cycle(self, task: Task) -> Activity:
        """`gc.finish`."""
        yield from self.collect(task, None, True)

    def close(self) -> None:
        """The process is ending, or is idle for good. Its variables still hold what they held."""

    # Allocation.

    def allocate_now(self, task: Task, obj: Obj) -> bool:
        """The common case. If it gives False, go on with `allocate`."""
        heap = task.current_heap().heap
        if self.used > self.due_at or heap.may_fail_next() or not self.admit(task, obj):
            return False
        heap.fails_attempt(False)
        return True

    def allocate(self, task: Task, obj: Obj) -> Activity:
        """The caller has pinned the object. Raises GuestError if there is no room."""
        if task.current_heap().heap.fails_attempt(False):
            raise self._failure(obj, "simulated")
        if self.used > self.due_at:
            yield from self.relieve(task, obj)
        if obj.dead and not self.admit(task, obj):
            yield from self.make_room(task, obj)
        if obj.dead:
            raise self._failure(obj, "")

    def admit(self, task: Task, obj: Obj | None) -> bool:
        """Place an object that has no address yet, clear it, and enter it in the accounts."""
        if obj is None or not obj.dead or not task.alive or not self.place(task, obj):
            return False
        obj.dead = False
        task.backlog.owe(HEAP, self.call_cycles)
        self.gc_heap.clear(task.backlog, HEAP, obj)
        self.n_allocs += 1
        self.requested_bytes += obj.size
        self.stats.allocated_bytes += obj.size
        self.enter(obj)
        if self.allocated.note():
            self.allocated.write(self._describe(task, obj))
        return True

    def enter(self, obj: Obj) -> None:
        """Count an object that has its address in `used`, and in the peaks."""
        self.n_objects += 1
        self.used += self.gc_heap.footprint(obj)
        self.payload += obj.size
        if self.payload > self.peak_payload:
            self.peak_payload = self.payload
            self.used_at_peak = self.used
        extent = self.extent()
        if extent > self.peak_size:
            self.peak_size = extent

    def reclaim(self, obj: Obj) -> None:
        """Strike an object from the accounts. Its space is for the caller to give back."""
        obj.dead = True
        self.n_objects -= 1
        self.used -= self.gc_heap.footprint(obj)
        self.payload -= obj.size
        self.stats.n_freed += 1
        if self.freed.note():
            self.freed.write(self.fields_of(obj), self.start_seq)

    def fields_of(self, obj: Obj) -> Record:
        """How an event names an object."""
        return {"heap": self.name, "address": hex(obj.address), "class": obj.layout.name}

    def barrier_hit(self, obj: Obj, because: str) -> None:
        """Count and log that a barrier has shaded or remembered the object."""
        self.stats.n_barrier_hits += 1
        if self.hit.note():
            fields = {"address": hex(obj.address), "class": obj.layout.name, "because": because}
            self.hit.write(fields, self.start_seq)

    def begin_collection(self, kind: str) -> None:
        """Log `gc.start`. It raises `number`, which turns every object white."""
        self.number += 1
        self.breaks = {}
        self.freed_before = self.stats.n_freed
        fields: Record = {"heap": self.name, "kind": kind, "used": self.used}
        self.start_seq = self.log.emit("gc.start", fields)

    def end_collection(self, kind: str, work: list[int]) -> None:
        """`work` is how many objects each thread scanned."""
        self.stats.n_collections += 1
        if kind == "minor":
            self.stats.n_minor += 1
        else:
            self.due_at = max(self.initial, int(self.growth * float(self.used)))
        fields: Record = {"heap": self.name, "kind": kind, "used": self.used, "work": work}
        fields["freed"] = self.stats.n_freed - self.freed_before
        self.log.emit("gc.end", fields, self.start_seq)
        self.start_seq = 0

    # For looking inside. These change nothing.

    def colour(self, obj: Obj) -> str | None:
        return None

    def object_states(self) -> list[ObjectState]:
        """Each object not yet reclaimed, in address order.

        Garbage is among them if one of the `listers` gives it. Sweepers and evacuators add one.
        """
        found = verifier.reachable(self.roots) + [obj for each in self.listers for obj in each()]
        objects = sorted(dict.fromkeys(found), key=address_of)
        return [ObjectState(obj, self.colour(obj), obj.n_refs) for obj in objects if not obj.dead]

    # As a storage class.

    def reach(self, task: Task, obj: Obj, address: i64, kind: i64) -> None:
        # The object may move, and its page go, before the thread has paid for the access.
        task.backlog.access(address, obj.layout.word, kind | INCIDENTAL)

    def load(self, task: Task, obj: Obj, address: i64) -> int:
        return self.gc_heap.content.read(address - self.gc_heap.base, obj.layout.word)

    def store(self, task: Task, obj: Obj, address: i64, word: int) -> None:
        if not obj.dead:
            self.gc_heap.store(address, word, obj.layout.word)

    def frees_by_itself(self, obj: Obj) -> bool:
        return True

    def published(self, task: Task, obj: Obj, holder: Obj | None) -> None:
        if holder is not None:
            self.roots.add_external_holder(holder)

    # As a heap.

    def extent(self) -> i64:
        """The bytes that the spaces have laid out, used or free."""
        total: i64 = 0
        for space in self.spaces:
            total += space.extent()
        return total

    def free_lengths(self) -> list[int]:
        """What each free stretch of the spaces could hold."""
        return [length for space in self.spaces for length in space.free_lengths()]

    def totals(self) -> dict[str, int]:
        """As `Heap.totals`."""
        return {
            "allocated": self.used_at_peak,
            "heap.requested_bytes": self.requested_bytes,
            "heap.leaked_cells": len(self.leaks),
            "heap.leaked_bytes": sum([leak.size for leak in self.leaks]),
            "heap.allocs": self.n_allocs,
            "heap.failures": self.n_failures,
            "heap.search_steps": sum([int(space.n_steps) for space in self.spaces]),
            "heap.peak_payload": self.peak_payload,
            "heap.peak_size": self.peak_size,
        }

    def _describe(self, task: Task, obj: Obj) -> Record:
        return {
            "thread": task.thread.name,
            "line": obj.line,
            "heap": self.name,
            "address": hex(obj.address),
            "request": obj.size,
            "header": self.gc_heap.header,
            "padding": self.gc_heap.footprint(obj) - self.gc_heap.header - obj.size,
            "class": obj.layout.name,
        }

    def _failure(self, obj: Obj, reason: str) -> GuestError:
        self.n_failures += 1
        failure = report_failure(self.log, self.name, obj.size, self.free_lengths(), reason)
        free, largest = failure["free"], failure["largest"]
        if reason:
            return GuestError(NO_MEMORY, f"a simulated failure of `new` {obj.layout.name}")
        cause = (
            f"even after a full collection, {self.name} has no room for {obj.size:,} bytes: "
            f"{format_size(self.used)} is live, {free:,} bytes are free, at most {largest:,} "
            f"together, and heap.max is {format_size(self.gc_heap.config.max)}"
        )
        self.log.finding("out_of_memory", cause)
        return GuestError(NO_MEMORY, cause)
