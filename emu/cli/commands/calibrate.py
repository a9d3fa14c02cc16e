"""`emu calibrate`."""

import json
import shlex
from pathlib import Path

import click

from emu.calibration.session import SECONDS, as_yaml, calibrate
from emu.cli import options as o
from emu.cli.terminal import note


@click.command
@o.out("Where to save the config.", "FILE.yaml")
@click.option(
    "--seconds",
    type=o.Between(0, 3600, whole=False),
    default=SECONDS,
    metavar="N",
    help="About how long to measure for.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the config as JSON.")
def command(out: Path | None, seconds: float, as_json: bool) -> None:
    """Measure this computer, and print a config for it. It needs Linux and a C compiler.

    Example: `emu calibrate -o mine.yaml`
    """
    note(f"Measuring for about {seconds:g} seconds. Other work on this computer will disturb it.")
    config = calibrate(out, seconds=seconds)
    print(json.dumps(config, indent=2) if as_json else as_yaml(config).rstrip())
    if out is not None:
        note(f"Saved. Predict a program's time with: emu replay FILE -c {shlex.quote(str(out))}")
