"""What a sweep's best point is best at. It changes no cell, so it has a file of its own."""

import json
from pathlib import Path
from typing import NamedTuple

from emu.analysis.headlines import CYCLES
from emu.base.errors import InputError, Place

GOAL_FILE = "goal.json"


class Goal(NamedTuple):
    metric: str = CYCLES
    maximise: bool = False
    shown: tuple[str, ...] = ()  # other metrics that were asked for

    def save(self, folder: Path) -> None:
        (folder / GOAL_FILE).write_text(json.dumps(self._asdict()) + "\n", "utf-8")

    @classmethod
    def of(cls, folder: Path | None) -> "Goal":
        """The goal that a sweep folder was last given; by default, the fewest cycles."""
        if folder is None or not (folder / GOAL_FILE).exists():
            return cls()
        try:
            saved = json.loads((folder / GOAL_FILE).read_bytes())
            return cls(str(saved["metric"]), bool(saved["maximise"]), tuple(saved["shown"]))
        except (ValueError, KeyError, TypeError):
            message = "this file is damaged; delete it, or run the sweep's command again"
            raise InputError(Place(str(folder / GOAL_FILE)), message) from None
