# compiled
"""Parse an expression into a tree. Precedence is Python's; `/` floors."""

import re
from fractions import Fraction
from typing import Final, final

from emu.base import operators as op
from emu.base.document import Text
from emu.base.errors import InputError, unknown
from emu.base.units import PLAIN, TIME, UNITS

MAX_TOKENS: Final = 400

_TOKEN: Final = re.compile(
    r"""\s*(?:
        (?P<number>0[xX][0-9a-fA-F_]+ | 0[bB][01][01_]*
                   | [0-9][0-9_]*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?)
        (?:\s*(?!(?:and|or|not|if|is)\b)(?P<unit>[^\W\d]\w*))?
      | (?P<name>[^\W\d]\w*)
      | (?P<symbol>\*\*|//|->|<<|>>|[<>=!]=|&&|\|\||\S))""",
    re.VERBOSE,
)

_NOT: Final = 3
_COMPARISON: Final = 4
_UNARY: Final = 11
_BINARY: Final[dict[str, tuple[int, int]]] = {
    "or": (1, op.OR),
    "and": (2, op.AND),
    "<": (_COMPARISON, op.LESS),
    "<=": (_COMPARISON, op.AT_MOST),
    ">": (_COMPARISON, op.GREATER),
    ">=": (_COMPARISON, op.AT_LEAST),
    "==": (_COMPARISON, op.EQUAL),
    "!=": (_COMPARISON, op.UNEQUAL),
    "|": (5, op.BIT_OR),
    "^": (6, op.BIT_XOR),
    "&": (7, op.BIT_AND),
    "<<": (8, op.SHIFT_LEFT),
    ">>": (8, op.SHIFT_RIGHT),
    "+": (9, op.ADD),
    "-": (9, op.SUBTRACT),
    "*": (10, op.MULTIPLY),
    "/": (10, op.DIVIDE),
    "//": (10, op.DIVIDE),
    "%": (10, op.MODULO),
    "**": (12, op.POWER),
}
_USUAL_UNITS: Final = ("B", "KiB", "MiB", "GiB", "ns", "us", "ms", "s", "min", "h", "MHz", "GHz")
_NO_CHOICE: Final = "an expression cannot choose between values; use an `if` step"
_NO_TEXT: Final = "expected a number or a name; only `print` takes text"
_IN_PLACE: Final = re.compile(r"(\w+)\s*(?:([-+])\2\s*;?$|([-+*/%|&^]|<<|>>)=(.+))")
# What to say to a habit from C or Python, by the token at which the parser stopped.
_HABITS: Final = {
    "&&": "write 'and' instead of '&&'",
    "||": "write 'or' instead of '||'",
    "!": "write 'not' instead of '!'",
    "=": "write '==' instead of '='",
    "is": "write '==' instead of 'is', and '!=' instead of 'is not'",
    "->": "write '.' instead of '->'",
    ";": "remove the ';'",
    "*": "there is no '*p'; write p[0] for the word at p",
    "&": "there is no '&x', since variables are registers; a word's address is p + i * word_size",
    "[": "there are no lists; `alloc` a cell, and use p[i] for its words",
    "?": _NO_CHOICE,
    "if": _NO_CHOICE,
    '"': _NO_TEXT,
    "'": _NO_TEXT,
}


def as_assignment(written: str) -> str:
    """The `let` that does what `i++` or `i += 2` would, or "" for any other text."""
    found = _IN_PLACE.fullmatch(written)
    if found is None:
        return ""
    amount = (found[4] or "1").strip(" ;")
    amount = amount if amount.isalnum() else f"({amount})"
    return f"let: {{{found[1]}: {found[1]} {found[2] or found[3]} {amount}}}"


class Tree:
    """A node of an expression. `offset` is where it starts in the text."""

    def __init__(self, offset: int) -> None:
        self.offset = offset


@final
class Number(Tree):
    """`amount` is in bytes, hertz or plain units; a time is `amount / divisor` seconds."""

    def __init__(self, offset: int, amount: int, dimension: str = PLAIN, divisor: int = 1) -> None:
        super().__init__(offset)
        self.amount = amount
        self.dimension = dimension
        self.divisor = divisor


@final
class Name(Tree):
    def __init__(self, offset: int, name: str) -> None:
        super().__init__(offset)
        self.name = name


@final
class Binary(Tree):
    """Unary operators are written in terms of these too: `-x` is `0 - x`."""

    def __init__(self, offset: int, operator: int, left: Tree, right: Tree) -> None:
        super().__init__(offset)
        self.operator = operator
        self.left = left
        self.right = right


@final
class Field(Tree):
    def __init__(self, offset: int, owner: Tree, name: str) -> None:
        super().__init__(offset)
        self.owner = owner
        self.name = name


@final
class Subscript(Tree):
    def __init__(self, offset: int, owner: Tree, index: Tree) -> None:
        super().__init__(offset)
        self.owner = owner
        self.index = index


@final
class Invocation(Tree):
    def __init__(self, offset: int, name: str, arguments: list[Tree]) -> None:
        super().__init__(offset)
        self.name = name
        self.arguments = arguments


