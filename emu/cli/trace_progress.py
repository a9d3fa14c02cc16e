"""Show on a terminal how far a long replay has got."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from emu.base.progress import progress_display
from emu.cli.terminal import printable
from emu.traces.files import watcher

QUIET_SECONDS = 0.5


class _Bars:
    """A bar for each trace. A short run shows none, and does not wait for rich to load."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.quiet_until = time.monotonic() + QUIET_SECONDS
        self.progress: Any = None
        self.tasks: dict[str, object] = {}

    def update(self, path: str, share: float) -> None:
        if time.monotonic() < self.quiet_until:
            return
        if self.progress is None:
            self.progress = self.stack.enter_context(progress_display(False, refresh_per_second=4))
        if path not in self.tasks:
            self.tasks[path] = self.progress.add_task(printable(Path(path).name), total=1)
        self.progress.update(self.tasks[path], completed=share)


@contextmanager
def trace_progress() -> Iterator[None]:
    with ExitStack() as stack:
        if sys.stderr.isatty():
            stack.callback(watcher.reset, watcher.set(_Bars(stack).update))
        yield
