# compiled
"""Tell a cell's origin of its references, so that a leak can say how it was lost."""

from emu.heap.origin import Origin
from emu.runtime.task import Task


def note_drop(task: Task, origin: Origin) -> None:
    """A variable or field has just let go of the cell."""
    origin.lost_at = task.log.line
    origin.lost_step = task.run_state.n_steps
    origin.lost_with_thread = not task.alive
