"""`emu.profile`: the rows that users see, dearest first."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from operator import add
from pathlib import PurePath
from typing import NamedTuple

from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record
from emu.profiling.ledger import METRICS
from emu.profiling.measure import Entry, Tables, summary_of, tables_of
from emu.runs import api
from emu.runs.history import History

VIEWS = ("function", "line", "allocation", "region")
CYCLES = "cycles.total"
_TIME = "time.nanoseconds"
_BY_ROW = {CYCLES, _TIME, *METRICS}
_USUAL = (
    *(CYCLES, "l1d.misses", "tlb.misses", "paging.faults", "l3.misses", "l2.misses"),
    *("instructions", "accesses", "heap.allocs"),
)


class _Row(NamedTuple):
    name: str
    about: Record
    counts: list[int]


def profile(
    run: api.Run = "latest",
    by: str = "function",
    sort: str = CYCLES,
    top: int | None = None,
) -> Record:
    """What `emu profile --json` prints: `rows`, each with a `name` and `metrics`, and `totals`.

    With `top`, the rows past that many are summed in one more, so that they still add up.
    """
    history = api.history_of(run)
    whole = summary_of(history)["metrics"]
    names = [name for name in whole if name in _BY_ROW]
    if by not in VIEWS:
        raise InputError(Place("--by"), unknown("kind of row", by, VIEWS))
    if top is not None and top < 1:
        raise InputError(Place("--top"), "write 1 or more")
    check_metric(history, sort, "--sort")
    tables = tables_of(history)
    rows = _ranked(list(_rows(tables, by)), tables.metrics, sort)
    if top is not None and len(rows) > top + 1:
        rest = [sum(each) for each in zip(*(row.counts for row in rows[top:]), strict=True)]
        rows[top:] = [_Row(f"({len(rows) - top:,} more)", {}, rest)]
    zeros, parts = dict.fromkeys(names, 0), columns_of(tables.metrics, CYCLES)
    listed: list[Record] = []
    for name, about, counts in rows:
        metrics = zeros | dict(zip(tables.metrics, counts, strict=True))
        metrics[CYCLES] = sum(counts[i] for i in parts)
        listed.append({"name": name, **about, "metrics": metrics})
    if _TIME in names:
        _share_time(listed, whole[_TIME], whole[CYCLES])
    totals = {name: sum(row["metrics"][name] for row in listed) for name in names}
    return {"run": history.place.file, "by": by, "sort": sort, "totals": totals, "rows": listed}


def check_metric(history: History, name: str, option: str) -> None:
    """Raise InputError unless the rows of this run's profile have the metric."""
    whole = summary_of(history)["metrics"]
    if name not in whole:
        known = filter(_BY_ROW.__contains__, whole)
        raise InputError(Place(option), unknown("metric", name, known))
    if name not in _BY_ROW:
        advice = "name a count of cycles, accesses, misses, faults or cells, such as tlb.misses"
        raise InputError(Place(option), f"{name} is known only for the whole run; {advice}")


def usual_metrics(totals: Record) -> list[str]:
    """Those that a table shows unasked, the most wanted first."""
    return [name for name in _USUAL if totals.get(name)]


def columns_of(metrics: list[str], name: str) -> list[int]:
    """Those whose sum is the metric, or is in proportion to it."""
    prefix = "cycles." if name in (CYCLES, _TIME) else None
    return [i for i, each in enumerate(metrics) if each == name or each[:7] == prefix]


def _ranked(rows: list[_Row], metrics: list[str], sort: str) -> list[_Row]:
    """Ties go to the one with more cycles, and then by name."""
    first, second = columns_of(metrics, sort), columns_of(metrics, CYCLES)

    def order(row: _Row) -> tuple[int, int, str]:
        count = row.counts.__getitem__
        return -sum(map(count, first)), -sum(map(count, second)), row.name

    return sorted(rows, key=order)


def _rows(tables: Tables, by: str) -> Iterator[_Row]:
    entries = {"allocation": tables.allocations, "region": tables.regions}.get(by, tables.sites)
    groups: dict[tuple[str, int], list[Entry]] = {}
    for entry in entries:
        is_line = entry.file and by != "function"
        key = (entry.file, entry.line) if is_line else (entry.name, -1)
        groups.setdefault(key, []).append(entry)
    short = {(file, line): f"{PurePath(file).name}:{line}" for file, line in groups if line >= 0}
    n_alike = Counter(short.values())
    for (name, line), group in groups.items():
        counts = group[0].counts
        for entry in group[1:]:
            counts = list(map(add, counts, entry.counts))
        if line < 0:
            yield _Row(name, {}, counts)
            continue
        about: Record = {"file": name, "line": line}
        if by == "line":  # one that is inlined has several
            about["function"] = max(group, key=lambda entry: sum(entry.counts)).name
        label = short[name, line]
        yield _Row(label if n_alike[label] == 1 else f"{name}:{line}", about, counts)


def _share_time(rows: list[Record], time: float, cycles: int) -> None:
    """Each row ends where its running total rounds to, so the rounding loses nothing."""
    spent, given = 0, 0
    for row in rows:
        spent += row["metrics"][CYCLES]
        reached = round(Fraction(time) * spent / max(cycles, 1))
        row["metrics"][_TIME], given = reached - given, reached
