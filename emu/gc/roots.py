# compiled
"""The roots of one collector's objects."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32

from emu.gc.objects import Obj, StorageClass, object_of
from emu.runtime.frame import StackFrame
from emu.runtime.shared import Globals, Tasks
from emu.runtime.task import Task

_FEW: Final = 64


@final
class Roots:
    """Each thread's variables; the globals; and the fields of objects that live elsewhere."""

    def __init__(self, storage: StorageClass, tasks: Tasks, shared: Globals) -> None:
        self.storage: Final = storage
        self.n_checks: i32 = 0  # by the verifier
        self.tasks = tasks
        self.globals = shared
        self.external_holders: dict[Obj, None] = {}
        self.prune_at = _FEW

    def add_external_holder(self, holder: Obj) -> None:
        """Make roots of the fields of an object that lives elsewhere, until it dies."""
        self.external_holders[holder] = None
        if len(self.external_holders) > self.prune_at:
            self._prune()

    def external_fields(self) -> list[tuple[Obj, int]]:
        """Each slot of an object that lives elsewhere, and refers to one of these objects."""
        return [
            (holder, slot)
            for holder in self.external_holders
            for slot, value in enumerate(holder.slots)
            if (obj := object_of(value)) is not None and obj.storage is self.storage
        ]

    def shared(self) -> list[Obj]:
        """The roots that belong to no thread. Here and below, an object may come twice."""
        found: list[Obj] = []
        self._gather(self.globals.values, found)
        self._prune()
        for holder in self.external_holders:
            self._gather(holder.slots, found)
        return found

    def of_stack(self, task: Task) -> list[Obj]:
        """What a thread's variables hold, and what its steps in progress have pinned."""
        found: list[Obj] = []
        frame: StackFrame | None = task.frame if task in self.tasks.living else None
        while frame is not None:
            self._gather(frame.slots, found)
            frame = frame.caller
        self._gather(vec[object](task.pins), found)
        return found

    def all(self) -> list[Obj]:
        found = self.shared()
        for task in self.tasks.living:
            found += self.of_stack(task)
        return found

    def _prune(self) -> None:
        self.external_holders = {
            holder: None for holder in self.external_holders if not holder.dead
        }
        self.prune_at = 2 * len(self.external_holders) + _FEW

    def _gather(self, values: vec[object], found: list[Obj]) -> None:
        for value in values:
            obj = object_of(value)
            if obj is not None and obj.storage is self.storage and not obj.dead:
                found.append(obj)
