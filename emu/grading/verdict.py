"""Run one test's request, and put its result as pytest reports it."""

from pathlib import Path
from typing import NamedTuple

from emu.base.errors import InputError
from emu.cli.summary_view import trouble
from emu.cli.terminal import printable
from emu.grading.submissions import as_feedback, with_submission
from emu.runs.plan import prepare
from emu.runs.request import Request
from emu.runs.result import Result, run_plans

_REPORTED = ("cycles.total", "memory.peak_bytes", "heap.leaked_bytes")
_MOST_TROUBLE = 10


class Verdict(NamedTuple):
    """`failure` is the text to show, or None for a pass."""

    figures: list[tuple[str, object]]  # as properties, which --junitxml keeps
    failure: str | None


def judge(request: Request, hide_expected: bool = False) -> Verdict:
    """Run it, storing nothing. Bad input raises InputError."""
    (result,) = run_plans([prepare(request)], None, "off", store=False)
    failure = "\n".join(_discreet_trouble(result) if hide_expected else _trouble(result))
    figures: list[tuple[str, object]] = [(name, result.metrics[name]) for name in _REPORTED]
    return Verdict(figures, None if result.ok else failure)


def _trouble(result: Result) -> list[str]:
    return [line.plain for line in trouble(result, _MOST_TROUBLE)]


def _discreet_trouble(result: Result) -> list[str]:
    """With neither side of a check: where a student gives the answer, emu's own is the key."""
    summary = result.summary
    problems = [
        each | {"message": "an `assert` is false"} if each["message"].startswith("ASSERT") else each
        for each in summary["problems"]
    ]
    failed = [
        f"expectation failed at line {each['line']}: {printable(each['what'])}"
        for each in summary["expectations"]
        if not each["ok"]
    ]
    rest = summary | {"problems": problems, "expectations": []}
    return [*failed[:_MOST_TROUBLE], *_trouble(Result(rest, result.source))]


def grade(lab: Request, submission: Path, hide_expected: bool = False) -> Verdict:
    """`judge`, for a student's work. Any InputError is fit for the student to read."""
    try:
        return judge(with_submission(lab, submission), hide_expected)
    except InputError as error:
        raise as_feedback(error, lab, submission) from None
