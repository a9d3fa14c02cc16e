# compiled
"""The interpreter. Guest calls are frames on a list, so guest recursion is never the host's."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import COMPUTE, Clock
from emu.base.errors import GuestError, Panic, cpu_fault, script_fault
from emu.base.host import poll
from emu.base.rng import Rng
from emu.heap.origin import Origin
from emu.heap.registry import HeapRegistry
from emu.kernel.kernel import Kernel, kernel_of
from emu.kernel.memory.user_heap import UserHeap
from emu.kernel.process import exits
from emu.kernel.process.process import UserThread
from emu.kernel.sched.thread import Activity, Body
from emu.runtime.code import drop, hold, number_of
from emu.runtime.frame import Procedure, StackFrame, new_frame
from emu.runtime.leave import Leave, Unwinding
from emu.runtime.shared import Globals, RunState, Tasks

MAX_CALL_DEPTH: Final = 2_000_000
_STEPS_BETWEEN_REVIEWS: Final = 4096  # a multiple of those between checks


@final
class Task(Body):
    """One user thread's progress through its steps."""

    def __init__(self, user: UserThread, procedure: Procedure, replica: int) -> None:
        kernel: Kernel = kernel_of(user.process)
        self.user = user
        self.kernel = kernel
        self.heaps: Final[HeapRegistry] = kernel.heaps
        self.scheduler: Final = kernel.scheduler
        self.log: Final = kernel.log
        self.thread: Final = user.thread
        self.backlog: Final = user.thread.backlog
        self.space: Final = user.process.space
        self.run_state: Final[RunState] = kernel.attached(RunState)
        self.globals: Final[Globals] = user.process.attached(Globals)
        self.siblings: Tasks = user.process.attached(Tasks)
        self.rng = Rng(kernel.seed, f"thread/{user.name}/{self.run_state.incarnation(user.name)}")
        self.replica = replica
        self.heap: UserHeap | None = user.heap
        self.stack_base: int = user.stack_base
        self.stack_pointer: int = user.stack_top  # 0 in a flat process, which has no stack
        self.depth: i64 = 0
        self.frame = StackFrame(procedure)
        self.pins: list[object] = []  # values that activities hold; roots, as variables are
        self.result: object = None  # of the activity that has just ended
        self.returned = 0  # by the call that an activity made
        self.thrown: Unwinding | None = None  # to be raised in the top frame's activity
        self.pending_panic: Panic | None = None
        self.alive = True
        self.paused_at: i64 = -1  # how many steps the run had taken
        # Hooks for the layers above.
        self.before_unwinding: Callable[[Task, Leave], Activity] | None = None
        self.before_exit: Callable[[Task], Activity] | None = None
        self.when_paid: Callable[[], object] | None = None  # called once, before the next step
        self.explain: Callable[[Panic], Panic] | None = None  # adds advice to a panic
        self.cleanups: object = None
        self.collector: object = None  # the one that serves `collector_for`
        self.collector_for: UserHeap | None = None
        self.siblings.enrol(self)

    def advance(self, clock: Clock) -> None:
        """Take steps until the horizon, or until one leaves a cost in the backlog."""
        if self.when_paid is not None:
            action, self.when_paid = self.when_paid, None
            action()
        if self.pending_panic is not None:
            self.fault(self.pending_panic)
            return
        try:
            while self.alive and clock.now < clock.horizon and not self.backlog.pending:
                frame = self.frame
                if frame.activity is None:
                    self._next_step(frame, clock)
                else:
                    self._resume(frame, frame.activity)
        except GuestError as error:
            self._fail(error)
        except Panic as panic:
            self.pending_panic = panic  # it strikes once the accesses that led to it have been made

    def advance_if_free(self, clock: Clock) -> bool:
        frame = self.frame
        if frame.activity is not None or self.when_paid or self.pending_panic:
            return False
        if frame.code[frame.pc].line and self.run_state.step_cycles:
            return False
        try:
            self._next_step(frame, clock)
        except GuestError as error:
            self._fail(error)
        except Panic as panic:
            self.pending_panic = panic
        return True

    def _next_step(self, frame: StackFrame, clock: Clock) -> None:  # inline
        step = frame.code[frame.pc]
        if step.line:
            self.log.line = step.line
            if step.line == self.run_state.break_line and self._pauses():
                return
            if not self.count_step(clock):
                return
        frame.pc += 1
        frame.step = step
        step.run(self)
        if step.status is not None and frame.activity is None:
            step.status.assign(self, 0)

    def _pauses(self) -> bool:
        """Pause the run before a step on the breakpoint's line, unless it just has for this one."""
        if self.paused_at == self.run_state.n_steps:
            return False
        self.paused_at = self.run_state.n_steps
        self.kernel.simulation.pause()
        return True

    def count_step(self, clock: Clock) -> bool:  # inline
        """Charge for a step. False if that would pass the limit, which stops the run."""
        run_state = self.run_state
        if run_state.n_steps == run_state.next_check and not self._within_limit():
            return False
        run_state.n_steps += 1
        clock.spend(COMPUTE, run_state.step_cycles)
        return True

    def _within_limit(self) -> bool:
        poll()
        run_state = self.run_state
        if run_state.n_steps == run_state.step_limit:
            self.kernel.stop_at_limit(f"the limit of {run_state.step_limit:,} steps (limits.steps)")
            return False
        if run_state.n_steps % _STEPS_BETWEEN_REVIEWS == 0:
            self.kernel.review()
        run_state.plan_check()
        if run_state.before_step is not None:
            run_state.before_step(self)
        return True

    def begin(self, activity: Activity) -> None:
        """Go on with the current step as an activity. What it returns is the step's result."""
        self._resume(self.frame, self._keeping_result(activity))

    def begin_later(self, activity: Activity) -> None:
        """The same, but it starts only when the thread next advances."""
        self.frame.activity = self._keeping_result(activity)

    def _keeping_result(self, activity: Activity) -> Activity:
        """Speed: catching StopIteration would cost more than most activities do."""
        self.result = yield from activity

    def _resume(self, frame: StackFrame, activity: Activity) -> None:
        step, thrown = frame.step, self.thrown
        if step.line:
            self.log.line = step.line
        self.thrown = None
        frame.activity = None  # for good, if it ends or raises
        if _goes_on(activity, thrown):
            frame.activity = activity
        elif self.alive:
            result, self.result = self.result, None
            self.deliver(frame, 0 if result is None else result)
            if step.status is not None:
                step.status.assign(self, 0)

    def deliver(self, frame: StackFrame, result: object) -> None:
        """Give a result to the top frame's step. If nothing keeps it, it is lost there."""
        if frame.step.result is not None:
            frame.step.result.assign(self, result)
        else:
            hold(self, result)
            drop(self, result)

    # Calls.

    def push(self, frame: StackFrame) -> None:
        """Enter a procedure, whose arguments are in the new frame."""
        procedure = frame.procedure
        if self.depth == MAX_CALL_DEPTH:
            raise cpu_fault(f"calls are nested over {MAX_CALL_DEPTH:,} deep")
        if self.stack_pointer:
            self.grow_stack(procedure.frame_bytes, procedure.name)
            self.backlog.write(self.stack_pointer, 4)
        self.depth += 1
        frame.caller, self.frame = self.frame, frame
        for i in range(i64(len(procedure.arguments))):
            hold(self, frame.slots[i])

    def grow_stack(self, n_bytes: int, user: str) -> None:
        """Panics if the stack is full. `user` names what wanted the room."""
        if self.stack_pointer - n_bytes < self.stack_base:
            size = self.user.stack_top - self.stack_base
            raise cpu_fault(
                f"stack overflow: {user}, {self.depth + 1:,} calls deep, "
                f"does not fit the stack of {size:,} bytes"
            )
        self.stack_pointer -= n_bytes

    def call(self, procedure: Procedure, arguments: list[object]) -> Activity:
        """Call a procedure from an activity, and give what it returns as a number."""
        frame = new_frame(procedure)
        for i, argument in enumerate(arguments):
            frame.slots[i] = argument
        self.push(frame)
        yield
        return self.returned

    def finish(self, value: object) -> None:
        """Return from the top frame. From the thread's own, that ends it."""
        if self.frame.guards:
            self.begin(self._finish_guarded(value))
            return
        if self.frame.caller is None:
            self.exit(number_of(value))
            return
        hold(self, value)
        frame = self.frame
        caller = self._pop()
        frame.recycle()
        if caller.step.line:
            self.log.line = caller.step.line
        if caller.activity is None:
            caller.step.keep(self, value)
        else:
            self.returned = number_of(value)
        drop(self, value)

    def return_at_end(self, value: object) -> None:
        """Jump to the procedure's end, leaving the value to return in its last variable."""
        frame = self.frame
        earlier, frame.slots[-1] = frame.slots[-1], value
        hold(self, value)
        drop(self, earlier)
        frame.pc = len(frame.code) - 1

    def resume_at(self, pc: i64) -> None:
        """Go on in the top frame after a catch, which cancels any return that was under way."""
        self.frame.pc = pc
        self.clear(self.frame.procedure.temporaries)

    def clear(self, slots: list[int]) -> None:
        """Set these variables of the top frame to null."""
        values = self.frame.slots
        for slot in slots:
            value = values[slot]
            values[slot] = 0
            drop(self, value)

    def _finish_guarded(self, value: object) -> Activity:
        self.return_at_end(value)
        guards = self.frame.guards
        while guards:
            yield from guards.pop().close(self) or ()

    def _pop(self) -> StackFrame:
        frame = self.frame
        assert frame.caller is not None
        self._release(frame)
        if self.stack_pointer:
            self.stack_pointer += frame.procedure.frame_bytes
        self.depth -= 1
        self.frame = frame.caller
        return frame.caller

    def _release(self, frame: StackFrame) -> None:  # inline
        for value in frame.slots:
            drop(self, value)
        if frame.storage is not None:
            frame.storage.release(self)

    def pin(self, value: object) -> None:
        """Keep a value alive while only an activity has it, until `unpin`."""
        self.pins.append(value)
        hold(self, value)

    def unpin(self, value: object) -> None:
        for i in range(len(self.pins) - 1, -1, -1):
            if self.pins[i] is value:
                self.pins.pop(i)
                break
        drop(self, value)

    def then_unpin(self, activity: Activity, value: object) -> Activity:
        """Do an activity, and unpin a value once it has ended or failed."""
        try:
            yield from activity
        except GuestError:
            self.unpin(value)
            raise
        self.unpin(value)

    def origin(self, class_name: str = "") -> Origin:
        """For a cell that the current step allocates."""
        return Origin(self.thread.name, self.log.line, self.frame.call_site(), class_name)

    # Failure.

    def _fail(self, error: GuestError) -> None:
        step = self.frame.step
        if isinstance(error, Unwinding):
            self._unwind(error)
        elif step.status is None:
            self._unwind(Leave(error.code, error.cause, step.name, self.log.line))
        else:
            try:
                step.keep(self, 0)
                step.status.assign(self, error.code)
            except Panic as panic:
                self.pending_panic = panic

    def _unwind(self, failure: Unwinding) -> None:
        """Pop frames until one has an activity or a guard, which then decides."""
        if failure.seq == 0:
            kind = "leave" if isinstance(failure, Leave) else "throw"
            fields = {"code": failure.code, "step": failure.step, "why": failure.cause}
            failure.seq = self.log.emit(kind, fields)
            if isinstance(failure, Leave) and self.before_unwinding is not None:
                self.begin_later(self.before_unwinding(self, failure))
                return
        self.log.line = failure.line
        while self.frame.activity is None and not self.frame.guards:
            if self.frame.caller is None:
                self.pending_panic = failure.uncaught()
                return
            self._pop()
        frame = self.frame
        if frame.activity is not None:
            self.thrown = failure
        elif frame.guards:
            guard = frame.guards.pop()
            frame.step = guard.step
            self.begin_later(guard.unwind(self, failure))

    # The end.

    def exit(self, reason: int) -> None:
        """End the thread, after the `atexit` handlers if it is its process's last."""
        record = exits.killed(reason)
        if self.before_exit is not None or (self.siblings.at_exit and self._is_last(record)):
            self.begin(self._exit_in_order(record))
        else:
            self.kernel.lifecycle.end_thread(self.user, record)

    def _is_last(self, record: exits.Exit) -> bool:
        """Whether its process ends with it."""
        return len(self.siblings.living) == 1 or self.user.is_critical(record)

    def _exit_in_order(self, record: exits.Exit) -> Activity:
        handlers = self.siblings.at_exit
        if handlers and self._is_last(record):
            for other in list(self.siblings.living):
                if other is not self:
                    self.kernel.lifecycle.cut_short(other.user, record)
            while handlers:
                name, handler = handlers.pop()
                self.log.emit("atexit.run", {"handler": name})
                yield from handler(self)
        last, self.before_exit = self.before_exit, None
        if last is not None:
            yield from last(self)
        yield
        self.kernel.lifecycle.end_thread(self.user, record)

    def fault(self, panic: Panic) -> None:
        if self.explain is not None:
            panic = self.explain(panic)
        self.kernel.lifecycle.end_thread(self.user, exits.panicked(panic))

    def abandon(self) -> None:
        self.alive = False
        if self._is_last(self.user.exit) or self.user.process.exit is not exits.PENDING:
            self.siblings.die()
        del self.siblings.living[self]
        line = self.log.line
        if self.scheduler.core.current is not self.thread:
            self.log.line = self.thread.line
        frame: StackFrame | None = self.frame
        while frame is not None:
            self._release(frame)
            frame = frame.caller
        while self.pins:
            drop(self, self.pins.pop())
        self.log.line = line

    def current_heap(self) -> UserHeap:
        """Panics if the thread has none, or has closed it."""
        if self.heap is None:
            raise script_fault(f"a {self.user.process.image.layout} process has no heap")
        if self.heap.access_count == 0:
            raise cpu_fault(f"heap {self.heap.heap.name} has been closed")
        return self.heap


def _goes_on(activity: Activity, thrown: Unwinding | None) -> bool:
    """Run an activity to its next `yield`. False if it ends instead."""
    if thrown is None:
        for _ in activity:
            return True
        return False
    try:
        activity.throw(thrown)
    except StopIteration:
        return False
    return True
