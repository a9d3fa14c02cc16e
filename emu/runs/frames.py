"""Results as polars data frames. polars is slow to import, so each function does so itself."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from emu.base import catalog
from emu.base.events import Record

if TYPE_CHECKING:
    import polars

_ROWS_AT_ONCE = 50_000
_TEXT = ("event", "thread", "text", "message")


def of_events(events: Iterable[Record], addresses_as_text: bool = False) -> "polars.DataFrame":
    import polars as pl

    header = {"seq": pl.Int64, "cycle": pl.Int64, "event": pl.String, "thread": pl.String}
    pieces = [pl.DataFrame(schema=header | {"line": pl.Int64})]
    rows = map(_flat, events)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        pieces.append(pl.DataFrame(batch, infer_schema_length=None, strict=False))
    frame = pl.concat(pieces, how="diagonal_relaxed")
    texts = [name for name, kind in frame.schema.items() if kind == pl.String and name not in _TEXT]
    addresses = [name for name in texts if frame[name].str.contains("^0x[0-9a-f]{1,16}$").all()]
    return frame.with_columns(
        pl.col([] if addresses_as_text else addresses)
        .str.slice(2)
        .str.to_integer(base=16, dtype=pl.UInt64),
        pl.col(r"^parts\..*$").fill_null(pl.when(pl.col("event") == "access").then(0)),
    )


def _flat(event: Record) -> Record:
    """Lists become text, since one field may hold several shapes among the kinds of event."""
    row: Record = {}
    for name, value in event.items():
        if isinstance(value, dict):
            row |= _flat({f"{name}.{key}": inner for key, inner in value.items()})
        else:
            row[name] = str(value) if isinstance(value, list) else value
    return row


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
