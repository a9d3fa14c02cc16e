"""What a sweep varies: a key, and its values as lists and ranges such as `1,2,16..1024x2`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from emu.base.errors import InputError, Place, unknown
from emu.base.units import FREQUENCY, PLAIN, SIZE, TIME, UNITS, Duration, format_size

MAX_CELLS = 50_000

_AMOUNT = r"(0x[0-9a-f]{1,32}|-?\d[\d_]{0,32}(?:\.\d{1,32})?(?:e\d\d?)?)\s*(%|[^\W\d_x]*)"
_QUANTITY = re.compile(_AMOUNT, re.I)
_RANGE = re.compile(rf"{_AMOUNT}\s*\.\.\s*{_AMOUNT}(?:\s*([x*+])\s*{_AMOUNT})?", re.I)
_LIKE_RANGE = re.compile(r"-?\d[^/\\]*\.\.[^/\\]*")
_RANGE_FORMS = "write a range as 1..8, 0..100+20 or 16..1024x2"


class AxisValue(NamedTuple):
    text: str  # as `--set` takes it, and as it is shown
    data: int | float | bool | str  # for JSON and tables: a number or size as a number


class Axis(NamedTuple):
    key: str  # a config key, `params.NAME`, `config` or `case`
    values: list[AxisValue]


def read_axis(key: str, written: object) -> Axis:
    """`written` is as `--vary` takes it, or a sequence of values. Repeats are left out."""
    place = Place(f"--vary {key}")
    if isinstance(written, str):
        items: Iterable[object] = _split(written, place)
    elif isinstance(written, Iterable) and not isinstance(written, Mapping):
        items = written
    else:
        items = [written]
    texts = (text for item in items for text in _expand(_as_text(item), place))
    listed = list(islice(texts, MAX_CELLS + 1))
    if not listed:
        raise InputError(place, "there are no values; give at least one")
    if len(listed) > MAX_CELLS:
        raise InputError(place, f"a sweep may have {MAX_CELLS:,} cells at most; give fewer values")
    values: dict[object, AxisValue] = {}
    for text in listed:
        value = AxisValue(text, text if key in ("case", "config") else _data(text))
        values.setdefault(value.data, value)
    return Axis(key, list(values.values()))


def _as_text(item: object) -> str:
    if isinstance(item, Mapping):
        return "{" + ", ".join(f"{key}: {_as_text(inner)}" for key, inner in item.items()) + "}"
    return str(item).lower() if item is None or isinstance(item, bool) else str(item)


def _split(written: str, place: Place) -> list[str]:
    """At the commas outside brackets."""
    items, depth = [""], 0
    for character in written:
        depth += (character in "{[(") - (character in "}])")
        if character in ",，" and depth <= 0:
            items.append("")
        else:
            items[-1] += character
    if not all(item.strip() for item in items):
        raise InputError(place, f"a value is missing in '{written}'; remove the extra comma")
    return [item.strip() for item in items]


def _expand(text: str, place: Place) -> Iterator[str]:
    found = _RANGE.fullmatch(text)
    if found is None:
        if _LIKE_RANGE.fullmatch(text):
            raise InputError(place, f"'{text}' is not a range; {_RANGE_FORMS}")
        yield text
        return
    low, high = _quantity(found[1], found[2], place), _quantity(found[3], found[4], place)
    step = _quantity(found[6], found[7], place) if found[5] else _Quantity(Fraction(1), PLAIN)
    multiplies = found[5] not in (None, "+")
    dimension = _dimension([low, high] if multiplies else [low, high, step], text, place)
    if low.amount > high.amount:
        raise InputError(place, f"'{text}' runs backwards; write the lower end first")
    if multiplies and (low.amount <= 0 or step.amount <= 1 or step.dimension != PLAIN):
        raise InputError(place, f"'{text}' never grows; start above 0, with a plain factor above 1")
    if step.amount <= 0:
        raise InputError(place, f"'{text}' never grows; write a step above 0")
    whole = multiplies and dimension != TIME and low.amount.denominator == 1
    amount = low.amount
    while amount <= high.amount:
        yield _written(Fraction(round(amount)) if whole else amount, dimension)
        amount = (amount * step.amount if multiplies else amount + step.amount).limit_denominator(
            10**15
        )


class _Quantity(NamedTuple):
    amount: Fraction
    dimension: str


def _quantity(number: str, unit: str, place: Place) -> _Quantity:
    if re.match(r"-?0[\d_]", number) or "__" in number or number.endswith("_"):
        raise InputError(place, f"'{number}' is ambiguous; write it in plain decimal, or with 0x")
    amount = (
        Fraction(int(number, 16)) if "x" in number.lower() else Fraction(number.replace("_", ""))
    )
    units = {"": (PLAIN, Fraction(1)), "%": (PLAIN, Fraction(1, 100)), **UNITS}
    if unit.casefold() not in units:
        raise InputError(place, unknown("unit", unit, UNITS, _RANGE_FORMS))
    dimension, worth = units[unit.casefold()]
    return _Quantity(amount * worth, dimension)


def _dimension(parts: list[_Quantity], text: str, place: Place) -> str:
    """A plain number may stand beside sizes, as bytes; and 0 beside anything."""
    dimensions = {part.dimension for part in parts if part.amount} or {PLAIN}
    if dimensions == {PLAIN, SIZE}:
        return SIZE
    if len(dimensions) > 1:
        message = f"'{text}' mixes units; give both ends and the step one, as in 1ms..9ms+2ms"
        raise InputError(place, message)
    return dimensions.pop()


def _written(amount: Fraction, dimension: str) -> str:
    if dimension == TIME:
        return str(Duration(amount, True).written()) if amount else "0"
    if amount.denominator > 1:
        return repr(float(amount))
    if dimension == FREQUENCY and amount % 10**6 == 0:
        return f"{amount // 10**6}MHz"
    short = format_size(int(amount)).replace(" ", "")
    if dimension == SIZE and amount >= 1024 and _data(short) == amount:
        return short
    return str(amount)


def _data(text: str) -> int | float | bool | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    found = _QUANTITY.fullmatch(text)
    try:
        quantity = _quantity(found[1], found[2], Place("")) if found else None
    except InputError:
        return text  # the run will say what is wrong with it
    if quantity is None or quantity.dimension == TIME:
        return text
    return int(quantity.amount) if quantity.amount.denominator == 1 else float(quantity.amount)
