"""A Gantt chart in the terminal: a row for each thread, and a table of their times."""

from collections.abc import Iterator
from math import gcd
from string import ascii_letters, digits

from rich.text import Text

from emu.base.events import Record
from emu.base.units import counted
from emu.cli.terminal import columns, console, printable, styled
from emu.kernel.catalog import THREAD_TIMES

_WIDEST = 100  # columns of the whole chart
_MOST_STRETCH = 4  # columns for one unit of time
_CORES = digits + ascii_letters + "#@"
_HEADINGS = ("arrival", "completion", *THREAD_TIMES)


class _Scale:
    """`stretch` columns stand for `unit` cycles. Where it fits, every switch falls on a column."""

    def __init__(self, chart: Record, first: int, last: int, room: int) -> None:
        span = max(last - first, 1)
        edges = [
            run[key]
            for t in chart["threads"].values()
            for run in t["runs"]
            for key in ("start", "end")
        ]
        edges += [thread.get("arrival", 0) for thread in chart["threads"].values()]
        unit = gcd(span, *(edge - first for edge in edges if first < edge < last))
        if span > unit * room:
            rounded = (digit * 10**power for power in range(20) for digit in (1, 2, 4, 5))
            unit = next(each for each in rounded if span <= each * room)
        self.first, self.last, self.unit = first, last, unit
        self.n_units = -(-span // unit)
        self.stretch = min(room // self.n_units, _MOST_STRETCH)

    def overlaps(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Each unit that an interval meets, and by how many cycles."""
        start, end = max(start, self.first) - self.first, min(end, self.last) - self.first
        if start < end:
            for i in range(start // self.unit, -(-end // self.unit)):
                yield i, min(end, (i + 1) * self.unit) - max(start, i * self.unit)

    def axis(self) -> str:
        widest = len(f"{self.last:,}") + 2
        every = next(n for n in (1, 2, 5, 10, 20, 50) if n * self.stretch >= widest)
        ticks = (self.first + i * self.unit for i in range(0, self.n_units + 1, every))
        return "".join(f"{tick:<{every * self.stretch},}" for tick in ticks).rstrip()


def show_gantt(chart: Record, first: int, last: int, n_cores: int) -> None:
    terminal = console()
    margin = max(columns(printable(name)) for name in ["average", *chart["threads"]]) + 2
    scale = _Scale(chart, first, last, max(min(terminal.width, _WIDEST) - margin - 8, 20))
    rows = {name: _row(thread, scale, n_cores) for name, thread in chart["threads"].items()}
    lines = [styled(_padded(name, margin), (row, "cyan")) for name, row in rows.items()]
    lines += [Text(" " * margin + scale.axis(), "dim"), Text()]
    keys = ["█ running" if n_cores == 1 else "a digit is the core that ran it"]
    keys += ["▒ running for part of the time"] * any("▒" in row for row in rows.values())
    keys += ["· ready or blocked", f"{'█' * scale.stretch} is {counted(scale.unit, 'cycle')}"]
    lines += [Text("; ".join(keys), "dim"), Text(), *_table(chart, margin)]
    terminal.print(Text("\n").join(lines), soft_wrap=True)


def _padded(name: str, width: int) -> str:
    return name + " " * (width - columns(printable(name)))


def _row(thread: Record, scale: _Scale, n_cores: int) -> str:
    marks, ran = [" "] * scale.n_units, [0] * scale.n_units
    if "arrival" in thread:
        end = scale.last if thread["completion"] is None else thread["completion"]
        for i, _ in scale.overlaps(thread["arrival"], end):
            marks[i] = "·"
    for run in thread["runs"]:
        for i, cycles in scale.overlaps(run["start"], run["end"]):
            ran[i] += cycles
            whole = "█" if n_cores == 1 else _CORES[run["core"]]
            marks[i] = whole if ran[i] == scale.unit else "▒"
    return "".join(mark * scale.stretch for mark in marks).rstrip()


def _table(chart: Record, margin: int) -> Iterator[Text]:
    if not chart["average"]:
        return
    rows = {"": list(_HEADINGS)}
    for name, thread in chart["threads"].items():
        if "arrival" in thread:
            rows[name] = ["-" if thread[key] is None else f"{thread[key]:,}" for key in _HEADINGS]
    rows["average"] = ["", "", *(f"{chart['average'][key]:,.2f}" for key in THREAD_TIMES)]
    widths = [max(map(len, column)) for column in zip(*rows.values(), strict=True)]
    for name, cells in rows.items():
        figures = "  ".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True))
        yield styled((_padded(name, margin) + figures, "" if name else "bold"))
