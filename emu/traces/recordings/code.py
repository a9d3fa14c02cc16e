# compiled
"""A recorded program's blocks, laid out so that a run of one is quick to turn into accesses."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.traces.recordings.records import ADDRESS_MASK, ENTERS, LEAVES, RETURNS
from emu.traces.recordings.symbols import Symbols
from emu.vm.access import (
    ALL_RIGHTS,
    CHAIN_MASK,
    DEPENDENCE_SHIFT,
    ENDS_IN_RETURN,
    FETCH,
    FIELD_MASK,
    FLOATS_MASK,
    FLOATS_SHIFT,
    INSTRUCTIONS_SHIFT,
    MAX_ACCESS_BYTES,
    READ,
    SIZE_SHIFT,
)

# Three vectors hold records of these fields. A field that names a record is its index there.
#   steps: | attributes | base | offset | pc |
#   bases: | value | the number of the load that it came from |      the first is always 0
#   paths: | first step | end of steps | first base | end of bases | loads | role | base | offset |
STEP: Final = 4
BASE: Final = 2
PATH: Final = 8

# A path's role, for whoever watches a function. Its base and offset give the stack pointer that
# it returns to.
ENTERS_WATCHED: Final = 1
RETURNS_TO_CALLER: Final = 2

MOST_STEPS: Final = 1024  # in a block
FIRST_LOAD: Final = 2048  # so load 0, which stands for none, is too far back for a dependence

_FIELDS: Final = 4  # of a step as it is recorded


@final
class Code:
    """A process's view of its program. `watched` names a function whose calls are of interest."""

    def __init__(self, watched: str) -> None:
        self.watched = watched
        self.symbols = Symbols()
        self.steps = vec[i64]()
        self.bases = vec[i64]([0] * BASE)
        self.paths = vec[i64]()
        self.entries: dict[int, tuple[int, int]] = {}  # by path: base and offset of its first sp
        self.n_loads: i64 = FIRST_LOAD

    def copy(self) -> "Code":
        twin = Code(self.watched)
        twin.symbols, twin.entries, twin.n_loads = (
            self.symbols.copy(),
            {**self.entries},
            self.n_loads,
        )
        twin.steps, twin.bases, twin.paths = self.steps[:], self.bases[:], self.paths[:]
        return twin

    def add_block(self, fields: vec[i64], n_fields: i64) -> None:
        if n_fields % _FIELDS != 1 or n_fields > _FIELDS * MOST_STEPS + 1:
            raise ValueError("a block has the wrong length")
        start = fields[0] & ADDRESS_MASK
        first_step: i64 = len(self.steps)
        first_base: i64 = len(self.bases)
        n_loads: i64 = 0
        entry: tuple[int, int] | None = None
        chain: i64 = 0  # up to the exit before
        for i in range(1, n_fields, _FIELDS):
            kind, base, offset = fields[i] & 0xFF, fields[i] >> 16 & 0xFFFF, fields[i + 1]
            offset &= ADDRESS_MASK
            if base == 0:
                offset += start
            else:
                base = first_base + (base - 1) * BASE
                if base > len(self.bases):
                    raise ValueError("a block passes over one of its bases")
                if base == len(self.bases):
                    self.bases = append(append(self.bases, 0), 0)
            pc = start + ((fields[i + 2] & 0xFFFFFFFF ^ 0x80000000) - 0x80000000) & ADDRESS_MASK
            if kind & LEAVES:
                self._mark_last_fetch(first_step, chain, fields[i] >> 32, kind)
                chain, role = fields[i] >> 32, self._role(entry, kind)
                self._add_path(first_step, first_base, n_loads, role, base, offset)
            elif kind != ENTERS:
                self.symbols.add_code(pc, fields[i + 3], fields[i + 2] >> 32)
                self._add_step(fields[i], base, offset, pc)
                n_loads += kind & READ
            elif self.watched and self._is_watched(self.symbols.names[fields[i + 3] & 0xFFFFFFFF]):
                entry = (base, offset)

    def _mark_last_fetch(self, first_step: i64, before: i64, chain: i64, exit_kind: i64) -> None:
        """Give it what the code since the exit before has added to the block's chain."""
        step: i64 = len(self.steps) - STEP
        while step >= first_step and self.steps[step] & FETCH == 0:
            step -= STEP
        if step >= first_step and self.steps[step] >> DEPENDENCE_SHIFT & FIELD_MASK == 0:
            n_floats = min(max(_n_floats(chain) - _n_floats(before), 0), FLOATS_MASK)
            cycles = min(max(_cycles(chain) - _cycles(before) - 3 * n_floats, 0), CHAIN_MASK)
            self.steps[step] |= n_floats << FLOATS_SHIFT | cycles << DEPENDENCE_SHIFT
            self.steps[step] |= ENDS_IN_RETURN * i64(exit_kind & RETURNS != 0)

    def _is_watched(self, function: str) -> bool:
        """A C++ function may be named without its parameters, and a clone is its original."""
        name = self.watched
        return function.startswith(name) and function[len(name) : len(name) + 1] in "(@."

    def _role(self, entry: tuple[int, int] | None, kind: i64) -> i64:
        role: i64 = 0
        if entry is not None:
            self.entries[len(self.paths)] = entry
            role = ENTERS_WATCHED
        if self.watched and kind & RETURNS:
            role |= RETURNS_TO_CALLER
        return role

    def _add_step(self, shape: i64, base: i64, offset: i64, pc: i64) -> None:
        kind, size = shape & 0xFF, shape >> 32
        if not 0 < size < MAX_ACCESS_BYTES or not 0 < kind < ALL_RIGHTS:
            raise ValueError("a block has an impossible access")
        attributes = size << SIZE_SHIFT | (shape >> 8 & 0xFF) << INSTRUCTIONS_SHIFT | kind
        self.steps = append(append(append(append(self.steps, attributes), base), offset), pc)

    def _add_path(
        self, first_step: i64, first_base: i64, n_loads: i64, role: i64, base: i64, offset: i64
    ) -> None:
        paths = append(append(self.paths, first_step), len(self.steps))
        paths = append(append(paths, first_base), len(self.bases))
        self.paths = append(append(append(append(paths, n_loads), role), base), offset)


def _n_floats(chain: i64) -> i64:
    return chain >> 7 & 0x3F


def _cycles(chain: i64) -> i64:
    """The latencies are chosen, as typical of today's large cores."""
    simple, multiplies = chain & 0x7F, chain >> 13 & 0x3F
    loads, divisions = chain >> 19 & 0x3F, chain >> 25 & 0x3F
    return simple + 3 * (_n_floats(chain) + multiplies) + 4 * loads + 14 * divisions
