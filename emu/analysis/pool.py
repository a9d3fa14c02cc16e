"""Map a function over items on all cores. The function, items and results must pickle.

A `Request` pickles and a `Plan` does not, so send requests and prepare them in the function.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection
from multiprocessing.context import BaseContext
from typing import TypeVar

from emu.base.progress import progress_display

T = TypeVar("T")
R = TypeVar("R")


class WorkerDied(Exception):
    """The process that worked on an item was killed, or crashed."""


def n_cores() -> int:
    """How many this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_in_order(
    function: Callable[[T], R], items: Sequence[T], jobs: int | None = None, title: str = ""
) -> Generator[R, None, None]:
    """`map`, on `jobs` processes. With a `title`, a terminal shows a progress bar.

    The function's exception is raised here. That, Ctrl-C or closing the generator ends all work.
    """
    early: dict[int, R] = {}
    wanted = 0
    with closing(map_as_done(function, items, jobs)) as results:
        for index, result in with_progress(results, len(items), title):
            early[index] = result
            while wanted in early:
                yield early.pop(wanted)
                wanted += 1


def map_as_done(
    function: Callable[[T], R],
    items: Sequence[T],
    jobs: int | None = None,
    if_died: Callable[[T], R] | None = None,
) -> Generator[tuple[int, R], None, None]:
    """Each item's index and result, as they come. One job works in this process.

    An item that kills its process gives `if_died(item)`, or without that raises `WorkerDied`.
    """
    jobs = min(jobs or n_cores(), len(items))
    if jobs <= 1:
        yield from enumerate(map(function, items))
        return
    waiting = iter(range(len(items)))
    while suspects := (yield from _until_broken(function, items, waiting, jobs)):
        for index in suspects:
            if (yield from _until_broken(function, items, iter([index]), 1)):
                if if_died is None:
                    raise WorkerDied(f"the worker died on item {index + 1} of {len(items)}")
                yield index, if_died(items[index])


def _until_broken(
    function: Callable[[T], R], items: Sequence[T], waiting: Iterator[int], jobs: int
) -> Generator[tuple[int, R], None, list[int]]:
    """Returns the items that were under way if a worker died, which breaks the whole pool."""
    running: dict[Future[R], int] = {}
    unfinished: list[int] = []
    with _workers(jobs) as pool:
        try:
            while True:
                for index in islice(waiting, 2 * jobs - len(running)):
                    unfinished.append(index)
                    running[pool.submit(function, items[index])] = index
                if not running:
                    return []
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    result = future.result()
                    unfinished.remove(index := running.pop(future))
                    yield index, result
        except BrokenProcessPool:
            return unfinished


@contextmanager
def _workers(jobs: int) -> Iterator[ProcessPoolExecutor]:
    context = _context()
    stopped, stop = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, context, initializer=_start_worker, initargs=(stopped, stop))
    with stopped, stop, surviving_broken_pipes(), pool:
        try:
            yield pool
        except BaseException:
            stop.close()
            raise


def _context() -> BaseContext:
    """Neither kind of worker runs the user's script again, so that needs no `__main__` guard.

    A fork starts at once. But it inherits the locks of other threads, such as polars's, held.
    """
    if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
        return multiprocessing.get_context("fork")
    from loky.backend import get_context

    fresh: BaseContext = get_context("loky")
    return fresh


def _start_worker(stopped: Connection, stop: Connection) -> None:
    """Ctrl-C is the parent's to handle. A worker goes when the parent closes `stop`, or dies."""

    def watch() -> None:
        with suppress(EOFError):
            stopped.recv()
        os._exit(1)

    stop.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def surviving_broken_pipes() -> Iterator[None]:
    """The command line dies quietly of SIGPIPE, but writing to a dead worker must not kill it."""
    fatal = hasattr(signal, "SIGPIPE") and signal.getsignal(signal.SIGPIPE) == signal.SIG_DFL
    if fatal:
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    try:
        yield
    finally:
        if fatal:
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def with_progress(results: Iterable[T], total: int, title: str, done: int = 0) -> Iterator[T]:
    """Pass results on, counting them in a bar if there is a `title` and a terminal."""
    if not (title and sys.stderr.isatty()):
        yield from results
        return
    # Refreshing by itself takes a thread, and workers are yet to be forked.
    bar = progress_display(True, redirect_stdout=False, redirect_stderr=False, auto_refresh=False)
    with bar:
        task = bar.add_task(title, total=total, completed=done)
        drawn_at = time.monotonic()
        for result in results:
            bar.advance(task)
            if time.monotonic() > drawn_at + 0.1:
                bar.refresh()
                drawn_at = time.monotonic()
            yield result
