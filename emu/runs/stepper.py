"""A run that can be paused, looked at, and taken on. Pausing changes nothing in it."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from emu.base.clock import END_OF_TIME
from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record, Subscription
from emu.kernel.ipc.sync import Semaphore
from emu.runs import event_file, forwarding
from emu.runs.folder import RunFolder
from emu.runs.machine import Machine
from emu.runs.places import claim
from emu.runs.plan import Plan
from emu.runs.result import Result
from emu.runs.state import checked_parts, describe
from emu.runs.state.window import MOST_ROWS
from emu.runs.storing import stored_run
from emu.runtime.shared import RunState

if TYPE_CHECKING:
    from simpy import Environment
    from structlog.typing import FilteringBoundLogger as Logger


class PausedRun:
    """What `emu.start` gives. It is true until the run has ended, so `while run.step():` works.

    A run pauses only between steps and accesses, so it may be a few events past the one asked for.
    """

    def __init__(self, plan: Plan, out: Path | None, log: str, logger: "Logger | None") -> None:
        event_file.globs(log)
        self.event: Record | None = None  # the one that the run last paused for
        self._kinds: set[str] = set()
        self._watch = Subscription(self._notice, ["*"])
        self._watch.first_seq = END_OF_TIME
        self._files = ExitStack()
        self._path = claim(plan.name, out) if out else None
        others = [self._watch, *forwarding.subscriptions(logger, log, case=plan.request.case)]
        if self._path is None:
            self._machine = Machine(plan, others)
        else:
            self._machine = self._files.enter_context(stored_run(plan, self._path, log, others))
        self._kernel = self._machine.kernel
        self._result: Result | None = None
        self._machine.start()
        self.ended = False

    def __bool__(self) -> bool:
        return not self.ended

    def __repr__(self) -> str:
        where = "ended" if self.ended else "paused"
        return f"<{self._machine.plan.name}: {where} at cycle {self.cycle:,}>"

    @property
    def env(self) -> "Environment":
        """The run's SimPy environment, to which you can add processes. Its time is in cycles."""
        env: Environment = self._kernel.simulation.env
        return env

    @property
    def cycle(self) -> int:
        return int(self._kernel.scheduler.now())

    def step(self) -> Self:
        """Go on to the next event."""
        return self.until(event="*")

    def until(
        self, event: str | None = None, cycle: int | None = None, line: int | None = None
    ) -> Self:
        """Go on to whichever comes first of those given, or else to the end.

        That is just after an `event` of this kind (or `GLOB,GLOB`), before anything that begins at
        `cycle` or later, or before a thread takes a step on this `line` of the scenario.
        """
        kinds = event_file.kinds_in(event_file.globs(event, "event")) if event else set()
        if not self.ended:
            self.event, self._kinds = None, kinds
            self._watch.first_seq = 0 if kinds else END_OF_TIME
            self._kernel.attached(RunState).break_line = line or 0
            if cycle is not None:
                self._kernel.simulation.pause_at(max(cycle, 0))
            with self._files as files:  # they stay open, unless the run raises
                self.ended = not self._machine.advance()
                self._files = files.pop_all()
        return self

    def state(self, parts: str | Iterable[str] = (), rows: int = MOST_ROWS) -> Record:
        """The machine as it is now, in the shape that `emu show --json` prints."""
        return describe(self._kernel, checked_parts(parts, rows), rows)

    def signal(self, semaphore: str, n: int = 1) -> None:
        """Signal one of the scenario's `semaphores`, as a device's interrupt would."""
        known: dict[str, Any] = self._kernel.lifecycle.declared
        found = known.get(semaphore)
        if not isinstance(found, Semaphore):
            names = self._machine.plan.images[0].semaphores
            problem = "no process has started yet" if semaphore in names else ""
            raise InputError(Place("signal"), problem or unknown("semaphore", semaphore, names))
        found.signal(n)

    def finish(self) -> Result:
        """Run to the end, and give the result."""
        if self._result is None:
            plan = self._machine.plan
            self._machine.log.unsubscribe(self._watch)
            self._kernel.attached(RunState).break_line = 0
            with self._files:
                summary = self._machine.finish()
            source = RunFolder(self._path, plan.request.plugins) if self._path else plan
            self._result, self.ended = Result(summary, source), True
        return self._result

    def _notice(self, event: Record) -> None:
        if event["event"] in self._kinds:
            self.event, self._watch.first_seq = event, END_OF_TIME
            self._kernel.simulation.pause()
