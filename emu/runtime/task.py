# compiled
"""The interpreter. Guest calls are frames on a list, so guest recursion is never the host's."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import COMPUTE, Clock
from emu.base.codes import code_name
from emu.base.errors import GuestError, Panic, cpu_fault, script_fault
from emu.base.host import poll
from emu.base.rng import Rng
from emu.kernel import exits
from emu.kernel.kernel import Kernel
from emu.kernel.process import UserThread
from emu.kernel.thread import Activity, Body
from emu.kernel.user_heap import UserHeap
from emu.runtime.code import Instruction, Procedure
from emu.runtime.leave import Leave
from emu.runtime.shared import Globals, Session
from emu.vm.backlog import WRITE

MAX_CALL_DEPTH: Final = 1_000_000
_NO_STEP: Final = Instruction()


@final
class Frame:
    def __init__(self, procedure: Procedure, slots: list[object], caller: "Frame | None") -> None:
        self.procedure = procedure
        self.code = procedure.code
        self.slots = slots
        self.caller = caller
        self.pc: i64 = 0
        self.step = _NO_STEP  # the latest to have begun
        self.activity: Activity | None = None  # the rest of that step


@final
class Task(Body):
    """One user thread's progress through its steps."""

    def __init__(self, user: UserThread, procedure: Procedure, replica: int) -> None:
        kernel: Kernel = user.kernel
        self.user = user
        self.kernel = kernel
        self.scheduler = kernel.scheduler
        self.log = kernel.log
        self.thread = user.thread
        self.backlog = user.thread.backlog
        self.space = user.process.space
        self.session: Session = kernel.attached(Session)
        self.globals: Globals = user.process.attached(Globals)
        self.rng = Rng(kernel.seed, f"thread/{user.name}/{self.session.lives(user.name)}")
        self.replica = replica
        self.heap: UserHeap | None = user.heap
        self.stack_base: int = user.stack_base
        self.stack_pointer: int = user.stack_top  # 0 in a flat process, which has no stack
        self.depth: i64 = 0
        self.frame = Frame(procedure, procedure.initial.copy(), None)
        self.returned: object = 0  # by the call that an activity made
        self.thrown: Leave | None = None  # to be raised in the top frame's activity
        self.doom: Panic | None = None
        self.alive = True

    def advance(self, clock: Clock) -> None:
        if self.doom is not None:
            self.fault(self.doom)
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
            self.doom = panic  # it strikes once the accesses that led to it have been made

    def _next_step(self, frame: Frame, clock: Clock) -> None:
        step = frame.code[frame.pc]
        if step.line:
            self.log.line = step.line
            session = self.session
            if session.n_steps == session.next_check and not self._within_limit():
                return
            session.n_steps += 1
            clock.spend(COMPUTE, session.step_cycles)
        frame.pc += 1
        frame.step = step
        step.run(self)
        if step.status is not None and frame.activity is None:
            step.status.assign(self, 0)

    def _within_limit(self) -> bool:
        poll()
        session = self.session
        if session.n_steps == session.step_limit:
            self.kernel.stop_at_limit(f"the limit of {session.step_limit:,} steps (limits.steps)")
            return False
        session.plan_check()
        return True

    def begin(self, activity: Activity) -> None:
        """Go on with the current step as an activity. What it returns is the step's result."""
        self.frame.activity = activity
        self._resume(self.frame, activity)

    def _resume(self, frame: Frame, activity: Activity) -> None:
        step, thrown = frame.step, self.thrown
        self.log.line = step.line
        self.thrown = None
        frame.activity = None  # for good, if it ends or raises
        try:
            if thrown is None:
                next(activity)
            else:
                activity.throw(thrown)
            frame.activity = activity
        except StopIteration as stop:
            step.keep(self, 0 if stop.value is None else stop.value)
            if step.status is not None:
                step.status.assign(self, 0)

    def push(self, procedure: Procedure, slots: list[object]) -> None:
        """Enter a procedure. `slots` is a copy of its `initial`, with the arguments filled in."""
        if self.depth == MAX_CALL_DEPTH:
            raise cpu_fault(f"calls are nested over {MAX_CALL_DEPTH:,} deep")
        if self.stack_pointer:
            self.stack_pointer -= procedure.frame_bytes
            if self.stack_pointer < self.stack_base:
                size = self.user.stack_top - self.stack_base
                raise cpu_fault(
                    f"stack overflow: call {self.depth + 1:,}, to {procedure.name}, "
                    f"does not fit the stack of {size:,} bytes"
                )
            self.backlog.access(self.stack_pointer, 4, WRITE)
        self.depth += 1
        self.frame = Frame(procedure, slots, self.frame)

    def finish(self, value: object) -> None:
        """Return from the top frame, which is not the thread's own."""
        caller = self._pop()
        self.log.line = caller.step.line
        if caller.activity is None:
            caller.step.keep(self, value)
        else:
            self.returned = value

    def _pop(self) -> Frame:
        frame = self.frame
        assert frame.caller is not None
        if self.stack_pointer:
            self.stack_pointer += frame.procedure.frame_bytes
        self.depth -= 1
        self.frame = frame.caller
        return frame.caller

    def _fail(self, error: GuestError) -> None:
        step = self.frame.step
        if isinstance(error, Leave):
            self._unwind(error)
        elif step.status is None:
            self._unwind(Leave(error.code, error.cause, step.name, step.line))
        else:
            step.keep(self, 0)
            step.status.assign(self, error.code)

    def _unwind(self, leave: Leave) -> None:
        while self.frame.activity is None and self.frame.caller is not None:
            self._pop()
        if self.frame.activity is not None:
            self.thrown = leave
            return
        self.log.line = leave.line
        cause = f"`{leave.step}` left with {code_name(leave.code)} outside any trap: {leave.cause}"
        self.doom = Panic("USER", 175, cause)

    def current_heap(self) -> UserHeap:
        if self.heap is None:
            raise script_fault("a flat process has no heap")
        return self.heap

    def exit(self, reason: int) -> None:
        self.kernel.lifecycle.end_thread(self.user, exits.killed(reason))

    def fault(self, panic: Panic) -> None:
        self.kernel.lifecycle.end_thread(self.user, exits.panicked(panic))

    def abandon(self) -> None:
        self.alive = False
