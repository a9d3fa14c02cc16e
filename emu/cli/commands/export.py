"""`emu export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emu.analysis.sweeps.folder import SweepFolder
from emu.base.errors import InputError, Place, unknown
from emu.cli import options as o
from emu.cli.reading import open_run
from emu.cli.writing import announce
from emu.report import subjects
from emu.runs import event_file
from emu.runs.history import History

_SUFFIXES = {"perfetto": ".json", "csv": ".csv", "parquet": ".parquet"}


def command(
    name: Annotated[str, Argument(metavar="RUN|SWEEP", help="A folder, or `latest`.")] = "latest",
    to: Annotated[
        str | None, Option(metavar="perfetto|csv|parquet", help="By default, as --out is named.")
    ] = None,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="FILE", help="By default, after the folder.")
    ] = None,
    events: Annotated[
        list[str] | None, Option("--event", metavar="GLOB", help="Only events of this kind.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Write a run's events, or a sweep's cells, for other tools."""
    target = _target(to, out)
    globs = event_file.globs(",".join(events), "--event") if events else None
    folder = subjects.find(name)
    path = out or Path(folder.path.resolve().name + _SUFFIXES[target])
    with subjects.replacing(path) as file:
        if isinstance(folder, SweepFolder):
            if target == "perfetto" or events:
                message = "a sweep has no events; export its cells --to csv or parquet"
                raise InputError(Place(str(folder.path)), message)
            from emu.report.tables import write_table

            write_table(folder.read().frame().lazy(), target, file)
        else:
            _write_run(open_run(name), globs, target, file)
    if not subjects.is_stdout(path):
        announce(path, as_json)


def _target(to: str | None, out: Path | None) -> str:
    by_suffix = {suffix: target for target, suffix in _SUFFIXES.items()}
    target = to.lower() if to else by_suffix.get(out.suffix.lower() if out else "")
    if target is None:
        raise InputError(Place("--to"), f"choose a format: {', '.join(_SUFFIXES)}")
    if target not in _SUFFIXES:
        raise InputError(Place("--to"), unknown("format", target, _SUFFIXES))
    return target


def _write_run(history: History, globs: list[str] | None, target: str, path: Path) -> None:
    if target == "perfetto":
        from emu.report.perfetto import write_perfetto

        with path.open("wb", event_file.BUFFER_BYTES) as file:
            write_perfetto(history, globs, file)
    else:
        from emu.report.tables import write_events

        write_events(history, globs or ["*"], target, path)
