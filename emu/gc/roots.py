# compiled
"""The roots of one collector's objects."""

from typing import Final, final

from mypy_extensions import i64

from emu.gc.objects import Home, Obj, object_of
from emu.runtime.frame import Frame
from emu.runtime.shared import Globals, Tasks
from emu.runtime.task import Task

_FEW: Final = 64


@final
class Roots:
    """Each thread's variables; the globals; and the fields of objects that live elsewhere."""

    def __init__(self, home: Home, tasks: Tasks, shared: Globals) -> None:
        self.home: Final = home
        self.n_checks: i64 = 0  # by the oracle
        self.tasks = tasks
        self.globals = shared
        self.outsiders: dict[Obj, None] = {}
        self.prune_at = _FEW

    def add_outsider(self, holder: Obj) -> None:
        self.outsiders[holder] = None
        if len(self.outsiders) > self.prune_at:
            self._prune()

    def outside_fields(self) -> list[tuple[Obj, int]]:
        """Each outsider's slot that refers to one of these objects."""
        return [
            (holder, slot)
            for holder in self.outsiders
            for slot, value in enumerate(holder.slots)
            if (obj := object_of(value)) is not None and obj.home is self.home
        ]

    def shared(self) -> list[Obj]:
        found: list[Obj] = []
        self._gather(self.globals.values, found)
        self._prune()
        for holder in self.outsiders:
            self._gather(holder.slots, found)
        return found

    def of_stack(self, task: Task) -> list[Obj]:
        found: list[Obj] = []
        frame: Frame | None = task.frame if task in self.tasks.living else None
        while frame is not None:
            self._gather(frame.slots, found)
            frame = frame.caller
        self._gather(task.pins, found)
        return found

    def all(self) -> list[Obj]:
        found = self.shared()
        for task in self.tasks.living:
            found += self.of_stack(task)
        return found

    def _prune(self) -> None:
        self.outsiders = {holder: None for holder in self.outsiders if not holder.dead}
        self.prune_at = 2 * len(self.outsiders) + _FEW

    def _gather(self, values: list[object], found: list[Obj]) -> None:
        for value in values:
            obj = object_of(value)
            if obj is not None and obj.home is self.home and not obj.dead:
                found.append(obj)
