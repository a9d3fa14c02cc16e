"""A sweep on the terminal: its points, the best of them, the Pareto front and what failed."""

import shlex
from collections.abc import Iterator

from rich.text import Text

from emu.analysis.headlines import CYCLES, MEMORY, metric_text
from emu.analysis.sweeps.result import Point, Sweep
from emu.base.units import counted, format_size, format_time
from emu.cli.summary_view import leak_remark
from emu.cli.table import column_widths, show_table
from emu.cli.terminal import console, printable

_MOST_POINTS = 64
_MOST_LISTED = 10
_BAR = 12
_LEAST_BAR = 6


def show_sweep(sweep: Sweep, extra: list[str], goal: str, maximise: bool) -> None:
    metrics = list(dict.fromkeys([goal, *extra, *sweep.headline_metrics()[: 2 if extra else 4]]))
    best = sweep.best(goal, maximise)
    points = sweep.points
    lines = [*_verdict(sweep, best, goal, maximise), *_failures(sweep), Text(), *_footer(sweep)]
    if len(points) > _MOST_POINTS:
        good = [point for point in points if point.ok]
        points = sorted(good, key=lambda point: point.metrics[goal], reverse=maximise)[:20]
        lines.insert(0, Text(f"These are the best {len(points)} of {len(sweep.points):,}.", "dim"))
    terminal = console()
    if best is not None:
        _show_points(sweep, points, metrics, best)
    terminal.print(Text("\n").join(lines), soft_wrap=True)


def _show_points(sweep: Sweep, points: list[Point], metrics: list[str], best: Point) -> None:
    """Where it is too wide, titles take two lines. Bars get the room that is left."""
    titles = [printable(title) for title in (*(axis["key"] for axis in sweep.axes), *metrics)]
    rows = [_cells(point, metrics) for point in points]
    if any(row["expectations"]["total"] for row in sweep.rows):
        titles.append("expect")
        rows = [[*row, _held(point)] for row, point in zip(rows, points, strict=True)]
    if any(point.leaked["cells"] for point in points):
        titles.append("leaked")
        for row, point in zip(rows, points, strict=True):
            row.append(Text(format_size(point.leaked["bytes"]) * point.ok, "yellow"))
    width, headings = console().width, [*map(Text, titles)]
    if sum(column_widths(headings, rows)) + _BAR > width:
        headings = [Text(".\n".join(title.rsplit(".", 1))) for title in titles]
    bar = min(_BAR, width - sum(column_widths(headings, rows)))
    top = max(point.metrics.get(metrics[0], 0) for point in points) or 1
    for row, point in zip(rows, points, strict=True):
        for cell in row if point is best else ():
            cell.stylize_before("bold green")
        row.append(Text("━" * round(bar * point.metrics.get(metrics[0], 0) / top), "cyan"))
    show_table(headings + [Text()] * (bar >= _LEAST_BAR), rows, len(sweep.axes))


def _cells(point: Point, metrics: list[str]) -> list[Text]:
    labels = [Text(printable(label)) for label in point.labels.values()]
    if not point.ok:
        return [*labels, Text("failed", "red"), *(Text() for _ in metrics[1:])]
    return [*labels, *(_figure(point, name) for name in metrics)]


def _held(point: Point) -> Text:
    held, total = (sum(row["expectations"][n] for row in point.rows) for n in ("held", "total"))
    return Text(f"{held} of {total}" if total else "", "" if held == total else "yellow")


def _figure(point: Point, metric: str) -> Text:
    margin = point.margin(metric)
    spread = f" ± {metric_text(metric, margin)}" if margin else ""
    return Text.assemble(metric_text(metric, point.metrics[metric]), (spread, "dim"))


