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


@t.reads_traces
def command(
    trace: t.Trace,
    reading: t.Reading,
    window: Annotated[
        str, Option(metavar="N", help="How many references each working set covers.")
    ] = str(WINDOW),
    configs: o.Configs = None,
    settings: o.Settings = None,
    plugins: o.PluginFiles = None,
    as_json: o.Json = False,
) -> None:
    """Show a trace's LRU misses at every size of memory, and its working set over time."""
    with trace_progress():
        found = curve(
            trace,
            configs or (),
            o.pairs("--set", settings),
            window=Integer(1).parse(text(window, Place("--window")), Constants()),
            plugins=plugins or (),
            **reading,
        )
    if as_json:
        print_json(found.summary)
        return
    pages = f"{counted(found.distinct_pages, 'page')} of {format_size(found.page_size)}"
    print(f"{counted(found.references, 'reference')} to {pages}")
    for line in trace_lines(found.trace):
        print(line)
    if found.skipped_lines:
        print(f"{counted(found.skipped_lines, 'bad line')} skipped")
    if found.references:
        _show_misses(found)
        _show_working_set(found)


def _show_misses(found: Curve) -> None:
    print("\nLRU misses, in that many frames or fully associative TLB entries (--json has all)")
    print(f"{'frames':>14}{'memory':>12}{'misses':>15}{'rate':>10}")
    powers = [1 << n for n in range((found.distinct_pages - 1).bit_length())]
    for frames in [*powers, found.distinct_pages]:
        misses, memory = found.misses[frames], format_size(frames * found.page_size)
        rate, bar = misses / found.references, _bar(misses / found.misses[1])
        print(f"{frames:>14,}{memory:>12}{misses:>15,}{rate:>10.3%}  {bar}".rstrip())


def _show_working_set(found: Curve) -> None:
    print(f"\nWorking set: the pages used in each {counted(found.window, 'reference')}")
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
