"""`emu report`."""

from collections.abc import Sequence
from pathlib import Path

import click

from emu.analysis.sweeps.folder import SweepFolder
from emu.base.errors import InputError, Place
from emu.base.scalars import Integer
from emu.cli import options as o
from emu.cli import reading as r
from emu.cli.writing import announce
from emu.report import subjects
from emu.runs.folder import RunFolder
from emu.runs.places import runs_within
from emu.runs.result import Result


@click.command
@click.argument(
    "names",
    nargs=-1,
    metavar="[RUN...|SWEEP]",
    help="The folders of runs or of a sweep. By default, the latest in `logs`.",
)
@o.out("The page to write. By default, NAME.html.", "FILE.html")
@click.option(
    "--play",
    metavar="FROM..TO",
    help="Which events, by their numbers, the page's player steps through.",
)
@r.stored
@r.plugins
@o.as_json
def command(
    names: Sequence[str],
    out: Path | None,
    play: str | None,
    stored: bool,
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Draw a run, several runs or a sweep in one web page.

    The page is a single file, and works offline.

    Example: `emu report latest -o report.html`
    """
    folders = [folder for name in names or ["latest"] for folder in _folders(name, plugins)]
    played = None if play is None else _played(play, folders)
    path = out or Path(f"{folders[0].path.resolve().name if len(folders) == 1 else 'compare'}.html")
    with subjects.replacing(path, [file for folder in folders for file in folder.files()]) as file:
        file.write_bytes(_page(folders, stored, played))
    if not subjects.is_stdout(path):
        announce(path, as_json)
    if not names or "latest" in names:
        r.say_which("latest", subjects.find("latest").path)


def _folders(name: str, plugins: Sequence[Path]) -> list[RunFolder | SweepFolder]:
    return [RunFolder(path, plugins) for path in runs_within(name)] or [
        subjects.find(name, plugins)
    ]


def _played(written: str, folders: list[RunFolder | SweepFolder]) -> range:
    """One number alone is where the player starts."""
    from emu.report.player import USUAL_EVENTS

    if len(folders) > 1 or isinstance(folders[0], SweepFolder):
        raise InputError(Place("--play"), "only the page of one run has a player; give one run")
    first, end = r.number_range("--play", written, Integer(1))
    return range(first, end if ".." in written else first + USUAL_EVENTS)


def _page(folders: list[RunFolder | SweepFolder], stored: bool, played: range | None) -> bytes:
    runs = [folder for folder in folders if isinstance(folder, RunFolder)]
    sweeps = [folder for folder in folders if isinstance(folder, SweepFolder)]
    if sweeps and len(folders) > 1:
        raise InputError(Place(str(sweeps[0].path)), "a sweep has a page to itself; give it alone")
    if sweeps:
        from emu.report.sweep_page import sweep_page

        return sweep_page(sweeps[0].read())
    results = [Result(folder.summary(), folder, stored) for folder in runs]
    for result in results:
        r.noting(result.history)
    if len(results) == 1:
        from emu.report.run_page import run_page

        return run_page(results[0], played)
    from emu.analysis.comparison import Comparison, named
    from emu.report.comparison_page import comparison_page

    return comparison_page(Comparison(named(zip(_titles(runs), results, strict=True))))


def _titles(folders: list[RunFolder]) -> list[str]:
    """A folder that has only a number, such as `tour-2`, is told apart by its own -c and -s.

    Where those are enough to tell every run apart, they are the whole title.
    """
    asked = [
        [Path(config).stem for config in folder.manifest["configs"] if isinstance(config, str)]
        + [f"{key.rpartition('.')[2]}={value}" for key, value in folder.manifest["set"].items()]
        for folder in folders
    ]
    names = [folder.path.resolve().name for folder in folders]
    own = [
        ", ".join(option for option in options if any(option not in others for others in asked))
        * name.rpartition("-")[2].isdecimal()
        for name, options in zip(names, asked, strict=True)
    ]
    if all(own) and len(set(own)) == len(own):
        return own
    return [f"{name} ({its})" if its else name for name, its in zip(names, own, strict=True)]
