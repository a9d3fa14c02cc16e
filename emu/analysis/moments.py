"""The machine just after chosen events of a finished run, which is run again to see it.

A step or an access is atomic, and may log several events. The last of them is shown when the step
is over, which is where a paused run would stand. Each of the others is shown as it is logged,
unless it is logged ahead of its effect: then it is shown with the next event that is not.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

from emu.base.blame import blaming
from emu.base.errors import Enough
from emu.base.events import Record, Subscription
from emu.kernel.kernel import Kernel
from emu.kernel.process.exits import PENDING, Exit
from emu.kernel.process.process import Process, UserThread
from emu.runs import api
from emu.runs.history import History
from emu.runs.machine import Machine
from emu.runs.plan import Plan
from emu.runs.state import checked_parts, describe
from emu.runs.state.window import MOST_ROWS

Look = Callable[[Kernel, Record], Record]  # describes the machine, given the latest event

# The ends of their kinds. An allocator that commits or decommits is in the middle of its work.
_AHEAD_OF_EFFECT = (
    *("access", "page.evict", "page.writeback", "page.hide", "page.unmap", "page.protect"),
    *("page.split", ".shootdown", ".flush", ".invalidate", "thread.create", "thread.exit"),
    *("thread.priority", "chunk.commit", "chunk.decommit"),
)


def show(
    run: api.Run = "latest",
    at: int | None = None,
    parts: str | Iterable[str] = (),
    rows: int = MOST_ROWS,
    near: int | None = None,
) -> Record:
    """What `emu show --json` prints: the machine just after the event numbered `at`.

    By default, it is just before the last thread ends, or at the end if some thread never does.
    A table of more than `rows` rows keeps those around the address `near`, or the event's.
    """
    state = moment(api.history_of(run), at, parts, rows, near)
    del state["event"]
    return state


def moment(
    history: History, at: int | None, parts: str | Iterable[str], rows: int, near: int | None
) -> Record:
    """`show`, with the `event` too, which is None without `at`."""
    chosen = checked_parts(parts, rows)
    if at is not None:
        history.check_seq(at, "--at")

    def look(kernel: Kernel, event: Record) -> Record:
        focus = event if near is None else event | {"address": hex(near), "physical": hex(near)}
        return describe(kernel, chosen, rows, focus)

    if at is None:
        return _before_the_end(history.plan(), look) | {"event": None}
    found: list[Record] = []
    watch(history.plan(), range(at, at + 1), look, found.append)
    return found[0]


def watch(
    plan: Plan, seqs: range, look: Look, take: Callable[[Record], object], kinds: str = "*"
) -> None:
    """Give `take` the state after each of these events, with its `event`. It may raise Enough."""
    with suppress(Enough), blaming(plan.plugins.foreign):
        _Watcher(plan, seqs, look, take, kinds).run()


class _Watcher:
    def __init__(
        self, plan: Plan, seqs: range, look: Look, take: Callable[[Record], object], kinds: str
    ) -> None:
        self.seqs, self.look, self.take = seqs, look, take
        subscription = Subscription(self._notice, [kinds])
        subscription.first_seq = seqs.start
        self.machine = Machine(plan, [subscription])
        self.waiting: list[Record] = []  # events whose state is still to be given
        self.as_logged: Record | None = None  # that state, if the one event was not ahead

    def run(self) -> None:
        self.machine.start()
        while self.machine.advance():
            self.as_logged = None
            self._give()
        self.machine.finish()
        self._give()

    def _notice(self, event: Record) -> None:
        is_ahead = event["event"].endswith(_AHEAD_OF_EFFECT)
        if self.as_logged is not None or not is_ahead:
            self._give()
        if event["seq"] in self.seqs:
            self.waiting.append(event)
            self.as_logged = None if is_ahead else self.look(self.machine.kernel, event)
            self.machine.kernel.simulation.pause()

    def _give(self) -> None:
        waiting, self.waiting = self.waiting, []
        for event in waiting:
            state = self.as_logged or self.look(self.machine.kernel, event)
            self.take(state | {"seq": event["seq"], "cycle": event["cycle"], "event": event})
            if event["seq"] == self.seqs[-1]:
                raise Enough
        self.as_logged = None


def _before_the_end(plan: Plan, look: Look) -> Record:
    machine = Machine(plan)
    kernel, state = machine.kernel, Record()
    ending: Process | None = None  # whose last threads the state was taken before

    def living() -> Iterable[UserThread]:
        processes = kernel.lifecycle.processes.values()
        return (
            user for each in processes for user in each.threads.values() if user.exit is PENDING
        )

    def before_end(user: UserThread, exit: Exit) -> None:
        nonlocal state, ending
        process = user.process
        takes_process = process.exit is not PENDING or user.is_critical(exit)
        if process is ending and process.exit is not PENDING:
            return
        if all(each is user or (takes_process and each.process is process) for each in living()):
            state, ending = look(kernel, {"thread": user.name}), process

    kernel.lifecycle.before_end = before_end
    machine.start()
    machine.advance()
    with blaming(plan.plugins.foreign):
        return state if state and not any(living()) else look(kernel, {})
