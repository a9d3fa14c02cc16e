"""The ways in which a file might be read, for a user to choose from when its content cannot."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from emu.traces.columns import BASE_NAMES, OPS, fields, surely_hex
from emu.traces.lists import MOST_COLUMNS, ListSample, as_list
from emu.traces.text import content_lines

_MOST_ROWS = 500
_MOST_HEADER_LINES = 5
_HEADER = "a line that is unlike the rest may be a header, and not part of the list"
_NUMBER = re.compile(rb"(?i)(0x)?[0-9a-f]+")
_HEADINGS = {
    "address": rb".*addr.*|va|pa",
    "page": rb".*page.*|vpn|.*block.*|lb[an]|sector|key|obj.*",
    "process": rb"pid|asid|proc.*",
    "thread": rb"tid|thread.*",
    "op": rb"op.*|type|r/?w|mode|access.*|writ.*|is_?write|dirty",
    "pc": rb"pc|ip",
}


class Reading(NamedTuple):
    options: dict[str, object]  # of the `replay` step
    condition: str  # completes "if ..."


def readings(sample: bytes) -> tuple[str, list[Reading]]:
    """What is unclear about a sample of text, and its likely readings, the likeliest first."""
    listed = as_list(sample)
    if listed is None:
        return _after_words(sample) or _as_table(sample)
    if listed.is_one_list:
        return "these numbers may be byte addresses or page numbers", [*_as_list(listed, "they")]
    if listed.n_columns:
        problem, found = _as_table(sample)
        whole = [*islice(_as_list(listed, "all the numbers"), not listed.title)]
        if any(each.lower() in (b"r", b"w") for each in listed.references):
            return problem, found
        if listed.n_columns > 3 and len(listed.rows[-1]) < listed.n_columns:  # it was wrapped
            return problem, whole + found
        return problem, found + whole * (len(listed.rows) < 4 or listed.n_columns > 3)
    found = [*_after_header(sample, listed), next(_as_list(listed, "all the numbers"))]
    return _HEADER, found


def _after_words(sample: bytes) -> tuple[str, list[Reading]] | None:
    """For a list below a line that is no plain title, such as `3 frames`."""
    for n_lines, _ in _numbered(sample)[1:_MOST_HEADER_LINES]:
        rest = as_list(sample.split(b"\n", n_lines)[-1])
        if rest is not None and rest.is_one_list and len(rest.rows[0]) > MOST_COLUMNS // 2:
            return _HEADER, [*_from_line(rest, n_lines)]
    return None


def _from_line(rest: ListSample, n_lines: int) -> Iterator[Reading]:
    for options, condition in _as_list(rest, f"from line {n_lines + 1} on they"):
        yield Reading({"skip_lines": n_lines} | options, condition)


def _after_header(sample: bytes, listed: ListSample) -> Iterator[Reading]:
    lengths = [len(row) for row in listed.rows]
    first = next((n for n, length in enumerate(lengths) if 2 * length > max(lengths)), 0)
    if lengths[-1] == 1 and lengths.count(1) > len(lengths) / 2 and max(lengths) <= 4:
        first = max(n for n, length in enumerate(lengths) if length > 1) + 1
    rest = ListSample(listed.title, listed.rows[first:])
    if first and rest.is_one_list:
        lines = _numbered(sample)
        n_titles = next(n for n, (_, line) in enumerate(lines) if as_list(line + b"\n"))
        yield from _from_line(rest, lines[n_titles + first][0])


def _as_list(listed: ListSample, subject: str) -> Iterator[Reading]:
    for name, base, what in _units([each.rstrip(b"rwRW") for each in listed.references]):
        options: dict[str, object] = {"format": "pages" if name == "page" else "addresses"}
        yield Reading(options | ({"base": base} if base else {}), f"{subject} are {what}")


def _units(numbers: list[bytes]) -> list[tuple[str, int, str]]:
    """What numbers may be: a column's name, the base to give or 0, and that in words."""
    width = max(map(len, numbers))
    padded = any(re.match(rb"0\d{7}", number) for number in numbers)
    if all(number[:2].lower() == b"0x" for number in numbers):
        found = [("address", 0), ("page", 0)]
    elif not all(number.isdigit() for number in numbers):
        found = [("address", 16), ("page", 16)]
    elif width >= 8 and not b"".join(numbers).strip(b"01"):
        found = [("address", 2), ("address", 16)][: 1 + (width <= 16)]
    elif padded or width >= 7:
        found = [("address", 10), ("address", 16), ("page", 10 * padded)]
    else:
        found = [("page", 0), ("address", 10), ("address", 16)]
    nouns = {"address": "byte addresses", "page": "page numbers"}
    return [(name, n, f"{BASE_NAMES.get(n, '')} {nouns[name]}".strip()) for name, n in found]


def _numbered(sample: bytes) -> list[tuple[int, bytes]]:
    """The lines that have content, each with the number of lines before it."""
    lines = enumerate(sample.split(b"\n")[: 4 * _MOST_ROWS])
    return [(n, line.strip()) for n, line in lines if content_lines(line)][:_MOST_ROWS]


