"""How a worker process starts. Neither way needs a `__main__` guard in the user's script."""

import multiprocessing
import os
import sys
from multiprocessing.context import BaseContext, SpawnContext, SpawnProcess
from types import ModuleType


def starter() -> BaseContext:
    """A fork starts at once. But it inherits the locks of other threads, such as polars's, held."""
    if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
        return multiprocessing.get_context("fork")
    return _Fresh()


class _FreshProcess(SpawnProcess):
    def start(self) -> None:
        """multiprocessing would run the user's script again in the worker, so it is shown none."""
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = script


class _Fresh(SpawnContext):
    Process = _FreshProcess
