"""Read the list of a class's students."""

import csv
import json
from pathlib import Path

from emu.base.errors import InputError, Place
from emu.base.yaml_reader import read_file

_COLUMN = "student"


def read_roster(path: Path) -> list[str]:
    """From a file with a name on each line, or a CSV file with a `student` column."""
    data = read_file(path)
    try:
        lines = data.decode(json.detect_encoding(data)).splitlines()
    except UnicodeError:
        raise InputError(Place(str(path)), "not text; save the file as UTF-8") from None
    students: dict[str, int] = {}
    for line, name in _names(lines, path):
        if name in students:
            problem = f"'{name}' is on line {students[name]} too; give each student their own name"
            raise InputError(Place(str(path), line, 1), problem)
        if name:
            students[name] = line
    if not students:
        raise InputError(Place(str(path)), "no student is here; write a name on each line")
    return list(students)


def _names(lines: list[str], path: Path) -> list[tuple[int, str]]:
    """Each with its line. Spreadsheets part columns by commas, semicolons or tabs."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for delimiter in ",;\t":
        rows = [next(csv.reader([line], delimiter=delimiter)) for _, line in filled]
        header = [cell.strip().lower() for cell in rows[0]] if rows else []
        if _COLUMN in header:
            at = header.index(_COLUMN)
            names = ["".join(row[at : at + 1]).strip() for row in rows]
            return [(number, name) for (number, _), name in zip(filled, names, strict=True)][1:]
    if filled and set(filled[0][1]) & set(",;\t"):
        problem = f"this has several columns; head the one with the names `{_COLUMN}`"
        raise InputError(Place(str(path), filled[0][0], 1), problem)
    return [(number, line.strip()) for number, line in filled]