def _verdict(sweep: Sweep, best: Point | None, goal: str, maximise: bool) -> Iterator[Text]:
    rivals = [point for point in sweep.points if point.ok and point is not best]
    if best is None or not rivals:
        return
    yield Text()
    tied = set(sweep.tied(best, goal))
    if len(tied) == len(rivals):
        yield Text(f"Every point has the same {goal}.")
    else:
        title = f"{'Most' if maximise else 'Least'} {goal}: "
        also = f" (tied with {counted(len(tied), 'other')})" if tied else ""
        yield Text.assemble((title, "bold"), printable(best.name), also, leak_remark(best.leaked))
        if n_close := sum(_overlap(best, point, goal) for point in rivals if point not in tied):
            advice = "more --seeds may part them"
            yield Text(f"Its interval overlaps that of {counted(n_close, 'other')}; {advice}.")
    if quickest := sweep.quickest():
        time = format_time(round(quickest.metrics[CYCLES]), quickest.clock)
        title = "The clocks differ. Least time: "
        yield Text.assemble((title, "bold"), printable(quickest.name), f" ({time})")
    front: dict[tuple[float, float], list[Point]] = {}
    for point in sweep.pareto():
        front.setdefault(sweep.cost(point), []).append(point)
    if len(front) > 1 or goal != CYCLES:
        against = "memory" if sweep.memory == MEMORY else sweep.memory
        yield Text(f"Pareto front of cycles against {against}:", "bold")
        width = max(len(metric_text(CYCLES, cycles)) for cycles, _ in front)
        for (cycles, memory), equals in list(front.items())[:_MOST_LISTED]:
            also = f" (and {len(equals) - 1:,} more)" * (len(equals) > 1)
            size = metric_text(sweep.memory, memory)
            costs = f"  {metric_text(CYCLES, cycles):>{width}} cycles {size:>10}  "
            yield Text.assemble(costs, printable(equals[0].name), (also, "dim"))
        yield from _more(len(front))
    elif len(tied) < len(rivals):
        yield Text("No point uses less memory, so the Pareto front is just that.")


def _overlap(one: Point, other: Point, metric: str) -> bool:
    reach = (one.margin(metric) or 0) + (other.margin(metric) or 0)
    return abs(one.metrics[metric] - other.metrics[metric]) < reach


def _failures(sweep: Sweep) -> Iterator[Text]:
    """Seeds of a point that fail alike share a line."""
    failed: dict[tuple[Point, str], list[str]] = {}
    for point in sweep.points:
        for row in (row for row in point.rows if not row["ok"]):
            failed.setdefault((point, row["error"]), []).append(str(row["seed"]))
    if failed:
        yield Text()
    for (point, error), seeds in list(failed.items())[:_MOST_LISTED]:
        listed = ",".join(seeds[:_MOST_LISTED] + ["..."] * (len(seeds) > _MOST_LISTED))
        seed = [f"seed={listed}"] * (len(sweep.seeds) > 1)
        name = " ".join([point.name] * bool(point.labels) + seed)
        yield Text.assemble(("failed ", "bold red"), printable(f"{name}: {error}"))
    yield from _more(len(failed))


def _more(n: int) -> Iterator[Text]:
    if n > _MOST_LISTED:
        yield Text(f"... and {n - _MOST_LISTED:,} more, in the report and in --json", "dim")


def _footer(sweep: Sweep) -> Iterator[Text]:
    yield from map(Text, sweep.warnings)
    if sweep.nominal:
        yield Text("Cycles are nominal: a trace on flat costs does not predict time", "dim")
    if len(sweep.seeds) > 1:
        yield Text(f"Means of {len(sweep.seeds):,} seeds, ± the 95% confidence interval", "dim")
    n_ok, folder = sum(row["ok"] for row in sweep.rows), printable(sweep.folder)
    n_leaking = sum(bool(row.get("leaked", {}).get("cells")) for row in sweep.rows)
    leaks = f"; {n_leaking:,} leaked" * bool(n_leaking)
    yield Text(f"{n_ok:,} of {counted(len(sweep.rows), 'cell')} ok{leaks}. Saved in {folder}")
    yield Text(f"For charts: emu report {shlex.quote(folder)}", "dim")
