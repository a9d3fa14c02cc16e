"""Several runs side by side."""

from rich.table import Table
from rich.text import Text

from emu.analysis.comparison import Comparison
from emu.base import catalog
from emu.base.units import format_size
from emu.cli.summary_view import trouble
from emu.cli.terminal import console, printable

_ALWAYS = ("cycles.total", "memory.peak_bytes")


def show_comparison(comparison: Comparison) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column("", overflow="fold")
    for number, name in enumerate(comparison.runs):
        table.add_column(Text(printable(name)), justify="right", overflow="fold")
        if number:
            table.add_column("", style="dim")

    def add(title: str, cells: list[str], changes: list[str] | None = None) -> None:
        pairs = zip(cells[1:], changes or [""] * len(cells), strict=False)
        row = [title, cells[0], *(text for pair in pairs for text in pair)]
        table.add_row(*(Text(printable(text)) for text in row))

    results = comparison.results.values()
    add("end", [result.end for result in results])
    if any(result.summary["expectations"] for result in results):
        verdicts = [result.summary["expectations"] for result in results]
        add("expectations", [f"{sum(v['ok'] for v in each)} of {len(each)}" for each in verdicts])
    table.add_row()
    for key, values in comparison.config.items():
        add(key, ["-" if value is None else _setting(value) for value in values])
    if comparison.config:
        table.add_row()
    differing = [name for name, row in comparison.metrics.items() if len(set(row)) > 1]
    for name in dict.fromkeys([*_ALWAYS, *differing]):
        row = comparison.metrics[name]
        add(name, [_metric(name, n) for n in row], [_change(row[0], n) for n in row[1:]])
    terminal = console()
    terminal.print(table)
    for name, result in comparison.results.items():
        for line in trouble(result):
            terminal.print(Text.assemble((printable(name) + ": ", "bold"), line), soft_wrap=True)


def _setting(value: object) -> str:
    return f"{value:,}" if type(value) is int else str(value)


def _metric(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    if name in catalog.metrics() and catalog.metrics()[name].unit == "bytes":
        return format_size(int(value))
    return f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"


def _change(first: float | None, other: float | None) -> str:
    return f"{other / first - 1:+.1%}" if first and other is not None and other != first else ""
