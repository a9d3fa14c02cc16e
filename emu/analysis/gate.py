"""`--fail-if`: a condition on a metric that makes a comparison a regression gate."""

import operator
import re
from fractions import Fraction

from emu.analysis.comparison import Comparison
from emu.base import catalog
from emu.base.constants import Constants
from emu.base.document import text
from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record

_OPERATORS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_FORM = re.compile(rf"\s*([\w.]+)\s*({'|'.join(_OPERATORS)})\s*([+-]?)\s*(\S.*?)\s*([%x]?)\s*")
_ADVICE = "write METRIC > LIMIT, where LIMIT is like +5%, +1000, 1.5x (of the first run) or 2MiB"


class Gate:
    """It trips when the condition is true of any run after the first."""

    def __init__(self, written: str) -> None:
        self.written = written.strip()
        self.place = Place(f"--fail-if '{self.written}'")
        match = _FORM.fullmatch(written.lower())
        if match is None:
            raise InputError(self.place, _ADVICE)
        self.metric, self.operator, self.sign, self.amount, self.suffix = match.groups()
        if self.metric not in catalog.metrics():
            raise InputError(self.place, unknown("metric", self.metric, catalog.metrics()))
        self.unit = catalog.metrics()[self.metric].unit
        if self.sign and self.suffix == "x":
            raise InputError(self.place, _ADVICE)
        if self.suffix == "%" and not self.sign and self.unit != "ratio":
            message = f"write +{self.amount}% or -{self.amount}%, as a change from the first run"
            raise InputError(self.place, message)
        self._number(hz=1)

    def trips(self, comparison: Comparison) -> list[Record]:
        """A record for each run of which the condition is true."""
        row = comparison.metrics.get(self.metric, [None])
        if None in row:
            raise InputError(self.place, f"a run has no {self.metric}; run it again")
        tripped = []
        for name, value in zip(comparison.runs[1:], row[1:], strict=True):
            limit = self._limit(_exact(row[0]), comparison.results[name].config["cpu"]["clock"])
            if _OPERATORS[self.operator](_exact(value), limit):
                about = {"condition": self.written, "run": name, "metric": self.metric}
                shown = int(limit) if limit.denominator == 1 else float(limit)
                tripped.append(about | {"value": value, "first": row[0], "limit": shown})
        return tripped

    def _limit(self, first: Fraction, hz: int) -> Fraction:
        amount = self._number(hz) / (100 if self.suffix == "%" else 1)
        if self.suffix == "x":
            return first * amount
        if not self.sign:
            return amount
        change = first * amount if self.suffix == "%" else amount
        return first + change if self.sign == "+" else first - change

    def _number(self, hz: int) -> Fraction:
        if re.fullmatch(r"\d{0,30}\.\d{1,30}", self.amount):
            return Fraction(self.amount)
        dimension = {"cycles": "time", "bytes": "size"}.get(self.unit, "number")
        return Fraction(Constants(hz=hz).number(text(self.amount, self.place), dimension))


def _exact(value: float) -> Fraction:
    """0.1 as the decimal that it is printed as, so that a value on the limit is not past it."""
    return Fraction(str(value))