def _shape(row: list[bytes]) -> str:
    """For each field: `o` for an op, `n` for a number, or `w` for any other word."""
    return "".join(
        "n" if _NUMBER.fullmatch(field) else "o" if field.lower() in OPS else "w" for field in row
    )


def _as_table(sample: bytes) -> tuple[str, list[Reading]]:
    numbered = [(n, fields(line)) for n, line in _numbered(sample)]
    usual = Counter(_shape(row) for _, row in reversed(numbered)).most_common(1)[0][0]
    body = [(n, row) for n, row in numbered if _fits(_shape(row), usual)]
    width, n_lines = min(len(row) for _, row in body), body[0][0]
    if "n" not in usual[:width] or 2 * len(body) < len(numbered):
        return "cannot tell the format", []
    header = [row for n, row in numbered if n < n_lines]
    columns = [[row[i] for _, row in body] for i in range(width)]
    table = _Table(columns, usual, header[-1] if header else [])
    skip: dict[str, object] = {"skip_lines": n_lines} if header else {}
    found = [Reading(skip | options, condition) for options, condition in table.readings()]
    if usual in ("on", "no") and max(len(row) for _, row in body) == 2:
        return "these numbers may be decimal or hex, and byte addresses or page numbers", found
    return "the lines have several fields, and emu cannot tell what each is", found


def _fits(shape: str, usual: str) -> bool:
    """Lines may differ in fields at their ends, such as the value that only a write has."""
    return shape == usual or (
        min(len(shape), len(usual)) > 1 and (shape.startswith(usual) or usual.startswith(shape))
    )


class _Table:
    def __init__(self, columns: list[list[bytes]], shape: str, headings: list[bytes]) -> None:
        self.columns = columns
        self.numeric = [i for i in range(len(columns)) if shape[i] == "n"]
        self.named = {shape.index("o"): "op"} if "o" in shape[: len(columns)] else {}
        self.has_headings = False
        for i, heading in enumerate(headings[: len(columns)]):
            for name, pattern in _HEADINGS.items():
                if re.fullmatch(pattern, heading.lower()) and self._may_be(i, name):
                    self.named[i] = name
                    self.has_headings = True

    def _may_be(self, i: int, name: str) -> bool:
        alike = {"address", "page"} if name in ("address", "page") else {name}
        if i in self.named or alike & set(self.named.values()):
            return False
        if name == "op":
            return all(field.lower() in OPS for field in self.columns[i])
        return name in ("process", "thread") or i in self.numeric

    def readings(self) -> Iterator[Reading]:
        for target in self._targets():
            units = _units(self.columns[target])
            if target in self.named:
                units = [unit for unit in units if unit[0] == self.named[target]] or units
            elif units[0][0] == "address" and max(map(len, self.columns[target])) >= 7:
                units = [unit for unit in units if unit[0] == "address"]
            for name, base, what in units:
                for others, remark in self._others(target):
                    names = self.named | others | {target: name}
                    columns = ",".join(names.get(i, "-") for i in range(max(names) + 1))
                    options: dict[str, object] = {"columns": columns}
                    options |= {"base": base} if base else {}
                    yield Reading(options, f"field {target + 1} holds {what}{remark}")

    def _targets(self) -> list[int]:
        """The columns that may hold the address or page. One that only rises is seldom it."""
        if named := [i for i, name in self.named.items() if name in ("address", "page")]:
            return named

        def likeness(i: int) -> tuple[bool, bool, bool, int]:
            column = self.columns[i]
            rises = all((len(a), a) <= (len(b), b) for a, b in pairwise(column))
            return surely_hex(column), not rises, max(map(len, column)) > 3, len(set(column))

        ranked = sorted((i for i in self.numeric if i not in self.named), key=likeness)[::-1]
        return [*ranked[:1], *[i for i in ranked[1:2] if min(map(len, self.columns[i])) > 3]]

    def _others(self, target: int) -> list[tuple[dict[int, str], str]]:
        """What another column may be, where that would change the result."""
        n_values = {
            i: len(set(column))
            for i, column in enumerate(self.columns)
            if i != target and i not in self.named and 1 < len(set(column)) < len(column)
        }
        if self.has_headings or not n_values:
            return [({}, "")]
        i = min(n_values, key=n_values.__getitem__)
        column = self.columns[i]
        found = [({i: "process"}, f", and field {i + 1} is the process")]
        if set(column) == {b"0", b"1"} and "op" not in self.named.values():
            found.insert(0, ({i: "op"}, f", and field {i + 1} is 1 for a write"))
        ignored: tuple[dict[int, str], str] = ({}, f", and field {i + 1} does not matter")
        # A process is written first, or is one of very few, or keeps the processor for a while.
        few = n_values[i] <= min(len(column) // 2, 64)
        stays = 2 * sum(a == b for a, b in pairwise(column)) > len(column)
        likely = few and (i < target or n_values[i] == 2 or stays)
        return [*found, ignored] if likely else [ignored, *found]
