"""Run a sweep's cells on a Dask cluster, whose workers need emu but none of the user's files.

Configs are resolved here. Traces and plug-ins travel in a worker plug-in, which the scheduler
hands to every worker, so one that joins late or replaces a dead one has them too.
"""

import shutil
import threading
import uuid
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import emu
from emu.analysis.pool import surviving_broken_pipes
from emu.analysis.sweeps.cells import Outcome, died, plan_of, refused, run_cell, stamp_of
from emu.analysis.sweeps.grid import SweepCell
from emu.base.errors import InputError, Place
from emu.base.units import format_size

_OPTION = Place("--scheduler")

try:
    import distributed
except ImportError:
    raise InputError(_OPTION, "Dask is not installed; install emu with its `dask` extra") from None

MAX_SENT_BYTES = 1 << 30
CONNECT_SECONDS = 10
_CELLS_IN_FLIGHT = 2000

# Threads would gain nothing under the GIL, and loading plug-ins is not safe in several at once.
_one_at_a_time = threading.Lock()


class _Files(distributed.WorkerPlugin):
    def __init__(self, paths: list[Path]) -> None:
        self.name = f"emu-{uuid.uuid4().hex}"
        self.version = emu.__version__
        size = sum(path.stat().st_size for path in paths)
        if size > MAX_SENT_BYTES:
            most = format_size(MAX_SENT_BYTES)
            message = (
                f"the files to send take {format_size(size)}, over {most}; compress the traces"
            )
            raise InputError(_OPTION, message)
        self.contents = {path: path.read_bytes() for path in paths}
        self.copies: dict[Path, Path] = {}

    def setup(self, worker: Any) -> None:
        self.folder = Path(worker.local_directory, self.name)
        self.folder.mkdir(exist_ok=True)
        while self.contents:
            path, data = self.contents.popitem()
            copy = self.copies[path] = self.folder / str(len(self.copies)) / path.name
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(data)

    def teardown(self, worker: Any) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def run_on_cluster(
    cells: list[SweepCell], address: str, note: Callable[[str], None]
) -> Generator[tuple[int, Outcome], None, None]:
    """Each cell's index and outcome, as they come."""
    with surviving_broken_pipes(), _connect(address) as client:
        ready: dict[int, tuple[SweepCell, str]] = {}
        paths: dict[Path, None] = {}
        for index, cell in enumerate(cells):
            try:
                if index == 0 or cell.point != cells[index - 1].point or index - 1 not in ready:
                    plan = plan_of(cell)
                    config, stamp = plan.config.written(), stamp_of(plan)
            except InputError as error:
                yield index, refused(cell, error)
                continue
            paths |= dict.fromkeys([*plan.traces, *cell.request.plugins])
            ready[index] = cell._replace(request=replace(cell.request, resolved=config)), stamp
        if not client.nthreads():
            note(f"Waiting for workers to join {address}")
        files = _Files(list(paths))
        try:
            _send(client, files)
            yield from _gather(client, ready, files.name)
        finally:
            if client.status == "running":
                with suppress(Exception):  # the scheduler may have gone, or never have had it
                    client.unregister_worker_plugin(files.name)


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        message = f"no Dask scheduler answers at {address}; write it as tcp://HOST:PORT"
        raise InputError(_OPTION, message) from None


def _send(client: Any, files: _Files) -> None:
    try:
        client.register_plugin(files)
    except ImportError as error:
        message = f"install emu {emu.__version__} on the scheduler and every worker ({error})"
        raise InputError(_OPTION, message) from None


def _gather(
    client: Any, ready: dict[int, tuple[SweepCell, str]], files_name: str
) -> Generator[tuple[int, Outcome], None, None]:
    waiting = iter(ready)
    running: dict[Any, int] = {}
    finished = distributed.as_completed(loop=client.loop)
    while True:
        for index in islice(waiting, _CELLS_IN_FLIGHT - len(running)):
            task = _Task(ready[index][0], files_name)
            future = client.submit(task, key=f"{files_name}-{index}")
            running[future] = index
            finished.add(future)
        if not running:
            return
        future = next(finished)
        index = running.pop(future)
        cell, stamp = ready[index]
        try:
            outcome = future.result()
        except distributed.KilledWorker:
            outcome = died(cell)
        except (distributed.CancelledError, OSError):
            message = "the scheduler has gone; run the same command again to resume"
            raise InputError(_OPTION, message) from None
        yield index, outcome._replace(stamp=outcome.stamp and stamp)


class _Task:
    """Not a function's arguments, since Dask would look inside those for tasks of its own."""

    def __init__(self, cell: SweepCell, files_name: str) -> None:
        self.cell = cell
        self.files_name = files_name

    def __call__(self) -> Outcome:
        files: Any = distributed.get_worker().plugins[self.files_name]
        if files.version != emu.__version__:
            message = f"a worker has emu {emu.__version__}; install {files.version} on every one"
            raise InputError(_OPTION, message)
        plugins = tuple(files.copies[path] for path in self.cell.request.plugins)
        cell = self.cell._replace(request=replace(self.cell.request, plugins=plugins))
        with _one_at_a_time:
            outcome = run_cell(cell, files.folder, files.copies)
        if outcome.refusal is None:
            return outcome
        place = outcome.refusal.place
        originals = {str(copy): str(path) for path, copy in files.copies.items()}
        place = place._replace(file=originals.get(place.file, place.file))
        return refused(cell, InputError(place, outcome.refusal.message))
