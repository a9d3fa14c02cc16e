"""A profile as a table: the figures first, so that a long name pushes none out of sight."""

from collections.abc import Iterator

from rich.text import Text

from emu.analysis.headlines import on_allocators_own
from emu.base.events import Record
from emu.cli.terminal import console, styled
from emu.profiling.measure import summary_of
from emu.profiling.ranking import usual_metrics
from emu.runs.history import History

_GAP = "  "
_LEAST_NAME = 24  # columns, which the metrics that were not asked for leave to it


def show_profile(document: Record, history: History, extra: list[str]) -> None:
    terminal, totals, sort = console(), document["totals"], document["sort"]
    rows = [*document["rows"], {"name": "total", "metrics": totals}]
    shares = [f"{row['metrics'][sort] / totals[sort]:.1%}" if totals[sort] else "" for row in rows]
    columns = [_column("share", shares)]
    for name in dict.fromkeys([sort, *extra, *usual_metrics(totals)]):
        column = _column(name, [f"{row['metrics'][name]:,.0f}" for row in rows])
        width = sum(len(each[0] + _GAP) for each in (*columns, column))
        if name == sort or name in extra or width + _LEAST_NAME <= terminal.width:
            columns.append(column)
    source = history.source_lines() if history.scenario_file else []
    names = [styled(document["by"]), *(_name(row, source, history) for row in rows)]
    room = max(terminal.width - sum(len(each[0] + _GAP) for each in columns), _LEAST_NAME)
    lines = []
    for name, *figures in zip(names, *columns, strict=True):
        if name.cell_len > room:
            name.truncate(room - 3)
            name.append("...")
        lines.append(Text.assemble(_GAP.join(figures), _GAP, name))
    lines[0].stylize("bold")
    lines[-1].stylize("bold")
    lines += [styled((remark, "dim")) for remark in _remarks(document, history)]
    terminal.print(Text("\n").join(lines), soft_wrap=True)


def _column(title: str, cells: list[str]) -> list[str]:
    width = max(map(len, (title, *cells)))
    return [cell.rjust(width) for cell in (title, *cells)]


def _name(row: Record, source: list[str], history: History) -> Text:
    """A scenario's line is quoted, and a program's is followed by its function."""
    remark = row.get("function", "")
    if row.get("file") == history.scenario_file and 0 < row["line"] <= len(source):
        remark = source[row["line"] - 1].strip()
    return styled(row["name"], (remark and _GAP + remark, "cyan"))


def _remarks(document: Record, history: History) -> Iterator[str]:
    summary, n_cores = summary_of(history), history.config["cpu"]["cores"]
    if n_cores > 1:
        yield f"Each of the {n_cores} cores counts its own cycles, so the total is over them all."
    yield from (f"{warning}." for warning in on_allocators_own([summary["metrics"]]))
    if history.scenario_file or document["by"] not in ("function", "line"):
        return
    if all(row["name"].startswith("(") for row in document["rows"]):
        yield "This trace does not say which code made each access; a recording does."
