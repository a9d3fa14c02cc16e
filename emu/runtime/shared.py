# compiled
"""What tasks share: with the whole run, and with the other threads of their process."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.clock import END_OF_TIME
from emu.base.events import Record
from emu.kernel.bounds import ACCESSES, HANDLERS, OPERATIONS
from emu.kernel.kernel import Kernel, kernel_of
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.meter import Meter

if TYPE_CHECKING:
    from emu.runtime.task import Task

MAX_OUTPUT_LINES: Final = 1_000_000
MAX_OUTPUT_CHARACTERS: Final = 100_000_000
_STEPS_BETWEEN_CHECKS: Final = 256


@final
class RunState:
    """What all the tasks of one run share: the count of steps, the output, and the limits."""

    def __init__(self, kernel: Kernel) -> None:
        self.step_cycles: i64 = kernel.config.cpu.step_cycles
        self.step_limit: i64 = kernel.config.limits.steps or END_OF_TIME
        self.n_steps: i64 = 0
        self.next_check: i64 = 0
        self.output: list[str] = []
        self.n_characters: i64 = 0  # in `output`
        self.escapes: dict[str, list[Record]] = {}  # escape analysis's decisions, by process
        self.incarnations: dict[str, int] = {}
        self.break_line: i64 = 0  # the run pauses before each step there
        self.before_step: Callable[[Task], object] | None = None  # is called at each check
        self.accesses = Meter(kernel, ACCESSES)
        self.operations = Meter(kernel, OPERATIONS)
        self.dead_fields: deque[vec[object]] = deque()  # of lately freed objects, oldest first
        self.n_dead_fields: i64 = 0

    def plan_check(self) -> None:
        """Choose the step at which the limit and Ctrl-C are next looked at."""
        stride = _STEPS_BETWEEN_CHECKS if self.before_step is None else 1
        self.next_check = min(self.n_steps + stride, self.step_limit)

    def add_output(self, kernel: Kernel, line: str) -> bool:
        """False if the line would pass a limit, which stops the run."""
        self.n_characters += len(line)
        if len(self.output) == MAX_OUTPUT_LINES:
            kernel.stop_at_limit(f"the limit of {MAX_OUTPUT_LINES:,} lines of output")
        elif self.n_characters > MAX_OUTPUT_CHARACTERS:
            kernel.stop_at_limit(f"the limit of {MAX_OUTPUT_CHARACTERS:,} characters of output")
        else:
            self.output.append(line)
            return True
        return False

    def incarnation(self, thread: str) -> int:
        """Count one more thread of this name, so that each gets random numbers of its own."""
        self.incarnations[thread] = self.incarnations.get(thread, 0) + 1
        return self.incarnations[thread]

    def metrics(self) -> dict[str, int]:
        return {"steps": self.n_steps}


@final
class Globals:
    """A word each, from the start of the data chunk. The host holds their full values."""

    def __init__(self, process: Process) -> None:
        self.values: Final = vec[object](process.image.globals.values())
        self.word_size: i64 = kernel_of(process).config.mmu.word_size
        self.address: int = 0 if process.data is None else process.data.base


@final
class Tasks:
    """A process's living tasks, and what happens when the process ends."""

    def __init__(self, process: Process) -> None:
        self.scheduler = kernel_of(process).scheduler
        self.bounds = kernel_of(process).bounds
        self.living: dict[Task, None] = {}
        self.stopped = False
        self.dying = False
        self.at_exit: list[tuple[str, Callable[[Task], Activity]]] = []
        self.at_death: list[Callable[[], object]] = []  # however it ends; its variables still hold

    def register(self, name: str, handler: "Callable[[Task], Activity]") -> None:
        """Have the last thread run a handler if it ends without a panic, before earlier ones."""
        self.at_exit.append((name, handler))
        self.scheduler.log.emit("atexit.register", {"handler": name})
        self.bounds.check(HANDLERS, len(self.at_exit))

    def enrol(self, task: "Task") -> None:
        self.living[task] = None
        if self.stopped:
            self.scheduler.suspend(task.thread)

    def die(self) -> None:
        """The process is ending: run `at_death`, newest first."""
        self.dying = True
        while self.at_death:
            self.at_death.pop()()

    def stop(self) -> None:
        """Stop the world: no task takes a step until `restart`, not even a new one."""
        self.stopped = True
        for task in self.living:
            self.scheduler.suspend(task.thread)

    def restart(self) -> None:
        self.stopped = False
        for task in self.living:
            self.scheduler.resume(task.thread)
