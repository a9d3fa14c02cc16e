# compiled
"""Making and destroying objects."""

from functools import partial
from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.codes import ARGUMENT, NO_MEMORY
from emu.base.errors import GuestError
from emu.base.scalars import Choice, Flag, OrWord
from emu.gc.collector import Collector
from emu.gc.objects import SINGLE, Layout, Obj, StorageClass
from emu.gc.registry import collector_of, ensure_collector, manages_objects
from emu.gc.stats import GcStats
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Expr
from emu.runtime.task import Task
from emu.scenario.classes import layout_of
from emu.scenario.step import Args, Step
from emu.scenario.steps.flow import call_arguments
from emu.scenario.syntax import ANY, NUMBER, OTHER, Arg, Syntax
from emu.userlib import new_delete
from emu.userlib.lifetime import Automatic, construct
from emu.userlib.storage import frame_objects

_CLASS: Final = Arg("class", OTHER, "One of the scenario's `classes`.")
_ARGS: Final = Arg("args", OTHER, "For the constructor, by name or in order.", {})
_NOWHERE: Final = StorageClass()
_MOST_BYTES: Final = 0x3FFFFFF0
_MOST_FIELDS: Final = 1 << 26


class Creation(Step):
    """It stores its own result while the object is still pinned, so that nothing can free it."""

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.layout: Layout = layout_of(args.unit, args.text("class"))
        self.arguments = call_arguments(args, self.layout.arguments, self.layout.name)
        self.target: Expr | None = None

    def emit(self, args: Args) -> None:
        self.target = args.target("as") if args.has("as") else None

    def keep(self, task: Task, value: object) -> None:
        if self.target is not None:
            self.target.assign(task, value)

    def build(self, task: Task, obj: Obj, arguments: list[object]) -> Activity:
        """Give the object memory, and construct it."""
        raise NotImplementedError

    def start(self, task: Task, obj: Obj) -> None:
        arguments = [argument.value(task) for argument in self.arguments]
        activity = self._build_and_keep(task, obj, arguments)
        for value in [obj, *arguments]:
            task.pin(value)
            activity = task.then_unpin(activity, value)
        task.begin(activity)

    def _build_and_keep(self, task: Task, obj: Obj, arguments: list[object]) -> Activity:
        yield from self.build(task, obj, arguments)
        self.keep(task, obj)


@final
class New(Creation):
    syntax: ClassVar[Syntax] = Syntax(
        "new",
        "Makes an object or an array, and constructs it. With `status`, a failure gives null.",
        (
            _CLASS,
            _ARGS,
            Arg("count", NUMBER, "Makes an array of this many.", None),
            Arg(
                "style",
                Choice("symbian", "cpp"),
                "What happens if there is no memory: `symbian` leaves, and `cpp` calls "
                "the new-handler "
                "or throws.",
                "symbian",
            ),
        ),
        gives="A reference.",
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.count = args.optional("count")
        self.form = new_delete.NewForm(args.constant("style") == "cpp", args.has("status"))
        self.stays_local = False  # escape analysis has shown that it can go on the stack
        self.is_plain = False  # nothing but placing it and storing it is to be done

    def emit(self, args: Args) -> None:
        super().emit(args)
        self.is_plain = self.layout.constructor is None and self.target is not None

    def run(self, task: Task) -> None:
        count = self._count(task)
        collector = collector_of(task)
        obj = Obj(self.layout, count, _NOWHERE if collector is None else collector, self.line)
        simple = self.is_plain and not self._for_stack(task)
        if simple and collector is not None and collector.allocate_now(task, obj):
            self.keep(task, obj)
        elif simple and collector is None and self._cannot_wait(task):
            new_delete.new_at_once(task, obj, task.current_heap().heap)
            self.keep(task, obj)
        else:
            self.start(task, obj)

    def _cannot_wait(self, task: Task) -> bool:
        current = task.heap
        if current is None or current.access_count != 1 or self.form.cpp:
            return False
        return not current.heap.has_collector

    def _count(self, task: Task) -> i64:
        if self.count is None:
            return SINGLE
        count = self.count.number(task)
        layout = self.layout
        size = count * int(layout.size)
        if count < 0 or max(count, size) >> 32:
            error = GuestError(ARGUMENT, f"an array cannot have {count} elements")
        elif size > _MOST_BYTES or count * int(layout.n_slots) > _MOST_FIELDS:
            error = GuestError(NO_MEMORY, f"no heap has room for {count:,} of {layout.name}")
        else:
            return count
        raise self.form.failure(task, error)

    def _for_stack(self, task: Task) -> bool:
        return self.stays_local and task.current_heap().config.escape_analysis

    def build(self, task: Task, obj: Obj, arguments: list[object]) -> Activity:
        managed = manages_objects(task.current_heap().config)
        cleared = managed or (obj.layout.cbase and obj.count == SINGLE)
        if self._for_stack(task) and frame_objects(task).add_non_escaping(task, self, obj, cleared):
            task.kernel.attached(GcStats).n_on_stack += 1
        elif managed:
            collector: Collector = yield from ensure_collector(task)
            obj.storage = collector
            allocate = partial(collector.allocate, task, obj)
            yield from new_delete.with_new_handler(task, self.form, allocate)
        else:
            yield from new_delete.new_in_cell(task, obj, arguments, self.form)
            return
        if obj.layout.constructor is not None:
            yield from construct(task, obj, arguments, 0)


@final
class Local(Creation):
    syntax: ClassVar[Syntax] = Syntax(
        "local",
        "Makes an object in the current frame. It is destroyed when its procedure or trap ends.",
        (_CLASS, _ARGS),
        gives="A reference.",
        takes_status=False,
        needs_heap=True,
    )

    def run(self, task: Task) -> None:
        self.start(task, Obj(self.layout, SINGLE, _NOWHERE, self.line))

    def build(self, task: Task, obj: Obj, arguments: list[object]) -> Activity:
        guards = task.frame.guards or []
        for guard in [guard for guard in guards if guard.step is self]:
            guards.remove(guard)  # the object from the last time round a loop
            yield from guard.close(task) or ()
        frame_objects(task).add_local(task, self, obj)
        yield from construct(task, obj, arguments, 0)
        if obj.layout.destructor is not None:
            task.frame.add_guard(Automatic(self, obj))


@final
class Delete(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "delete",
        "Runs an object's destructor, and then frees the object. Under a collector, the "
        "collector frees it.",
        (
            Arg("object", ANY, "An object or array. Null is ignored."),
            Arg("array", OrWord("auto", Flag()), "True for delete[], false for delete.", "auto"),
        ),
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.object = args.expr("object")
        self.as_array: bool | None = args.constant("array")

    def run(self, task: Task) -> None:
        value = self.object.value(task)
        if self.as_array or not new_delete.delete_at_once(task, value):
            task.begin(new_delete.delete(task, value, self.as_array))
