"""`emu export`."""

from collections.abc import Sequence
from pathlib import Path

import click

from emu.analysis.sweeps.folder import SweepFolder
from emu.base.errors import InputError, Place, unknown
from emu.cli import options as o
from emu.cli import reading as r
from emu.cli.trace_progress import trace_progress
from emu.cli.writing import announce
from emu.report import subjects
from emu.runs import event_file
from emu.runs.history import History

_SUFFIXES = {"perfetto": ".json", "csv": ".csv", "parquet": ".parquet", "callgrind": ".callgrind"}


@click.command
@click.argument(
    "name",
    default="latest",
    metavar="RUN|SWEEP",
    help="The folder of a run or a sweep. By default, the latest in `logs`.",
)
@click.option(
    "--to", metavar="|".join(_SUFFIXES), help="The format. By default, the file's name decides."
)
@o.out("The file to write. By default it is named after the folder.", "FILE")
@click.option("--event", "events", multiple=True, metavar="GLOB", help="Only events of this kind.")
@r.stored
@r.plugins
@o.as_json
def command(
    name: str,
    to: str | None,
    out: Path | None,
    events: Sequence[str],
    stored: bool,
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Save a run or a sweep in a format for other tools.

    Example: `emu export latest -o events.csv`
    """
    target = _target(to, out)
    globs = event_file.globs(",".join(events), "--event") if events else None
    folder = subjects.find(name, plugins)
    path = out or Path(folder.path.resolve().name + _SUFFIXES[target])
    with subjects.replacing(path, folder.files()) as file:
        if isinstance(folder, SweepFolder):
            if target in ("perfetto", "callgrind") or events:
                message = "a sweep has no events; export its cells --to csv or parquet"
                raise InputError(Place(str(folder.path)), message)
            from emu.report.tables import write_table

            write_table(folder.read().frame(), target, file)
        else:
            _write_run(History.of(folder, stored), globs, target, file)
    if not subjects.is_stdout(path):
        announce(path, as_json)
    r.say_which(name, folder.path)


def _target(to: str | None, out: Path | None) -> str:
    by_suffix = {suffix: target for target, suffix in _SUFFIXES.items()}
    target = to.lower() if to else by_suffix.get(out.suffix.lower() if out else "")
    if target is None:
        raise InputError(Place("--to"), f"choose a format: {', '.join(_SUFFIXES)}")
    if target not in _SUFFIXES:
        raise InputError(Place("--to"), unknown("format", target, _SUFFIXES))
    return target


def _write_run(history: History, globs: list[str] | None, target: str, path: Path) -> None:
    """A table or trace has no place for a note, so it is whole unless --stored was given."""
    if target == "perfetto":
        from emu.report.perfetto import kinds_drawn, write_perfetto

        history.insist_on(kinds_drawn(globs))
        with path.open("wb", event_file.BUFFER_BYTES) as file:
            write_perfetto(history, globs, file)
    elif target == "callgrind":
        from emu.report.callgrind import callgrind_lines

        if globs:
            raise InputError(Place("--event"), "a profile has no events; leave this option out")
        with trace_progress():
            path.write_text("\n".join(callgrind_lines(history)) + "\n", "utf-8", newline="")
    else:
        from emu.report.tables import write_events

        history.insist_on(globs or ["*"])
        write_events(history, globs or ["*"], target, path)
