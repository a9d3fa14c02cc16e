# compiled
"""Objects, wherever they live: in a cell of a heap, on a stack, or under a collector.

    | refs, a word each | number fields, a word each | the rest of the class's size |

Each field's word is in guest memory. The host keeps the value beside it, since a word alone
cannot say that it is a reference. An array is its elements, one after another.
"""

from sys import intern
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, mypyc_attr

from emu.base.errors import cpu_fault, script_fault
from emu.heap.origin import Origin
from emu.runtime.code import Value, drop, hold, number_of
from emu.runtime.frame import Procedure
from emu.runtime.task import Task
from emu.vm.access import READ, WRITE

SINGLE: Final = -1  # the `count` of an object that is not an array
OLD: Final = -1  # the `age` of an object that has left the nursery
_FEW_FIELDS: Final = 4
MOST_DEAD_FIELDS: Final = 20_000


@final
class Layout:
    """A class of the scenario: its size, and its fields, of which the references come first."""

    def __init__(self, name: str, size: i64, refs: list[str], fields: list[str], word: i64) -> None:
        self.name = name
        self.size = size
        self.word = word
        self.names: Final = vec[str]([intern(str(name)) for name in refs + fields])
        self.indexes: Final = {name: index for index, name in enumerate(self.names)}
        self.n_refs: i64 = len(refs)
        self.n_slots: i64 = len(self.names)
        self.cbase = False
        self.arguments: list[str] = []
        self.constructor: Procedure | None = None
        self.destructor: Procedure | None = None

    def index(self, field: str) -> i64:  # inline
        """Or -1. Speed: names are interned, so the first few are found without hashing."""
        for i in range(min(self.n_slots, _FEW_FIELDS)):
            if self.names[i] is field:
                return i
        return self.indexes.get(field, -1)

    def offset(self, slot: i64) -> i64:  # inline
        """From the object's address. An array's slots are numbered on through its elements."""
        if slot < self.n_slots:
            return slot * self.word
        return slot // self.n_slots * self.size + slot % self.n_slots * self.word

    def is_ref(self, slot: i64) -> bool:  # inline
        return slot < self.n_refs or (slot >= self.n_slots and slot % self.n_slots < self.n_refs)


@mypyc_attr(allow_interpreted_subclasses=True)
class StorageClass:
    """Where objects live. This base suits any memory that the program frees by itself."""

    def __init__(self) -> None:
        self.counts = False  # it wants `referenced` and `unreferenced`
        self.watches = False  # it wants `on_read` and `on_write`

    def reach(self, task: Task, obj: "Obj", address: i64, kind: i64) -> None:
        """Make the access to a field."""
        task.backlog.access(address, obj.layout.word, kind)
        if not task.space.allows(address, obj.layout.word, kind):
            raise task.space.violation(address, obj.layout.word, kind)

    def load(self, task: Task, obj: "Obj", address: i64) -> int:
        return task.space.read(address, obj.layout.word)

    def store(self, task: Task, obj: "Obj", address: i64, word: int) -> None:
        task.space.write(address, obj.layout.word, word)

    def frees_by_itself(self, obj: "Obj") -> bool:
        """Whether `delete` and `free` are to leave the object's memory alone."""
        return False

    def referenced(self, task: Task, obj: "Obj") -> None:
        """`n_refs` has just gone up."""

    def unreferenced(self, task: Task, obj: "Obj") -> None:
        """`n_refs` has just gone down."""

    def published(self, task: Task, obj: "Obj", holder: "Obj | None") -> None:
        """The object has been stored in a global, or in a `holder` that lives elsewhere."""

    def on_read(self, task: Task, holder: "Obj", value: object) -> None:
        """The read barrier."""

    def on_write(self, task: Task, holder: "Obj", old: object, new: object) -> None:
        """The write barrier."""


