"""Run one test's request, and put its result as pytest reports it."""

from pathlib import Path
from typing import NamedTuple

from emu.base.errors import InputError
from emu.cli.summary_view import trouble
from emu.grading.submissions import as_feedback, with_submission
from emu.runs.plan import prepare
from emu.runs.request import Request
from emu.runs.result import run_plans

_REPORTED = ("cycles.total", "memory.peak_bytes", "heap.leaked_bytes")
_MOST_TROUBLE = 10


class Verdict(NamedTuple):
    """`failure` is the text to show, or None for a pass."""

    figures: list[tuple[str, object]]  # as properties, which --junitxml keeps
    failure: str | None


def judge(request: Request) -> Verdict:
    """Run it, storing nothing. Bad input raises InputError."""
    (result,) = run_plans([prepare(request)], None, "off", store=False)
    failure = "\n".join(line.plain for line in trouble(result, _MOST_TROUBLE))
    figures: list[tuple[str, object]] = [(name, result.metrics[name]) for name in _REPORTED]
    return Verdict(figures, None if result.ok else failure)


def grade(lab: Request, submission: Path) -> Verdict:
    """`judge`, for a student's work. Any InputError is fit for the student to read."""
    try:
        return judge(with_submission(lab, submission))
    except InputError as error:
        raise as_feedback(error, lab, submission) from None
