# The TLB's shape is from ARM DDI 0198D, section 3.1, without its 8 lockable entries.
# The manual names no replacement policy. That, the clock, the RAM and all costs are chosen.
description: An ARM926EJ-S phone. It has no ASIDs, so Symbian uses the moving model
cpu: {clock: 220MHz}
memory: {ram: 64MiB, access_cycles: 10}
mmu:
  page_size: 4KiB
  address_bits: 32
  levels: 2
  table_bits: 8
  walk_cycles: 30
  asids: 0
  tlb: {entries: 64, ways: 2, policy: round_robin, hit_cycles: 1}
  itlb: none
  l2_tlb: none
kernel: {memory_model: moving}
