# Sourced: the TLBs (ARM DDI 0344K, section 6.1) and the L2's ways (section 8.2). At second hand:
# the L1s, the lines, 8 cycles for an L1 miss, and 24 for a walk whose tables are in the L2.
# Chosen: the L2's size, the policies of the caches, the clock, the RAM and the other costs.
description: A Cortex-A8 phone, with two levels of cache, and fully associative TLBs
extends: ../bare.yaml
cpu: {clock: 600MHz}
memory: {ram: 256MiB, access_cycles: 80, copy_bytes_per_cycle: 8}
caches:
  l1i: {size: 32KiB, ways: 4, line: 64, cycles: 0, policy: random}
  l1d: {size: 32KiB, ways: 4, line: 64, cycles: 1, policy: random}
  l2: {size: 256KiB, ways: 8, line: 64, cycles: 8, policy: random}
mmu:
  page_size: 4KiB
  address_bits: 32
  levels: 2
  table_bits: 8
  walk_cycles: 4
  walk_through: l2
  asids: 256
  tlb: {entries: 32, ways: full, policy: round_robin, hit_cycles: 1}
  itlb: {entries: 32, ways: full, policy: round_robin, hit_cycles: 1}
  l2_tlb: none
kernel: {memory_model: multiple}
