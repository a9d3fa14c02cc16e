"""Gather the graded tests into a CSV file with a row for each student."""

from collections.abc import Iterable
from pathlib import Path

import pytest

_BEFORE, _AFTER = ["student", "mark", "out_of"], ["feedback"]  # the columns around the checks


def check_lab_names(labs: Iterable[Path]) -> None:
    """Columns are named after the labs' files, and two of one name would lose a mark."""
    taken = {*_BEFORE, *_AFTER}
    for lab in dict.fromkeys(labs):
        if lab.stem in taken:
            problem = f"the marks would have two columns named '{lab.stem}'"
            raise pytest.UsageError(f"{lab}: {problem}; rename this file")
        taken.add(lab.stem)


class MarkSheet:
    """A pytest plug-in. It reads only reports, so the tests may run in other processes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.failures: dict[str, dict[str, str | None]] = {}  # by student, and then by check

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        about = {name: str(value) for name, value in report.user_properties}
        if report.when == "call" and "student" in about:
            failure = str(report.longrepr) if report.failed else None
            self.failures.setdefault(about["student"], {})[about["check"]] = failure

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A session that was cut short leaves no marks that could be taken for complete."""
        ran_through = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if self.failures and ran_through and not session.shouldfail:
            self._write()

    def _write(self) -> None:
        import polars as pl

        from emu.report.tables import write_table

        checks = sorted({check for failures in self.failures.values() for check in failures})
        rows = [
            (
                student,
                sum(failure is None for failure in failures.values()),
                len(checks),
                *(int(failures.get(check, "") is None) for check in checks),
                _feedback(failures),
            )
            for student, failures in sorted(self.failures.items())
        ]
        columns = [*_BEFORE, *checks, *_AFTER]
        write_table(pl.DataFrame(rows, columns, orient="row"), "csv", self.path)


def _feedback(failures: dict[str, str | None]) -> str:
    """Each failure once, under the first check that had it."""
    told: dict[str, str] = {}
    for check, failure in sorted(failures.items()):
        if failure is not None:
            told.setdefault(failure, f"{check}: {failure}")
    return "\n".join(told.values())
