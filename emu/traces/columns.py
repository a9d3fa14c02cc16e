"""What the fields of a table can be, and what a sample of a file says about them."""

import re
from typing import TYPE_CHECKING, Final

from emu.base.errors import InputError, Place, unknown
from emu.traces.files import read_sample
from emu.traces.text import content_lines
from emu.vm.access import FETCH, READ, WRITE

if TYPE_CHECKING:
    from emu.traces.reader import Replay

COLUMNS: Final = ("address", "page", "pc", "size", "op", "process", "thread", "-")
BASE_NAMES: Final = {2: "binary", 10: "decimal", 16: "hex"}
OPS: Final[dict[bytes, int]] = {
    **dict.fromkeys(b"0 r rd read l ld load p_mem_rd".split(), READ),
    **dict.fromkeys(b"1 w wr write s st store m modify p_mem_wr".split(), WRITE),
    **dict.fromkeys(b"i x if fetch ifetch inst instr exec execute p_fetch".split(), FETCH),
}

_FIELD = re.compile(rb'(?:"([^"]*)"?|([^\s,;|#]*))[ \t]*[,;|]?[ \t]*')
_BARE_HEX = re.compile(rb"(?i)[0-9a-f]+")


def fields(line: bytes) -> list[bytes]:
    """A stripped line's fields, without a number's colon, or any empty ones at the end."""
    found = [(quoted or bare).rstrip(b":") for quoted, bare in _FIELD.findall(line.split(b"#")[0])]
    while found and not found[-1]:
        found.pop()
    return found


def surely_hex(numbers: list[bytes]) -> bool:
    """Whether some have 0x or a hex letter. Letters alone may be the names of pages."""
    if any(number[:2].lower() == b"0x" for number in numbers):
        return True
    bare = [number for number in numbers if _BARE_HEX.fullmatch(number)]
    return any(not number.isdigit() for number in bare) and any(len(number) > 2 for number in bare)


def checked_columns(names: list[str], place: Place) -> tuple[str, ...]:
    for name in names:
        if name not in COLUMNS:
            raise InputError(place, unknown("column", name, COLUMNS))
        if name != "-" and names.count(name) > 1:
            raise InputError(place, f"two columns are named {name}; write - for one to ignore")
    if ("address" in names) == ("page" in names):
        raise InputError(place, "name just one column `address` or `page`")
    while names[-1] == "-":
        names = names[:-1]
    return tuple(names)


def base_of(replay: "Replay") -> int:
    """For a table with no `base`. Digits alone are decimal as pages, and refused as addresses."""
    name = "page" if "page" in replay.columns else "address"
    at = replay.columns.index(name)
    rows = map(fields, content_lines(read_sample(replay.path, replay.skip_lines)))
    numbers = [row[at] for row in rows if len(row) > at and re.match(rb"[\da-fA-F]", row[at])]
    numbers = [number for number in numbers if re.fullmatch(rb"(?i)(0x)?[\da-f]+", number)]
    if not all(number.isdigit() for number in numbers):
        return 16
    if name == "page" or not numbers:
        return 10
    binary = ", --base 2" * (not b"".join(numbers).strip(b"01"))
    problem = f"addresses such as {numbers[0][:40].decode()} may be decimal or hex"
    raise InputError(Place(replay.path, 1, 1), f"{problem}; give --base 10{binary} or --base 16")
