# Sourced: the TLB's shape (ARM DDI 0198D, section 3.1), without its 8 lockable entries; the caches'
# ways, lines, virtual index and policy (section 4.1); their size (ST RM0082, for the SPEAr300).
# Chosen: the TLB's policy, the clock, the RAM and all costs.
description: An ARM926EJ-S phone. It has virtual caches and no ASIDs, so Symbian uses the moving model
extends: ../bare.yaml
cpu: {clock: 220MHz}
memory: {ram: 64MiB, access_cycles: 30}
caches:
  l1i: {size: 16KiB, ways: 4, line: 32, cycles: 0, policy: round_robin, index: virtual}
  l1d: {size: 16KiB, ways: 4, line: 32, cycles: 1, policy: round_robin, index: virtual}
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
