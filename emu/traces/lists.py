"""Lists of references as people write them, and what a sample of one says about it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

from emu.traces.text import content_lines

PADDED_DIGITS: Final = 8  # a number of this length that starts with 0 may not be decimal
MOST_COLUMNS = 8  # lines of more numbers are a list that has been wrapped

_MARKS = "[\\s,;\"'|\\[\\](){}<]|-?>|，|、|；|\u3000|→|⟨|⟩|“|”"
_FULL_STOP = "(?:\\.|。)(?=[ \\t\"'\\])}]*(?:\\n|#|$))"
SEPARATOR: Final = re.compile(f"{_MARKS}|{_FULL_STOP}".encode())
DASH: Final = re.compile("-|\u2013|\u2014".encode())

_REFERENCE = rb"(?i:0x[0-9a-f]+[rw]?|[0-9][0-9a-f]*[rw]?|[a-f][0-9a-f]+|[a-z])"
_WORD = r"(?<!\w)(?![0-9a-fA-F]+\b)[^\W\d_]\w+"
_TITLE = re.compile(rf"(?:[^:=：]*?[^\W\d_][^:=：]*[:=：]|(?=[\W]*[^\W\d]).*{_WORD})")
_LONGEST_TITLE = 400  # bytes
_RUN_OF_NUMBERS = re.compile(r"\d+[\s,;]+\d+[\s,;]+\d")
_SETTING = re.compile(r"(?i)frame|size|length|count|number of|exercise|problem|question|example")


def title_end(line: bytes) -> int:
    """Where the references start, on a line that none came before: its length, if it has none."""
    text = line[:_LONGEST_TITLE].decode(errors="surrogateescape")
    if _RUN_OF_NUMBERS.match(text) or not (found := _TITLE.match(text.partition("#")[0])):
        return 0
    title, rest = found[0], text[found.end() :]
    if _RUN_OF_NUMBERS.search(title):
        return 0
    start = len(title.encode(errors="surrogateescape"))
    if inner := title_end(line[start:]) if len(line) <= _LONGEST_TITLE else 0:
        return start + inner  # as in `Frames: 3, string: 7, 0, 1`
    n_references = len(re.findall(r"[\d.]*\d\w*|\w+", rest))
    if n_references == 0 or (n_references == 1 and _SETTING.search(title)):
        return len(line) if len(line) <= _LONGEST_TITLE else start
    return start if n_references > 2 or rest.rstrip().endswith(",") else 0


def dashes_separate(line: bytes) -> bool:
    """Whether dashes are all that is between a line's references, so none is a minus or a range."""
    parts = DASH.split(line.partition(b"#")[0])
    counts = [len(SEPARATOR.sub(b" ", part).split()) for part in parts]
    return len(counts) > 2 and set(counts[:-1]) == {1} and counts[-1] <= 1


@dataclass(frozen=True)
class ListSample:
    """The start of a file that could be a list."""

    title: bytes
    rows: list[list[bytes]]  # the references on each line

    @property
    def references(self) -> list[bytes]:
        return [reference for row in self.rows for reference in row]

    @property
    def n_columns(self) -> int:
        """How many references most lines have, if that makes it look like a table; or else 0."""
        ((width, n_lines),) = Counter(map(len, self.rows)).most_common(1)
        return width if 1 < width <= MOST_COLUMNS and n_lines > len(self.rows) // 2 > 0 else 0

    @property
    def is_one_list(self) -> bool:
        """Whether it has no columns, and no short line such as a count of frames would make."""
        lengths = [len(row) for row in self.rows]
        wrapped = all(length >= 4 and 2 * length > max(lengths) for length in lengths[:-1])
        return max(lengths) == 1 or (wrapped and not self.n_columns and lengths.count(1) < 2)

    @property
    def unit(self) -> str:
        """`pages` or `addresses`, where the title or the smallness of the numbers says; or ""."""
        references, title = self.references, self.title.lower()
        if all(len(each) == 1 and each.isalpha() for each in references):
            return "pages"
        numbers = [each.rstrip(b"rwRW") for each in references]
        if not all(re.fullmatch(rb"(?i)0x[\da-f]+|(?!0\d{7})\d{1,20}", each) for each in numbers):
            return ""
        if b"addr" in title:
            return "" if b"page" in title else "addresses"
        small = all(int(each, 10 if each.isdigit() else 16) < 256 for each in numbers)
        return "pages" if small or re.fullmatch(rb"\W*(pages?|vpn)\W*", title) else ""


def as_list(sample: bytes, most: int = 4000) -> ListSample | None:
    """None unless its first `most` lines, but for a title, hold only references."""
    if b"\n" not in sample:  # it may have been cut inside a character, or just after 0x
        sample = re.sub(rb"0[xX]$", b"0", sample.decode(errors="ignore").encode())
    title, rows = b"", list[list[bytes]]()
    for line in content_lines(sample, most):
        start = 0 if rows else title_end(line)
        title, line = title + line[:start], line[start:].partition(b"#")[0]
        if DASH.search(line) and dashes_separate(line):
            line = DASH.sub(b" ", line)
        if row := SEPARATOR.sub(b" ", line).split():
            if not all(re.fullmatch(_REFERENCE, each) for each in row):
                return None
            rows.append(row)
    return ListSample(title, rows) if rows else None


@lru_cache(maxsize=1)
def sure_unit(sample: bytes) -> str:
    """The `unit` of a sample that is surely one list, or else nothing."""
    start = as_list(sample, 50)  # speed: this rules out most other formats
    if start is None or (start.n_columns and len(start.rows) > 40):
        return ""
    found = as_list(sample)
    return found.unit if found is not None and found.is_one_list else ""
