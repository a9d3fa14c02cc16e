"""`emu calibrate`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from emu.calibration.session import SECONDS, as_yaml, calibrate
from emu.cli.terminal import note


def command(
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE.yaml", help="Where to save the config."),
    ] = None,
    seconds: Annotated[
        float, Option(min=0, max=3600, metavar="N", help="About how long to measure for.")
    ] = SECONDS,
    as_json: Annotated[bool, Option("--json", help="Print the config as JSON.")] = False,
) -> None:
    """Measure this computer, and print a config for it. It needs Linux and a C compiler."""
    note(f"Measuring for about {seconds:g} seconds. Other work on this computer will disturb it.")
    config = calibrate(out, seconds=seconds)
    print(json.dumps(config, indent=2) if as_json else as_yaml(config).rstrip())
    if out is not None:
        note(f"Saved. Predict a program's time with: emu replay FILE -c {shlex.quote(str(out))}")
