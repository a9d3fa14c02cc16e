"""The tags of a recording's events, and the constants in their fields."""

from typing import Final

PROGRAM: Final = 1  # text: its path
FORK: Final = 2  # the parent's pid, whether it asked for a vfork
EXIT: Final = 3
NAME: Final = 4  # text
GLOBAL: Final = 5  # address, size, name
SITE: Final = 6  # pc, function, file, line
BLOCK: Final = 7  # address, steps
SWITCH: Final = 8  # thread
SPAWN: Final = 9  # thread, the futex at which its end is announced
STACK: Final = 10  # address, size
RETIRE: Final = 11
SYNC: Final = 12  # what it is on, which one
JOINS: Final = 13  # pthread_t
MAP: Final = 14  # address, size, rights, flags, name, offset, file
UNMAP: Final = 15  # address, size
PROTECT: Final = 16  # address, size, rights
ADVISE: Final = 17  # address, size, advice
REMAP: Final = 18  # address, size, new address, new size
COPY: Final = 19  # address, size, kind
CALL: Final = 20  # purpose, cell, size, alignment, site
RETURN: Final = 21  # result

# What a SYNC is on.
FUTEX: Final = 0
SHARED_FUTEX: Final = 1
PROCESS: Final = 2
PIPE: Final = 3

# A MAP's flags.
SHARED: Final = 1
POPULATED: Final = 2
FROM_FILE: Final = 4

READ_WRITE: Final = 3  # as rights

# Linux's numbers for advice.
DONT_NEED: Final = 4

# A CALL's purpose.
ALLOCATE: Final = 0
ALLOCATE_ZEROS: Final = 1
REALLOCATE: Final = 2
FREE: Final = 3
INSPECT: Final = 4

# The kinds of a block's steps, beside those of an access.
LEAVES: Final = 8
RETURNS: Final = 16
ENTERS: Final = 32
OPERATES: Final = 64

ADDRESS_MASK: Final = (1 << 48) - 1
