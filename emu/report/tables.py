"""A run's events, or a sweep's cells, as CSV or Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from emu.base.events import Record, Subscription
from emu.runs import frames
from emu.runs.history import History

_EVENTS_AT_ONCE = 100_000

# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"


@contextmanager
def _disk_errors() -> Iterator[None]:
    """Polars reports a Parquet file that cannot be written as an error of its own."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        if "IO error" not in str(error) and "transport error" not in str(error):
            raise
        raise OSError(f"cannot write the table; is the disk full? ({error})") from None


@_disk_errors()
def write_table(table: pl.LazyFrame, to: str, path: Path) -> None:
    if to == "parquet":
        table.sink_parquet(path)
        return
    text = pl.col(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(r"^-\d+(\.\d+)?$")
    table.with_columns(
        text.str.replace("^", pl.when(risky).then(pl.lit("'")).otherwise(pl.lit("")))
    ).sink_csv(path)


@_disk_errors()
def write_events(history: History, globs: list[str], to: str, path: Path) -> None:
    """The columns are known only at the end, so batches wait on disk until then."""
    with TemporaryDirectory(prefix="emu-") as scratch:
        batch: list[Record] = []
        pieces: list[pl.LazyFrame] = []

        def flush() -> None:
            piece = Path(scratch, f"{len(pieces)}.parquet")
            # In CSV an address stays a 0x string, which no spreadsheet rounds.
            frames.of_events(batch, addresses_as_text=to == "csv").write_parquet(piece)
            pieces.append(pl.scan_parquet(piece))
            batch.clear()

        def take(event: Record) -> None:
            batch.append(event)
            if len(batch) == _EVENTS_AT_ONCE:
                flush()

        history.feed(Subscription(take, globs))
        flush()
        write_table(pl.concat(pieces, how="diagonal_relaxed"), to, path)
