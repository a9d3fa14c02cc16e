"""`emu curve`."""

from typing import Annotated

from typer import Option

from emu.analysis.miss_curve import WINDOW, Curve, curve
from emu.base.constants import Constants
from emu.base.document import text
from emu.base.errors import Place
from emu.base.scalars import Integer
from emu.base.units import counted, format_size
from emu.cli import options as o
from emu.cli import trace_options as t
from emu.cli.terminal import print_json
from emu.cli.trace_progress import trace_progress
from emu.cli.trace_view import trace_lines

_BAR = 30
_MOST_ROWS = 16
_BY_PAGE = ("frames", "memory", "that many frames or fully associative TLB entries")
_BY_LINE = ("lines", "cache", "a fully associative cache of that many lines")


@t.reads_traces
def command(
    trace: t.Trace,
    reading: t.Reading,
    window: Annotated[
        str, Option(metavar="N", help="How many references each working set covers.")
    ] = str(WINDOW),
    line: Annotated[
        str | None,
        Option(metavar="SIZE", help="Count a cache's lines of this size, in place of pages."),
    ] = None,
    configs: o.Configs = None,
    settings: o.Settings = None,
    plugins: o.PluginFiles = None,
    as_json: o.Json = False,
) -> None:
    """Show a trace's LRU misses at every size of memory or cache, and its working set over time."""
    with trace_progress():
        found = curve(
            trace,
            configs or (),
            o.pairs("--set", settings),
            window=Integer(1).parse(text(window, Place("--window")), Constants()),
            line=line,
            plugins=plugins or (),
            **reading,
        )
    if as_json:
        print_json(found.summary)
        return
    used = f"{counted(found.distinct, _unit(found))} of {format_size(_size(found))}"
    print(f"{counted(found.references, 'reference')} to {used}")
    print(*trace_lines(found.trace), sep="\n")
    if found.skipped_lines:
        print(f"{counted(found.skipped_lines, 'bad line')} skipped")
    if found.references:
        _show_misses(found)
        _show_working_set(found)


def _unit(found: Curve) -> str:
    return "line" if found.line else "page"


def _size(found: Curve) -> int:
    return found.line or found.page_size


def _show_misses(found: Curve) -> None:
    holders, whole, where = _BY_LINE if found.line else _BY_PAGE
    print(f"\nLRU misses, in {where} (--json has all)")
    print(f"{holders:>14}{whole:>12}{'misses':>15}{'rate':>10}")
    powers = [1 << n for n in range((found.distinct - 1).bit_length())]
    for n in [*powers, found.distinct]:
        misses, memory = found.misses[n], format_size(n * _size(found))
        rate, bar = misses / found.references, _bar(misses / found.misses[1])
        print(f"{n:>14,}{memory:>12}{misses:>15,}{rate:>10.3%}  {bar}".rstrip())


def _show_working_set(found: Curve) -> None:
    print(f"\nWorking set: the {_unit(found)}s used in each {counted(found.window, 'reference')}")
    print(f"{'from reference':>14}{'mean':>12}{'most':>15}")
    sizes = found.working_set
    step = -(-len(sizes) // _MOST_ROWS)
    for first in range(0, len(sizes), step):
        some = sizes[first : first + step]
        mean = sum(some) / len(some)
        bar = _bar(mean / max(sizes))
        print(f"{first * found.window:>14,}{mean:>12,.1f}{max(some):>15,}{'':10}  {bar}".rstrip())


def _bar(share: float) -> str:
    return "━" * round(_BAR * share)
