# compiled
"""The states of threads, and switching cores between them. A policy decides; this acts."""

from collections.abc import Callable
from functools import partial
from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import END_OF_TIME, IDLE, IO_WAIT, KERNEL, SWITCH, Clock
from emu.base.rng import Rng
from emu.config.schema import Config
from emu.kernel.model import MemoryModel
from emu.kernel.sched.jitter import Jitter
from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.queues import WaitQueue
from emu.kernel.sched.ranked import RankedQueue
from emu.kernel.sched.ready import ReadyQueue
from emu.kernel.sched.thread import (
    BLOCKED,
    DEAD,
    NEVER,
    READY,
    RUNNING,
    SUSPENDED,
    YIELDING,
    Core,
    Thread,
    Wait,
)
from emu.kernel.sched.timers import Timer, TimerQueue
from emu.vm.memory import VirtualMemory
from emu.vm.mmu import Mmu

_PAGE_IN: Final = Wait("a page to be read")
_TIME: Final = Wait("a timer")
_LEFT_BECAUSE: Final = ("blocked", "preempted", "preempted", "yielded", "suspended", "exited")


@final
class Scheduler:
    def __init__(self, config: Config, vm: VirtualMemory, model: MemoryModel, seed: int) -> None:
        self.log: Final = vm.log
        self.swap = vm.pager.swap
        self.model = model
        self.switch_cycles: i64 = config.kernel.switch_cycles
        self.call_cycles: i64 = config.kernel.call_cycles
        self.steps_are_free: bool = config.cpu.step_cycles == 0
        self.jitter = Jitter(config.kernel.jitter, seed) if config.kernel.jitter else None
        policy: SchedulingPolicy = config.kernel.scheduler.create(config, Rng(seed, "scheduler"))
        self.policy = policy
        self.ready: Final[ReadyQueue] = policy.own_queue() or RankedQueue(policy)
        self.timers: Final = TimerQueue()
        self.awaits_outside: Callable[[], bool] = bool  # keeps a run with nothing to do going
        self.burst_ends: dict[str, list[int]] | None = None  # a rehearsal collects them
        self.n_waking: i64 = 0  # idle cores that have been interrupted, and have yet to choose
        self.n_switches: i64 = 0
        self.switched = vm.log.channel("sched.switch")
        self.reprioritised = vm.log.channel("thread.priority")
        self.changed = False  # who should run may have, since the cores last looked
        self.stopped = False
        self.cores: Final = [_new_core(config, vm, index) for index in range(config.cpu.cores)]
        self.core = self.cores[0]  # the one that is acting now
        self.enter(self.core)

    # What the rest of the kernel asks for.

    def now(self) -> i64:
        return self.core.clock.now

    def charge_call(self) -> None:
        self.core.clock.spend(KERNEL, self.call_cycles)

    def admit(self, thread: Thread) -> None:
        """Take on a new thread, which is blocked until it is woken."""
        thread.since = self.now()
        self.ready.start_afresh(thread)

    def block(self, thread: Thread, wait: Wait) -> None:
        """Block the running thread. It stops at its next boundary."""
        thread.state = BLOCKED
        thread.wait = wait
        thread.since = thread.blocked_at = self.now()
        self.ready.start_afresh(thread)
        if wait is not _PAGE_IN:
            self._end_burst(thread)
        self._reconsider()

    def wait_in(self, thread: Thread, queue: WaitQueue) -> None:
        queue.waiters.add(thread)
        self.block(thread, queue)

    def sleep_until(self, thread: Thread, time: i64, wait: Wait = _TIME) -> None:
        self.block(thread, wait)
        self.set_alarm(thread, time)

    def set_alarm(self, thread: Thread, time: i64) -> None:
        """End a blocked thread's wait at this time, if nothing has before."""
        thread.alarm = self.at(time, partial(self.wake, thread))

    def wake(self, thread: Thread) -> None:
        """End a thread's wait. Nothing happens to one that is not waiting."""
        if thread.state != BLOCKED:
            return
        wait, alarm = thread.wait, thread.alarm
        thread.wait = None
        thread.alarm = None
        if wait is not None:
            wait.withdraw(thread)
        if alarm is not None:
            self.cancel(alarm)
        self._make_ready(thread)

    def rotate(self, thread: Thread) -> None:
        """End a running thread's turn."""
        if thread.state == RUNNING:
            thread.state = YIELDING
            self._reconsider()

    def set_priority(self, thread: Thread, priority: i64) -> None:
        old, follows = thread.priority, self.ready.follows_priority
        if priority == old:
            return
        if follows and thread.state == READY:
            self._leave_queue(thread)
            thread.priority = priority
            self._make_ready(thread)
            return
        thread.priority = priority
        if thread.wait is not None:
            thread.wait.reorder(thread, old)
        if follows:
            self.rotate(thread)

    def hurry(self, thread: Thread) -> None:
        """Make a thread urgent, because it is exiting."""
        if thread is self.core.current:  # one that is killed would have done more
            self._end_burst(thread)
        requeued = thread.state == READY and not self.ready.follows_priority
        if requeued:
            self._leave_queue(thread)
        thread.urgent = True
        if requeued:
            self._make_ready(thread)
        self._reconsider()

    def suspend(self, thread: Thread) -> None:
        """Counted. A thread that is waiting goes on waiting, and is suspended when woken."""
        thread.suspensions += 1
        if thread.state == READY:
            self._leave_queue(thread)
        if READY <= thread.state <= YIELDING:
            thread.state = SUSPENDED
            thread.since = max(thread.since, self.now())
            self._reconsider()
        wait = thread.wait or thread.offered
        if wait is not None:
            wait.recheck()

    def resume(self, thread: Thread) -> None:
        if thread.suspensions > 0:
            thread.suspensions -= 1
            if thread.state == SUSPENDED:
                self._make_ready(thread)
            elif thread.wait is not None:
                thread.wait.recheck()

    def retire(self, thread: Thread) -> None:
        """The running thread has done its last work."""
        thread.state = DEAD
        thread.completion = self.now()
        self._reconsider()

    def at(self, time: i64, action: Callable[[], object], keeps_alive: bool = True) -> Timer:
        """Call `action` in an interrupt on core 0."""
        self.core.clock.stop_by(time)
        return self.timers.add(time, action, keeps_alive)

    def cancel(self, timer: Timer) -> None:
        self.timers.cancel(timer)

    def stop(self) -> None:
        self.stopped = True
        self._reconsider()

    # What the simulation asks for.

    def enter(self, core: Core) -> None:
        """What happens next is this core's doing."""
        self.core = core
        self.log.clock = core.clock
        self.log.thread = core.current.name
        self.log.line = core.current.line

    def interrupt(self, time: i64) -> None:
        """What happens next is an interrupt on core 0."""
        core = self.cores[0]
        if core.idle and time > core.clock.now:
            core.idled += time - core.clock.now
            core.clock.now = time
        self.enter(core)
        self.log.line = 0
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
            self.sleep_until(thread, stalled_until, _PAGE_IN)
        if thread.state != RUNNING and thread.state != YIELDING:
            self._switch(core)
            return False
        if thread.not_before > now:  # another core has woken it, in a call that is not over yet
            clock.spend(KERNEL, thread.not_before - now)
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
        if self.timers.n_keeping_alive == 0 and all(c.idle or c is core for c in self.cores):
            self.stopped = self.stopped or not self.awaits_outside()
        return self.stopped

    def idle_until(self, core: Core, time: i64) -> None:
        """Charge the null thread, as waiting for I/O while swap is busy."""
        clock = core.clock
        time = max(time, clock.now)
        clock.now -= core.idled
        core.idled = 0
        if time > clock.now:
            account = clock.account
            clock.account = core.null.account
            clock.spend(IO_WAIT, max(min(self.swap.busy_until, time) - clock.now, 0))
            clock.spend(IDLE, time - clock.now)
            clock.account = account

    # Switching.

    def _rival(self, core: Core) -> Thread | None:
        """The best ready thread, unless an idle core is about to choose or it is early for this."""
        if self.ready.count == 0 or self.n_waking > 0:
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
        thread.line = self.log.line
        thread.ran(now, clock.now)
        core.may_go_on = clock.now == now and not self.changed
        return True

    def _idle_or_switch(self, core: Core) -> None:
        self.changed = True
        if core.null.state == READY:
            core.null.state = RUNNING
            self.n_waking -= 1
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
        self.changed = True
        core.may_go_on = False
        if new is old:
            old.state = RUNNING
            core.jitter_at = END_OF_TIME
            return
        because = _LEFT_BECAUSE[old.state]
        if old is not core.null and (old.state == RUNNING or old.state == YIELDING):
            old.state = READY
            old.since = clock.now
            self._wake_idle_core()
        old.core = None
        old.not_before = max(old.not_before, clock.now)
        if new is not core.null and new.not_before > clock.now:
            if old is not core.null:
                self._hand_over(core, core.null, because)  # a core that is ahead made it ready
                core.null.core = None
                because = _LEFT_BECAUSE[READY]
            self.idle_until(core, new.not_before)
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
        core.clock.account = new.account
        new.core = core
        new.state = RUNNING
        self.enter(core)
        self.n_switches += 1
        if self.switched.note():
            fields = {"from": old.name, "to": new.name, "priority": new.priority, "reason": because}
            if old.wait is not None:
                fields["waits_for"] = old.wait.describe()
            self.switched.write(fields)

    def _make_ready(self, thread: Thread) -> None:
        thread.not_before = max(thread.not_before, self.now())
        if thread.suspensions > 0:
            thread.state = SUSPENDED
        elif thread.core is not None:
            thread.state = YIELDING
        else:
            thread.state = READY
            thread.since = thread.not_before
            if thread.arrival == NEVER:
                thread.arrival = thread.since
            self.ready.add(thread)
            self._wake_idle_core()
        self._reconsider()

    def _leave_queue(self, thread: Thread) -> None:
        self.ready.remove(thread)
        thread.waited += max(self.now() - thread.since, 0)

    def _wake_idle_core(self) -> None:
        for core in self.cores:
            if core.idle:
                core.idle = False
                core.null.state = READY
                self.n_waking += 1
                self.idle_until(core, self.now())
                return

    def _tick(self, now: i64) -> bool:
        if now < self.ready.next_tick:
            return False
        self.ready.tick(now, [core.current for core in self.cores if core.current is not core.null])
        self.changed = True
        return True

    def _end_burst(self, thread: Thread) -> None:
        if self.burst_ends is not None:
            self.burst_ends.setdefault(thread.name, []).append(thread.work_done())

    def _reconsider(self) -> None:
        """Make every core stop at its next boundary, to see who should run."""
        self.changed = True
        self.core.clock.stop_by(self.core.clock.now)


def _new_core(config: Config, vm: VirtualMemory, index: int) -> Core:
    clock = Clock(index)
    null = Thread("kernel/null" if config.cpu.cores == 1 else f"kernel/null.{index}", 0)
    core = null.core = Core(clock, Mmu(config, vm, clock), null)
    null.state = RUNNING
    clock.account = null.account
    return core
