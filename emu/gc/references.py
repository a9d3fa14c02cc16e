# compiled
"""Tell a cell's origin of its references, so that a leak can say how it was lost."""

from emu.gc.objects import Obj
from emu.heap.origin import Origin
from emu.runtime.code import origin_of
from emu.runtime.task import Task


def holdings(obj: Obj) -> list[Origin]:
    """The cells that an object's fields hold."""
    return [origin for origin in map(origin_of, obj.slots) if origin is not None]


def note_drop(task: Task, origin: Origin) -> None:
    origin.lost_at = task.log.line
    origin.lost_step = task.run_state.n_steps
    origin.lost_with_thread = not task.alive
