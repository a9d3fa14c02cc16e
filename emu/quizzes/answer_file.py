"""Read the answers in a student's file.

The file is given out as YAML, but is not read as strictly: a missing space or a stray tab on one
line must not cost the marks for all the others.
"""

import json
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from emu.base.errors import InputError, Place

MAX_BYTES = 64 << 10

_REMARK = re.compile(r"#.*|^(---|\.\.\.|```\w*)\s*$", re.MULTILINE)


def read_answers(path: Path, names: Iterable[str]) -> dict[str, list[str]]:
    """What is typed after each of these names, for each time that it is there."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(Place(str(path)), f"the file is over {MAX_BYTES >> 10} KiB")
    text = unicodedata.normalize("NFKC", data.decode(json.detect_encoding(data), "replace"))
    text = _REMARK.sub("", "\n".join(text.replace("\ufeff", "").lower().splitlines()))
    found: dict[str, list[str]] = {name: [] for name in names}
    known = "|".join(name.replace("_", "[_ -]") for name in found)
    # An answer runs up to the next label: a known one anywhere, or any other that starts a line.
    label = rf"""(?:\b({known})["']?[ \t]*[:=]|^["']?[^\W\d][\w -]{{1,40}}["']?:)"""
    pieces = re.split(label, text, flags=re.MULTILINE)
    for name, typed in zip(pieces[1::2], pieces[2::2], strict=True):
        if name:
            found[re.sub("[ -]", "_", name)].append(typed.strip())
    if not any(found.values()):
        problem = "the file has none of this quiz's questions; fill in the one given, as plain text"
        raise InputError(Place(str(path)), problem)
    return found
