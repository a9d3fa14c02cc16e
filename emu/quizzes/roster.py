"""Read the list of a class's students."""

import csv
import json
import re
from pathlib import Path

from emu.base.errors import InputError, Place
from emu.base.yaml_reader import read_file

_COLUMN = "student"
_DELIMITERS = ",;\t"
_FENCE = re.compile(r"^```\w*", re.MULTILINE)  # left by pasting from Markdown
# A spreadsheet's own rows. `Mean` and `Sum` are left alone, since they are also people's names.
_NOT_A_STUDENT = re.compile(
    r"(?i)((grand |sub-?|class )?(totals?|averages?)|points possible)([\W\d]|students?)*"
)


def read_roster(path: Path) -> list[str]:
    """From a file with a name on each line, or a CSV file with a `student` column."""
    data = read_file(path)
    try:
        lines = _FENCE.sub("", data.decode(json.detect_encoding(data))).splitlines()
    except UnicodeError:
        raise InputError(Place(str(path)), "not text; save the file as UTF-8") from None
    students: dict[str, int] = {}
    for line, name in _names(lines, path):
        if _NOT_A_STUDENT.fullmatch(name):
            continue
        if name in students:
            problem = f"'{name}' is on line {students[name]} too; give each student their own name"
            raise InputError(Place(str(path), line, 1), problem)
        if name:
            students[name] = line
    if not students:
        raise InputError(Place(str(path)), "no student is here; write a name on each line")
    return list(students)


def _names(lines: list[str], path: Path) -> list[tuple[int, str]]:
    """Each with its line. A spreadsheet may have titles above its header."""
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if row]
        for n_above, (_, cells) in enumerate(rows):
            header = [cell.lower() for cell in cells]
            if _COLUMN in header and (n_above == 0 or len(header) > 1):
                at = header.index(_COLUMN)
                return [(line, "".join(row[at : at + 1])) for line, row in rows[n_above + 1 :]]
    for number, line in enumerate(lines, 1):
        if set(line.strip()) & set(_DELIMITERS):
            problem = f"this has several columns; head the one with the names `{_COLUMN}`"
            raise InputError(Place(str(path), number, 1), problem)
    return [(number, line.strip()) for number, line in enumerate(lines, 1)]
