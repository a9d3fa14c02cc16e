"""A run's problems, failed expectations and findings, as a page lists them."""

from typing import NamedTuple

from emu.base.events import Record
from emu.report import page
from emu.runs.findings import gathered, mismatch_text
from emu.scenario.expect import Summary

# What happened at a line: its key in a finding, and the key of that event's seq.
_LINES = {
    "allocated at": ("allocated_line", ""),
    "freed at": ("freed_line", "freed_seq"),
    "used at": ("used_line", "seq"),
    "lost at": ("lost_line", ""),
    "held from": ("holder_line", ""),
}


class Trouble(NamedTuple):
    kind: str
    level: str  # `bad` if it fails the run, and otherwise `warn`
    thread: str | None
    message: str
    lines: list[tuple[str, int, int | None]]  # what happened there, the line, and the event's seq
    seq: int | None = None  # of a finding


def troubles(summary: Summary) -> list[Trouble]:
    """Each is listed once: a memory error as its findings, and a deadlock as its problem."""
    findings = [each for each in gathered(summary["findings"]) if each["kind"] != "deadlock"]
    found = {finding["kind"] for finding in findings}
    expected = {problem["kind"]: problem["expected"] for problem in summary["problems"]}
    findings.sort(key=lambda finding: finding["kind"] not in expected)
    return [
        *(_problem(problem) for problem in summary["problems"] if problem["kind"] not in found),
        *(_mismatch(check) for check in summary["expectations"] if not check["ok"]),
        *(_finding(finding, expected.get(finding["kind"])) for finding in findings),
    ]


def _judged(kind: str, expected: bool | None) -> tuple[str, str]:
    """A trouble's kind and level. `expected` is None for one that fails no run."""
    words = kind.replace("_", " ") + " (expected)" * bool(expected)
    return words, "bad" if expected is False else "warn"


def _problem(problem: Record) -> Trouble:
    kind, level = _judged(problem["kind"], problem["expected"])
    return Trouble(kind, level, problem.get("thread"), problem["message"], _at(problem))


def _mismatch(check: Record) -> Trouble:
    message = page.clip(mismatch_text(check), 400)
    return Trouble("expectation", "bad", check.get("thread"), message, _at(check))


def _finding(finding: Record, expected: bool | None) -> Trouble:
    lines = [
        (what, finding[line], finding.get(seq))
        for what, (line, seq) in _LINES.items()
        if finding.get(line)
    ]
    if finding["kind"] == "double_free":
        lines = [(what.replace("used", "freed again"), line, seq) for what, line, seq in lines]
    lines += [(f"{step['what']} at", step["line"], None) for step in finding.get("steps", ())[1:]]
    if all(line != finding["line"] for _, line, _ in lines):
        lines += _at(finding)
    kind, level = _judged(finding["kind"], expected)
    kind += f", {finding['occurrences']:,} times" * (finding["occurrences"] > 1)
    return Trouble(kind, level, finding["thread"], finding["message"], lines, finding["seq"])


def _at(record: Record) -> list[tuple[str, int, int | None]]:
    return [("at", record["line"], record.get("seq"))] if record.get("line") else []
