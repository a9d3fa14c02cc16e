# The geometry is that of Bryant and O'Hallaron, Computer Systems: A Programmer's Perspective,
# section 9.6.4. The costs are chosen. Only flat processes fit.
description: A 14-bit system with 64-byte pages, small enough to check by hand
memory: {ram: 4KiB, access_cycles: 10}
mmu:
  page_size: 64
  address_bits: 14
  levels: 1
  table_bits: none
  walk_cycles: 30
  tlb: {entries: 16, ways: 4, policy: lru, hit_cycles: 1}
  itlb: none
  l2_tlb: none
