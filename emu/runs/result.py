"""A finished run, as the Python API gives it."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from emu.base.errors import InputError, Place
from emu.base.events import Record
from emu.runs import event_file
from emu.runs.folder import RunFolder, claim, record
from emu.runs.machine import FORMAT, Machine
from emu.runs.plan import Plan, prepare
from emu.scenario.expect import Summary


class Result:
    def __init__(self, summary: Summary, source: Plan | RunFolder) -> None:
        self.summary = summary
        self.source = source
        self.ok: bool = summary["ok"]
        self.end: str = summary["end"]
        self.metrics: dict[str, float] = summary["metrics"]
        self.threads: dict[str, Record] = summary["threads"]
        self.output: list[str] = summary["output"]
        self.findings: list[Record] = summary["findings"]
        self.folder = source.path if isinstance(source, RunFolder) else None

    def __repr__(self) -> str:
        verdict, cycles = "ok" if self.ok else "FAILED", self.metrics["cycles.total"]
        return f"<{self.summary['scenario']}: {verdict}, {self.end} in {cycles:,} cycles>"

    @property
    def config(self) -> dict[str, Any]:
        source = self.source
        return source.config.written() if isinstance(source, Plan) else source.config()

    def events(self, kinds: str = "*") -> Iterator[Record]:
        """Every event of these kinds (`GLOB,GLOB`), running again for any that were not stored."""
        globs = event_file.globs(kinds, "kinds")
        if isinstance(self.source, RunFolder) and self._stored_in_full(self.source, globs):
            for event in event_file.read_events(self.source.events_path):
                if any(fnmatchcase(event["event"], glob) for glob in globs):
                    yield event
            return
        with TemporaryDirectory(prefix="emu-") as scratch:
            path = Path(scratch, "events.jsonl")
            with path.open("wb", event_file.BUFFER_BYTES) as file:
                summary = Machine(self._plan(), [event_file.subscription(file, kinds)]).run()
            if summary["metrics"] != self.metrics:
                raise CannotRerun(self._place(), "running it again gives other metrics")
            yield from event_file.read_events(path)

    def _stored_in_full(self, folder: RunFolder, globs: list[str]) -> bool:
        capped = self.summary["log"]["capped"]
        whole = folder.manifest["log"] in ("auto", "all")
        return whole and not any(fnmatchcase(kind, glob) for kind in capped for glob in globs)

    def _plan(self) -> Plan:
        if isinstance(self.source, Plan):
            return self.source
        if changed := self.source.changed_files():
            raise CannotRerun(self._place(), f"{changed[0]} has changed or gone since the run")
        return prepare(self.source.request())

    def _place(self) -> Place:
        return Place(str(self.folder or self.summary["scenario"]))


class CannotRerun(InputError):
    """Running again would not reproduce the stored run."""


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


def run_plans(plans: list[Plan], out: Path | None, log: str, store: bool) -> list[Result]:
    """With `store`, each gets a run folder: `out` for a single plan, and inside it for several."""
    event_file.globs(log)
    results = []
    for plan in plans:
        if store:
            case = plan.request.case
            path = claim(plan.name if case is None else f"{plan.name}-{case}", out, len(plans) > 1)
            results.append(Result(record(plan, path, log), RunFolder(path)))
        else:
            results.append(Result(Machine(plan).run(), plan))
    return results
