"""Fit a table of figures to the terminal, without breaking a number or a word."""

from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from emu.cli.terminal import console

Rows = Sequence[Sequence[Text]]

_GAP = 2


def show_table(titles: Sequence[Text], rows: Rows, n_keys: int = 1) -> None:
    """The first `n_keys` columns say what a row is about. A row may be short, or empty.

    A table that is too wide is shown in pieces, each with those columns and some of the others.
    If even that cannot fit, each figure has a line. A column with no title is aligned left.
    """
    terminal, widths = console(), column_widths(titles, rows)
    room = terminal.width + _GAP - sum(widths[:n_keys])
    if max(widths[n_keys:], default=0) > room:
        terminal.print(Text("\n").join(_as_list(titles, rows, n_keys)))
        return
    for number, piece in enumerate(pieces(widths, room, n_keys)):
        terminal.line(number > 0)
        terminal.print(_table(titles, rows, [*range(n_keys), *piece]))


def pieces(widths: Sequence[int], room: int, first: int = 0) -> list[list[int]]:
    """The columns from `first` on, in runs that each fit the room."""
    found: list[list[int]] = [[]]
    for column in range(first, len(widths)):
        if found[-1] and sum(widths[each] for each in (*found[-1], column)) > room:
            found.append([])
        found[-1].append(column)
    return found


def column_widths(titles: Sequence[Text], rows: Rows) -> list[int]:
    """Each with the gap that follows it."""
    return [
        _GAP + max(text.cell_len for text in (*title.split(), *(_cell(row, i) for row in rows)))
        for i, title in enumerate(titles)
    ]


def _cell(row: Sequence[Text], column: int) -> Text:
    return row[column] if column < len(row) else Text()


def _table(titles: Sequence[Text], rows: Rows, columns: list[int]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for i in columns:
        table.add_column(titles[i], justify="right" if titles[i] else "left")
    for row in rows:
        table.add_row(*(_cell(row, i) for i in columns))
    return table


def _as_list(titles: Sequence[Text], rows: Rows, n_keys: int) -> Iterator[Text]:
    names = [title.plain.replace("\n", "") for title in titles]
    for row in rows:
        for i, (name, cell) in enumerate(zip(names, row, strict=False)):
            if cell:
                yield Text.assemble("  " * (i >= n_keys), f"{name}: " * bool(name), cell)