@final
class Obj(Value):
    """An object, or an array of `count`. A reference to it is the Obj itself, so it can move."""

    def __init__(self, layout: Layout, count: i64, storage: StorageClass, line: i64) -> None:
        n_elements = count
        if count == SINGLE:
            n_elements = 1
        # There are millions of these. So what tracing reads comes first, in few of the host's cache
        # lines, and the narrow attributes lie together.
        self.layout: Final = layout
        self.storage = storage
        self.slots: Final = vec[object]([0] * (layout.n_slots * n_elements))
        self.address: i64 = 0
        self.size = layout.size * n_elements
        self.dead = True  # until it has an address, and again once that is given back
        self.remembered = False
        self.lost_with_thread = False
        # For collectors. Each of the first two holds the number of a collection.
        self.reached_in: i32 = 0
        self.scanned_in: i32 = 0
        self.checked_in: i32 = 0  # the verifier's own mark
        self.age: i32 = 0
        self.index: i32 = 0  # in a list that it may leave from the middle
        self.n_refs: i32 = 0  # variables and fields that hold it
        # For the story of its loss: the lines that made it, last stored it, and overwrote it; and
        # the line and step at which its count last fell, as an Origin has them.
        self.line = i32(line)
        self.stored_at: i32 = 0
        self.unlinked_at: i32 = 0
        self.lost_at: i32 = 0
        self.lost_step: i64 = 0
        self.count = count
        self.origin: Origin | None = None

    def as_number(self) -> int:
        return self.address

    def describe(self) -> str:
        array = "" if self.count == SINGLE else f"[{self.count}]"
        return f"the {self.layout.name}{array} from line {self.line}"

    def cell_origin(self) -> Origin | None:
        if self.origin is not None and self.origin.shared:
            self.origin = self.origin.successor()
        return self.origin

    def held(self, task: Task, shared: bool) -> None:
        self.n_refs += 1
        self.stored_at = i32(task.log.line)
        if self.storage.counts:
            self.storage.referenced(task, self)
        if shared:
            self.storage.published(task, self, None)

    def dropped(self, task: Task) -> None:
        self.n_refs -= 1
        if self.storage.counts:
            self.storage.unreferenced(task, self)

    def get(self, task: Task, field: str) -> object:
        return self.read(task, self.slot(0, field))

    def put(self, task: Task, field: str, value: object) -> None:
        self.write(task, self.slot(0, field), value)

    def element(self, task: Task, index: int) -> object:
        if self.count == SINGLE:
            raise script_fault(f"{self.describe()} is not an array")
        if not 0 <= index < int(self.count):
            raise cpu_fault(f"element {index} of {self.describe()} is out of bounds")
        return ElementRef(self, index)

    def put_element(self, task: Task, index: int, value: object) -> None:
        raise script_fault(f"an element of {self.describe()} is an object; set one of its fields")

    def slot(self, element: i64, field: str) -> i64:  # inline
        index = self.layout.index(field)
        if index < 0 or self.count == 0:
            raise script_fault(f"{self.describe()} has no field '{field}'")
        return element * self.layout.n_slots + index

    def read(self, task: Task, slot: i64) -> object:
        """The program reads a field: an access, and the read barrier."""
        storage, layout = self.storage, self.layout
        address = self.address + layout.offset(slot)
        storage.reach(task, self, address, READ)
        value = self.slots[slot]
        if not layout.is_ref(slot):
            value = _unless_overwritten(value, storage.load(task, self, address), layout.word)
        if storage.watches:
            storage.on_read(task, self, value)
        return value

    def write(self, task: Task, slot: i64, value: object) -> None:
        """The program writes a field: an access, the write barrier, and the reference counts."""
        storage = self.storage
        address = self.address + self.layout.offset(slot)
        storage.reach(task, self, address, WRITE)
        storage.store(task, self, address, number_of(value))
        old = self.slots[slot]
        self.slots[slot] = value
        if storage.watches:
            storage.on_write(task, self, old, value)
        target = object_of(value)
        if target is not None and target.storage is not storage:
            target.storage.published(task, target, self)
        unlinked = object_of(old)
        if unlinked is not None:
            unlinked.unlinked_at = i32(task.log.line)
        if not self.dead:
            hold(task, value)
            drop(task, old)

    def die(self, task: Task) -> None:
        """Its memory has gone, so its fields hold nothing any more."""
        if not self.dead:
            self.dead = True
            refers = False
            for value in self.slots:
                drop(task, value)
                refers = refers or object_of(value) is not None
            if refers:
                _keep_for_a_while(task, self.slots)


@final
class ElementRef(Value):
    """A reference into an array, which keeps the whole array alive."""

    def __init__(self, array: Obj, index: i64) -> None:
        self.array = array
        self.index = index

    def as_number(self) -> int:
        return self.array.address + self.index * self.array.layout.size

    def describe(self) -> str:
        return f"element {self.index} of {self.array.describe()}"

    def cell_origin(self) -> Origin | None:
        return self.array.cell_origin()

    def held(self, task: Task, shared: bool) -> None:
        self.array.held(task, shared)

    def dropped(self, task: Task) -> None:
        self.array.dropped(task)

    def get(self, task: Task, field: str) -> object:
        return self.array.read(task, self.array.slot(self.index, field))

    def put(self, task: Task, field: str, value: object) -> None:
        self.array.write(task, self.array.slot(self.index, field), value)


def address_of(obj: Obj) -> int:
    return obj.address


def object_of(value: object) -> Obj | None:  # inline
    """The object that a value refers to, if it is a reference."""
    if isinstance(value, Obj):
        return value
    return value.array if isinstance(value, ElementRef) else None


def _keep_for_a_while(task: Task, fields: vec[object]) -> None:
    """In time a freed object's references become plain addresses.

    Otherwise one stale pointer could keep an endless chain of freed objects on the host.
    """
    run_state = task.run_state
    run_state.dead_fields.append(fields)
    run_state.n_dead_fields += len(fields)
    while run_state.n_dead_fields > MOST_DEAD_FIELDS + len(fields):
        oldest = run_state.dead_fields.popleft()
        run_state.n_dead_fields -= len(oldest)
        for i in range(len(oldest)):
            if object_of(oldest[i]) is not None:
                oldest[i] = number_of(oldest[i])


def _unless_overwritten(value: object, word: int, word_size: i64) -> object:
    """The value last stored in a number field, or else what memory holds there, signed."""
    modulus = 1 << 8 * int(word_size)
    if number_of(value) & (modulus - 1) == word:
        return value
    return word - modulus if word >= modulus >> 1 else word
