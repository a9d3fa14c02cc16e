"""A run's profile in callgrind's format, for KCachegrind and callgrind_annotate."""

import re
from collections.abc import Iterable, Iterator

import emu
from emu.profiling.measure import summary_of, tables_of
from emu.profiling.ranking import CYCLES, columns_of
from emu.runs.history import History

_NO_FILE = "???"


def callgrind_lines(history: History) -> Iterator[str]:
    """Each line's own cost. There are no calls. An event is named as a metric is, with `_`."""
    tables = tables_of(history)
    parts, metrics = columns_of(tables.metrics, CYCLES), [CYCLES, *tables.metrics]
    yield "# callgrind format"
    yield "version: 1"
    yield f"creator: emu {emu.__version__}"
    yield f"cmd: {_one_line(summary_of(history)['scenario'])}"
    yield "positions: line"
    yield f"events: {' '.join(name.replace('.', '_') for name in metrics)}"
    sites = sorted(tables.sites)
    costs = [[sum(site.counts[i] for i in parts), *site.counts] for site in sites]
    totals = _numbers(map(sum, zip(*costs, strict=True))) or "0"
    yield f"summary: {totals}"
    files: dict[str, int] = {}
    functions: dict[str, int] = {}
    place = None
    for site, cost in zip(sites, costs, strict=True):
        if place != (site.name, site.file):
            place = site.name, site.file
            yield ""
            yield f"fl={_numbered(site.file or _NO_FILE, files)}"
            yield f"fn={_numbered(site.name, functions)}"
        yield f"{site.line} {_numbers(cost)}"
    yield ""
    yield f"totals: {totals}"


def _numbered(name: str, known: dict[str, int]) -> str:
    """A name is spelled out once, and after that given by its number."""
    if name in known:
        return f"({known[name]})"
    known[name] = len(known) + 1
    return f"({known[name]}) {_one_line(name)}"


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)


def _numbers(numbers: Iterable[int]) -> str:
    return " ".join(map(str, numbers))
