"""Run one test's request, and put its result as pytest reports it."""

from typing import NamedTuple

from emu.cli.summary_view import trouble
from emu.runs.plan import prepare
from emu.runs.request import Request
from emu.runs.result import run_plans

_REPORTED = ("cycles.total", "memory.peak_bytes")
_MOST_TROUBLE = 10


class Verdict(NamedTuple):
    figures: list[tuple[str, object]]  # as properties, which --junitxml keeps
    failure: str | None


def judge(request: Request) -> Verdict:
    (result,) = run_plans([prepare(request)], None, "off", store=False)
    failure = "\n".join(line.plain for line in trouble(result, _MOST_TROUBLE))
    figures: list[tuple[str, object]] = [(name, result.metrics[name]) for name in _REPORTED]
    return Verdict(figures, None if result.ok else failure)
