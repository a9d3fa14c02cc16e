"""`emu replay`."""

from pathlib import Path

import click

from emu.base.errors import InputError
from emu.cli import options as o
from emu.cli import trace_options as t
from emu.cli.running import run_and_show
from emu.runs.places import claim
from emu.runs.request import is_stream, spool, trace_workload


@click.command
@t.trace
@t.reading
@o.asked(case=None)
@o.log()
@o.out()
@o.as_json
def command(
    trace: str, reading: t.Reading, asked: o.Asked, log: str, out: Path | None, as_json: bool
) -> None:
    """Run a trace or a recording on an emulated computer.

    A trace starts from the config `replay`, and a recording from `x86_64`.

    Example: `emu replay app.lackey -s mmu.page_size=16KiB`
    """
    folder = claim("stdin", out) if is_stream(trace) else None
    path = trace if folder is None else spool(trace, folder)
    try:
        workload = trace_workload(path, asked.plugins, **reading)
        request = asked.request(workload)
        run_and_show(request, out, log, as_json, folder)
    except InputError as error:
        if folder is None:
            raise
        raise InputError(error.place, f"{error.message} (the input is kept in {path})") from None
