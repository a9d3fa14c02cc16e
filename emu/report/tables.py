"""A run's events, or a sweep's cells, as CSV or Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from emu.runs import frames
from emu.runs.history import History

# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


@contextmanager
def _disk_errors() -> Iterator[None]:
    """Polars reports a Parquet file that cannot be written as an error of its own."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        if "IO error" not in str(error) and "transport error" not in str(error):
            raise
        raise OSError(f"cannot write the table; is the disk full? ({error})") from None


def _fit_for(to: str, table: pl.DataFrame) -> pl.DataFrame:
    """In CSV, no text may be taken for a formula."""
    if to != "csv":
        return table
    texts = table.select(pl.col(pl.String))
    text = pl.col([column.name for column in texts if column.str.contains(_FORMULA).any()])
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    return table.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def _save(table: pl.LazyFrame, to: str, path: Path) -> None:
    if to == "csv":
        table.sink_csv(path)
    else:
        table.sink_parquet(path)


@_disk_errors()
def write_table(table: pl.DataFrame, to: str, path: Path) -> None:
    """`to` is csv or parquet."""
    _save(_fit_for(to, table).lazy(), to, path)


@_disk_errors()
def write_events(history: History, globs: list[str], to: str, path: Path) -> None:
    """The events wait on disk, so any number fit."""
    with TemporaryDirectory(prefix="emu-") as scratch:
        paths = (Path(scratch, f"{number}.arrow") for number in count())

        def keep(piece: pl.DataFrame) -> pl.LazyFrame:
            _fit_for(to, piece).write_ipc(file := next(paths), compression="lz4")
            return pl.scan_ipc(file, glob=False)

        # In CSV an address stays a 0x string, which no spreadsheet rounds.
        _save(frames.of_events(history, globs, to == "csv", keep), to, path)
