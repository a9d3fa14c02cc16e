# compiled
"""Switch each core between threads. The ready queue decides who runs; this acts, and pays."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import END_OF_TIME, SWITCH
from emu.config.schema import Config
from emu.kernel.model import MemoryModel
from emu.kernel.sched.jitter import Jitter
from emu.kernel.sched.scheduler import PAGE_IN, Scheduler
from emu.kernel.sched.thread import NEVER, READY, RUNNING, YIELDING, Core, Thread

_LEFT_BECAUSE: Final = ("blocked", "preempted", "preempted", "yielded", "suspended", "exited")


@final
class Dispatcher:
    def __init__(self, config: Config, scheduler: Scheduler, model: MemoryModel, seed: int) -> None:
        self.scheduler: Final = scheduler
        self.ready: Final = scheduler.ready
        self.cores: Final = scheduler.cores
        self.model = model
        self.switch_cycles: i64 = config.kernel.switch_cycles
        self.steps_are_free: bool = config.cpu.step_cycles == 0
        self.jitter = Jitter(config.kernel.jitter, seed) if config.kernel.jitter else None
        self.awaits_outside: Callable[[], bool] = bool  # keeps a run with nothing to do going
        self.switched = scheduler.log.channel("sched.switch")
        self.n_switches: i64 = 0

    def interrupt(self, time: i64) -> None:
        """What happens next is an interrupt on core 0."""
        core = self.cores[0]
        if core.idle and time > core.clock.now:
            core.idled += time - core.clock.now
            core.clock.now = time
        self.scheduler.enter(core)
        self.scheduler.log.line = 0
        self._tick(time)

    def dispatch(self, core: Core) -> bool:
        """True if the core's thread may run now. Otherwise the core has taken some other action."""
        thread, clock, now = core.current, core.clock, core.clock.now
        if thread is core.null:
            self._idle_or_switch(core)
            return False
        if self._tick(now):
            return False
        rival = self._rival(core)
        stalled_until = thread.backlog.stalled_until
        if thread.state == RUNNING and rival is not None and stalled_until > now:
            self.scheduler.sleep_until(thread, stalled_until, PAGE_IN)
        if thread.state != RUNNING and thread.state != YIELDING:
            self._switch(core)
            return False
        return self._keeps_core(core, thread, rival) and clock.now == now

    def review_at(self, core: Core) -> i64:
        """When `dispatch` could next answer differently, if nothing changes."""
        ready, thread, now = self.ready, core.current, core.clock.now
        time = min(core.jitter_at, ready.next_tick)
        if ready.is_timed(thread):
            time = min(time, now + max(thread.slice_left, 1))
        if ready.count > 0 and len(self.cores) > 1 and ready.first().not_before > now:
            time = min(time, ready.first().not_before)
        return time

    def would_wait_for_page(self, core: Core) -> bool:
        """Whether the core's thread might give up the core while its page is read."""
        return self.ready.count > 0 and core.current.backlog.stalled_until > core.clock.now

    def stop_if_finished(self, core: Core) -> bool:
        """`core` has nothing to run."""
        if self.scheduler.timers.n_keeping_alive == 0 and all(
            c.idle or c is core for c in self.cores
        ):
            self.scheduler.stopped = self.scheduler.stopped or not self.awaits_outside()
        return self.scheduler.stopped

    def _rival(self, core: Core) -> Thread | None:
        """The best ready thread, unless an idle core is about to choose or it is early for this."""
        if self.ready.count == 0 or self.scheduler.n_waking > 0:
            return None
        first = self.ready.first()
        return first if first.not_before <= core.clock.now else None

    def _keeps_core(self, core: Core, thread: Thread, rival: Thread | None) -> bool:
        ready, jitter = self.ready, self.jitter
        over = thread.state == YIELDING or (thread.slice_left <= 0 and ready.is_timed(thread))
        gives_way = ready.gives_way(thread, rival, over)
        if gives_way and (over or self.steps_are_free) and self._goes_on_for_free(core, thread):
            return False
        if jitter is not None:
            has_peer = rival is not None and ready.is_peer(thread, rival)
            if jitter.strikes(core, self.cores, has_peer):
                gives_way = over = True
        if not gives_way:
            thread.state = RUNNING
            return True
        ready.put_back(thread, over)
        self._switch(core)
        return False

    def _goes_on_for_free(self, core: Core, thread: Thread) -> bool:
        """A thread whose work ends as it is preempted must not wait a whole round to say so."""
        clock, now = core.clock, core.clock.now
        if not core.may_go_on or thread.state != RUNNING or not thread.owes_nothing(now):
            return False
        thread.backlog.pending = False
        clock.horizon = now + 1
        if not thread.body.advance_if_free(clock):
            return False
        thread.line = self.scheduler.log.line
        thread.ran(now, clock.now)
        core.may_go_on = clock.now == now and not self.scheduler.changed
        return True

    def _idle_or_switch(self, core: Core) -> None:
        self.scheduler.changed = True
        if core.null.state == READY:
            core.null.state = RUNNING
            self.scheduler.n_waking -= 1
        if self.ready.count > 0:
            self._switch(core)
        elif not self.stop_if_finished(core):
            core.idle = True

    def _switch(self, core: Core) -> None:
        old, new, clock = core.current, core.null, core.clock
        if self.ready.count > 0:
            new = self.ready.take(old, None if self.jitter is None else self.jitter.rng)
        elif self.stop_if_finished(core):
            return
        self.scheduler.changed = True
        core.may_go_on = False
        if new is old:
            old.state = RUNNING
            core.jitter_at = END_OF_TIME
            return
        because = _LEFT_BECAUSE[old.state]
        if old is not core.null and (old.state == RUNNING or old.state == YIELDING):
            old.state = READY
            old.since = clock.now
            self.scheduler.wake_idle_core()
        old.core = None
        old.not_before = max(old.not_before, clock.now)
        if new is not core.null and new.not_before > clock.now:
            if old is not core.null:
                self._hand_over(core, core.null, because)  # a core that is ahead made it ready
                core.null.core = None
                because = _LEFT_BECAUSE[READY]
            self.scheduler.idle_until(core, new.not_before)
        self._hand_over(core, new, because)
        clock.spend(SWITCH, self.switch_cycles)
        if new.space is not None and new.space is not core.space:
            if core.space is not None:
                self.model.change_space(core.mmu, core.space, new.space)
            core.space = new.space

    def _hand_over(self, core: Core, new: Thread, because: str) -> None:
        old, now = core.current, core.clock.now
        if new.state == READY:
            new.waited += now - new.since
        if new.first_run == NEVER:
            new.first_run = now
        core.current = new
        core.jitter_at = END_OF_TIME
        core.clock.counters = new.counters
        new.core = core
        new.state = RUNNING
        self.scheduler.enter(core)
        self.n_switches += 1
        if self.switched.note():
            fields = {"from": old.name, "to": new.name, "priority": new.priority, "reason": because}
            if old.wait is not None:
                fields["waits_for"] = old.wait.describe()
            self.switched.write(fields)

    def _tick(self, now: i64) -> bool:
        if now < self.ready.next_tick:
            return False
        self.ready.tick(now, [core.current for core in self.cores if core.current is not core.null])
        self.scheduler.changed = True
        return True
