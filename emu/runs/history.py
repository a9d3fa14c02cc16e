"""Every event of a run: from its stored log as far as that goes, and then by running it again."""

import json
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from emu import __version__
from emu.base.errors import Enough, InputError, Place
from emu.base.events import Subscription
from emu.runs import event_file
from emu.runs.folder import RunFolder
from emu.runs.machine import Machine
from emu.runs.plan import Plan, prepare
from emu.runs.request import Workload
from emu.scenario.expect import Summary

# A run folder of release 0.1 numbers its events without these.
_NEWER_THAN_FIRST_RELEASE = ("gc.shade", "gc.scan", "gc.invariant")


class CannotRerun(InputError):
    """Events are needed that were not stored, and running again would not give them."""


class History:
    """`summary` is None for a run that did not finish. With `stored`, it is never run again."""

    def __init__(
        self, source: Plan | RunFolder, summary: Summary | None, stored: bool = False
    ) -> None:
        self.source = source
        self.summary = summary
        self.stored = stored
        self.place = Place(source.name if isinstance(source, Plan) else str(source.path))
        self.notes: list[str] = []  # why events are missing from what `feed` gave
        self.on_note: Callable[[str], object] = lambda note: None

    @classmethod
    def of(cls, folder: RunFolder, stored: bool = False) -> "History":
        return cls(folder, folder.summary() if folder.complete else None, stored)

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

    def plan(self) -> Plan:
        """What makes this run again, to look inside it. Raises CannotRerun if nothing would."""
        if isinstance(self._rerun, str):
            problem = "to see inside the machine, emu must repeat the run, but"
            raise CannotRerun(self.place, f"{problem} {self._rerun}")
        return self._rerun

    @property
    def scenario_file(self) -> str:
        """The name of the file that the run's steps are in; or "" if it only replays a trace."""
        label = self.workload.label
        return "" if label.startswith("replay of ") else label

    @cached_property
    def functions(self) -> dict[int, str]:
        """By line: the procedure or thread whose step is there. Empty if it cannot be compiled."""
        procedures = [] if isinstance(self._plan, str) else self._plan.procedures
        return {step.line: each.name for each in procedures for step in each.code if step.line}

    def check_seq(self, seq: int, option: str) -> None:
        """Raise InputError, at `option`, if no event has this number."""
        if self.summary and not 1 <= seq <= self.summary["log"]["events"]:
            last = self.summary["log"]["events"]
            raise InputError(Place(option), f"this run's events are numbered 1 to {last}")

    def insist_on(self, globs: list[str]) -> None:
        """Raise CannotRerun unless `feed` can give every event of these kinds, or need not."""
        capped = self.summary["log"]["capped"] if self.summary else []
        whole = self._logged(globs) and not event_file.kinds_in(globs).intersection(capped)
        if not (whole or self.stored) and isinstance(self._rerun, str):
            raise self._refusal()

    def feed(self, subscription: Subscription) -> None:
        """Give a subscription its events in order, until it raises `Enough`.

        On reaching one that is not stored and cannot be made again, it raises CannotRerun. But if
        the user chose so, by `stored` or by not naming a plug-in, it notes that and goes on; and
        likewise for a run that did not finish, and one that another release made.
        """
        with suppress(Enough):
            if self._starts_again(subscription):
                self._run_again(subscription)
            elif isinstance(self.source, RunFolder):
                self._read(self.source, subscription)

    def repeat(self, run: Callable[[Plan], Summary], purpose: str) -> None:
        """Have `run` make the run once more. Raises CannotRerun unless it comes out the same."""
        plan = self._plan
        if isinstance(plan, str):
            raise CannotRerun(self.place, f"{purpose}, but {plan}")
        assert self.summary is not None
        difference = _difference(self.summary, run(plan))
        if not difference:
            self._rerun = plan  # which spares the trial
        elif difference != "number of events" or isinstance(self._rerun, str):
            raise CannotRerun(self.place, f"{purpose}, but that {self._differs(difference)}")

    def _starts_again(self, subscription: Subscription) -> bool:
        """Through a filter, running again is quicker than reading what was stored."""
        if subscription.filter is not None and isinstance(self._rerun, Plan):
            return True
        return not self._logged(subscription.globs) and self._can_rerun()

    def _read(self, folder: RunFolder, subscription: Subscription) -> None:
        if not folder.events_path.exists():
            return
        for notice in event_file.feed(folder.events_path, subscription):
            if self._can_rerun():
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
        """Asked only once events are known to be missing."""
        if isinstance(self._rerun, Plan):
            return True
        is_older = self._made_by != __version__
        if not (self.stored or self._withheld or self.summary is None or is_older):
            raise self._refusal()
        if not self.notes:
            self.notes.append(f"{self.place}: {self._rerun}; using only the stored events")
            self.on_note(self.notes[0])
        return False

    def _refusal(self) -> CannotRerun:
        advice = "for just the stored ones, add --stored (in Python, load it with stored=True)"
        return CannotRerun(self.place, f"some events are not stored, and {self._rerun}; {advice}")

    @cached_property
    def _withheld(self) -> list[Path]:
        return self.source.withheld_plugins() if isinstance(self.source, RunFolder) else []

    def _run_again(self, subscription: Subscription) -> None:
        assert isinstance(self._rerun, Plan)
        Machine(self._rerun, [subscription]).run()

    @cached_property
    def _rerun(self) -> Plan | str:
        """A plan that has been seen to reproduce the run; or why there is none.

        The trial logs nothing, so it is quick, and no sink ever gets an event of another run.
        """
        plan = self._plan
        if isinstance(plan, str):
            return plan
        assert self.summary is not None
        try:
            difference = _difference(self.summary, Machine(plan).run())
            if difference == "number of events":
                plan = replace(plan, left_out=_NEWER_THAN_FIRST_RELEASE)
                difference = _difference(self.summary, Machine(plan).run())
        except InputError as error:
            return f"it cannot be run again ({error})"
        return f"running it again {self._differs(difference)}" if difference else plan

    @property
    def _made_by(self) -> str:
        manifest = self.source.manifest if isinstance(self.source, RunFolder) else {}
        return str(manifest.get("emu", __version__))

    def _differs(self, what: str) -> str:
        made_by = self._made_by
        hint = f" (emu {made_by} made it, and this is {__version__})" * (made_by != __version__)
        return f"gives a different {what}{hint}"

    @cached_property
    def _plan(self) -> Plan | str:
        """A plan that ought to reproduce the run; or why there is none."""
        source = self.source
        if self.stored:
            return "it was not run again, as --stored asks"
        if self.summary is None:
            return "this run did not finish"
        if self._withheld:
            options = shlex.join(
                word for path in self._withheld for word in ("--plugin", str(path))
            )
            return (
                f"running it again would load a plug-in's Python (if you trust it, add {options})"
            )
        if isinstance(source, RunFolder) and (changed := source.changed_files()):
            return f"{changed[0]} has changed or gone since the run"
        try:
            return source if isinstance(source, Plan) else prepare(source.request())
        except InputError as error:
            return f"it cannot be run again ({error})"


def _difference(stored: Summary, fresh: Summary) -> str:
    """What tells two runs apart, if anything does. A metric that only one has cannot."""
    pairs = {name: (n, fresh["metrics"].get(name, n)) for name, n in stored["metrics"].items()}
    pairs["number of events"] = stored["log"]["events"], fresh["log"]["events"]
    pairs |= {name: (stored[name], fresh[name]) for name in ("end", "output")}
    return next((name for name, (old, new) in pairs.items() if old != new), "")
