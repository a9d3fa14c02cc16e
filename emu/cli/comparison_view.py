"""Several runs side by side: in columns with every difference, or if they are many, in rows."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from emu.analysis.comparison import Comparison, setting_rows
from emu.analysis.headlines import CYCLES, MEMORY, metric_text, telling
from emu.base.clock import PARTS
from emu.base.events import Record
from emu.base.units import counted, format_size
from emu.cli.event_view import event_line
from emu.cli.summary_view import first_line, trouble
from emu.cli.table import show_table
from emu.cli.terminal import console, printable, styled
from emu.runs.findings import leaked
from emu.runs.result import Result

_MOST_COLUMNS = 3
_MOST_METRICS_IN_A_ROW = 3
_MOST_OUTPUT = 20
_MOST_TROUBLE = 2
_CYCLE_PARTS = [f"cycles.{part}" for part in PARTS]


def show_comparison(comparison: Comparison) -> None:
    in_rows = len(comparison.runs) > _MOST_COLUMNS
    if in_rows:
        _show_rows(comparison, cases=False)
    else:
        _show_columns(comparison)
    _paragraph(_by_part(comparison) if in_rows else ())
    remarks = [styled(sentence + ".") for sentence in (*comparison.on_clocks, *comparison.ties)]
    warnings = [styled(("warning: ", "bold yellow"), each) for each in comparison.warnings]
    _paragraph([*remarks, *warnings, *_troubles(comparison.results)])


def show_cases(results: dict[str, Result], description: str) -> None:
    """A scenario's own cases, each with its verdict."""
    first, n_ok = next(iter(results.values())), sum(result.ok for result in results.values())
    verdict = ("ok", "bold green") if n_ok == len(results) else ("FAILED", "bold red")
    name = (f"  {first.summary['scenario']}", "bold")
    headline = styled(verdict, name, f": {n_ok} of {counted(len(results), 'case')} ok")
    if n_leaking := sum(bool(leaked(each.findings)["cells"]) for each in results.values()):
        headline += styled("; ", (f"{n_leaking} leaked", "yellow"))
    terminal = console()
    terminal.print(Text("\n").join([headline, *first_line(description), Text()]), soft_wrap=True)
    _show_rows(Comparison(results), cases=True)
    _paragraph(_outputs(results))
    _paragraph(_troubles(results))
    others = f", and {len(results) - 1} more beside it" * (len(results) > 1)
    _paragraph([styled(f"Saved in {first.folder}{others}")])


def _paragraph(lines: Iterable[Text]) -> None:
    if listed := list(lines):
        console().print(Text("\n").join([Text(), *listed]), soft_wrap=True)


def _show_columns(comparison: Comparison) -> None:
    titles = [Text()]
    rows: list[list[Text]] = []
    for number, name in enumerate(comparison.runs):
        titles.append(styled(name))
        titles += [styled((heading, "not bold dim")) for heading in ("change", "ratio") if number]

    def add_plain(title: str, cells: list[str]) -> None:
        later = [text for cell in cells[1:] for text in (cell, "", "")]
        rows.append([*map(styled, (title, cells[0], *later))])

    def add_metric(name: str, title: str, style: str = "") -> None:
        cells = [styled((title, style))]
        for number, value in enumerate(comparison.metrics[name]):
            cells.append(styled(_figure(name, value)))
            cells += _change(comparison, name, number) if number else ()
        rows.append(cells)

    results = comparison.results.values()
    add_plain("end", [_end(result) for result in results])
    if leaks := _leaks(results):
        add_plain("leaked", leaks)
    if any(result.summary["expectations"] for result in results):
        add_plain("expectations held", [_held(result) for result in results])
    if settings := setting_rows(comparison):
        rows.append([])
    for key, cells in settings.items():
        add_plain(key, cells)
    rows.append([])
    add_metric(CYCLES, CYCLES, "bold")
    for part in sorted(comparison.cycle_parts, key=lambda part: -_widest(comparison, part)):
        add_metric(f"cycles.{part}", f"  {part}")
    for name in dict.fromkeys([comparison.memory, MEMORY]):
        add_metric(name, name, "bold")
    if others := [name for name in comparison.changed if name not in _costs(comparison)]:
        rows.append([])
    for name in others:
        add_metric(name, name)
    show_table(titles, rows)


def _show_rows(comparison: Comparison, cases: bool) -> None:
    results = comparison.results
    changed = comparison.changed
    expected = [each["what"] for run in results.values() for each in run.summary["expectations"]]
    wanted = [*expected, *telling()] if cases else telling(comparison.config)
    always = (CYCLES, MEMORY if cases else comparison.memory)
    extra = [name for name in dict.fromkeys(wanted) if name in changed and name not in always]
    extra = extra[:_MOST_METRICS_IN_A_ROW]
    settings = {} if cases else _setting_columns(comparison)
    if leaks := _leaks(results.values()):
        settings = {"leaked": leaks} | settings
    memory_heading = "memory" if MEMORY in always else comparison.memory
    headings = ("", "", *settings, "cycles", "ratio", memory_heading, *extra)
    rows = []
    for number, (name, result) in enumerate(results.items()):
        verdict = ("ok", "green") if result.ok else ("FAILED", "bold red")
        cycles, memory, *rest = (_figure(n, result.metrics.get(n)) for n in (*always, *extra))
        own = [each[number] for each in settings.values()]
        start = (name, verdict if cases else _end(result), *own, cycles)
        ratio = _change(comparison, CYCLES, number)[1]
        rows.append([*map(styled, start), ratio, *map(styled, (memory, *rest))])
    show_table([Text(heading.replace(".", ".\n", 1)) for heading in headings], rows)


