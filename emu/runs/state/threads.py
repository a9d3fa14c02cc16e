"""The ready queue, and each thread: what it waits for, its calls and its cleanup stack."""

from emu.base.events import Record
from emu.kernel.kernel import Kernel
from emu.kernel.sched.thread import BLOCKED, DEAD, READY, RUNNING, SUSPENDED, YIELDING, Thread
from emu.runs.state.variables import calls_of, in_frame, tasks_of
from emu.runs.state.window import Window
from emu.runtime.code import number_of
from emu.runtime.task import Task
from emu.userlib.cleanup import CleanupItem, Cleanups

_STATES = {
    BLOCKED: "blocked",
    READY: "ready",
    RUNNING: "running",
    YIELDING: "running",
    SUSPENDED: "suspended",
}


def threads(kernel: Kernel, window: Window) -> Record:
    """Threads that have ended are left out, and so are the null threads."""
    scheduler, processes = kernel.scheduler, kernel.lifecycle.processes.values()
    tasks = {task.thread: task for process in processes for task in tasks_of(process)}
    cores = {core.current: number for number, core in enumerate(scheduler.cores)}
    nulls = [core.null for core in scheduler.cores]
    living = [each for each in kernel.threads() if each.state != DEAD and each not in nulls]
    middle = next((i for i, each in enumerate(living) if each.name == window.thread), 0)
    rows = [
        _thread(thread, cores.get(thread), kernel) | _task(tasks.get(thread), window)
        for thread in window.cut("threads", living, middle)
    ]
    ready = window.cut("ready", scheduler.ready.threads())
    return {"threads": rows, "ready": [thread.name for thread in ready]}


def _thread(thread: Thread, core: int | None, kernel: Kernel) -> Record:
    state = _STATES[thread.state]
    line = (thread.name == kernel.log.thread and kernel.log.line) or thread.line
    return {
        "name": thread.name,
        "state": state,
        "core": core if state == "running" else None,
        "priority": thread.priority,
        "line": line or None,
        "waits_for": thread.wait.describe() if thread.wait and state != "running" else None,
        "since": None if state == "running" else thread.since,
    }


def _task(task: Task | None, window: Window) -> Record:
    if task is None:
        return {"calls": [], "variables": {}, "cleanup": []}
    calls = calls_of(task)[1:]
    own = window.cut("variables", list(in_frame(task.frame)))
    stack = task.cleanups.latest if isinstance(task.cleanups, Cleanups) else None
    slots = stack.slots if stack else []
    names = {
        number_of(value): name for name, value in in_frame(task.frame) if not isinstance(value, int)
    }
    cleanup = [
        _item(slot, names) if isinstance(slot, CleanupItem) else {"item": "trap", "line": slot.line}
        for slot in window.cut("cleanup", slots, len(slots))
    ]
    return {
        "calls": [each.procedure.name for each in window.cut("calls", calls, len(calls))],
        "variables": {name: _value(value) for name, value in own},
        "cleanup": cleanup,
    }


def _value(value: object) -> int | str:
    """A pointer, reference or handle is in hexadecimal."""
    return value if isinstance(value, int) and abs(value) < 1 << 53 else hex(number_of(value))


def _item(item: CleanupItem, names: dict[int, str]) -> Record:
    number = number_of(item.value)
    return {"item": item.kind, "line": item.line, "value": hex(number), "name": names.get(number)}
