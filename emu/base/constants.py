"""Evaluate expressions that are known before the run: numbers, params and error codes."""

import re
from collections.abc import Mapping
from fractions import Fraction

from emu.base import operators as op
from emu.base.codes import CODES
from emu.base.document import Default, Text, is_null
from emu.base.errors import InputError, unknown
from emu.base.expression import Binary, Name, Number, Tree, parse
from emu.base.units import FREQUENCY, PLAIN, SIZE, TIME, to_cycles

REQUEST_PENDING = -0x7FFFFFFF
NAMED: dict[str, int] = {
    "null": 0,
    "false": 0,
    "true": 1,
    "KRequestPending": REQUEST_PENDING,
    **CODES,
}

_DECIMAL = re.compile(r"-?[\d.]+%?")
_WANTED = {PLAIN: "a number", SIZE: "a size", TIME: "a time", FREQUENCY: "a frequency"}


class Constants:
    """A scenario's params, and the clock that turns times into cycles.

    A param is a constant expression over other params. Any other text, such as a policy's name
    or a path, is kept as text and stands in wherever the param's name is a whole value.
    """

    def __init__(self, params: Mapping[str, Text] | None = None, hz: int = 1) -> None:
        self.params = dict(params or {})
        self.hz = hz
        self._numbers: dict[str, int] = {}
        self._open: list[str] = []

    def substitute(self, text: Text) -> Text:
        """The text of the param that `text` names, or else `text` itself."""
        return text if isinstance(text, Default) else self.params.get(text, text)

    def word(self, text: Text) -> Text:
        """`substitute`, for a keyword such as `clock` or `none`, which no numeric param hides."""
        param = self.text_param(text)
        return text if param is None or _DECIMAL.fullmatch(param) else self.substitute(text)

    def number(self, text: Text, dimension: str = PLAIN) -> int:
        """The value of a constant expression. With a `dimension` of "", it may be of any kind."""
        if dimension:
            self.insist_on_number(text)
        written = self.substitute(text)
        tree = parse(written)
        check_dimension(written, tree, dimension)
        try:
            return self._evaluate(written, tree)
        except RecursionError:
            message = "params are defined through too many others; write some as numbers"
            raise InputError(written.place, message) from None

    def insist_on_number(self, text: Text) -> None:
        """In an expression these words are 0 or 1, but as a whole value they say something else."""
        written = self.substitute(text)
        if written and (is_null(written) or text in ("true", "false")):
            message = f"expected a number, not '{written}'; write one, or leave this out"
            raise InputError(written.place, message)

    def text_param(self, name: str) -> str | None:
        """The param's text, if there is such a param and it is not a number."""
        try:
            if name in self.params:
                self.number(self.params[name], "")
        except InputError:
            return str(self.params[name])
        return None

    def literal(self, number: Number) -> int:
        if number.dimension == TIME:
            return to_cycles(Fraction(number.amount, number.divisor), self.hz)
        return number.amount

    def _evaluate(self, text: Text, tree: Tree) -> int:
        if isinstance(tree, Number):
            return self.literal(tree)
        if isinstance(tree, Name):
            if tree.name in self.params:
                return self._param_number(text, tree.name)
            if tree.name in NAMED:
                return NAMED[tree.name]
            hint = f" ({unknown('param', tree.name, self.params)})" if self.params else ""
            raise InputError(text.at(tree.offset), f"expected a number, not '{tree.name}'{hint}")
        if not isinstance(tree, Binary):
            raise InputError(text.place, f"expected a number or params here, not '{text}'")
        left = self._evaluate(text, tree.left)
        if tree.operator in (op.AND, op.OR):
            decided = bool(left) == (tree.operator == op.OR)
            return left if decided else self._evaluate(text, tree.right)
        try:
            return op.apply(tree.operator, left, self._evaluate(text, tree.right))
        except ArithmeticError as error:
            raise InputError(text.at(tree.offset), str(error)) from None

    def _param_number(self, user: Text, name: str) -> int:
        if name not in self._numbers:
            if name in self._open:
                raise InputError(user.place, f"param '{name}' is defined in terms of itself")
            self._open.append(name)
            try:
                self._numbers[name] = self._evaluate(self.params[name], parse(self.params[name]))
            finally:
                self._open.pop()
        return self._numbers[name]


def check_dimension(text: Text, tree: Tree, wanted: str) -> None:
    """Refuse a literal in the wrong unit. A count may use K and M; "" allows any unit."""
    if not wanted or not isinstance(tree, Number) or tree.dimension in (PLAIN, wanted):
        return
    if (tree.dimension, wanted) != (SIZE, PLAIN):
        found = _WANTED[tree.dimension]
        raise InputError(text.place, f"expected {_WANTED[wanted]}, but '{text}' is {found}")
