# compiled
"""The preemptive 64-level scheduler, and the bridge between running ahead and SimPy.

A thread with a core runs ahead of SimPy's clock until its horizon: the next scheduled event, the
end of its slice, or anything that changes who could run. An interrupt is taken at the first
boundary between accesses or steps at or after its time. Among events at one time, timers go first,
in the order that they were set, and then the cores in order.
"""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any, Final, final

import simpy
from mypy_extensions import i64

from emu.base.clock import END_OF_TIME, IDLE, IO_WAIT, KERNEL, SWITCH, Clock
from emu.base.errors import Panic
from emu.config.schema import Config
from emu.kernel.model import MemoryModel
from emu.kernel.sched.jitter import Jitter
from emu.kernel.sched.queues import NOBODY, ThreadQueue, WaitQueue
from emu.kernel.sched.thread import (
    BLOCKED,
    DEAD,
    READY,
    RUNNING,
    SUSPENDED,
    YIELDING,
    Core,
    Thread,
    Timer,
    Wait,
)
from emu.kernel.sched.turn import Turn
from emu.vm.memory import VirtualMemory
from emu.vm.mmu import Mmu

_AFTER_TIMERS: Final = 2  # the SimPy priority of core 0's turns
_PAGE_IN: Final = Wait("a page to be read")
_TIME: Final = Wait("a timer")
_LEFT_BECAUSE: Final = ("blocked", "preempted", "preempted", "yielded", "suspended", "exited")


