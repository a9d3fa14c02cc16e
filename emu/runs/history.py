"""Every event of a run: from its stored log as far as that goes, and then by running it again."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from emu.base.errors import InputError, Place
from emu.base.events import Enough, Subscription
from emu.runs import event_file
from emu.runs.folder import RunFolder
from emu.runs.machine import Machine
from emu.runs.plan import Plan, prepare
from emu.runs.request import Workload
from emu.scenario.expect import Summary


class CannotRerun(InputError):
    """Running again would not reproduce the stored run."""


class History:
    """`summary` is None for a run that did not finish."""

    def __init__(self, source: Plan | RunFolder, summary: Summary | None) -> None:
        self.source = source
        self.summary = summary
        self.place = Place(source.name if isinstance(source, Plan) else str(source.path))
        self.notes: list[str] = []  # why events are missing from what `feed` gave
        self.on_note: Callable[[str], object] = lambda note: None

    @classmethod
    def of(cls, folder: RunFolder) -> "History":
        return cls(folder, folder.summary() if folder.complete else None)

    @cached_property
    def config(self) -> dict[str, Any]:
        source = self.source
        return source.config.written() if isinstance(source, Plan) else source.config()

    @cached_property
    def workload(self) -> Workload:
        source = self.source
        return source.request.workload if isinstance(source, Plan) else source.workload()

    def source_lines(self) -> list[str]:
        """The scenario's text. Events count its lines from 1."""
        data = self.workload.data
        return data.decode(json.detect_encoding(data), "replace").splitlines()

    def insist_on(self, globs: list[str]) -> None:
        """Raise CannotRerun unless `feed` can give every event of these kinds."""
        capped = self.summary["log"]["capped"] if self.summary else []
        whole = self._logged(globs) and not event_file.kinds_in(globs).intersection(capped)
        if not whole and isinstance(self._rerun, str):
            raise CannotRerun(self.place, self._rerun)

    def feed(self, subscription: Subscription, stored_only: bool = False) -> None:
        """Give a subscription its events in order, until it raises `Enough`.

        If some are not stored and cannot be made again, it gets the stored ones, with a note.
        """
        with suppress(Enough):
            if not stored_only and self._starts_again(subscription):
                self._run_again(subscription)
            elif isinstance(self.source, RunFolder):
                self._read(self.source, subscription, stored_only)

    def _starts_again(self, subscription: Subscription) -> bool:
        """Through a screen, running again is quicker than reading what was stored."""
        if subscription.screen is not None and isinstance(self._rerun, Plan):
            return True
        return not self._logged(subscription.globs) and self._can_rerun()

    def _read(self, folder: RunFolder, subscription: Subscription, stored_only: bool) -> None:
        if not folder.events_path.exists():
            return
        for notice in event_file.feed(folder.events_path, subscription):
            if not stored_only and self._can_rerun():
                subscription.first_seq = max(subscription.first_seq, notice["seq"])
                self._run_again(subscription)
                return
            if subscription.wants("log.capped"):
                subscription.sink(notice)

    def _logged(self, globs: list[str]) -> bool:
        """Whether the stored log has these kinds, up to its cap."""
        source = self.source
        if isinstance(source, Plan) or self.summary is None or not source.has_whole_log():
            return False
        stored = event_file.globs(source.manifest["log"])
        return event_file.kinds_in(globs) <= event_file.kinds_in(stored)

    def _can_rerun(self) -> bool:
        if isinstance(self._rerun, str) and not self.notes:
            self.notes.append(f"{self.place}: {self._rerun}; using only the stored events")
            self.on_note(self.notes[0])
        return isinstance(self._rerun, Plan)

    def _run_again(self, subscription: Subscription) -> None:
        assert isinstance(self._rerun, Plan)
        Machine(self._rerun, [subscription]).run()

    @cached_property
    def _rerun(self) -> Plan | str:
        """A plan that has been seen to reproduce the run; or why there is none.

        The trial logs nothing, so it is quick, and no sink ever gets an event of another run.
        """
        source = self.source
        if self.summary is None:
            return "this run did not finish"
        if isinstance(source, RunFolder) and (changed := source.changed_files()):
            return f"{changed[0]} has changed or gone since the run"
        try:
            plan = source if isinstance(source, Plan) else prepare(source.request())
            difference = _difference(self.summary, Machine(plan).run())
        except InputError as error:
            return f"it cannot be run again ({error})"
        return f"running it again gives another {difference}" if difference else plan


def _difference(stored: Summary, fresh: Summary) -> str:
    """What tells two runs apart, if anything does. A metric that only one has cannot."""
    pairs = {name: (n, fresh["metrics"].get(name, n)) for name, n in stored["metrics"].items()}
    pairs["number of events"] = stored["log"]["events"], fresh["log"]["events"]
    pairs |= {name: (stored[name], fresh[name]) for name in ("end", "output")}
    return next((name for name, (old, new) in pairs.items() if old != new), "")
