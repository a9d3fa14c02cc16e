# compiled
"""Which results each access and instruction needs: what a core cannot overlap.

An *operation* needs two registers, and gives a third its value. A table of them has a list for each
access. The first is the access's own: it needs the registers of its address, and a read fills its
target. The rest are the instructions that come before the next access.
"""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i32, i64

# An operation is one word:  | MORE | kind (4) | second (8) | first (8) | target (8) |
FIRST_SHIFT: Final = 8
SECOND_SHIFT: Final = 16
KIND_SHIFT: Final = 24
REGISTER_MASK: Final = 0xFF
KIND_MASK: Final = 15
MORE: Final = 1 << 28  # its list goes on

# Kinds. The last two are writes, whose target is the register that they write to memory.
ACCESS: Final = 0
MOVE: Final = 1
SIMPLE: Final = 2
VECTOR: Final = 3
MULTIPLY: Final = 4
DIVIDE: Final = 5
ATOMIC: Final = 6
STORE: Final = 7
VECTOR_STORE: Final = 8

# Register 0 is always ready. This one decides the next branch.
CONDITION: Final = 1

# Every table starts with two lists, for accesses of which no more is known. Each read fills
# CONDITION, so a branch needs the latest read, and so does an access that has the second list.
INDEPENDENT: Final = 0
DEPENDENT: Final = 1


def operation(kind: i64, target: i64, first: i64, second: i64) -> i32:
    return i32(kind << KIND_SHIFT | second << SECOND_SHIFT | first << FIRST_SHIFT | target)


def new_table() -> vec[i32]:
    return vec[i32]([operation(ACCESS, CONDITION, needed, 0) for needed in (0, CONDITION)])
