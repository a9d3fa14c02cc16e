"""The numbers and text that `expect` asks for, in which params may stand."""

import math
import re
from typing import NamedTuple

from emu.base.constants import Constants
from emu.base.document import Map, Node, Text, as_text, check_keys, text
from emu.base.errors import InputError
from emu.base.scalars import Real
from emu.scenario.template import check_format


class Range(NamedTuple):
    written: object  # as the summary gives it
    low: float
    high: float

    def holds(self, n: object) -> bool:
        return isinstance(n, int | float) and self.low <= n <= self.high


def range_of(node: Node, constants: Constants) -> Range:
    """A value or `{min, max}`. A decimal value stands for whatever rounds to it."""
    if not isinstance(node, Map):
        amount, slack = _amount(node, constants)
        return Range(amount, amount - slack, amount + slack)
    check_keys(node, ["min", "max"])
    bounds = {str(key): _amount(bound, constants)[0] for key, bound in node.items()}
    low, high = bounds.get("min", -math.inf), bounds.get("max", math.inf)
    if low > high:
        raise InputError(node.place, f"nothing can be from {low} to {high}; swap min and max")
    return Range(bounds, low, high)


def _amount(node: Node, constants: Constants) -> tuple[float, float]:
    """A number, and half of its last decimal place."""
    written = constants.substitute(as_text(node))
    if decimal := re.fullmatch(r"-?\d+(?:\.(\d+)%?|%)", written):
        digits = len(decimal[1] or "") + 2 * written.endswith("%")
        return Real().convert(written, constants), 0.5 * 10**-digits
    return constants.number(written, ""), 0


def with_params(line: Text, constants: Constants) -> str:
    """Fill in, as `print` would, each `{...}` that names a param. Any other is plain text."""

    def fill(match: re.Match[str]) -> str:
        if not any(word in constants.params for word in re.findall(r"\w+", match[1])):
            return match[0]
        inner, spec = text(match[1].strip(), line.at(match.start(1))), match[2] or ""
        check_format(spec, inner.place)
        return constants.text_param(inner) or format(constants.number(inner, ""), spec)

    return re.sub(r"\{([^{}:]*)(?::([^{}]*))?\}", fill, line)