@final
class Scheduler:
    def __init__(self, config: Config, vm: VirtualMemory, model: MemoryModel, seed: int) -> None:
        self.env: Any = simpy.Environment()
        self.log = vm.log
        self.swap = vm.pager.swap
        self.model = model
        self.timeslice: i64 = config.cycles(config.kernel.timeslice)
        self.switch_cycles: i64 = config.kernel.switch_cycles
        # Jitter would change little if cores could run further ahead than it holds them up.
        quantum = min(config.cpu.quantum, config.kernel.jitter or config.cpu.quantum)
        self.quantum: i64 = quantum if config.cpu.cores > 1 else 0
        self.call_cycles: i64 = config.kernel.call_cycles
        self.jitter = Jitter(config.kernel.jitter, seed) if config.kernel.jitter else None
        self.runs_ahead = True  # tests clear it, to yield to SimPy at every boundary
        self.ready = ThreadQueue()
        self.next_event_at: i64 = END_OF_TIME
        self.n_timers: i64 = 0  # pending ones that keep the run alive
        self.n_waking: i64 = 0  # idle cores that have been interrupted, and have yet to choose
        self.n_switches: i64 = 0
        self.switched = vm.log.channel("sched.switch")
        self.reprioritised = vm.log.channel("thread.priority")
        self.stopped = False
        self.cores = [_new_core(config, vm, index) for index in range(config.cpu.cores)]
        self.core = self.cores[0]  # the one that is acting now
        for core in self.cores:
            self.admit(core.null)
            core.null.core = core
            core.null.state = RUNNING
            core.clock.account = core.null.account
        self._enter(self.core)

    # What the rest of the kernel asks for.

    def now(self) -> i64:
        return self.core.clock.now

    def charge_call(self) -> None:
        self.core.clock.spend(KERNEL, self.call_cycles)

    def admit(self, thread: Thread) -> None:
        """Start the SimPy process of a new thread, which is blocked until it is woken."""
        thread.slice_left = self.timeslice
        thread.turn = Turn(self.env)
        self.env.process(self._life(thread))

    def block(self, thread: Thread, wait: Wait) -> None:
        """Block the running thread. It stops at its next boundary."""
        thread.state = BLOCKED
        thread.wait = wait
        thread.slice_left = self.timeslice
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
        """Send a running thread to the tail of its level."""
        if thread.state == RUNNING:
            thread.state = YIELDING
            self._reconsider()

    def set_priority(self, thread: Thread, priority: i64) -> None:
        old = thread.priority
        if priority == old:
            return
        thread.priority = priority
        if thread.state == READY:
            self.ready.remove(thread, old)
            self._make_ready(thread)
        elif thread.wait is not None:
            thread.wait.reorder(thread, old)
        self.rotate(thread)

    def suspend(self, thread: Thread) -> None:
        """Counted. A thread that is waiting goes on waiting, and is suspended when woken."""
        thread.suspensions += 1
        if thread.state == READY:
            self.ready.remove(thread, thread.priority)
        if READY <= thread.state <= YIELDING:
            thread.state = SUSPENDED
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
        self._reconsider()

    def at(self, time: i64, action: Callable[[], object], keeps_alive: bool = True) -> Timer:
        """Call `action` in an interrupt on core 0."""
        timer = Timer(action, keeps_alive)
        self.n_timers += 1 if keeps_alive else 0
        self.env.timeout(max(int(time) - self.env.now, 0), timer).callbacks.append(self._fire)
        if time < self.next_event_at:
            self.next_event_at = time
        self.core.clock.stop_by(time + self.quantum)
        return timer

    def cancel(self, timer: Timer) -> None:
        if timer.pending and timer.keeps_alive:
            self.n_timers -= 1
        timer.pending = False

    def stop(self) -> None:
        self.stopped = True
        self._reconsider()

    def run(self) -> i64:
        """Run until stopped, or until nothing ever could run again. Returns the final time."""
        step = self.env.step
        while not self.stopped:
            step()
        end = max([core.clock.now for core in self.cores])
        for core in self.cores:
            self._idle_until(core, end)
        self._enter(self.cores[0])
        return end

    # The life of a thread.

    def _life(self, thread: Thread) -> Generator[Any, None, None]:
        while thread.state != DEAD or thread.core is not None:
            yield thread.turn
            thread.turn = Turn(self.env)
            core = thread.core
            assert core is not None
            self._take_turn(core, thread)

    def _take_turn(self, core: Core, thread: Thread) -> None:
        self._enter(core)
        self.next_event_at = min(self.env.peek(), END_OF_TIME)
        if thread is core.null:
            self._idle_or_switch(core)
            return
        while not self.stopped:
            if not self._keeps_core(core, thread):
                self._switch(core)
                return
            self._run_ahead(core, thread)
            if core.clock.now >= self.next_event_at or not self.runs_ahead:
                self._schedule_turn(core)
                return

    def _keeps_core(self, core: Core, thread: Thread) -> bool:
        """If not, the thread has been put wherever it belongs."""
        best = self._best_rival(core)
        stalled_until = thread.backlog.stalled_until
        if thread.state == RUNNING and best != NOBODY and stalled_until > core.clock.now:
            self.sleep_until(thread, stalled_until, _PAGE_IN)
        if thread.state != RUNNING and thread.state != YIELDING:
            return False
        to_tail = thread.state == YIELDING
        if thread.slice_left <= 0 and self.ready.head(thread.priority) is not None:
            to_tail = True
        jitter = self.jitter
        if jitter is not None and jitter.strikes(core, self.cores, best == thread.priority):
            to_tail = True
        if best < thread.priority or (best == thread.priority and not to_tail):
            thread.state = RUNNING
            return True
        if to_tail:
            thread.slice_left = self.timeslice
        self.ready.add(thread, not to_tail)
        return False

    def _best_rival(self, core: Core) -> i64:
        """The best ready level, unless an idle core is about to choose or it is early for this."""
        if self.quantum == 0:
            return self.ready.top if self.n_waking == 0 else NOBODY
        first = self.ready.first()
        if first is None or self.n_waking > 0 or first.not_before > core.clock.now:
            return NOBODY
        return first.priority

    def _run_ahead(self, core: Core, thread: Thread) -> None:
        clock, backlog = core.clock, thread.backlog
        start = clock.now
        clock.horizon = self.next_event_at + self.quantum if self.runs_ahead else start + 1
        if self.ready.top == thread.priority:
            clock.stop_by(start + max(thread.slice_left, 1))
        clock.stop_by(core.jitter_at)
        core.mmu.translator.contended = self.ready.top != NOBODY
        while clock.now < clock.horizon:
            if not backlog.pending:
                thread.body.advance(clock)
            elif backlog.total_cycles > 0:
                backlog.pay_cycles(clock)
            else:
                self._pay_accesses(core, thread)
        thread.line = self.log.line
        if thread.state != BLOCKED:
            thread.slice_left -= clock.now - start

    def _pay_accesses(self, core: Core, thread: Thread) -> None:
        if thread.space is None:
            thread.backlog.cancel()  # the kernel's own work makes no lookups
            return
        try:
            core.mmu.run(thread.backlog, thread.space)
        except Panic as panic:
            thread.body.fault(panic)

    def _idle_or_switch(self, core: Core) -> None:
        if core.null.state == READY:
            core.null.state = RUNNING
            self.n_waking -= 1
        if self.ready.top != NOBODY:
            self._switch(core)
        elif not self._stop_if_finished(core):
            core.idle = True

    def _switch(self, core: Core) -> None:
        old, new = core.current, self.ready.first() or core.null
        if new is core.null and self._stop_if_finished(core):
            return
        because = _LEFT_BECAUSE[old.state]
        if new is not core.null:
            if self.jitter is not None:
                new = self.ready.any_of_the_best(self.jitter.rng, old)
            self.ready.remove(new, new.priority)
        if old is not core.null and (old.state == RUNNING or old.state == YIELDING):
            old.state = READY
            self._wake_idle_core()
        old.core = None
        old.not_before = max(old.not_before, core.clock.now)
        if old is not core.null and new.not_before > core.clock.now:
            self._hand_over(core, core.null, because)  # a core that is ahead made it ready
            core.null.core = None
            because = _LEFT_BECAUSE[READY]
        self._idle_until(core, new.not_before)
        self._hand_over(core, new, because)
        core.clock.spend(SWITCH, self.switch_cycles)
        if new.space is not None and new.space is not core.space:
            if core.space is not None:
                self.model.change_space(core.mmu, core.space, new.space)
            core.space = new.space
        self._schedule_turn(core)

    def _hand_over(self, core: Core, new: Thread, because: str) -> None:
        old = core.current
        core.current = new
        core.jitter_at = END_OF_TIME
        core.clock.account = new.account
        new.core = core
        new.state = RUNNING
        self._enter(core)
        self.n_switches += 1
        if self.switched.note():
            self._describe_switch(old, new, because)

    def _describe_switch(self, old: Thread, new: Thread, because: str) -> None:
        fields = {"from": old.name, "to": new.name, "priority": new.priority, "reason": because}
        if old.wait is not None:
            fields["waits_for"] = old.wait.describe()
        self.switched.write(fields)

    # Mechanics.

    def _make_ready(self, thread: Thread) -> None:
        thread.not_before = max(thread.not_before, self.now())
        if thread.suspensions > 0:
            thread.state = SUSPENDED
        elif thread.core is not None:
            thread.state = YIELDING
        else:
            thread.state = READY
            head = self.ready.head(thread.priority)
            self.ready.add(thread)
            if head is not None and head.slice_left <= 0:  # it ran out alone, and was preempted
                head.slice_left = self.timeslice
                self.ready.remove(head, head.priority)
                self.ready.add(head)
            self._wake_idle_core()
        self._reconsider()

    def _wake_idle_core(self) -> None:
        for core in self.cores:
            if core.idle:
                core.idle = False
                core.null.state = READY
                self.n_waking += 1
                self._idle_until(core, self.now())
                self._schedule_turn(core)
                return

    def _idle_until(self, core: Core, time: i64) -> None:
        """Charge the null thread, as waiting for I/O while swap is busy."""
        clock = core.clock
        if time > clock.now:
            account = clock.account
            clock.account = core.null.account
            clock.spend(IO_WAIT, max(min(self.swap.busy_until, time) - clock.now, 0))
            clock.spend(IDLE, time - clock.now)
            clock.account = account

    def _fire(self, event: Any) -> None:
        timer: Timer = event.value
        if timer.pending:
            self.cancel(timer)
            core = self.cores[0]
            self._idle_until(core, self.env.now)
            self._enter(core)
            self.log.line = 0
            timer.action()
            if core.idle:
                self._stop_if_finished(core)

    def _stop_if_finished(self, core: Core) -> bool:
        if self.n_timers == 0 and all(other.idle or other is core for other in self.cores):
            self.stopped = True
        return self.stopped

    def _schedule_turn(self, core: Core) -> None:
        time = core.clock.now
        if time < self.next_event_at:
            self.next_event_at = time
        priority = _AFTER_TIMERS + core.clock.core
        self.env.schedule(core.current.turn, priority, max(int(time) - self.env.now, 0))

    def _enter(self, core: Core) -> None:
        self.core = core
        self.log.clock = core.clock
        self.log.thread = core.current.name
        self.log.line = core.current.line

    def _reconsider(self) -> None:
        """Make the acting core's thread stop at its next boundary, to see who should run."""
        self.core.clock.stop_by(self.core.clock.now)


def _new_core(config: Config, vm: VirtualMemory, index: int) -> Core:
    clock = Clock(index)
    name = "kernel/null" if config.cpu.cores == 1 else f"kernel/null.{index}"
    return Core(clock, Mmu(config, vm, clock), Thread(name, 0))
