"""A sweep folder.

sweep.json     the question: the axes, the seeds and what was fixed
scenario.yaml  the scenario, byte for byte
cells.jsonl    each cell's number, stamp and row, appended as it ends; a later line wins
inputs.json    the paths of the files that it was made from
goal.json      what the best point is best at, if the command line ran it
runs/          a run folder for each cell, if events were asked for
INCOMPLETE     present until every cell is there
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from emu.analysis.sweeps.cells import Outcome, plan_of
from emu.analysis.sweeps.grid import Grid
from emu.analysis.sweeps.result import FORMAT, Sweep
from emu.base.errors import InputError, Place
from emu.runs.places import INCOMPLETE, LOGS, SWEEP_MANIFEST, claim
from emu.runs.storing import to_json


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = path / "cells.jsonl"
        self.inputs = path / "inputs.json"

    @classmethod
    def for_grid(cls, grid: Grid, out: Path | None) -> "SweepFolder":
        """The folder in which the same sweep was interrupted, or else a new one."""
        manifest = to_json({"format": FORMAT, **grid.question()})
        parent = out or LOGS
        if (parent / SWEEP_MANIFEST).exists():
            if (parent / SWEEP_MANIFEST).read_bytes() != manifest:
                message = "another sweep is here, and is never overwritten; choose another --out"
                raise InputError(Place(str(parent)), message)
            return cls(parent)
        for found in sorted(parent.glob(f"*/{SWEEP_MANIFEST}")):
            if not cls(found.parent).complete and found.read_bytes() == manifest:
                return cls(found.parent)
        path = claim(f"{grid.request.workload.name}-sweep", out)
        (path / SWEEP_MANIFEST).write_bytes(manifest)
        return cls(path)

    @property
    def complete(self) -> bool:
        return not (self.path / INCOMPLETE).exists()

    def files(self) -> list[Path]:
        """Its own, and those that the sweep was made from."""
        own = [self.path / SWEEP_MANIFEST, self.path / "scenario.yaml", self.journal, self.inputs]
        question = self._question()
        named = [*question["plugins"], *question["configs"]]
        with suppress(FileNotFoundError, ValueError):
            named += json.loads(self.inputs.read_bytes())
        return own + [Path(name) for name in named if isinstance(name, str)]

    def reopen(self) -> None:
        """Mark it incomplete, before cells are added."""
        (self.path / INCOMPLETE).touch()

    def outcomes(self) -> dict[int, Outcome]:
        """By cell number. A line that was cut off is as if its cell had not run."""
        found: dict[int, Outcome] = {}
        for line in self.journal.read_bytes().splitlines() if self.journal.exists() else []:
            try:
                entry = json.loads(line)
                found[entry["cell"]] = Outcome(entry["row"], entry["stamp"])
            except (ValueError, KeyError, TypeError):
                continue
        return found

    def keeping(
        self, grid: Grid, outcomes: Iterable[tuple[int, Outcome]]
    ) -> Iterator[tuple[int, Outcome]]:
        """Pass on the missing cells' outcomes, writing each down first."""
        (self.path / "scenario.yaml").write_bytes(grid.request.workload.data)
        self.inputs.write_bytes(to_json(_inputs(grid)))
        cut_off = self.journal.exists() and self.journal.read_bytes()[-1:] not in b"\n"
        with self.journal.open("a", 1, "utf-8") as journal:
            journal.write("\n" * cut_off)
            for number, outcome in outcomes:
                entry = {"cell": number, "stamp": outcome.stamp, "row": outcome.row}
                journal.write(json.dumps(entry, separators=(",", ":")) + "\n")
                yield number, outcome
        (self.path / INCOMPLETE).unlink(missing_ok=True)

    def read(self) -> Sweep:
        """Raises InputError unless every cell is there."""
        question = self._question()
        outcomes = self.outcomes()
        n_cells = len(question["seeds"])
        for axis in question["axes"]:
            n_cells *= len(axis["values"])
        if not self.complete or any(number not in outcomes for number in range(n_cells)):
            message = (
                f"this sweep has {len(outcomes):,} of its {n_cells:,} cells; "
                "run its command again to resume it"
            )
            raise InputError(Place(str(self.path)), message)
        return Sweep(question, [outcomes[number].row for number in range(n_cells)], self.path)

    def _question(self) -> dict[str, Any]:
        place = Place(str(self.path / SWEEP_MANIFEST))
        try:
            question: dict[str, Any] = json.loads((self.path / SWEEP_MANIFEST).read_bytes())
        except ValueError:
            raise InputError(place, "this file is damaged; run the sweep again") from None
        if question.get("format") != FORMAT:
            raise InputError(place, f"this emu reads sweeps of format {FORMAT} only; upgrade emu")
        return question


def _inputs(grid: Grid) -> list[Path]:
    """Only a case, a config or a param that is not a number can name another file."""
    found: dict[str, list[Path]] = {}
    for cell in grid.cells:
        request = cell.request
        words = [value for value in map(str, request.params.values()) if not value.isdecimal()]
        if (key := repr((request.case, request.configs, words))) not in found:
            with suppress(InputError):
                found[key] = plan_of(cell).inputs
    return sorted({path for paths in found.values() for path in paths})
