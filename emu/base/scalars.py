"""The types that a scalar in a document can have. Each turns text into a checked value."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Generic, TypeVar

from emu.base.constants import Constants
from emu.base.document import Node, Text, as_text
from emu.base.errors import InputError, unknown
from emu.base.expression import Number, parse
from emu.base.units import PLAIN, SIZE, TIME, Duration, format_size

T = TypeVar("T")

MAX_COUNT = 1 << 60
MAX_COST = 1 << 32


class Scalar(Generic[T]):
    """The type of a key, an option or a step's argument."""

    def parse(self, node: Node, constants: Constants) -> T:
        text = as_text(node)
        meant = constants.word(text) if self.is_keyword(text) else constants.substitute(text)
        return self.convert(meant, constants)

    def is_keyword(self, text: str) -> bool:
        return False

    def convert(self, text: Text, constants: Constants) -> T:
        raise NotImplementedError

    def written(self, value: T) -> object:
        """The value as JSON, in a form that `parse` reads back."""
        return value

    def json_schema(self) -> dict[str, Any]:
        return {"type": ["integer", "string"]}


class Integer(Scalar[int]):
    """A constant expression from `low` to `high`, both included."""

    dimension = PLAIN
    show: Callable[[int], str] = staticmethod("{:,}".format)

    def __init__(self, low: int = 0, high: int = MAX_COUNT, power_of_two: bool = False) -> None:
        self.low = low
        self.high = high
        self.power_of_two = power_of_two

    def convert(self, text: Text, constants: Constants) -> int:
        n = constants.number(text, self.dimension)
        if not self.low <= n <= self.high:
            allowed = f"{self.show(self.low)} to {self.show(self.high)}"
            raise InputError(text.place, f"'{text}' is out of range; write {allowed}")
        if self.power_of_two and n & (n - 1):
            below = 1 << n.bit_length() - 1
            nearest = f"{self.show(below)} or {self.show(2 * below)}"
            raise InputError(text.place, f"'{text}' is not a power of two; write {nearest}")
        return n


class Size(Integer):
    """In bytes. It may be written with a unit, as in 4KiB."""

    dimension = SIZE
    show = staticmethod(format_size)


class Time(Scalar[Duration]):
    """Cycles, or a time with a unit, which is kept as one so that it follows the clock."""

    def __init__(self, low: int = 0, high: int = MAX_COUNT) -> None:
        self.cycles = Integer(low, high)
        self.cycles.dimension = TIME

    def convert(self, text: Text, constants: Constants) -> Duration:
        cycles = self.cycles.convert(text, constants)
        tree = parse(text)
        if isinstance(tree, Number) and tree.dimension == TIME:
            return Duration(Fraction(tree.amount, tree.divisor), True)
        return Duration(Fraction(cycles), False)

    def written(self, value: Duration) -> object:
        return value.written()


class Cycles(Integer):
    """A cost. It may be written as a time, and is kept as cycles."""

    dimension = TIME

    def __init__(self, low: int = 0, high: int = MAX_COST) -> None:
        super().__init__(low, high)


class Real(Scalar[float]):
    """A decimal such as 0.25 or 25%, or a constant expression."""

    def __init__(self, low: float = -1e300, high: float = 1e300) -> None:
        self.low = low
        self.high = high

    def convert(self, text: Text, constants: Constants) -> float:
        try:
            n = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            n = constants.number(text)
        if not self.low <= n <= self.high:
            allowed = f"{self.low:g} to {self.high:g}"
            raise InputError(text.place, f"'{text}' is out of range; write {allowed}")
        return n

    def json_schema(self) -> dict[str, Any]:
        return {"type": ["number", "string"]}


class Flag(Scalar[bool]):
    def convert(self, text: Text, constants: Constants) -> bool:
        if text.lower() not in ("true", "false", "1", "0"):
            raise InputError(text.place, f"expected true or false, not '{text}'")
        return text.lower() in ("true", "1")

    def json_schema(self) -> dict[str, Any]:
        return {"type": ["boolean", "string"]}


class Choice(Scalar[str]):
    """One of some words, in any letter case. It gives the spelling in `choices`."""

    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def is_keyword(self, text: str) -> bool:
        return text.casefold() in map(str.casefold, self.choices)

    def convert(self, text: Text, constants: Constants) -> str:
        for choice in self.choices:
            if choice.casefold() == text.casefold():
                return choice
        raise InputError(text.place, unknown("value", text, self.choices))

    def json_schema(self) -> dict[str, Any]:
        return {"anyOf": [{"enum": list(self.choices)}, {"type": "string"}]}


class Words(Scalar[str]):
    """Text, taken as it is."""

    def parse(self, node: Node, constants: Constants) -> str:
        return str(as_text(node))

    def json_schema(self) -> dict[str, Any]:
        return {"type": ["string", "number", "boolean"]}


class Identifier(Scalar[str]):
    def parse(self, node: Node, constants: Constants) -> str:
        name = as_text(node)
        if not name.isidentifier():
            raise InputError(name.place, f"'{name}' is not a name; use letters, digits and _")
        return str(name)

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string"}


class OrWord(Scalar[T | None]):
    """A value, or one word such as `none`, `all` or `full`, which gives None."""

    def __init__(self, word: str, other: Scalar[T], also: str | None = None) -> None:
        self.word = word
        self.other = other
        self.also = also  # another word for the same

    def is_keyword(self, text: str) -> bool:
        return text.lower() in (self.word, self.also) or self.other.is_keyword(text)

    def convert(self, text: Text, constants: Constants) -> T | None:
        if text.lower() in (self.word, self.also):
            return None
        try:
            return self.other.convert(text, constants)
        except InputError as error:
            raise InputError(error.place, f"{error.message} (or '{self.word}')") from None

    def written(self, value: T | None) -> object:
        return self.word if value is None else self.other.written(value)
