"""`emu replay`."""

from typing import Annotated

from typer import Argument, Option

from emu.cli import options as o
from emu.cli.running import run_and_show
from emu.runs.request import trace_workload


def command(
    trace: Annotated[str, Argument(help="A trace file, compressed or not.")],
    format: o.TraceFormat = None,
    only: Annotated[str | None, Option(metavar="data|fetches", help="Keep just these.")] = None,
    split: Annotated[
        bool | None, Option(help="Whether an access may span pages, or sizes are ignored.")
    ] = None,
    configs: o.Configs = None,
    settings: o.Settings = None,
    params: o.Params = None,
    seed: o.Seed = 0,
    log: o.Log = "auto",
    out: o.Out = None,
    plugins: o.PluginFiles = None,
    as_json: o.Json = False,
) -> None:
    """Replay a trace in one thread, on the `replay` config."""
    workload = trace_workload(trace, tuple(plugins or ()), format=format, only=only, split=split)
    run_and_show(o.request(workload, configs, settings, params, seed, plugins), out, log, as_json)
