# Sourced: the TLBs' shapes (ARM DDI 0301H, section 6.2), without the 8 lockable entries; the
# caches' ways, lines and policy (section 7.2); their size (the BCM2835's, at second hand).
# Chosen: the main TLB's policy and latency, the clock, the RAM and the other costs.
description: An ARM1176JZF-S phone, with two micro-TLBs, a main TLB, ASIDs and the multiple model
extends: ../bare.yaml
cpu: {clock: 400MHz}
memory: {ram: 128MiB, access_cycles: 40}
caches:
  l1i: {size: 16KiB, ways: 4, line: 32, cycles: 0, policy: round_robin}
  l1d: {size: 16KiB, ways: 4, line: 32, cycles: 1, policy: round_robin}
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
