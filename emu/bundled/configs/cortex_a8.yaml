# The TLBs are from ARM DDI 0344K, section 6.1. The clock, the RAM and all costs are chosen.
description: A Cortex-A8 phone, with fully associative TLBs for fetches and for data
cpu: {clock: 600MHz}
memory: {ram: 256MiB, access_cycles: 10, copy_bytes_per_cycle: 8}
mmu:
  page_size: 4KiB
  address_bits: 32
  levels: 2
  table_bits: 8
  walk_cycles: 30
  asids: 256
  tlb: {entries: 32, ways: full, policy: round_robin, hit_cycles: 1}
  itlb: {entries: 32, ways: full, policy: round_robin, hit_cycles: 1}
  l2_tlb: none
kernel: {memory_model: multiple}
