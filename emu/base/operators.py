# compiled
"""The arithmetic of expressions, shared by constants in a config and steps as they run."""

from typing import Final

from mypy_extensions import i64

ADD: Final = 0
SUBTRACT: Final = 1
LESS: Final = 2
AT_MOST: Final = 3
GREATER: Final = 4
AT_LEAST: Final = 5
EQUAL: Final = 6
UNEQUAL: Final = 7
MULTIPLY: Final = 8
DIVIDE: Final = 9
MODULO: Final = 10
BIT_AND: Final = 11
BIT_OR: Final = 12
BIT_XOR: Final = 13
SHIFT_LEFT: Final = 14
SHIFT_RIGHT: Final = 15
POWER: Final = 16
AND: Final = 17
OR: Final = 18

MAX_BITS: Final = 128
_SMALL: Final = 1 << 60


def apply(operator: i64, a: int, b: int) -> int:
    """The result of a binary operator. Raises ArithmeticError, with the cause."""
    if operator == ADD:
        return bounded(a + b)
    if operator == SUBTRACT:
        return bounded(a - b)
    if operator <= UNEQUAL:
        return 1 if _compare(operator, a, b) else 0
    if operator == MULTIPLY:
        return bounded(a * b)
    if operator <= MODULO:
        if b == 0:
            raise ZeroDivisionError("division by zero")
        return a // b if operator == DIVIDE else a % b
    if operator == BIT_AND:
        return a & b
    if operator == BIT_OR:
        return a | b
    if operator == BIT_XOR:
        return a ^ b
    return _scale(operator, a, b)


def _compare(operator: i64, a: int, b: int) -> bool:
    if operator == LESS:
        return a < b
    if operator == AT_MOST:
        return a <= b
    if operator == GREATER:
        return a > b
    if operator == AT_LEAST:
        return a >= b
    return (a == b) == (operator == EQUAL)


def _scale(operator: i64, a: int, b: int) -> int:
    if b < 0:
        raise ArithmeticError("a shift or exponent cannot be negative")
    # Past MAX_BITS only the parity of b can matter, so the host never builds a huge number.
    if b > MAX_BITS:
        b = MAX_BITS + 2 + b % 2
    if operator == SHIFT_RIGHT:
        return a >> b
    return bounded(a << b if operator == SHIFT_LEFT else int(a**b))


def bounded(n: int) -> int:
    if not -_SMALL < n < _SMALL and n.bit_length() > MAX_BITS:
        raise OverflowError(f"the result is wider than {MAX_BITS} bits")
    return n
