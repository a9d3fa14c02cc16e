"""`emu report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emu.analysis.sweeps.folder import SweepFolder
from emu.base.errors import InputError, Place
from emu.cli import options as o
from emu.cli.terminal import note
from emu.cli.writing import announce
from emu.report import subjects
from emu.runs.folder import RunFolder
from emu.runs.result import Result


def command(
    names: Annotated[
        list[str] | None,
        Argument(metavar="RUN... | SWEEP", help="Folders, or `latest`.", show_default=False),
    ] = None,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="FILE.html", help="By default, NAME.html.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Draw a run, several runs side by side, or a sweep, in one page that works offline."""
    folders = [subjects.find(name) for name in names or ["latest"]]
    path = out or Path(f"{folders[0].path.resolve().name if len(folders) == 1 else 'compare'}.html")
    with subjects.replacing(path) as file:
        file.write_bytes(_page(folders))
    announce(path, as_json)


def _page(folders: list[RunFolder | SweepFolder]) -> bytes:
    from emu.analysis.comparison import Comparison, named
    from emu.report.comparison_page import comparison_page
    from emu.report.run_page import run_page
    from emu.report.sweep_page import sweep_page

    results = []
    for folder in folders:
        if isinstance(folder, SweepFolder):
            if len(folders) > 1:
                raise InputError(
                    Place(str(folder.path)), "a sweep has a page to itself; give it alone"
                )
            return sweep_page(folder.read())
        result = Result(folder.summary(), folder)
        result.history.on_note = note
        results.append((folder.path.resolve().name, result))
    return (
        run_page(results[0][1])
        if len(results) == 1
        else comparison_page(Comparison(named(results)))
    )
