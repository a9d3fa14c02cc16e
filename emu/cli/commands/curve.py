"""`emu curve`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from emu.analysis.miss_curve import WINDOW, Curve, curve
from emu.base.constants import Constants
from emu.base.document import text
from emu.base.errors import Place
from emu.base.scalars import Integer
from emu.base.units import counted, format_size
from emu.cli import options as o
from emu.cli import trace_options as t
from emu.cli.terminal import console, show_lines, styled
from emu.cli.trace_progress import trace_progress
from emu.cli.trace_view import trace_lines
from emu.runs.storing import to_json

_BAR = 30
_MOST_ROWS = 16
_ROWS_AT_ONCE = 4096
_BY_PAGE = ("memory", "that many frames or fully associative TLB entries")
_BY_LINE = ("cache", "a fully associative cache of that many lines")


@click.command
@t.trace
@t.reading
@click.option(
    "--window",
    default=str(WINDOW),
    metavar="N",
    help="Measure the working set over this many references at a time.",
)
@click.option(
    "--line", metavar="SIZE", help="Count a cache's lines of this size, in place of pages."
)
@o.configs
@o.settings
@o.plugins
@o.as_json
def command(
    trace: str,
    reading: t.Reading,
    window: str,
    line: str | None,
    configs: Sequence[str],
    settings: Sequence[str],
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Show a trace's misses at every size of memory or cache.

    The misses are those of LRU. It also shows the working set: the pages in use, over time.

    Example: `emu curve app.lackey`
    """
    with trace_progress():
        found = curve(
            trace,
            configs,
            o.pairs("--set", settings),
            window=Integer(1).parse(text(window, Place("--window")), Constants()),
            line=line,
            plugins=plugins,
            **reading,
        )
    if as_json:
        _print_json(found)
        return
    show_lines(map(styled, _lines(found, console().width)))


def _print_json(found: Curve) -> None:
    """The curve has a row for each page, so its rows are never all held at once."""
    before, _, after = to_json(found.outline).decode().partition('"curve": []')
    write, holders = sys.stdout.buffer.write, found.holders.encode()
    write(f'{before}"curve": ['.encode())
    row = b'\n    {"%s": %%d, "misses": %%d}' % holders
    for first in range(1, len(found.misses), _ROWS_AT_ONCE):
        some = enumerate(found.misses[first : first + _ROWS_AT_ONCE], first)
        write(b"," * (first > 1) + b",".join(map(row.__mod__, some)))
    write(f"\n  ]{after}".encode())


def _lines(found: Curve, width: int) -> Iterator[str]:
    used = f"{counted(found.distinct, _unit(found))} of {format_size(_size(found))}"
    yield f"{counted(found.references, 'reference')} to {used}"
    yield from trace_lines(found.trace)
    if found.skipped_lines:
        yield f"{counted(found.skipped_lines, 'bad line')} skipped"
    if found.references:
        yield from _misses(found, width)
        yield from _working_set(found, width)


def _unit(found: Curve) -> str:
    return "line" if found.line else "page"


def _size(found: Curve) -> int:
    return found.line or found.page_size


def _misses(found: Curve, width: int) -> Iterator[str]:
    whole, where = _BY_LINE if found.line else _BY_PAGE
    yield from ("", f"LRU misses, in {where} (--json has all)")
    sizes = [*(1 << n for n in range((found.distinct - 1).bit_length())), found.distinct]
    rows = [(found.holders, whole, "misses", "rate")]
    for n in sizes:
        misses, memory = found.misses[n], format_size(n * _size(found))
        rows.append((f"{n:,}", memory, f"{misses:,}", f"{misses / found.references:.3%}"))
    yield from _with_bars(rows, [found.misses[n] / found.misses[1] for n in sizes], width)


def _working_set(found: Curve, width: int) -> Iterator[str]:
    yield ""
    yield f"Working set: the {_unit(found)}s used in each {counted(found.window, 'reference')}"
    sizes = found.working_set
    step, most = -(-len(sizes) // _MOST_ROWS), max(sizes)
    rows, shares = [("from reference", "mean", "most")], []
    for first in range(0, len(sizes), step):
        some = sizes[first : first + step]
        mean = sum(some) / len(some)
        rows.append((f"{first * found.window:,}", f"{mean:,.1f}", f"{max(some):,}"))
        shares.append(mean / most)
    yield from _with_bars(rows, shares, width)


def _with_bars(rows: Sequence[Sequence[str]], shares: list[float], width: int) -> Iterator[str]:
    """The first row has the titles. The bars take what room the figures leave."""
    widths = [2 + max(map(len, column)) for column in zip(*rows, strict=True)]
    longest = min(_BAR, width - sum(widths) - 2)
    for row, share in zip(rows, [0, *shares], strict=True):
        figures = "".join(map(str.rjust, row, widths))
        yield f"{figures}  {'━' * round(longest * share)}".rstrip()
