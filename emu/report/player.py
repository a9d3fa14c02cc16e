"""The player's data: the machine's state after each event of a stretch of the run.

Most of a state is as it was, so each distinct dict or list is stored once, in `values`. There, a
dict or list within another is `[INDEX]`.
"""

import json
from hashlib import blake2b
from typing import Any

from emu.analysis.moments import watch
from emu.base import catalog
from emu.base.errors import Enough, InputError, Place
from emu.base.events import Record
from emu.kernel.kernel import Kernel
from emu.report import page
from emu.runs.history import CannotRerun, History
from emu.runs.state import describe

USUAL_EVENTS = 1000
_MOST_EVENTS = 5000
_ROWS = 64
# Describing a large machine takes time even for the rows left out, and most for these.
_WORK_BY_ROW = {"objects": 40, "cells": 20}
_MOST_WORK = 100_000_000


def player(history: History, chosen: range | None, room: int) -> Record:
    """It has as many of the events as fit in `room` bytes. By default they are the run's first."""
    seqs = chosen or range(1, 1 + USUAL_EVENTS)
    history.check_seq(seqs.start, "--play")
    if seqs.stop - seqs.start > _MOST_EVENTS:
        raise InputError(Place("--play"), f"the player holds at most {_MOST_EVENTS:,} events")
    try:
        plan = history.plan()
    except CannotRerun as error:
        if chosen:
            raise
        return {"steps": [], "why": error.message}
    recorder = _Recorder(room)
    watch(plan, seqs, recorder.look, recorder.take)
    config, kinds = plan.config, catalog.events()
    return {
        "values": recorder.values,
        "steps": recorder.steps,
        "first": seqs.start,
        "cut": recorder.cut,
        "index_bits": config.mmu.index_bits,
        "physical_bits": (config.memory.ram - 1).bit_length(),
        "meanings": {kind: _meaning(kinds[kind]) for kind in sorted(recorder.kinds & kinds.keys())},
    }


def _meaning(description: str) -> str:
    """Its first sentence."""
    return description.partition(". ")[0].removesuffix(".") + "."


class _Recorder:
    def __init__(self, room: int) -> None:
        self.room = room
        self.values: list[object] = []
        self.indexes: dict[bytes, int] = {}  # of each value, by its hash
        self.steps: list[int] = []
        self.kinds: set[str] = set()
        self.near: Record = {}  # an event with no address leaves the tables where they were
        self.work = 0
        self.cut = False

    def look(self, kernel: Kernel, event: Record) -> Record:
        if "address" in event:
            self.near = self.near | {"process": None} | event
        return describe(kernel, rows=_ROWS, near=self.near)

    def take(self, state: Record) -> None:
        n_values, step = len(self.values), self._index(state)
        self.room -= len(page.script_data(self.values[n_values:]).encode()) + len(str(step))
        if self.room < 0 or self.work > _MOST_WORK:
            del self.values[n_values:]
            self.cut = True
            raise Enough
        self.steps.append(step)
        self.kinds.add(state["event"]["event"])
        self.work += sum(n * _WORK_BY_ROW.get(table, 1) for table, n in state["omitted"].items())

    def _index(self, value: Any) -> int:
        key = blake2b(json.dumps(value).encode(), digest_size=16).digest()
        if key not in self.indexes:
            if isinstance(value, dict):
                self.values.append({name: self._item(each) for name, each in value.items()})
            else:
                self.values.append([self._item(each) for each in value])
            self.indexes[key] = len(self.values) - 1
        return self.indexes[key]

    def _item(self, value: object) -> object:
        if isinstance(value, str):
            return page.clip(value, 400)
        return [self._index(value)] if isinstance(value, dict | list | tuple) else value
