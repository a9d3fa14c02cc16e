# compiled
"""The names of a recorded program's code and variables."""

from bisect import insort
from typing import Final, NamedTuple, final

from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap

_LOW: Final = 0xFFFFFFFF


class Location(NamedTuple):
    """A place in the source. Code without debug information has no file, and line 0."""

    function: str
    file: str
    line: int

    def label(self) -> str:
        """`file.c:12`, or failing that the function."""
        return f"{self.file.rpartition('/')[2]}:{self.line}" if self.file else self.function


@final
class Symbols:
    def __init__(self) -> None:
        self.names = [""]
        self.functions = IntMap()  # by pc: | file (32) | function (32) |, as numbers of names
        self.lines = IntMap()
        self.globals: list[tuple[int, int, str]] = []  # start, end and name, in order

    def copy(self) -> "Symbols":
        twin = Symbols()
        twin.names, twin.globals = self.names.copy(), self.globals.copy()
        twin.functions, twin.lines = self.functions.copy(), self.lines.copy()
        return twin

    def add_code(self, pc: i64, function_and_file: i64, line: i64) -> None:
        if function_and_file & _LOW >= len(self.names) or function_and_file >> 32 >= len(
            self.names
        ):
            raise ValueError("a name is missing")
        self.functions.put(pc, function_and_file)
        if function_and_file >> 32:
            self.lines.put(pc, line)

    def add_global(self, start: int, size: int, name: str) -> None:
        insort(self.globals, (start, start + size, name))

    def locate(self, pc: i64) -> Location | None:
        """Any program counter that the recording has given so far is known."""
        found = self.functions.get(pc)
        if found == ABSENT:
            return None
        file = self.names[found >> 32]
        return Location(self.names[found & _LOW], file, int(self.lines.get(pc)) if file else 0)

    def function_names(self) -> list[str]:
        numbers = {self.functions.get(pc) & _LOW for pc in self.functions.keys_in(0, 1 << 62)}
        return sorted([self.names[number] for number in numbers])
