# compiled
"""Kernel objects: their cells, references and global names, and the handles that reach them."""

import re
from fnmatch import fnmatchcase
from typing import Final, final

from mypy_extensions import mypyc_attr

from emu.base.codes import ALREADY_EXISTS, BAD_NAME, NOT_FOUND
from emu.base.errors import GuestError, Panic
from emu.kernel.kernel_heap import KernelHeap
from emu.kernel.owner import Owner

MAX_NAME: Final = 80
_WILD_OR_UNPRINTABLE: Final = re.compile(r"[*?]|[^ -~]")


@mypyc_attr(allow_interpreted_subclasses=True)
class KernelObject:
    """Only the kernel server makes or closes one. Its maker holds the first reference."""

    def __init__(self, table: "ObjectTable", kind: str, name: str, extra_bytes: int = 0) -> None:
        self.table = table
        self.kind = kind
        self.name = name
        self.cell: int = table.heap.alloc(kind, extra_bytes)
        self.references = 1

    def attach(self, process: Owner) -> None:
        """A process is getting one more handle to it. A GuestError refuses the handle."""

    def detach(self, process: Owner) -> None:
        """One of those has been closed."""

    def destroy(self) -> None:
        """The last reference has gone."""

    def field(self, process: Owner, name: str) -> int | None:
        """What `handle.name` reads, if there is such a field."""
        return None

    def close(self) -> None:
        self.references -= 1
        if self.references == 0:
            self.table.names.withdraw(self)
            self.destroy()
            self.table.heap.free(self.cell)


@final
class Names:
    """Global names, in the order made. Each kind of object has its own, and case is ignored."""

    def __init__(self) -> None:
        self.objects: dict[tuple[str, str], KernelObject] = {}

    def check_new(self, kind: str, name: str) -> None:
        _check_length(name)
        if ":" in name or _WILD_OR_UNPRINTABLE.search(name):
            raise GuestError(BAD_NAME, f"a name is printable ASCII without * ? or :, not {name!r}")
        if (kind, name.lower()) in self.objects:
            raise GuestError(ALREADY_EXISTS, f"there is already a {kind} named {name}")

    def publish(self, target: KernelObject) -> None:
        self.objects[target.kind, target.name.lower()] = target

    def withdraw(self, target: KernelObject) -> None:
        key = (target.kind, target.name.lower())
        if self.objects.get(key) is target:
            del self.objects[key]

    def look_up(self, kind: str, name: str) -> KernelObject:
        _check_length(name)
        if _WILD_OR_UNPRINTABLE.search(name):
            raise Panic("KERN-EXEC", 2, f"{name!r} has a wildcard or an unprintable character")
        found = self.objects.get((kind, name.lower()))
        if found is None:
            raise GuestError(NOT_FOUND, f"there is no {kind} named {name}")
        return found

    def find(self, kind: str, pattern: str, skip: int) -> KernelObject:
        """The first match after `skip` others. Only `*` and `?` are wild."""
        glob = pattern.lower().replace("[", "[[]")
        found = [
            target
            for key, target in self.objects.items()
            if key[0] == kind and fnmatchcase(key[1], glob)
        ]
        if not 0 <= skip < len(found):
            raise GuestError(NOT_FOUND, f"no {'further ' if skip else ''}{kind} matches {pattern}")
        return found[skip]


@final
class ObjectTable:
    """Where the kernel keeps its objects: their cells, their names, and a count of handles."""

    def __init__(self, heap_max: int) -> None:
        self.heap = KernelHeap(heap_max)
        self.names = Names()
        self.n_handles = 0  # ever opened


def _check_length(name: str) -> None:
    if len(name) > MAX_NAME:
        raise Panic("USER", 23, f"a name may have {MAX_NAME} characters, not {len(name)}")


@final
class Handles:
    """The handles that one thread or process owns. Only `fork` gives a number out twice."""

    def __init__(self, owner: Owner, outer: "Handles | None" = None) -> None:
        self.owner = owner
        self.outer = outer  # for a thread's: its process's
        self.targets: dict[int, KernelObject] = {}
        self.cells: dict[int, int] = {}

    def inherit(self, other: "Handles") -> None:
        for number, target in other.targets.items():
            if target.kind not in ("thread", "process"):
                self.open(target, number)

    def open(self, target: KernelObject, number: int = 0) -> int:
        """A job for the kernel server. On GuestError nothing has changed."""
        table = target.table
        cell = table.heap.alloc("handle")
        try:
            target.attach(self.owner)
        except GuestError:
            table.heap.free(cell)
            raise
        target.references += 1
        if number == 0:
            number = table.n_handles = table.n_handles + 1
        self.targets[number] = target
        self.cells[number] = cell
        return number

    def adopt(self, target: KernelObject, publish: bool = False) -> int:
        """Exchange the maker's reference for a handle. On GuestError the object is destroyed."""
        try:
            if publish:
                target.table.names.publish(target)
            return self.open(target)
        finally:
            target.close()

    def close(self, number: int) -> None:
        target = self.targets.pop(number)
        target.table.heap.free(self.cells.pop(number))
        target.detach(self.owner)
        target.close()

    def close_all(self) -> None:
        for number in list(self.targets):
            self.close(number)

    def holding(self, number: int) -> "Handles":
        """The table that holds a handle which this thread may use. Panics if none does."""
        if number in self.targets:
            return self
        if self.outer is not None and number in self.outer.targets:
            return self.outer
        why = "is null" if number == 0 else f"{number} is closed, or belongs to another"
        raise Panic("KERN-EXEC", 0, f"the handle {why}")

    def target(self, number: int, kind: str = "") -> KernelObject:
        """What such a handle is to. Panics if that is not of this `kind`."""
        target = self.holding(number).targets[number]
        if kind and target.kind != kind:
            what = f"{target.kind} {target.name}"
            raise Panic("KERN-EXEC", 0, f"the handle is to {what}, not a {kind}")
        return target
