"""One run on one screen: how it ended, where the cycles went, and what went wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from rich.text import Text

from emu.base.clock import PARTS
from emu.base.events import AUTO_CAP, Record
from emu.base.units import counted, format_size, format_time
from emu.cli.terminal import console, printable
from emu.runs.result import Result

_MOST_OUTPUT = 8
_MOST_TROUBLE = 5
_BAR = 30


def show_summary(result: Result, description: str = "") -> None:
    lines = [
        _headline(result),
        *([Text(printable(description.strip().partition("\n")[0]), "dim")] if description else []),
        *_block(_output(result.output)),
        *_block(_cycles(result.metrics)),
        *_block(_activity(result.metrics)),
        *_block(trouble(result)),
        *_block(_footer(result)),
    ]
    console().print(Text("\n").join(lines), soft_wrap=True)


def _block(lines: Iterator[Text]) -> list[Text]:
    listed = list(lines)
    return [Text(), *listed] if listed else []


def _headline(result: Result) -> Text:
    summary, cycles = result.summary, int(result.metrics["cycles.total"])
    name = " ".join(filter(None, (summary["scenario"], summary["case"])))
    time = format_time(cycles, result.config["cpu"]["clock"])
    ended = {"completed": "completed", "deadlock": "deadlocked", "limit": "hit a limit"}[result.end]
    return Text.assemble(
        ("ok", "bold green") if result.ok else ("FAILED", "bold red"),
        (f"  {printable(name)}", "bold"),
        f" {ended} after {cycles:,} cycles ({time})",
    )


def _output(output: list[str]) -> Iterator[Text]:
    hidden = len(output) - _MOST_OUTPUT
    for number, line in enumerate(output):
        if hidden < 2 or not _MOST_OUTPUT // 2 <= number < _MOST_OUTPUT // 2 + hidden:
            yield Text.assemble(("  | ", "dim"), printable(line))
        elif number == _MOST_OUTPUT // 2:
            yield Text(f"  | ... {hidden:,} more lines: emu log latest --event print", "dim")


def _cycles(metrics: Mapping[str, float]) -> Iterator[Text]:
    parts = {part: metrics[f"cycles.{part}"] for part in PARTS if metrics[f"cycles.{part}"]}
    total = sum(parts.values())
    for part, cycles in sorted(parts.items(), key=lambda item: -item[1]):
        figures = f"  {part:<9}{cycles:>{len(f'{total:,}')},}  {cycles / total:6.1%}  "
        yield Text.assemble(figures, ("━" * round(_BAR * cycles / total), "cyan"))


def _activity(m: Mapping[str, Any]) -> Iterator[Text]:
    def some(*names: tuple[str, str]) -> list[str]:
        return [counted(m[name], noun) for name, noun in names if m.get(name)]

    rows = {"accesses": [f"{m['accesses']:,}"] if m["accesses"] else []}
    for tlb in ("tlb", "itlb", "l2_tlb"):
        lookups, misses = m[f"{tlb}.lookups"], m[f"{tlb}.misses"]
        if lookups:
            rows[tlb] = [f"{misses:,} of {lookups:,} lookups missed ({misses / lookups:.2%})"]
            rows[tlb] += [f"flushed {counted(m[f'{tlb}.flushes'], 'time')}"] * bool(
                m[f"{tlb}.flushes"]
            )
    rows["paging"] = some(
        ("paging.faults", "fault"),
        ("paging.evictions", "eviction"),
        ("paging.writebacks", "write-back"),
    )
    rows["heap"] = some(
        ("heap.allocs", "alloc"), ("heap.frees", "free"), ("heap.failures", "failure")
    )
    if rows["heap"]:
        payload, size = format_size(m["heap.peak_payload"]), format_size(m["heap.peak_size"])
        rows["heap"].append(f"at most {payload} live in {size}")
    tables = format_size(m["memory.page_table_bytes"])
    rows["ram"] = [f"{format_size(m['memory.peak_bytes'])} at peak, with {tables} of page tables"]
    for title, facts in rows.items():
        if facts:
            yield Text(f"  {title:<9}{', '.join(facts)}")


def trouble(result: Result) -> Iterator[Text]:
    """Panics and the like, failed expectations, and findings: the first few of each."""
    summary = result.summary
    problems = [
        Text.assemble(
            (problem["kind"].replace("_", " "), "yellow" if problem["expected"] else "bold red"),
            " (expected)" * problem["expected"] + _where(problem) + printable(problem["message"]),
        )
        for problem in summary["problems"]
    ]
    failed = [
        Text.assemble(("expectation failed", "bold red"), _where(each), printable(_mismatch(each)))
        for each in summary["expectations"]
        if not each["ok"]
    ]
    findings = [each for each in summary["findings"] if each["kind"] != "deadlock"]
    found = [
        Text.assemble((each["kind"], "yellow"), _where(each), printable(each["message"]))
        for each in findings[:_MOST_TROUBLE]
    ]
    for lines in (problems, failed):
        yield from lines[:_MOST_TROUBLE]
        if len(lines) > _MOST_TROUBLE:
            yield Text(f"... and {len(lines) - _MOST_TROUBLE:,} more, in summary.json", "dim")
    yield from found
    if rest := Counter(each["kind"] for each in findings[_MOST_TROUBLE:]):
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in rest.items())
        yield Text(f"... and more findings, in summary.json: {kinds}", "dim")


def _where(record: Record) -> str:
    thread = f" in {printable(record['thread'])}" if record.get("thread") else ""
    return thread + (f" at line {record['line']}" if record.get("line") else "") + ": "


def _mismatch(verdict: Record) -> str:
    what, expected, actual = verdict["what"], verdict["expected"], verdict["actual"]
    if what == "output":
        pairs = zip([*expected, None], [*actual, None], strict=False)
        number, (expected, actual) = next(x for x in enumerate(pairs, 1) if x[1][0] != x[1][1])
        what = f"line {number} of the output"
    if what == "events":
        return f"{_shown(expected)}: {actual}"
    return f"{what} is {_shown(actual)}; expected {_shown(expected)}"


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {inner}" for key, inner in value.items())
    return "absent" if value is None else repr(value)


def _footer(result: Result) -> Iterator[Text]:
    verdicts = result.summary["expectations"]
    if verdicts:
        held = sum(each["ok"] for each in verdicts)
        yield Text(f"{held} of {counted(len(verdicts), 'expectation')} held")
    if capped := result.summary["log"]["capped"]:
        kinds = ", ".join(capped)
        yield Text(f"The log keeps the first {AUTO_CAP:,} of {kinds}; --log all keeps all", "dim")
    if result.folder is not None:
        yield Text(f"Saved in {printable(result.folder)}")
