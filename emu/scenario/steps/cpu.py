# compiled
"""Using time, and giving it up."""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.clock import COMPUTE
from emu.base.errors import Panic, script_fault
from emu.base.scalars import Flag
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
        self.ticks: Ticks | None = None

    def run(self, task: Task) -> None:
        cycles = self.time.small(task)
        if cycles < 0:
            raise Panic("USER", 86, f"`{self.name}` was given {cycles} cycles")
        scheduler, ticks = task.scheduler, self.ticks
        scheduler.charge_call()
        if cycles == 0 and (ticks is None or not ticks.high_res):
            scheduler.rotate(task.thread)
        elif ticks is None:
            scheduler.sleep_until(task.thread, scheduler.now() + cycles)
        else:
            scheduler.sleep_until(task.thread, ticks.due(scheduler.now(), cycles))


@final
class Ticks:
    """Symbian's rounding of a wait, for a step that has the argument `high_res`."""

    def __init__(self, args: Args) -> None:
        config = args.unit.config
        self.high_res: bool = args.constant("high_res")
        period = config.kernel.high_res_tick if self.high_res else config.kernel.tick
        self.period: i64 = config.cycles(period)

    def due(self, now: i64, cycles: i64) -> i64:
        period = self.period
        if self.high_res:
            return (now // period + (cycles + period - 1) // period + 1) * period
        return (now + max(cycles, 1) + period - 1) // period * period


@final
class After(Sleep):
    syntax: ClassVar[Syntax] = Syntax(
        "after",
        "Symbian's User::After: blocks until the first system tick at least this far off.",
        (
            Sleep.syntax.args[0],
            Arg(
                "high_res",
                Flag(),
                "User::AfterHighRes: rounds up to `kernel.high_res_tick`, and waits for one more.",
                False,
            ),
        ),
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.ticks = Ticks(args)


@final
class Yield(Step):
    syntax: ClassVar[Syntax] = Syntax(
        "yield", "Goes behind the other ready threads of its priority."
    )

    def run(self, task: Task) -> None:
        task.scheduler.charge_call()
        task.scheduler.rotate(task.thread)


BUILTINS: Final = [Builtin("now", "The time, in cycles.", lambda task: task.scheduler.now())]
