# compiled
"""The states of threads, as the rest of the kernel changes them: blocking, waking and timers."""

from collections.abc import Callable
from functools import partial
from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import IDLE, IO_WAIT, KERNEL
from emu.base.rng import Rng
from emu.config.schema import Config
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
from emu.vm.hardware.mmu import Mmu
from emu.vm.memory import VirtualMemory

PAGE_IN: Final = Wait("a page to be read")
_TIME: Final = Wait("a timer")


@final
class Scheduler:
    def __init__(self, config: Config, vm: VirtualMemory, seed: int) -> None:
        self.log: Final = vm.log
        self.swap = vm.pager.swap
        self.call_cycles: i64 = config.kernel.call_cycles
        policy: SchedulingPolicy = config.kernel.scheduler.create(config, Rng(seed, "scheduler"))
        self.policy = policy
        self.ready: Final[ReadyQueue] = policy.own_queue() or RankedQueue(policy)
        self.timers: Final = TimerQueue()
        self.burst_ends: dict[str, list[int]] | None = None  # a rehearsal collects them
        self.n_waking: i64 = 0  # idle cores that have been interrupted, and have yet to choose
        self.reprioritised = vm.log.channel("thread.priority")
        self.changed = False  # who should run may have, since the cores last looked
        self.stopped = False
        self.cores: Final = [_new_core(mmu, len(vm.mmus)) for mmu in vm.mmus]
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
        if wait is not PAGE_IN:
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

    # What the dispatcher and the simulation ask for.

    def enter(self, core: Core) -> None:
        """What happens next is this core's doing."""
        self.core = core
        self.log.clock = core.clock
        self.log.thread = core.current.name
        self.log.line = core.current.line

    def idle_until(self, core: Core, time: i64) -> None:
        """Charge the null thread, as waiting for I/O while swap is busy."""
        clock = core.clock
        time = max(time, clock.now)
        clock.now -= core.idled
        core.idled = 0
        if time > clock.now:
            counters = clock.counters
            clock.counters = core.null.counters
            clock.spend(IO_WAIT, max(min(self.swap.busy_until, time) - clock.now, 0))
            clock.spend(IDLE, time - clock.now)
            clock.counters = counters

    # Mechanics.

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
            self.wake_idle_core()
        self._reconsider()

    def _leave_queue(self, thread: Thread) -> None:
        self.ready.remove(thread)
        thread.waited += max(self.now() - thread.since, 0)

    def wake_idle_core(self) -> None:
        for core in self.cores:
            if core.idle:
                core.idle = False
                core.null.state = READY
                self.n_waking += 1
                self.idle_until(core, self.now())
                return

    def _end_burst(self, thread: Thread) -> None:
        if self.burst_ends is not None:
            self.burst_ends.setdefault(thread.name, []).append(thread.work_done())

    def _reconsider(self) -> None:
        """Make every core stop at its next boundary, to see who should run."""
        self.changed = True
        self.core.clock.stop_by(self.core.clock.now)


def _new_core(mmu: Mmu, n_cores: int) -> Core:
    clock = mmu.clock
    null = Thread("kernel/null" if n_cores == 1 else f"kernel/null.{clock.core}", 0)
    core = null.core = Core(clock, mmu, null)
    null.state = RUNNING
    clock.counters = null.counters
    return core
