"""Results as polars data frames. polars is slow to import, so each function does so itself."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from emu.base import catalog
from emu.base.events import Record, Subscription
from emu.runs.columns import Columns, ColumnSink
from emu.runs.history import History

if TYPE_CHECKING:
    import polars

_TEXT = ("event", "thread", "text", "message")
_ADDRESS = "^0x[0-9a-f]{1,16}$"
_BATCHES_IN_A_PIECE = 50


def of_events(
    history: History,
    globs: list[str],
    addresses_as_text: bool = False,
    keep: Callable[["polars.DataFrame"], "polars.LazyFrame"] = lambda piece: piece.lazy(),
) -> "polars.LazyFrame":
    """A row for each event. The columns are known only at the end, so `keep` holds pieces."""
    import polars as pl

    header = {"seq": pl.Int64, "cycle": pl.Int64, "event": pl.String, "thread": pl.String}
    pieces = [pl.LazyFrame(schema=header | {"line": pl.Int64})]
    is_address: dict[str, bool] = {}

    batches: list[pl.DataFrame] = []

    def take(columns: Columns) -> None:
        batches.append(pl.DataFrame([_series(name, values) for name, values in columns.items()]))
        if len(batches) == _BATCHES_IN_A_PIECE:
            join_batches()

    def join_batches() -> None:
        piece = pl.concat(batches, how="diagonal_relaxed", rechunk=True)
        batches.clear()
        for column in () if addresses_as_text else piece:
            if column.dtype != pl.Null and is_address.get(column.name, column.name not in _TEXT):
                is_text = column.dtype == pl.String
                is_address[column.name] = is_text and column.str.contains(_ADDRESS).all()
        pieces.append(keep(piece))

    sink = ColumnSink(take)
    history.feed(Subscription(sink.add, globs))
    sink.flush()
    if batches:
        join_batches()
    addresses = pl.col([name for name, holds in is_address.items() if holds])
    return pl.concat(pieces, how="diagonal_relaxed").with_columns(
        addresses.str.slice(2).str.to_integer(base=16, dtype=pl.UInt64),
        pl.col(r"^parts\..*$").fill_null(pl.when(pl.col("event") == "access").then(0)),
    )


def _series(name: str, values: list[Any]) -> "polars.Series":
    """Values of several types, or too large for any integer type, become text."""
    import polars as pl

    try:
        return pl.Series(name, values)
    except (TypeError, OverflowError):
        return pl.Series(name, [None if each is None else str(each) for each in values])


def of_metrics(columns: Mapping[str, Mapping[str, float]]) -> "polars.DataFrame":
    import polars as pl

    names = list({name: None for metrics in columns.values() for name in metrics})
    known = [catalog.metrics().get(name, catalog.Metric("", "")) for name in names]
    values = {
        title: pl.Series([metrics.get(name) for name in names], dtype=pl.Float64)
        for title, metrics in columns.items()
    }
    units, meanings = [each.unit for each in known], [each.description for each in known]
    return pl.DataFrame({"metric": names, **values, "unit": units, "description": meanings})


def of_threads(threads: Mapping[str, Record]) -> "polars.DataFrame":
    import polars as pl

    rows = [{"thread": name, **each["exit"], **each["metrics"]} for name, each in threads.items()]
    return pl.DataFrame(rows, infer_schema_length=None)
