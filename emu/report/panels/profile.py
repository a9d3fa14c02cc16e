"""The tables of `emu profile`, cut down to fit a page.

It is no `Panel`, since no event carries the counts: the profiler makes them, or has stored them.
"""

from emu.base.events import Record
from emu.profiling.ranking import CYCLES, VIEWS, profile, usual_metrics
from emu.report import page
from emu.runs.history import CannotRerun, History

_EACH = 100  # rows that lead by each usual metric
_EACH_OTHER = 10


def profile_tables(history: History) -> Record | None:
    """None if the run has no profile, and cannot be made again."""
    try:
        documents = {by: profile(history, by) for by in VIEWS}
    except CannotRerun:
        return None
    totals = documents["function"]["totals"]
    usual = usual_metrics(totals)
    metrics = list(dict.fromkeys([CYCLES, *usual, *(name for name in totals if totals[name])]))
    scenario = history.scenario_file
    return {
        "metrics": [page.described(name) for name in metrics],
        "n_usual": len({CYCLES, *usual}),
        "totals": [totals[name] for name in metrics],
        "views": {
            by: _table(document["rows"], metrics, usual, scenario)
            for by, document in documents.items()
        },
    }


def _table(rows: list[Record], metrics: list[str], usual: list[str], scenario: str) -> list[Record]:
    """Those that lead by any metric, and one row for the rest."""
    counts = [[row["metrics"][name] for name in metrics] for row in rows]
    kept: set[int] = set()
    for name, column in zip(metrics, zip(*counts, strict=True), strict=False):
        ranked = sorted(range(len(rows)), key=column.__getitem__, reverse=True)
        kept.update(ranked[: _EACH if name in usual else _EACH_OTHER])
    table = [
        {
            "name": page.clip(rows[i]["name"]),
            "function": page.clip(rows[i].get("function", "")),
            "line": rows[i]["line"] if rows[i].get("file") == scenario else None,
            "counts": counts[i],
        }
        for i in sorted(kept)
    ]
    if rest := [each for i, each in enumerate(counts) if i not in kept]:
        sums = list(map(sum, zip(*rest, strict=True)))
        table.append({"name": f"({len(rest):,} more)", "function": "", "counts": sums})
    return table
