# compiled
"""Using time, and giving it up."""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.clock import COMPUTE, KERNEL
from emu.base.errors import Panic, script_fault
from emu.kernel import priorities
from emu.runtime.code import Expr
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import CYCLES, Arg, Builtin, Syntax


@final
class Compute(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "compute",
        "Keeps the core busy, without touching memory.",
        (Arg("time", CYCLES, "Cycles, or a time such as `5ms`."),),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.time = args.expr("time")

    def run(self, task: Task) -> None:
        cycles = self.time.small(task)
        if cycles < 0:
            raise script_fault(f"`compute` was given {cycles} cycles")
        task.backlog.owe(COMPUTE, cycles)


class Sleep(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "sleep",
        "Blocks for exactly this long. 0 is the same as `yield`.",
        (Arg("time", CYCLES, "Cycles, or a time such as `5ms`."),),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.time = args.expr("time")
        self.call_cycles: i64 = args.unit.config.kernel.call_cycles
        self.tick: i64 = 1

    def run(self, task: Task) -> None:
        cycles = self.time.small(task)
        if cycles < 0:
            raise Panic("USER", 86, f"`{self.name}` was given {cycles} cycles")
        scheduler = task.scheduler
        scheduler.core.clock.spend(KERNEL, self.call_cycles)
        if cycles == 0:
            scheduler.rotate(task.thread)
        else:
            ticks = (scheduler.now() + cycles + self.tick - 1) // self.tick
            scheduler.sleep_until(task.thread, ticks * self.tick)


@final
class After(Sleep):
    syntax: ClassVar[Syntax] = Syntax(
        "after",
        "Symbian's User::After: blocks until the first system tick at least this far off.",
        Sleep.syntax.args,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        config = args.unit.config
        self.tick = config.cycles(config.kernel.tick)


@final
class Yield(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "yield", "Goes behind the other ready threads of its priority."
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.call_cycles: i64 = args.unit.config.kernel.call_cycles

    def run(self, task: Task) -> None:
        task.scheduler.core.clock.spend(KERNEL, self.call_cycles)
        task.scheduler.rotate(task.thread)


@final
class Priority(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "priority",
        "Changes the thread's own priority.",
        (Arg("priority", priorities.ThreadPriority(), "A Symbian name, or a level from 1 to 62."),),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        computed = args.scope.knows(args.text("priority"))
        self.level: Expr | None = args.expr("priority") if computed else None
        self.fixed: str | int = 0 if computed else args.constant("priority")

    def run(self, task: Task) -> None:
        wanted = self.fixed if self.level is None else self.level.number(task)
        level = priorities.level(task.user.process.priority, wanted)
        if not 0 < level < priorities.SERVER:
            raise Panic("KERN-EXEC", 14, f"{level} is not a priority from 1 to 62")
        task.kernel.charge_call()
        task.scheduler.set_priority(task.thread, level)


BUILTINS: Final = [Builtin("now", "The time, in cycles.", lambda task: task.scheduler.now())]
