# compiled
"""The instructions that loops, conditions and calls in expressions are lowered to."""

from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.runtime.code import Expr, Instruction
from emu.runtime.frame import Procedure, new_frame
from emu.runtime.task import Task


@final
class Jump(Instruction):
    def __init__(self) -> None:
        super().__init__()
        self.to: i64 = 0

    def run(self, task: Task) -> None:
        task.frame.pc = self.to


class PartOfStep(Instruction):
    """It costs nothing, but its accesses and failures are put down to its step's line."""

    def __init__(self, step_line: i64) -> None:
        super().__init__()
        self.step_line: Final = step_line


@final
class Assign(PartOfStep):
    def __init__(self, step_line: i64, target: Expr, value: Expr) -> None:
        super().__init__(step_line)
        self.target: Final = target
        self.value: Final = value

    def run(self, task: Task) -> None:
        task.log.line = self.step_line
        self.target.assign(task, self.value.value(task))


@final
class Skip(Instruction):
    """Pass over the next `count` instructions if the condition's truth is `when`."""

    def __init__(self, condition: Expr, when: bool, count: i64) -> None:
        super().__init__()
        self.condition: Final = condition
        self.when: Final = when
        self.count: Final = count

    def run(self, task: Task) -> None:
        if (self.condition.number(task) != 0) == self.when:
            task.frame.pc += self.count


@final
class CallInto(Instruction):
    """A call in an expression. It is a step of its own, and leaves its result in a temporary."""

    def __init__(self, line: i64, procedure: Procedure, arguments: list[Expr], into: Expr) -> None:
        super().__init__()
        self.name = "call"
        self.line = line
        self.result = into
        self.procedure: Final = procedure
        self.arguments: Final = vec[Expr](arguments)

    def run(self, task: Task) -> None:
        enter(task, self.procedure, self.arguments)


def enter(task: Task, procedure: Procedure, arguments: vec[Expr]) -> None:
    """Work out the arguments in the caller's frame, and push the procedure's."""
    frame = new_frame(procedure)
    for i in range(len(arguments)):
        frame.slots[i] = arguments[i].value(task)
    task.push(frame)


@final
class DropTemporaries(Instruction):
    """What a step's calls returned is held until the step is over, and no longer."""

    def __init__(self, slots: list[int]) -> None:
        super().__init__()
        self.slots: Final = slots

    def run(self, task: Task) -> None:
        task.clear(self.slots)


class LoopFoot(PartOfStep):
    """It follows a loop's body, and jumps back to `top` if there is to be another round."""

    def __init__(self, step_line: i64) -> None:
        super().__init__(step_line)
        self.top: i64 = 0


@final
class WhileTrue(LoopFoot):
    def __init__(self, step_line: i64, condition: Expr) -> None:
        super().__init__(step_line)
        self.condition: Final = condition

    def run(self, task: Task) -> None:
        task.log.line = self.step_line
        if self.condition.number(task) != 0:
            task.frame.pc = self.top


@final
class NextInRange(LoopFoot):
    """The range is in three slots from `state`: its next number, its end, and its stride."""

    def __init__(self, step_line: i64, state: i64, counter: Expr | None) -> None:
        super().__init__(step_line)
        self.state: Final = state
        self.counter: Final = counter

    def start(self, task: Task, first: int, end: int, stride: int) -> None:
        slots = task.frame.slots
        slots[self.state], slots[self.state + 1], slots[self.state + 2] = first, end, stride

    def run(self, task: Task) -> None:
        task.log.line = self.step_line
        frame = task.frame
        slots = frame.slots
        boxed = slots[self.state]
        n = cast(int, boxed)
        end, stride = cast(int, slots[self.state + 1]), cast(int, slots[self.state + 2])
        if n < end if stride > 0 else n > end:
            if self.counter is not None:
                self.counter.assign(task, boxed)
            slots[self.state] = n + stride
            frame.pc = self.top


@final
class CountRound(PartOfStep):
    """Give `counter` the number in the slot `state`, and add one to that."""

    def __init__(self, step_line: i64, state: i64, counter: Expr) -> None:
        super().__init__(step_line)
        self.state: Final = state
        self.counter: Final = counter

    def run(self, task: Task) -> None:
        task.log.line = self.step_line
        slots = task.frame.slots
        boxed = slots[self.state]
        slots[self.state] = cast(int, boxed) + 1
        self.counter.assign(task, boxed)
