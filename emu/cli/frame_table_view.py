"""The table of frames against time: in the terminal, or as Markdown, LaTeX or CSV."""

import csv
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rich.text import Text

from emu.base.events import Record
from emu.base.units import counted
from emu.cli.table import pieces
from emu.cli.terminal import columns, console, printable, styled

_KEY = "* referenced, + dirty, > a hand points here"
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\^{}",
    ">": "$>$",
    "<": "$<$",
}


class Row(NamedTuple):
    title: str
    cells: list[str]
    loaded: frozenset[int] = frozenset()  # the cells whose page has just come in


class FrameTable(NamedTuple):
    references: list[str]
    policies: dict[str, tuple[int, list[Row]]]  # each one's faults, and its rows
    key: str


def grid(table: Record, bits: bool) -> FrameTable:
    policies = {
        name: (each["faults"], list(_rows(each["steps"], table["frames"], bits)))
        for name, each in table["policies"].items()
    }
    steps = next(iter(table["policies"].values()))["steps"]
    return FrameTable([step["page"] + "w" * step["write"] for step in steps], policies, _KEY * bits)


def _rows(steps: list[Record], frames: int, bits: bool) -> Iterator[Row]:
    for frame in range(frames):
        cells = [_marked(step, frame) if bits else step["frames"][frame] or "" for step in steps]
        loaded = (i for i, s in enumerate(steps) if s["fault"] and s["frames"][frame] == s["page"])
        yield Row(f"frame {frame}", cells, frozenset(loaded))
    yield Row("fault", ["F" * step["fault"] for step in steps])
    yield Row("evicted", [step["victim"] or "" for step in steps])


def _marked(step: Record, frame: int) -> str:
    if step["frames"][frame] is None:
        return ""
    counters = "".join(f" ({value})" for value in step["counters"][frame].values())
    bits = "*" * step["referenced"][frame] + "+" * step["dirty"][frame]
    return f"{'>' * (frame in step['hands'].values())}{step['frames'][frame]}{bits}{counters}"


def _terminal(table: FrameTable) -> None:
    """A table that is too wide goes on below."""
    terminal, rows = console(), [row for _, own in table.policies.values() for row in own]
    margin = 2 + max(len(row.title) for row in rows)
    cells = zip(table.references, *(row.cells for row in rows), strict=True)
    widths = [2 + max(columns(printable(cell)) for cell in column) for column in cells]

    def line(row: Row, piece: list[int], style: str = "") -> Text:
        text = Text(row.title.rjust(margin), "dim")
        cells = Text()
        for i in piece:
            cell = styled((row.cells[i], "bold red" if i in row.loaded else style))
            cells += Text(" " * (widths[i] - cell.cell_len)) + cell
        cells.rstrip()
        return Text.assemble(text, cells)

    for number, piece in enumerate(pieces(widths, terminal.width - margin)):
        lines = [Text()] * (number > 0) + [line(Row("reference", table.references), piece, "bold")]
        for name, (faults, own) in table.policies.items():
            total = f"  {counted(faults, 'fault')} in {counted(len(widths), 'reference')}"
            lines += [Text(), styled((name, "bold"), total)]
            lines += [line(row, piece, "red" * (row.title == "fault")) for row in own]
        terminal.print(Text("\n").join(lines))
    if table.key:
        terminal.print(f"\n{table.key}", style="dim")


def _blocks(
    table: FrameTable, escape: Callable[[str], str], bold: str
) -> Iterator[list[list[str]]]:
    """The heading, and then each policy's rows. A page that has just come in is in `bold`."""
    yield [["Policy", "Reference", *map(escape, table.references), "Faults"]]
    for name, (faults, rows) in table.policies.items():
        yield [
            [
                escape(name) * (row is rows[0]),
                row.title,
                *(
                    bold % escape(cell) if i in row.loaded else escape(cell)
                    for i, cell in enumerate(row.cells)
                ),
                str(faults) * (row.title == "fault"),
            ]
            for row in rows
        ]


def _markdown(table: FrameTable) -> None:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]]", r"\\\g<0>", printable(text))

    heading, *rows = [row for block in _blocks(table, escape, "**%s**") for row in block]
    for row in [heading, ["---", "---", *[":-:"] * (len(heading) - 2)], *rows]:
        print(f"| {' | '.join(row)} |")
    if table.key:
        print(f"\n{escape(table.key)}")


def _latex(table: FrameTable) -> None:
    """It needs no package."""

    def escape(text: str) -> str:
        return re.sub(r"[\\~^<>&%$#_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), printable(text))

    print(f"\\begin{{tabular}}{{ll|{'c' * len(table.references)}|r}}")
    for block in _blocks(table, escape, r"\textbf{%s}"):
        print(*(" & ".join(row) + r" \\" for row in block), r"\hline", sep="\n")
    print(r"\end{tabular}")
    if table.key:
        print(f"\n{escape(table.key)}")


def _csv(table: FrameTable) -> None:
    """No cell can start a formula, since each starts with a name, a number or `>`."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for block in _blocks(table, printable, "%s"):
        writer.writerows([block[0][0], *row[1:]] for row in block)


WRITERS: dict[str | None, Callable[[FrameTable], None]] = {
    None: _terminal,
    "markdown": _markdown,
    "latex": _latex,
    "csv": _csv,
}