def _setting_columns(comparison: Comparison) -> dict[str, list[str]]:
    """Not those that repeat each row's name, nor options that follow from their plug-in's."""
    settings = setting_rows(comparison)

    def follows(key: str) -> bool:
        plugins = settings.get(key.rpartition(".")[0], [])
        return 0 < len(set(plugins)) == len(set(zip(plugins, settings[key], strict=False)))

    shown = {k: row for k, row in settings.items() if row != comparison.runs and not follows(k)}
    return shown if len(shown) <= _MOST_METRICS_IN_A_ROW else {}


def _costs(comparison: Comparison) -> tuple[str, ...]:
    return (CYCLES, MEMORY, comparison.memory, *_CYCLE_PARTS)


def _end(result: Result) -> str:
    """A run that completed may still have failed, by a panic or a memory error."""
    failures = [each["kind"] for each in result.summary["problems"] if not each["expected"]]
    return f"FAILED: {failures[0]}" if failures and result.end == "completed" else result.end


def _leaks(results: Iterable[Result]) -> list[str]:
    """For each run; or nothing, if none leaked."""
    totals = [leaked(result.findings) for result in results]
    return [format_size(each["bytes"]) for each in totals] * any(each["cells"] for each in totals)


def _held(result: Result) -> str:
    verdicts = result.summary["expectations"]
    return f"{sum(each['ok'] for each in verdicts)} of {len(verdicts)}"


def _figure(name: str, value: float | None) -> str:
    return "-" if value is None else metric_text(name, value)


def _change(comparison: Comparison, name: str, number: int) -> tuple[Text, Text]:
    """The delta and the ratio. More cycles or bytes is worse; other metrics are left uncoloured."""
    delta, ratio = comparison.deltas(name)[number], comparison.ratios(name)[number]
    if not delta:
        return Text(), Text("=" if number and delta == 0 else "", "dim")
    style = ("red" if delta > 0 else "green") if name in _costs(comparison) else ""
    digits = 3 if ratio is not None and abs(ratio - 1) < 0.01 else 2
    times = "" if ratio is None else f"{ratio:,.{digits}f}x"
    return Text("+" * (delta > 0) + metric_text(name, delta), style), Text(times, style)


def _widest(comparison: Comparison, part: str) -> float:
    return max(abs(delta or 0) for delta in comparison.deltas(f"cycles.{part}"))


def _by_part(comparison: Comparison) -> Iterator[Text]:
    width = max(map(len, comparison.runs))
    if parts := comparison.cycle_parts:
        yield styled((f"Cycles beside {comparison.runs[0]}, by part", "bold"))
    for number, name in enumerate(comparison.runs):
        deltas = sorted(
            ((row[number] or 0, p) for p, row in parts.items()), key=lambda d: -abs(d[0])
        )
        if listed := ", ".join(f"{part} {delta:+,}" for delta, part in deltas if delta):
            yield styled(f"  {name:<{width}}  {listed}")


def _outputs(results: dict[str, Result]) -> Iterator[Text]:
    """What the cases printed, if that is short: once, if they all printed the same."""
    outputs = {name: result.output for name, result in results.items()}
    first = next(iter(outputs.values()))
    if all(output == first for output in outputs.values()):
        outputs = {"": first}
    if sum(map(len, outputs.values())) <= _MOST_OUTPUT:
        width = max(map(len, outputs))
        for name, output in outputs.items():
            yield from (styled((f"{name:<{width}} | ", "dim"), line) for line in output)
    else:
        yield styled(("To see what a case printed, run it alone with --case NAME", "dim"))


def _troubles(results: dict[str, Result]) -> Iterator[Text]:
    """Each trouble once, with the runs that had it."""
    by_text: dict[str, tuple[Text, list[str]]] = {}
    for name, result in results.items():
        lines = list(trouble(result))
        if result.ok and len(lines) > _MOST_TROUBLE + 1:
            more = f"... and more: emu explain {result.folder} --findings"
            lines[_MOST_TROUBLE:] = [styled((more, "dim"))]
        for line in lines:
            by_text.setdefault(line.plain, (line, []))[1].append(name)
    for line, names in by_text.values():
        who = "all" if len(set(names)) == len(results) else ", ".join(dict.fromkeys(names))
        yield styled((who + ": ", "bold")) + line


def show_divergence(comparison: Comparison, found: dict[str, Record | None]) -> None:
    first = comparison.runs[0]
    for name, parting in found.items():
        if parting is None:
            print("\n" + printable(f"{first} and {name} never part: their events are the same"))
            continue
        same, fields = counted(parting["same_before"], "event"), ", ".join(parting["fields"])
        when = f"after {same}" if parting["same_before"] else "at once"
        print("\n" + printable(f"{first} and {name} part {when}, in: {fields}"))
        for run, event in zip((first, name), parting["events"], strict=True):
            shown = event_line(event) if event else " (no more events)"
            print(f"  {printable(run):<{max(len(first), len(name))}}{shown}")


def show_tripped(tripped: list[Record]) -> None:
    for each in tripped:
        value, first, limit = (f"{each[key]:,}" for key in ("value", "first", "limit"))
        facts = f"{each['run']} has {value}, the first run {first}, and the limit is {limit}"
        failed = styled(("FAILED", "bold red"), f"  {each['condition']}: {facts}")
        console().print(failed, soft_wrap=True)
