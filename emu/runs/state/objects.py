"""The object graph: what the variables lead to, and what a collector has yet to reclaim."""

from collections import deque

from emu.base.events import Record
from emu.gc.collector import Collector
from emu.gc.objects import SINGLE, Obj, address_of, object_of
from emu.kernel.kernel import Kernel
from emu.kernel.process.process import Process
from emu.runs.state.variables import collectors_of, tasks_of, variables
from emu.runs.state.window import Window

_LONGEST_PATH = 4  # fields, in a name such as `a.next.next`


def objects(kernel: Kernel, window: Window) -> Record:
    rows, collectors = [], []
    for process in kernel.lifecycle.processes.values():
        graph = _Graph(process)
        kept = window.around("objects", graph.objects, window.address, address_of)
        rows += [{"process": process.name} | graph.row(obj, window) for obj in kept]
        collectors += [
            {"heap": each.name, "collections": each.number, "collecting": each.start_seq != 0}
            for each in collectors_of(process)
        ]
    return {"objects": rows, "collectors": collectors}


class _Graph:
    def __init__(self, process: Process) -> None:
        self.names: dict[Obj, list[str]] = {}
        for name, value in variables(process):
            if obj := object_of(value):
                self.names.setdefault(obj, []).append(name)
        pinned = [obj for task in tasks_of(process) for obj in map(object_of, task.pins) if obj]
        # How each was first reached, breadth first: its holder, and the slot there.
        self.reached: dict[Obj, tuple[Obj, int] | None] = dict.fromkeys([*self.names, *pinned])
        pending = deque(self.reached)
        while pending:
            holder = pending.popleft()
            for slot, child in [] if holder.dead else _references(holder):
                if child not in self.reached:
                    self.reached[child] = holder, slot
                    pending.append(child)
        managed = [each.obj for one in collectors_of(process) for each in one.object_states()]
        listed = dict.fromkeys([*self.reached, *managed])
        self.objects = sorted((obj for obj in listed if obj.address), key=address_of)

    def row(self, obj: Obj, window: Window) -> Record:
        """An object that is `freed` is listed only while something live still refers to it."""
        collector = obj.storage if isinstance(obj.storage, Collector) and not obj.dead else None
        edges = [] if obj.dead else window.cut("edges", _references(obj))
        breaks = collector.breaks.get(obj, {}) if collector and collector.start_seq else {}
        return {
            "address": hex(obj.address),
            "class": obj.layout.name + ("" if obj.count == SINGLE else f"[{obj.count}]"),
            "name": self._name(obj),
            "variables": window.cut("variables", self.names.get(obj, [])),
            "edges": {_field(obj, slot): hex(child.address) for slot, child in edges},
            "colour": collector.colour(obj) if collector else None,
            "references": obj.n_refs,
            "reachable": obj in self.reached,
            "freed": obj.dead,
            "line": obj.line,
            "broken": {invariant: broke.line for invariant, broke in breaks.items()},
        }

    def _name(self, obj: Obj) -> str | None:
        """A variable that holds it, or else a short path from one."""
        path = ""
        for _ in range(_LONGEST_PATH + 1):
            if obj in self.names:
                name, space, whose = self.names[obj][0].partition(" ")
                return name + path + space + whose
            if (link := self.reached.get(obj)) is None:
                break
            obj, field = link[0], _field(*link)
            path = "." * (obj.count == SINGLE) + field + path
        return None


def _references(obj: Obj) -> list[tuple[int, Obj]]:
    return [(slot, child) for slot, value in enumerate(obj.slots) if (child := object_of(value))]


def _field(obj: Obj, slot: int) -> str:
    element, index = divmod(slot, obj.layout.n_slots)
    return ("" if obj.count == SINGLE else f"[{element}].") + obj.layout.names[index]
