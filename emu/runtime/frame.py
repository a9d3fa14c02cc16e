# compiled
"""A procedure, and a call of it in progress."""

from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from emu.heap.origin import CallSite
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Instruction
from emu.runtime.leave import Unwinding

if TYPE_CHECKING:
    from emu.runtime.task import Task

NO_STEP: Final = Instruction()
_MOST_SPARE: Final = 64


@mypyc_attr(allow_interpreted_subclasses=True)
class Guard:
    """Something that must act when control leaves its scope: a trap, or an automatic object."""

    def __init__(self, step: Instruction) -> None:
        self.step = step

    def close(self, task: "Task") -> Activity | None:
        """The scope has ended in the ordinary way. Gives the rest of the work, if it must wait."""
        return None

    def unwind(self, task: "Task", failure: Unwinding) -> Activity:
        """Raise the failure again; or catch it, by setting the frame's `pc` and returning."""
        yield from self.close(task) or ()
        raise failure


@mypyc_attr(allow_interpreted_subclasses=True)
class Storage:
    """The objects that live in a frame."""

    def release(self, task: "Task") -> None:
        """The frame has gone, and its variables have been dropped."""


@final
class Procedure:
    """A thread's own steps are one too. Its arguments are its first variables.

    Its last variable is hidden. It holds the result while the frame's guards are being closed.
    """

    def __init__(self, name: str, arguments: list[str]) -> None:
        self.name = name
        self.arguments = arguments
        self.code = vec[Instruction]()
        self.variables: list[str] = []
        self.initial = vec[object]()  # by variable
        self.temporaries: list[int] = []  # slots that hold what calls return, and the last
        self.frame_bytes: i64 = 0
        self.spare: StackFrame | None = None  # a frame to use again; more follow through `caller`
        self.n_spare: i64 = 0


@final
class StackFrame:
    """`slots` has the values of the variables."""

    def __init__(self, procedure: Procedure) -> None:
        self.procedure: Final = procedure
        self.code: Final = procedure.code
        self.slots: Final = procedure.initial[:]
        self.caller: StackFrame | None = None
        self.pc: i64 = 0
        self.step = NO_STEP  # the latest to have begun
        self.activity: Activity | None = None  # the rest of that step
        self.guards: list[Guard] | None = None  # innermost last
        self.storage: Storage | None = None
        self.site: CallSite | None = None

    def recycle(self) -> None:
        """Speed: keep a frame that has returned, with no guard or activity, for `new_frame`."""
        procedure, slots, initial = self.procedure, self.slots, self.procedure.initial
        if procedure.n_spare == _MOST_SPARE:
            return
        for i in range(len(slots)):
            slots[i] = initial[i]
        self.pc = 0
        self.step = NO_STEP
        self.storage = self.site = None
        self.caller, procedure.spare = procedure.spare, self
        procedure.n_spare += 1

    def add_guard(self, guard: Guard) -> None:
        if self.guards is None:
            self.guards = []
        self.guards.append(guard)

    def call_site(self) -> CallSite | None:
        """The chain of calls that led here. Each link is made once, when first asked for."""
        caller = self.caller
        if self.site is None and caller is not None:
            if caller.site is None:
                caller._link_outer_calls()
            self._link()
        return self.site

    def _link_outer_calls(self) -> None:
        unlinked: list[StackFrame] = []
        frame = self
        while frame.site is None and frame.caller is not None:
            unlinked.append(frame)
            frame = frame.caller
        for inner in reversed(unlinked):
            inner._link()

    def _link(self) -> None:
        assert self.caller is not None
        self.site = CallSite(self.procedure.name, self.caller.step.line, self.caller.site)


def new_frame(procedure: Procedure) -> StackFrame:  # inline
    """A frame with every variable at its first value. Speed: it may be a recycled one."""
    frame = procedure.spare
    if frame is None:
        return StackFrame(procedure)
    procedure.spare = frame.caller
    procedure.n_spare -= 1
    return frame
