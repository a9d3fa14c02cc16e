"""One description of a machine's state, for a paused run, `emu show` and the report's player.

Each part is a function that reads the kernel, changes nothing, and gives keys of the description.
"""

from collections.abc import Callable, Iterable

from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record
from emu.kernel.kernel import Kernel
from emu.runs.state import hardware, heaps, objects, paging, plugins, threads
from emu.runs.state.window import MOST_ROWS, Window

PARTS: dict[str, Callable[[Kernel, Window], Record]] = {
    "tlb": hardware.tlbs,
    "pages": paging.pages,
    "frames": paging.frames,
    "caches": hardware.caches,
    "heap": heaps.heaps,
    "objects": objects.objects,
    "threads": threads.threads,
    "plugins": plugins.plugins,
}


def describe(
    kernel: Kernel, parts: Iterable[str] = PARTS, rows: int = MOST_ROWS, near: Record | None = None
) -> Record:
    """Each table has at most `rows` rows, and `omitted` counts the rest.

    The rows kept are those around what `near` names, in the fields of an event.
    """
    window = Window(rows, near or {})
    state: Record = {"seq": kernel.log.seq, "cycle": kernel.log.clock.now}
    for part in parts:
        state |= PARTS[part](kernel, window)
    return state | {"omitted": window.omitted}


def checked_parts(parts: str | Iterable[str], rows: int) -> list[str]:
    """The parts that a user has asked for, or all if none. Raises InputError."""
    chosen = [parts] if isinstance(parts, str) else list(parts)
    for part in chosen:
        if part not in PARTS:
            raise InputError(Place(part), unknown("part", part, PARTS))
    if rows < 1:
        raise InputError(Place("--rows"), "give 1 or more")
    return chosen or list(PARTS)
