"""A question, how its answer is read as a student types it, and the credit that it earns."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

Answer = int | float | Sequence[int | str]
Item = Fraction | str

_SEPARATORS = re.compile(r"""-+>|(?<!\S)[-|>]+(?!\S)|[\s,;|\[\](){}"'`‘’“”→、]""")
# What may stand beside an answer, and says nothing.
_UNITS = re.compile(r"and|then|(page|fault|cycle|byte|bit|write-?back)s?")
_DECIMAL = re.compile(r"-?\d{1,30}(\.\d{1,30}|/[1-9]\d{0,30})?")
_HEX = re.compile(r"0x([\da-f]{1,30})|([\da-f]{1,30})h")


class Question(NamedTuple):
    name: str
    text: str
    hint: str  # for a wrong answer. It is the same for everyone, so it cannot give a key away
    marks: int = 1
    shape: Literal["one", "list", "set"] = "one"
    base: int | None = 10  # in which the handout writes such numbers. None if no item is a number
    words: Sequence[str] = ()  # what an item may be, other than a number
    labels: str = ""  # a letter for each item of the list, which a student may write before it

    def written(self, answer: Answer) -> str:
        """As YAML."""
        if isinstance(answer, int | float):
            return self._written(answer)
        return f"[{', '.join(map(self._written, answer))}]"

    def _written(self, item: float | str) -> str:
        return hex(item) if self.base == 16 and isinstance(item, int) else str(item)

    def readings(self, typed: str) -> list[list[Item]]:
        """Each list of items that the text can mean: hex is often written without its `0x`."""
        tokens = self._tokens(typed.lower())
        readings = []
        for base in (10, 16) if self.base == 16 else (10,):
            items = [self._items(token, base) for token in tokens]
            if None not in items:
                readings.append([item for each in items for item in each or ()])
        return readings

    def _tokens(self, typed: str) -> list[str]:
        if self.shape == "one":
            typed = re.sub(r"^\s*(\d+),(\d+)\s*$", r"\1.\2", typed)  # a decimal comma
        pairs = re.findall(r"\b([a-z]) *[:=] *(\w+)", typed)
        if pairs and sorted(label for label, _ in pairs) == sorted(self.labels.lower()):
            return [dict(pairs)[label] for label in self.labels.lower()]
        tokens = [each.rstrip(".") for each in _SEPARATORS.sub(" ", typed).split()]
        return [] if tokens in (["null"], ["~"]) else list(filter(None, tokens))

    def _items(self, token: str, base: int) -> list[Item] | None:
        if self.base is not None and (number := _number(token, base)) is not None:
            return [number]
        if word := self._word(token):
            return [word]
        if _UNITS.fullmatch(token):
            return []
        letters = [self._word(letter) for letter in token]  # as in HMMH
        return [*letters] if all(letters) else None

    def _word(self, token: str) -> str:
        """The word that it starts, or that starts it, as with `h` and `hits`."""
        for word in map(str.lower, self.words):
            if word.startswith(token) or (len(word) > 1 and token.startswith(word)):
                return word
        return ""

    def judge(self, typed: str, key: list[Item]) -> tuple[int, str]:
        """The marks earned, and unless that is all of them, what is wrong."""
        readings = self.readings(typed)
        if not readings:
            return 0, f"cannot be read; write {self._form()}"
        given = max(readings, key=lambda items: self._share(items, key))
        share = self._share(given, key)
        if share == 1:
            return self.marks, ""
        if not given:
            return 0, "has no answer"
        return int(self.marks * share), f"{self._fault(given, key)}. {self.hint}"

    def _share(self, given: list[Item], key: list[Item]) -> Fraction:
        """Items too many count against it, so that it does not pay to write everything."""
        if self.shape == "set":
            return Fraction(len({*given} & {*key}), len({*given, *key}))
        n_right = sum(a == b for a, b in zip(given, key, strict=False))
        return Fraction(n_right, max(len(given), len(key)))

    def _fault(self, given: list[Item], key: list[Item]) -> str:
        if self.shape == "one":
            return "is wrong" if len(given) == 1 else "must be one number"
        if self.shape == "set":
            faults = {"leaves something out": {*key} - {*given}, "has too much": {*given} - {*key}}
            return " and ".join(fault for fault, items in faults.items() if items)
        wrong = [i for i, (a, b) in enumerate(zip(given, key, strict=False), 1) if a != b]
        if not wrong:
            return "stops too soon" if len(given) < len(key) else "goes on too long"
        if self.base is None and len(self.words) == 2:  # to say which is wrong would correct it
            return "is not all right"
        return f"first goes wrong at its {_ordinal(wrong[0])} item"

    def _form(self) -> str:
        if self.shape == "one":
            return "one number"
        kinds = ["numbers"] * (self.base is not None) + ["the handout's words"] * bool(self.words)
        return f"only {' or '.join(kinds)}, with commas or spaces between them"


def _number(token: str, base: int) -> Fraction | None:
    """`base` is that of a number that does not show its own."""
    if found := _HEX.fullmatch(token) or (base == 16 and _HEX.fullmatch(f"0x{token}")):
        return Fraction(int(found[1] or found[2], 16))
    if re.fullmatch(r"0b[01]{1,64}", token):
        return Fraction(int(token, 2))
    return Fraction(token) if _DECIMAL.fullmatch(token) else None


def _ordinal(n: int) -> str:
    return f"{n}{'th' if 10 < n < 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"
