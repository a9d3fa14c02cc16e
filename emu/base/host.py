"""The Python process that emu runs in."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Speed: at Python's default of 700, its collector keeps walking objects that last the whole run.
ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Have Python's cycle collector run rarely meanwhile."""
    before = gc.get_threshold()
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def poll() -> None:
    """Compiled code never looks for signals, and any call to interpreted code does: so Ctrl-C."""


def is_compiled() -> bool:
    from emu.base import clock

    return not clock.__file__.endswith(".py")
