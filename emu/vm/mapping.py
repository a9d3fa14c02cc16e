# compiled
"""Put entries in a page table, and take them out.

The table has a key for each small page that was touched. So several keys may lead to one entry:
those within a large page, and those of a global page in several tables.
"""

from mypy_extensions import i64

from emu.base.intmap import ABSENT
from emu.vm.entries import (
    FLAGS,
    GLOBAL,
    MAPPED,
    NULL,
    NUMBER,
    ORDER_SHIFT,
    PAGE_FLAGS,
    READS_SHIFT,
    SIBLING,
    SPACE_SHIFT,
    Entries,
)
from emu.vm.page_table import PageTable
from emu.vm.store import Region


def attach(entries: Entries, table: PageTable, region: Region, number: i64, page: i64) -> i64:
    """Map the virtual page `number` to `page`, and return the entry."""
    order: i64 = region.store.order
    flags = region.rights | (table.leaf_level(order) + 1) << READS_SHIFT | order << ORDER_SHIFT
    flags |= region.space_index << SPACE_SHIFT
    if region.is_global:
        flags |= GLOBAL
    may_share = region.is_global or order > 0
    entry: i64 = NULL
    if may_share:
        entry = _equal_entry(entries, page, number >> order, flags)
    if entry == NULL:
        entry = entries.add_entry(page, number >> order, flags)
    if may_share:
        entries.n_keys.put(entry, max(entries.n_keys.get(entry), 0) + 1)
    table.entries.put(number, entry)
    if region.store.pageable:
        table.populate(number, number + 1, 1)
    return entry


def detach(entries: Entries, table: PageTable, region: Region, number: i64) -> None:
    """Undo `attach`. The entry must be in no TLB."""
    entry = table.entries.get(number)
    table.entries.remove(number)
    if region.store.pageable:
        table.populate(number, number + 1, -1)
    n_keys = entries.n_keys.get(entry)
    if n_keys > 1:
        entries.n_keys.put(entry, n_keys - 1)
        return
    if n_keys != ABSENT:
        entries.n_keys.remove(entry)
    entries.remove_entry(entry)


def _equal_entry(entries: Entries, page: i64, number: i64, flags: i64) -> i64:
    compared: i64 = ~(PAGE_FLAGS | MAPPED)
    if flags & GLOBAL:
        compared &= (1 << SPACE_SHIFT) - 1
    entry = entries.first_of(page)
    while entry != NULL:
        differences = entries.cells[entry + FLAGS] ^ flags
        if entries.cells[entry + NUMBER] == number and differences & compared == 0:
            break
        entry = entries.cells[entry + SIBLING]
    return entry
