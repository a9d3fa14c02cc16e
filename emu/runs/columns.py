# compiled
"""Turn events into columns, which polars takes many times faster than rows."""

from collections.abc import Callable
from typing import Any, Final, final

import orjson
from mypy_extensions import i64

from emu.base.events import Record

Columns = dict[str, list[Any]]

_ROWS_AT_ONCE: Final = 1000  # Speed: so few that their values are still in the computer's cache


@final
class ColumnSink:
    """Gives `take` a batch of columns of one length whenever it has enough, and at `flush`.

    A field's own fields are the columns `FIELD.NAME`. Lists become JSON, since one field may hold
    several shapes among the kinds of event.
    """

    def __init__(self, take: Callable[[Columns], object]) -> None:
        self.take = take
        self.columns: Columns = {}
        self.names: dict[str, dict[str, str]] = {}  # of the columns, by field and inner field
        self.n_rows: i64 = 0

    def add(self, event: Record) -> None:
        for name, value in event.items():
            self._set(name, value)
        self.n_rows += 1
        if self.n_rows == _ROWS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        for column in self.columns.values():
            del column[self.n_rows :]
        if self.n_rows > 0:
            self.take(self.columns)
        self.columns, self.n_rows = {}, 0

    def _set(self, name: str, value: object) -> None:
        if isinstance(value, dict):
            self._set_inner(name, value)
            return
        column = self.columns.get(name)
        if column is None:
            column = self.columns[name] = [None] * _ROWS_AT_ONCE
        column[self.n_rows] = orjson.dumps(value).decode() if isinstance(value, list) else value

    def _set_inner(self, field: str, fields: Record) -> None:
        names = self.names.get(field)
        if names is None:
            names = self.names[field] = {}
        for key, value in fields.items():
            name = names.get(key)
            if name is None:
                name = names[key] = f"{field}.{key}"
            self._set(name, value)
