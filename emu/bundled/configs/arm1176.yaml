# The TLBs' shapes are from ARM DDI 0301H, section 6.2, without the 8 lockable entries.
# The main TLB's policy and latency, the clock, the RAM and the other costs are chosen.
description: An ARM1176JZF-S phone, with two micro-TLBs, a main TLB, ASIDs and the multiple model
cpu: {clock: 400MHz}
memory: {ram: 128MiB, access_cycles: 10}
mmu:
  page_size: 4KiB
  address_bits: 32
  levels: 2
  table_bits: 8
  walk_cycles: 30
  asids: 256
  tlb: {entries: 10, ways: full, policy: round_robin, hit_cycles: 1}
  itlb: {entries: 10, ways: full, policy: round_robin, hit_cycles: 1}
  l2_tlb: {entries: 64, ways: 2, policy: round_robin, hit_cycles: 3}
kernel: {memory_model: multiple}
