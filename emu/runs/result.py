"""A finished run, as the Python API gives it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import orjson

from emu.base.events import Record, Sink, Subscription
from emu.runs import event_file, event_writer, forwarding, frames
from emu.runs.findings import leak_text, leaked
from emu.runs.folder import RunFolder
from emu.runs.history import CannotRerun as CannotRerun
from emu.runs.history import History
from emu.runs.machine import FORMAT, Machine
from emu.runs.places import claim
from emu.runs.plan import Plan
from emu.runs.storing import record
from emu.scenario.expect import Summary

if TYPE_CHECKING:
    import polars
    from structlog.typing import FilteringBoundLogger as Logger

Kinds = str | Iterable[str]  # `GLOB,GLOB`, or a list of globs


class Result:
    """With `stored`, its events are only those in its folder, and it is never run again."""

    def __init__(self, summary: Summary, source: Plan | RunFolder, stored: bool = False) -> None:
        self.summary = summary
        self.source = source
        self.history = History(source, summary, stored)
        self.ok: bool = summary["ok"]
        self.end: str = summary["end"]
        self.metrics: dict[str, float] = summary["metrics"]
        self.threads: dict[str, Record] = summary["threads"]
        self.processes: dict[str, Record] = summary.get("processes", {})
        self.output: list[str] = summary["output"]
        self.findings: list[Record] = summary["findings"]
        self.folder = source.path if isinstance(source, RunFolder) else None

    def __repr__(self) -> str:
        verdict, cycles = "ok" if self.ok else "FAILED", self.metrics["cycles.total"]
        facts = [verdict, f"{self.end} in {cycles:,} cycles", leak_text(leaked(self.findings))]
        return f"<{self.summary['scenario']}: {', '.join(filter(None, facts))}>"

    @property
    def config(self) -> dict[str, Any]:
        return self.history.config

    @property
    def params(self) -> dict[str, str]:
        source = self.source
        return source.params if isinstance(source, Plan) else dict(source.manifest["params"])

    def visit(self, kinds: Kinds, sink: Sink) -> None:
        """Call `sink` with every event of these kinds, or until it raises `Enough`.

        Events that were not stored come from running again. If that would not reproduce the run,
        CannotRerun is raised before the first call.
        """
        self.history.feed(Subscription(sink, self._whole(kinds)))

    def _whole(self, kinds: Kinds) -> list[str]:
        globs = event_file.globs(kinds if isinstance(kinds, str) else ",".join(kinds), "kinds")
        self.history.insist_on(globs)
        return globs

    def events(self, kinds: Kinds = "*") -> Iterator[Record]:
        """What `visit` gives, as an iterator. They wait on disk, so any number fit."""
        with TemporaryFile(prefix="emu-") as file:
            self.visit(kinds, lambda event: file.write(event_writer.json_line(event)))
            file.seek(0)
            yield from map(orjson.loads, file)

    def events_frame(self, kinds: Kinds = "*") -> "polars.DataFrame":
        """A row for each event. Addresses are unsigned integers, and `parts.NAME` are columns."""
        return frames.of_events(self.history, self._whole(kinds)).collect()

    def metrics_frame(self) -> "polars.DataFrame":
        """A row for each metric, with its unit and meaning."""
        return frames.of_metrics({"value": self.metrics})

    def threads_frame(self) -> "polars.DataFrame":
        """A row for each thread: how it ended, and its own metrics."""
        return frames.of_threads(self.threads)


class CaseResults:
    """The results of a scenario's cases, by name."""

    def __init__(self, results: list[Result]) -> None:
        self.cases = {result.summary["case"]: result for result in results}
        self.ok = all(result.ok for result in results)
        self.summary = {
            "format": FORMAT,
            "ok": self.ok,
            "cases": [{"name": name, **result.summary} for name, result in self.cases.items()],
        }

    def __repr__(self) -> str:
        return (
            f"<{len(self.cases)} cases, {'ok' if self.ok else 'FAILED'}: {', '.join(self.cases)}>"
        )

    def __getitem__(self, name: str) -> Result:
        return self.cases[name]

    def metrics_frame(self) -> "polars.DataFrame":
        """A row for each metric, and a column for each case."""
        return frames.of_metrics({name: result.metrics for name, result in self.cases.items()})


def run_plans(
    plans: list[Plan], out: Path | None, log: str, store: bool, logger: "Logger | None" = None
) -> list[Result]:
    """With `store`, each gets a run folder: `out` for a single plan, and inside it for several."""
    event_file.globs(log)  # refuse a bad one before any folder is made
    results = []
    for number, plan in enumerate(plans):
        case, several = plan.request.case, len(plans) > 1
        others = forwarding.subscriptions(logger, log, run=number if several else None, case=case)
        if store:
            path = claim(plan.name if case is None else f"{plan.name}-{case}", out, several)
            summary = record(plan, path, log, others)
            results.append(Result(summary, RunFolder(path, plan.request.plugins)))
        else:
            results.append(Result(Machine(plan, others).run(), plan))
    return results
