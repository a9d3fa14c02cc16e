"""emu: a deterministic emulator of a Symbian-like kernel, its MMU, paging and heaps."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from emu.analysis.comparison import compare as compare
    from emu.analysis.explain import explain as explain
    from emu.analysis.frame_table import pages as pages
    from emu.analysis.gantt import gantt as gantt
    from emu.analysis.miss_curve import curve as curve
    from emu.analysis.moments import show as show
    from emu.analysis.sweeps.runner import sweep as sweep
    from emu.base.errors import Enough as Enough
    from emu.base.errors import InputError as InputError
    from emu.calibration.session import calibrate as calibrate
    from emu.profiling.ranking import profile as profile
    from emu.quizzes.marking import mark as mark
    from emu.quizzes.setting import quiz as quiz
    from emu.recorder.session import record as record
    from emu.runs.api import load as load
    from emu.runs.api import replay as replay
    from emu.runs.api import run as run
    from emu.runs.api import start as start
    from emu.runs.history import CannotRerun as CannotRerun

# Each name is imported when first used, so that a command loads only what it needs.
_HOMES = {
    "run": "emu.runs.api",
    "start": "emu.runs.api",
    "replay": "emu.runs.api",
    "record": "emu.recorder.session",
    "calibrate": "emu.calibration.session",
    "load": "emu.runs.api",
    "explain": "emu.analysis.explain",
    "show": "emu.analysis.moments",
    "pages": "emu.analysis.frame_table",
    "profile": "emu.profiling.ranking",
    "gantt": "emu.analysis.gantt",
    "compare": "emu.analysis.comparison",
    "sweep": "emu.analysis.sweeps.runner",
    "curve": "emu.analysis.miss_curve",
    "quiz": "emu.quizzes.setting",
    "mark": "emu.quizzes.marking",
    "InputError": "emu.base.errors",
    "CannotRerun": "emu.runs.history",
    "Enough": "emu.base.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'emu' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