def parse(text: Text) -> Tree:
    """Raises InputError at the column of the mistake."""
    parser = _Parser(text)
    tree = parser.expression(0)
    parser.expect("")
    return tree


@final
class _Parser:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.source = str(text).rstrip()
        self.n_tokens = 0
        self.end = 0
        # The current token: where it starts, its text ("" at the end), and its tree if an atom.
        self.offset = 0
        self.token = ""
        self.atom: Tree | None = None
        self.advance()

    def advance(self) -> None:
        match = _TOKEN.match(self.source, self.end)
        self.atom = None
        if match is None:
            self.offset, self.token = len(self.source), ""
            return
        self.n_tokens += 1
        if self.n_tokens > MAX_TOKENS:
            raise self.error(f"an expression may have {MAX_TOKENS} parts; split it with `let`")
        self.token = match[0].lstrip()
        self.end = match.end()
        self.offset = self.end - len(self.token)
        if match["number"]:
            self.atom = self.number(match["number"], match["unit"] or "")
        elif match["name"] and self.token not in ("and", "or", "not"):
            self.atom = Name(self.offset, self.token)

    def number(self, digits: str, unit: str) -> Number:
        digits = digits.replace("_", "").lower()
        if len(digits) > op.MAX_BITS + 2 or digits == "0x":
            raise self.error(f"'{self.token[:40]}' is not a number of up to {op.MAX_BITS} bits")
        if digits[0] == "0" and digits[1:2].isdigit():
            decimal = digits.lstrip("0") or "0"
            raise self.error(f"'{digits}' is ambiguous; write {decimal} or 0x{digits}")
        amount, divisor, dimension = 0, 1, PLAIN
        if digits.isdigit() or digits.startswith(("0x", "0b")):
            amount = int(digits, 0)
        else:
            amount, divisor = Fraction(digits).as_integer_ratio()
        if unit:
            if unit.casefold() not in UNITS:
                raise self.error(unknown("unit", unit, _USUAL_UNITS))
            dimension, worth = UNITS[unit.casefold()]
            amount, divisor = (worth * amount / divisor).as_integer_ratio()
        if divisor != 1 and dimension != TIME:
            raise self.error(f"'{self.token}' is not a whole number")
        if amount.bit_length() > op.MAX_BITS:
            raise self.error(f"'{self.token}' is wider than {op.MAX_BITS} bits")
        return Number(self.offset, amount, dimension, divisor)

    def expression(self, above: int) -> Tree:
        """Parse while operators bind more tightly than `above`."""
        left = self.operand()
        compared = False
        while self.token in _BINARY:
            precedence, operator = _BINARY[self.token]
            if precedence <= above:
                break
            if precedence == _COMPARISON and compared:
                raise self.error("comparisons do not chain; write `a < b and b < c`")
            compared = precedence == _COMPARISON
            self.advance()
            right = self.expression(_UNARY if operator == op.POWER else precedence)
            left = Binary(left.offset, operator, left, right)
        return left

    def operand(self) -> Tree:
        offset, token, atom = self.offset, self.token, self.atom
        if atom is not None:
            self.advance()
            return self.suffixes(atom)
        if token not in ("(", "not", "-", "+", "~"):
            raise self.unexpected("a number or a name")
        self.advance()
        if token == "(":
            inner = self.expression(0)
            self.expect(")")
            return self.suffixes(inner)
        if token == "not":
            return Binary(offset, op.EQUAL, self.expression(_NOT), Number(offset, 0))
        start = Number(offset, -1 if token == "~" else 0)
        operator = op.ADD if token == "+" else op.SUBTRACT
        return Binary(offset, operator, start, self.expression(_UNARY))

    def suffixes(self, tree: Tree) -> Tree:
        while True:
            if self.token == "(" and isinstance(tree, Name):
                tree = Invocation(tree.offset, tree.name, self.arguments())
            elif self.token == ".":
                self.advance()
                if not isinstance(self.atom, Name):
                    raise self.unexpected("a field name")
                tree = Field(self.offset, tree, self.token)
                self.advance()
            elif self.token == "[":
                self.advance()
                tree = Subscript(tree.offset, tree, self.expression(0))
                self.expect("]")
            else:
                return tree

    def arguments(self) -> list[Tree]:
        self.advance()
        arguments: list[Tree] = []
        while self.token != ")":
            if arguments:
                self.expect(",")
            arguments.append(self.expression(0))
        self.advance()
        return arguments

    def expect(self, token: str) -> None:
        if self.token != token:
            raise self.unexpected(f"'{token}'" if token else "an operator or the end")
        self.advance()

    def unexpected(self, wanted: str) -> InputError:
        if assignment := as_assignment(self.source):
            return self.error(f"an expression cannot assign; write `{assignment}`")
        if self.token in _HABITS:
            return self.error(_HABITS[self.token])
        if len(self.token) == 1 and "！" <= self.token <= "～":
            plain = chr(ord(self.token) - ord("！") + ord("!"))
            return self.error(f"'{self.token}' is full-width punctuation; write '{plain}'")
        found = f"'{self.token}'" if self.token else "nothing"
        return self.error(f"expected {wanted} in '{self.source[:60]}', but found {found}")

    def error(self, message: str) -> InputError:
        return InputError(self.text.at(self.offset), message)
