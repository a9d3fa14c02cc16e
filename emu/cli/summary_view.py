"""One run on one screen: how it ended, where the cycles went, and what went wrong."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rich.text import Text

from emu.analysis.headlines import on_allocators_own, per_thousand_instructions
from emu.base.clock import PARTS
from emu.base.events import AUTO_CAP, Record
from emu.base.units import counted, format_size, format_time
from emu.cli.subjects import is_about_energy, subjects
from emu.cli.terminal import console, printable, styled
from emu.cli.trace_view import trace_lines
from emu.kernel.catalog import THREAD_TIMES
from emu.kernel.kernel import ALL_ENDED
from emu.runs.findings import gathered, leak_text, leaked, mismatch_text
from emu.runs.places import LOGS
from emu.runs.result import Result
from emu.scenario.expect import MEMORY_ERRORS
from emu.vm.catalog import CACHES, MISS_CLASSES, TLBS

_SCREEN = 38  # lines
_WIDTH = 120  # columns
_LONGEST_LINE = 400  # characters
_LEAST_OUTPUT = 5
_MOST_TROUBLE = 3
_MOST_DECISIONS = 6
_MOST_WAITS = 8
_BAR = 30
_BESIDE_MISSES: dict[str, Callable[[int], str]] = {
    "flushes": lambda n: f"flushed {counted(n, 'time')}",
    "prefetches": lambda n: f"{n:,} prefetched",
    "writebacks": lambda n: counted(n, "write-back"),
    "invalidations": lambda n: counted(n, "invalidation"),
}


def show_summary(result: Result, description: str = "") -> None:
    above = [_headline(result), *first_line(description)]
    below = [
        *_block(trouble(result)),
        *_block(_traces(result.summary)),
        *_block(_escapes(result.summary["escapes"])),
        *_block(_activity(result)),
        *_block(_cycles(result.metrics)),
        *_block(_footer(result)),
    ]
    rows = [row for line in (*above, *below) for row in line.plain.split("\n")]
    used = sum(1 + len(row) // _WIDTH for row in rows)
    room = max(_SCREEN - used - 1, _LEAST_OUTPUT)
    lines = [*above, *_block(_output(result.output, room)), *below]
    console().print(Text("\n").join(lines), soft_wrap=True)


def first_line(description: str) -> list[Text]:
    return [styled((line, "dim")) for line in description.strip().splitlines()[:1]]


def _block(lines: Iterator[Text]) -> list[Text]:
    listed = list(lines)
    return [Text(), *listed] if listed else []


def _headline(result: Result) -> Text:
    summary, cycles = result.summary, int(result.metrics["cycles.total"])
    name = " ".join(filter(None, (summary["scenario"], summary["case"])))
    length = f"{cycles:,} cycles ({format_time(cycles, result.config['cpu']['clock'])})"
    if summary.get("nominal"):
        length = f"{cycles:,} nominal cycles"
    ended = {"completed": "completed", "deadlock": "deadlocked", "limit": "hit a limit"}[result.end]
    why = f": {summary['why']}" * (result.end == "completed" and summary["why"] != ALL_ENDED)
    return Text.assemble(
        ("ok", "bold green") if result.ok else ("FAILED", "bold red"),
        (f"  {printable(name)}", "bold"),
        f" {ended} after {length}{printable(why)}",
        leak_remark(leaked(result.findings)),
    )


def leak_remark(leaks: Record) -> Text:
    """The end of a headline."""
    return styled("; ", (leak_text(leaks), "yellow")) if leaks["cells"] else Text()


def _output(output: list[str], room: int) -> Iterator[Text]:
    end = (room - 1) // 2
    shown = output if len(output) <= room else [*output[:end], *output[-end:]]
    for number, line in enumerate(shown):
        if number == end and len(shown) < len(output):
            yield Text(f"  | ... {len(output) - len(shown):,} more lines, in summary.json", "dim")
        yield styled(("  | ", "dim"), _clipped(line))


def _traces(summary: Record) -> Iterator[Text]:
    for trace in summary.get("traces", [])[:_MOST_TROUBLE]:
        yield from (Text(f"  {line}") for line in trace_lines(trace))
    yield from (Text(f"  {sentence}", "yellow") for sentence in summary.get("assumed", []))


def _cycles(metrics: Mapping[str, float]) -> Iterator[Text]:
    parts = {part: metrics[f"cycles.{part}"] for part in PARTS if metrics[f"cycles.{part}"]}
    total = sum(parts.values())
    width = console().width
    for part, cycles in sorted(parts.items(), key=lambda item: -item[1]):
        figures = f"  {part:<9}{cycles:>{len(f'{total:,}')},}  {cycles / total:6.1%}"
        bar = "━" * round(min(_BAR, width - len(figures) - 2) * cycles / total)
        yield styled(figures, (bar and f"  {bar}", "cyan"))


def _activity(result: Result) -> Iterator[Text]:
    """A row for each part of the machine that did something; first, those that the run is about."""
    m: Mapping[str, Any] = result.metrics
    hz, nominal = result.config["cpu"]["clock"], result.summary.get("nominal")

    def some(group: str, **nouns: str) -> list[str]:
        counts = {noun: m.get(f"{group}.{name}") for name, noun in nouns.items()}
        return [counted(n, noun) for noun, n in counts.items() if n]

    about = subjects(result)
    rows = {
        "times": _times(m) if "times" in about else [],
        "trace": some("trace", skipped_lines="skipped line", ignored_records="ignored record"),
        "accesses": _accesses(m),
        **{name: _misses(m, name) for name in (*TLBS, *CACHES)},
        "paging": some(
            "paging",
            faults="fault",
            cow_faults="copy-on-write fault",
            soft_faults="soft fault",
            evictions="eviction",
            writebacks="write-back",
        ),
        "huge": some("paging", huge_faults="page", huge_fallbacks="fallback", huge_splits="split"),
        "heap": some(
            "heap",
            allocs="alloc",
            reallocs="realloc",
            frees="free",
            failures="failure",
            search_steps="search step",
            leaked_cells="leaked cell",
        ),
        "": _heap_space(m),
        "gc": some("gc", collections="collection", freed_objects="freed object"),
        "ram": [
            f"{format_size(m['memory.peak_bytes'])} at peak",
            f"with {format_size(m['memory.page_table_bytes'])} of page tables",
        ],
        "energy": _energy(m) if is_about_energy(result) and not nominal else [],
    }
    if m.get("gc.pause_max"):
        pause = (
            counted(m["gc.pause_max"], "cycle") if nominal else format_time(m["gc.pause_max"], hz)
        )
        rows["gc"].append(f"longest pause {pause}")
    if on_allocators_own([m]):
        for title in ("accesses", *TLBS, *CACHES, "paging"):
            rows[title] += ["the allocator's own"] * bool(rows[title])
    titles = list(dict.fromkeys([*about, *rows]))
    titles.remove("")  # it is the heap's second row
    titles.insert(titles.index("heap") + 1, "")
    titles.remove("huge")
    titles.insert(titles.index("paging") + 1, "huge")
    for title in titles:
        if facts := rows[title]:
            yield Text(f"  {title:<9}{', '.join(facts)}")
        if classes := [f"{n:,} {c}" for c in MISS_CLASSES if (n := m.get(f"{title}.{c}_misses"))]:
            yield Text(f"  {'':<9}misses: {', '.join(classes)}")


def _times(m: Mapping[str, Any]) -> list[str]:
    means = ", ".join(f"{name} {round(m[f'sched.{name}'], 2):,}" for name in THREAD_TIMES)
    return [f"mean {means}; `emu gantt` draws them"]


def _accesses(m: Mapping[str, Any]) -> list[str]:
    by = f" by {counted(m['instructions'], 'instruction')}" if m.get("instructions") else ""
    return [f"{m['accesses']:,}{by}"] if m["accesses"] else []


def _misses(m: Mapping[str, Any], name: str) -> list[str]:
    """The row of a TLB or a cache."""
    lookups, misses = m.get(f"{name}.lookups"), m.get(f"{name}.misses", 0)
    if not lookups:
        return []
    return [
        f"{misses:,} of {lookups:,} lookups missed ({misses / lookups:.2%})",
        *per_thousand_instructions(m, f"{name}.misses"),
        *(words(n) for count, words in _BESIDE_MISSES.items() if (n := m.get(f"{name}.{count}"))),
    ]


def _energy(m: Mapping[str, Any]) -> list[str]:
    used = m["energy.microjoules"]
    worth, unit = next((pair for pair in ((1e6, "J"), (1e3, "mJ")) if used >= pair[0]), (1, "uJ"))
    idle = (m["cycles.idle"] + m["cycles.io_wait"]) / max(sum(m[f"cycles.{p}"] for p in PARTS), 1)
    facts = [f"{used / worth:,.2f} {unit}"]
    return [*facts, f"with the CPU idle {idle:.0%} of the time"] if idle else facts


def _heap_space(m: Mapping[str, Any]) -> list[str]:
    if not m["heap.allocs"]:
        return []
    payload, size = format_size(m["heap.peak_payload"]), format_size(m["heap.peak_size"])
    internal, external = m["heap.internal_fragmentation"], m["heap.external_fragmentation"]
    peak = f"{payload} live in {size} at peak ({m['heap.utilisation']:.0%})"
    if not m["cycles.heap"] and m["instructions"]:  # a recorded allocator's cells are not known
        return [peak]
    return [peak, f"fragmentation {internal:.0%} internal", f"{external:.0%} external"]


def _escapes(by_process: Mapping[str, list[Record]]) -> Iterator[Text]:
    decisions = [decision for each in by_process.values() for decision in each]
    for each in decisions[:_MOST_DECISIONS]:
        rule = f" (rule {each['rule']})" if each["rule"] else ""
        subject = f"the {each['class']} from line {each['line']}"
        yield styled(f"  {each['where']:<9}{subject}: {each['reason']}{rule}")
    if len(decisions) > _MOST_DECISIONS:
        yield Text(f"  ... and {len(decisions) - _MOST_DECISIONS:,} more, in summary.json", "dim")


def trouble(result: Result, most: int = _MOST_TROUBLE) -> Iterator[Text]:
    """Panics and the like, failed expectations, and findings: the first few of each."""
    summary = result.summary
    stored = ", in summary.json" if result.folder else ""
    problems = [
        _problem(each, stored) for each in summary["problems"] if each["kind"] not in MEMORY_ERRORS
    ]
    failing = {each["kind"] for each in summary["problems"] if not each["expected"]}
    failed = [
        Text.assemble(
            ("expectation failed", "bold red"), _where(each), _clipped(mismatch_text(each))
        )
        for each in summary["expectations"]
        if not each["ok"]
    ]
    findings = [
        ((each["kind"], _where(each) + _clipped(each["message"])), each["occurrences"])
        for each in sorted(gathered(result.findings), key=lambda each: each["kind"] not in failing)
        if each["kind"] != "deadlock"
    ]
    found = [
        Text.assemble(
            (kind, "bold red" if kind in failing else "yellow"), f" ({n:,} times)" * (n > 1), told
        )
        for (kind, told), n in findings[:most]
    ]
    for lines in (problems, failed):
        yield from lines[:most]
        if len(lines) > most:
            yield Text(f"... and {len(lines) - most:,} more{stored}", "dim")
    yield from found
    if rest := Counter(kind for (kind, _), n in findings[most:] for _ in range(n)):
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in rest.items())
        hint = ", for `emu explain`" if result.folder else ""
        yield Text(f"... and more findings{hint}: {kinds}", "dim")


def _problem(problem: Record, stored: str) -> Text:
    """A deadlock has a line for each thread that waits."""
    told = _clipped(problem["message"])
    if problem["kind"] == "deadlock" and len(waits := problem["message"].split("; ")) > 1:
        if len(waits) > _MOST_WAITS:
            waits[_MOST_WAITS:] = [f"... and more{stored}"]
        told = "\n  ".join(["no thread can go on", *map(_clipped, waits)])
    return Text.assemble(
        (problem["kind"].replace("_", " "), "yellow" if problem["expected"] else "bold red"),
        " (expected)" * problem["expected"] + _where(problem) + told,
    )


def _clipped(text: str) -> str:
    if len(text) > _LONGEST_LINE:
        text = text[:_LONGEST_LINE] + " ..."
    return printable(text)


def _where(record: Record) -> str:
    thread = f" in {printable(record['thread'])}" if record.get("thread") else ""
    return thread + (f" at line {record['line']}" if record.get("line") else "") + ": "


def _footer(result: Result) -> Iterator[Text]:
    verdicts = result.summary["expectations"]
    if verdicts:
        held = sum(each["ok"] for each in verdicts)
        yield Text(f"{held} of {counted(len(verdicts), 'expectation')} held")
    if capped := result.summary["log"]["capped"]:
        kinds = ", ".join(capped)
        yield Text(f"The log keeps the first {AUTO_CAP:,} of {kinds}; --log all keeps all", "dim")
    if result.folder is not None:
        told = result.findings or result.summary["problems"]
        # Given no run, those commands take the latest in `logs`.
        run = "" if result.folder.parent == LOGS else f" {shlex.quote(str(result.folder))}"
        hint = f"  (try: emu log{run}, emu explain{run}{' --findings' if told else ''})"
        yield styled(f"Saved in {result.folder}", (hint, "dim"))
