"""The variables of a process, by the names that the scenario gave them."""

from collections.abc import Iterator

from emu.gc.collector import Collector
from emu.gc.registry import Collectors
from emu.kernel.process.process import Process
from emu.runtime.frame import StackFrame
from emu.runtime.shared import Globals, Tasks
from emu.runtime.task import Task


def tasks_of(process: Process) -> list[Task]:
    """Looking attaches nothing to the process, here or below."""
    tasks = process.attachments.get(Tasks)
    return list(tasks.living) if tasks else []


def collectors_of(process: Process) -> list[Collector]:
    """Once its last thread has been reaped, their memory is going."""
    found = process.attachments.get(Collectors)
    return [collector for _, collector in found.by_settings] if found and process.threads else []


def calls_of(task: Task) -> list[StackFrame]:
    """The thread's own steps first, and the innermost call last."""
    calls, frame = [task.frame], task.frame.caller
    while frame is not None:
        calls.append(frame)
        frame = frame.caller
    return calls[::-1]


def in_frame(frame: StackFrame) -> Iterator[tuple[str, object]]:
    procedure = frame.procedure
    for slot, (name, value) in enumerate(zip(procedure.variables, frame.slots, strict=False)):
        if name.isidentifier() and slot not in procedure.temporaries:
            yield name, value


def variables(process: Process) -> Iterator[tuple[str, object]]:
    """Globals, then each thread's. `n in walk` is a procedure's, and `n of worker` a thread's."""
    if shared := process.attachments.get(Globals):
        yield from zip(process.image.globals, shared.values, strict=True)
    tasks = tasks_of(process)
    for task in tasks:
        owner = f" of {task.thread.name.partition('/')[2]}" * (len(tasks) > 1)
        for frame in calls_of(task):
            inside = f" in {frame.procedure.name}" * (frame.caller is not None)
            for name, value in in_frame(frame):
                yield name + inside + owner, value
