"""Run the cells of a grid that are still missing, here or on a cluster."""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from emu.analysis.pool import map_as_done, with_progress
from emu.analysis.sweeps.cells import Outcome, died, plan_of, run_cell, stamp_of
from emu.analysis.sweeps.folder import SweepFolder
from emu.analysis.sweeps.grid import Grid, SweepCell
from emu.analysis.sweeps.result import Sweep
from emu.base.errors import InputError, Place
from emu.runs import api
from emu.runs.request import Request
from emu.traces.cache import DiskTraceCache

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger as Logger

_POINTS_SAMPLED = 64


def run_grid(
    grid: Grid,
    out: Path | None,
    store: bool,
    jobs: int | None = None,
    scheduler: str | None = None,
    note: Callable[[str], None] = lambda message: None,
    logger: "Logger | None" = None,
) -> Sweep:
    """With `store`, each cell is written to a sweep folder as it ends."""
    if jobs is not None and (jobs < 1 or scheduler):
        message = (
            "the cluster sets the number of workers; remove it" if jobs > 0 else "write 1 or more"
        )
        raise InputError(Place("--jobs"), message)
    if logger is not None and (scheduler or jobs not in (None, 1)):
        raise InputError(
            Place("logger"), "a logger gets the events only of runs in this process; use jobs=1"
        )
    if grid.log and scheduler:
        raise InputError(Place("--log"), "a cluster keeps no events; log with --jobs instead")
    _refuse_if_hopeless(grid)
    folder = SweepFolder.for_grid(grid, out) if store else None
    done = _still_valid(grid, folder) if folder else {}
    if folder and done:
        note(f"Resuming {folder.path}: {len(done):,} of {len(grid.cells):,} cells are done")
    missing = [number for number in range(len(grid.cells)) if number not in done]
    cells = [grid.cells[number] for number in missing]
    if scheduler and cells:
        from emu.analysis.sweeps.cluster import run_on_cluster

        work = run_on_cluster(cells, scheduler, note)
    else:
        work = _run_here(cells, jobs, folder.path if folder else None, logger)
    with closing(work):
        outcomes: Iterable[tuple[int, Outcome]] = ((missing[i], outcome) for i, outcome in work)
        if folder and not folder.complete:
            outcomes = folder.keeping(grid, outcomes)
        try:
            done |= with_progress(outcomes, len(grid.cells), "cells", len(done))
        except (KeyboardInterrupt, OSError) as error:
            if folder:
                error.add_note(f"run the same command again to resume {folder.path}")
            raise
    rows = [done[number].row for number in range(len(grid.cells))]
    _refuse_if_spoilt([outcome.refusal for outcome in done.values()])
    return Sweep(grid.question(), rows, folder.path if folder else None)


def _refuse_if_hopeless(grid: Grid) -> None:
    """A mistake that spoils every point is bad input. A large grid is judged by a sample."""
    points = grid.cells[:: len(grid.seeds)]
    sample = points[:: -(-len(points) // _POINTS_SAMPLED)]
    errors = []
    for cell in sample:
        try:
            plan_of(cell)
            return
        except InputError as error:
            errors.append(error)
    if len(sample) == len(points) or len({str(error) for error in errors}) == 1:
        raise errors[0]


def _refuse_if_spoilt(refusals: list[InputError | None]) -> None:
    """So is one that shows only as the cells run, such as a bad record in the trace."""
    if refusals[0] is not None and len(set(map(str, refusals))) == 1:
        raise refusals[0]


def _still_valid(grid: Grid, folder: SweepFolder) -> dict[int, Outcome]:
    """The stored cells whose inputs are as they were."""
    stamps: dict[int, str | None] = {}
    valid = {}
    stored = folder.outcomes()
    for number, outcome in stored.items():
        point = number // len(grid.seeds)
        if point not in stamps:
            stamps[point] = _stamp(grid.cells[number])
        if outcome.stamp == stamps[point]:
            valid[number] = outcome
    if folder.complete and any(each.stamp for n, each in stored.items() if n not in valid):
        message = (
            "this sweep's inputs have changed, and it is never overwritten; choose another --out"
        )
        raise InputError(Place(str(folder.path)), message)
    if len(valid) < len(grid.cells):
        folder.reopen()
    return valid


def _stamp(cell: SweepCell) -> str | None:
    try:
        return stamp_of(plan_of(cell))
    except InputError:
        return None


def _run_here(
    cells: list[SweepCell], jobs: int | None, home: Path | None, logger: "Logger | None"
) -> Generator[tuple[int, Outcome], None, None]:
    with TemporaryDirectory(prefix="emu-") as scratch:
        cache = DiskTraceCache(Path(scratch))
        for cell in cells[:_POINTS_SAMPLED]:
            try:
                plan_of(cell, cache)
            except InputError:
                continue
            cache.parse_now()
            break
        work = partial(run_cell, parsed=cache.folder, home=home, logger=logger)
        yield from map_as_done(work, cells, jobs if logger is None else 1, died)


def sweep(
    subject: api.ScenarioSource,
    vary: Mapping[str, object] | None = None,
    config: api.ConfigLayer | Iterable[api.ConfigLayer] = (),
    set: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    seed: int = 0,
    *,
    seeds: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    case: str | None = None,
    plugins: api.PluginFiles = (),
    out: str | Path | None = None,
    log: str = "auto",
    logger: "Logger | None" = None,
    **arguments: object,
) -> Sweep:
    """Run a scenario or trace at each point of a grid, with each of `seeds` seeds from `seed` on.

    `vary` gives each key a list of values, or text such as "16..1024x2". With `out`, the sweep is
    stored and can be resumed. Further keywords, such as `format`, go to a trace's `replay` step.
    """
    paths = api.plugin_paths(plugins)
    workload = api.scenario_or_trace(subject, paths, arguments)
    request = Request(workload, api.layers(config), set or {}, params or {}, seed, paths, case)
    grid = Grid(request, vary or {}, seeds, log)
    return run_grid(
        grid, Path(out) if out else None, out is not None, jobs, scheduler, logger=logger
    )
