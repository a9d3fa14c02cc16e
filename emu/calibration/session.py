"""`emu.calibrate`."""

from pathlib import Path
from typing import Any

import yaml

from emu.base.errors import InputError, Place
from emu.calibration.figures import Experiment, Figures
from emu.calibration.host import describe_host
from emu.calibration.kernels import time_kernels

SECONDS = 20


def calibrate(out: str | Path | None = None, *, seconds: float = SECONDS) -> dict[str, Any]:
    """Measure this computer for about so long, and give a config for it. `out` gets it as YAML."""
    if out is not None and (Path(out).is_dir() or not Path(out).parent.is_dir()):
        raise InputError(Place(str(out)), "no file can be written here; name one in a folder")
    experiment = Experiment(describe_host())
    times = time_kernels(experiment.host, experiment.kernels(), seconds)
    config = Figures(experiment, times).config()
    if out is not None:
        Path(out).write_text(as_yaml(config), "utf-8")
    return config


def as_yaml(config: dict[str, Any]) -> str:
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, width=100)
