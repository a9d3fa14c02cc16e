"""Making heaps, switching between them, and their access counts."""

from functools import partial

from emu.base.document import mapping
from emu.base.errors import Panic, script_fault
from emu.config.heap import HeapConfig
from emu.kernel.memory.user_heap import UserHeap
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Expr, Value
from emu.runtime.task import Task
from emu.scenario.handles import ask_server
from emu.scenario.step import Args, Step
from emu.scenario.syntax import ANY, OTHER, Arg, Builtin, Syntax

_HEAP = Arg("heap", ANY, "What `heap.create` or `heap.switch` gave, or `heap.current`.")
_KEYS = sorted(
    HeapConfig.keys, key=lambda key: key != "max"
)  # the first is what `heap.create: SIZE` sets


class HeapValue(Value):
    """A pointer to a heap. It is no handle: holding one does not keep the heap open."""

    def __init__(self, heap: UserHeap) -> None:
        self.heap = heap

    def as_number(self) -> int:
        return self.heap.arena.address

    def describe(self) -> str:
        return "a heap"

    def get(self, task: Task, field: str) -> object:
        if field == "access_count":
            return self.heap.access_count
        if field == "base":
            return self.heap.heap.base()
        return self.heap.heap.allocator.size() if field == "size" else super().get(task, field)

    def close(self, task: Task) -> Activity:
        return ask_server(task, "heap.close", self._close)

    def _close(self) -> None:
        if self.heap.access_count == 0:
            raise Panic("USER", 57, f"heap {self.heap.heap.name} was closed once too often")
        self.heap.close()


def heap_at(task: Task, written: Expr) -> HeapValue:
    value = written.value(task)
    if not isinstance(value, HeapValue):
        raise script_fault("this is not a heap; keep one with `heap.create: {as: NAME}`")
    return value


class CreateHeap(Step):
    syntax = Syntax(
        "heap.create",
        "Makes a heap in a chunk of its own, with an access count of 1.",
        tuple(Arg(key, OTHER, f"As `heap.{key}` in the config.", None) for key in _KEYS),
        gives="The heap, with the fields `base`, `size` and `access_count`.",
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        keys = {key: value for key, value in args.given.items() if key in _KEYS}
        self.config = args.unit.program.settings.heap(mapping(keys, args.given.place))

    def run(self, task: Task) -> None:
        task.begin(ask_server(task, self.name, partial(self._create, task)))

    def _create(self, task: Task) -> HeapValue:
        return HeapValue(task.user.process.create_heap(self.config))


class _OnHeap(Step):
    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.heap = args.expr("heap")


class Switch(_OnHeap):
    syntax = Syntax(
        "heap.switch",
        "Makes a heap the thread's current one. Access counts do not change.",
        (_HEAP,),
        gives="The heap that was current.",
        needs_heap=True,
    )

    def run(self, task: Task) -> None:
        old, task.heap = task.heap, heap_at(task, self.heap).heap
        assert old is not None
        self.keep(task, HeapValue(old))


class OpenHeap(_OnHeap):
    syntax = Syntax(
        "heap.open",
        "Adds 1 to a heap's access count, or fails with KErrGeneral if that is 0.",
        (_HEAP,),
        needs_heap=True,
    )

    def run(self, task: Task) -> None:
        heap_at(task, self.heap).heap.open()


class CloseHeap(_OnHeap):
    syntax = Syntax(
        "heap.close",
        "Takes 1 from a heap's access count. At 0 its memory goes; below, it panics with USER 57.",
        (_HEAP,),
        needs_heap=True,
    )

    def run(self, task: Task) -> None:
        task.begin(heap_at(task, self.heap).close(task))


FIELDS = {"access_count": "How many threads and openers keep a heap alive."}

BUILTINS = [
    Builtin("heap.current", "The thread's current heap.", lambda t: HeapValue(t.current_heap())),
    Builtin(
        "heap.access_count",
        "The current heap's access count.",
        lambda t: t.current_heap().access_count,
    ),
]
