# compiled
"""Simulated time: whose turn it is to act, how far it may run ahead, and the bridge to SimPy.

A core's work is a series of atomic actions: a step, an access, a switch, or paying one owed cycle.
In the *lockstep* run, actions take effect in the order of the times at which they begin. At one
time, SimPy's events go first, then timers, and then the cores in order. Every run equals that one.

For speed, a core runs ahead until its *horizon*, when someone else is due to act. And a core whose
thread only owes cycles or waits for a page *coasts*: no one can observe that work, so the core is
not due until the work ends, and pays for it whenever the others catch it up.

With a `cpu.quantum` above 1, times are rounded down to its multiples before they are compared.
"""

from collections.abc import Callable, Generator
from math import ceil
from typing import Any, Final, final

import simpy
from mypy_extensions import i64

from emu.base.clock import END_OF_TIME, IO_WAIT
from emu.base.errors import Panic
from emu.base.host import poll
from emu.config.schema import Config
from emu.kernel.sched.dispatcher import Dispatcher
from emu.kernel.sched.thread import DEAD, Core, Faulted, Thread


@final
class Simulation:
    """`needs_waking` says whether a run with nothing left to do has a thread that is stuck."""

    def __init__(
        self, config: Config, dispatcher: Dispatcher, needs_waking: Callable[[], bool]
    ) -> None:
        self.env: Final[Any] = simpy.Environment()
        scheduler = dispatcher.scheduler
        self.dispatcher: Final = dispatcher
        self.scheduler: Final = scheduler
        self.cores: Final = scheduler.cores
        self.timers: Final = scheduler.timers
        self.needs_waking = needs_waking
        # Jitter would change little if cores could run further ahead than it holds them up.
        quantum = min(config.cpu.quantum, config.kernel.jitter or config.cpu.quantum)
        self.quantum: Final[i64] = quantum if config.cpu.cores > 1 else 1
        self.runs_ahead = True  # tests clear it, to make the lockstep run one action at a time
        self.time: i64 = 0  # SimPy's, which the cores are ahead of
        self.outside_at: i64 = END_OF_TIME  # the next SimPy event that is not the kernel's
        self.pause_cycle: i64 = END_OF_TIME
        self.pause_asked = False
        self.paused = False
        self.n_turns: i64 = 0
        self.n_idle_events: i64 = 0  # SimPy's, in a row, while all threads wait
        self.most_idle_events: i64 = 1_000_000  # after so many, the threads are deadlocked
        self.sleepers: Final[dict[Thread, Any]] = {}  # the event that resumes each one's process
        dispatcher.awaits_outside = self._awaits_outside
        self.started = False

    def advance(self) -> bool:
        """Run until the end, or a pause. True for a pause, which changes nothing in the run.

        During a pause, `env.now` is its time, and the kernel may be called as by a timer's action.
        """
        if not self.started:
            self.started = True
            self.env.process(self._life(self.cores[0].null, boots=True))
        self.paused = False
        step, scheduler = self.env.step, self.scheduler
        while not scheduler.stopped and not self.paused:
            step()
        self.pause_asked, self.pause_cycle = False, END_OF_TIME
        return not scheduler.stopped

    def pause(self) -> None:
        """Pause at the next boundary between steps or accesses. An event sink may ask."""
        self.pause_asked = True
        self.scheduler.core.clock.stop_by(0)

    def pause_at(self, cycle: int) -> None:
        """Pause before anything that begins at this cycle or later, unless a pause comes first."""
        self.pause_cycle = min(cycle, END_OF_TIME)
        self.scheduler.core.clock.stop_by(self._round_up(self.pause_cycle))

    def finish(self) -> i64:
        """Bring every core to the time at which the run ended, and return that."""
        end = max([core.clock.now for core in self.cores])
        for core in self.cores:
            self._coast(core, end)
            self.scheduler.idle_until(core, end)
        self.scheduler.enter(self.cores[0])
        return end

    # SimPy.

    def _life(self, thread: Thread, boots: bool) -> Generator[Any, None, None]:
        """A thread's SimPy process, which is resumed when the thread is given a core.

        Busy cores interleave too finely to afford a SimPy event each time, so the process that was
        resumed last takes the other cores' turns too.
        """
        scheduler = self.scheduler
        interrupted = boots
        while not scheduler.stopped:
            if interrupted:
                while self.env.peek() <= self.time:
                    yield self.env.timeout(0)
                self._take_interrupt()
                if self.paused:
                    yield self.env.timeout(0)
                    continue
            successor = self._run_cores()
            interrupted = successor is None
            if successor is None:
                yield self.env.timeout(self._prepare_interrupt())
            elif successor is not thread:
                self._resume(successor)
                if thread.state == DEAD:
                    return
                event = self.sleepers[thread] = self.env.event()
                yield event

    def _resume(self, thread: Thread) -> None:
        event = self.sleepers.pop(thread, None)
        if event is None:
            self.env.process(self._life(thread, boots=False))
        else:
            event.succeed()

    def _prepare_interrupt(self) -> int:
        """Bring the cores to the next event or pause, for it to act on core 0. Gives the delay."""
        scheduler, before = self.scheduler, self.time
        if scheduler.stopped:
            return 0
        time, first = self._next_event(), self._first_due()
        if self.pause_asked:
            time = min(time, scheduler.core.clock.now)
        reached = self._round_up(time)
        if first is not None:
            time = min(time, self._round_down(first.due))
            reached = min(reached, self._round_down(first.due))
        for core in self.cores:
            self._coast(core, min(reached, core.due))
        self.time = max(time, before)
        self.dispatcher.interrupt(self.time)
        return int(self.time - before)

    def _take_interrupt(self) -> None:
        """SimPy's events up to now have happened. Pause, or else fire the timers that are due."""
        scheduler = self.scheduler
        self.outside_at = ceil(min(self.env.peek(), int(END_OF_TIME)))
        if self.pause_asked or self.time >= self.pause_cycle:
            self.paused = True
            return
        while not scheduler.stopped and not self.pause_asked and self.timers.next_at <= self.time:
            timer = self.timers.take(self.time)
            if timer is not None:
                timer.action()

    def _awaits_outside(self) -> bool:
        """With nothing else to do, the run goes on only if a SimPy event may yet wake a thread."""
        if self.outside_at == END_OF_TIME or self.n_idle_events >= self.most_idle_events:
            return False
        self.n_idle_events += 1
        return self.needs_waking()

    def _next_event(self) -> i64:
        return min(self.timers.next_at, min(self.outside_at, self.pause_cycle))

    # The cores.

    def _run_cores(self) -> Thread | None:
        """Take turns until a thread gets a core, and give it; or None, at an event or a pause."""
        scheduler = self.scheduler
        while not scheduler.stopped:
            core = self._first_due()
            if core is None:
                self.dispatcher.stop_if_finished(self.cores[0])
                return None
            if self.pause_asked or self._next_event() <= self._round_down(core.due):
                return None
            if core.resumed is not core.current:
                core.resumed = core.current
                self.n_idle_events = 0
                return core.current
            self.n_turns += 1
            if self.n_turns & 4095 == 0:
                poll()
            self._take_turn(core)
        return None

    def _first_due(self) -> Core | None:
        """The busy core that acts next. After a change, each must look at its next boundary."""
        first: Core | None = None
        earliest: i64 = 2 * END_OF_TIME
        changed, self.scheduler.changed = self.scheduler.changed, False
        for core in self.cores:
            now = core.clock.now
            if changed or core.due <= now:
                core.due = now
            else:
                core.due = min(core.due, now + _unobservable(core))  # it may have been killed
            if not core.idle and self._round_down(core.due) < earliest:
                first, earliest = core, self._round_down(core.due)
        return first

    def _take_turn(self, core: Core) -> None:
        scheduler, clock, start = self.scheduler, core.clock, self._round_down(core.due)
        horizon, others_coast = self._round_up(self._next_event()), False
        for other in self.cores:
            if other is not core and not other.idle:
                behind: i64 = self.quantum if other.clock.core > clock.core else 0
                horizon = min(horizon, self._round_down(other.due) + behind)
                if other.clock.now < other.due:
                    self._coast(other, min(other.due, start + self.quantum - behind))
                    others_coast = True
        self._coast(core, core.due)
        scheduler.enter(core)
        if not self.dispatcher.dispatch(core):
            core.due = clock.now
            return
        review_at = self.dispatcher.review_at(core)
        clock.horizon = min(horizon, review_at) if self.runs_ahead else clock.now + 1
        self._run(core, start + self.quantum if others_coast else END_OF_TIME)
        core.due = clock.now
        if self.runs_ahead and not self.dispatcher.would_wait_for_page(core):
            core.due = min(review_at, clock.now + _unobservable(core))

    def _run(self, core: Core, steps_until: i64) -> None:
        """Run a thread to its horizon. A step may disturb a coasting core, which must be caught up
        first, so none begins at or after `steps_until`.
        """
        scheduler, clock, thread = self.scheduler, core.clock, core.current
        start, backlog = clock.now, thread.backlog
        core.mmu.translator.contended = scheduler.ready.count > 0
        while clock.now < clock.horizon:
            if not backlog.pending:
                clock.stop_by(steps_until)
                if clock.now < clock.horizon:
                    thread.body.advance(clock)
            elif backlog.total_cycles > 0:
                backlog.pay_cycles(clock)
            else:
                _pay_accesses(core, thread)
        thread.line = scheduler.log.line
        thread.ran(start, clock.now)
        core.may_go_on = not scheduler.changed

    def _coast(self, core: Core, time: i64) -> None:
        """Do a core's unobservable work, up to `time` at most."""
        clock, start = core.clock, core.clock.now
        if time > start and not core.idle:
            backlog = core.current.backlog
            clock.horizon = time
            backlog.pay_cycles(clock)
            if backlog.stalled_until > clock.now:
                clock.spend_some(IO_WAIT, backlog.stalled_until - clock.now)
            core.current.ran(start, clock.now)
            core.may_go_on = True

    def _round_down(self, time: i64) -> i64:
        if self.quantum == 1:
            return time
        return time - time % self.quantum

    def _round_up(self, time: i64) -> i64:
        return self._round_down(time + self.quantum - 1)


def _unobservable(core: Core) -> i64:
    """The cycles that must pass before a core's thread can do anything that another could see."""
    backlog = core.current.backlog
    return max(backlog.total_cycles, backlog.stalled_until - core.clock.now)


def _pay_accesses(core: Core, thread: Thread) -> None:
    if thread.space is None:
        thread.backlog.cancel()  # the kernel's own work makes no lookups
        return
    try:
        core.mmu.run(thread.backlog, thread.space)
    except Panic as panic:
        thread.backlog.cancel()
        thread.body = Faulted(thread, panic)
