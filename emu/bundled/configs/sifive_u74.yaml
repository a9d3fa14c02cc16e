# Sourced, from Linux's device tree for the FU740: the caches' shapes, the TLBs, and Sv39. From one
# weak source: loads of 3 and 12 cycles, and about 100 ns for DRAM.
# Chosen: the clock, the core, policies, bandwidths, walks, RAM and all the kernel's costs.
description: A RISC-V board with a SiFive U74 core, and Sv39's three levels of page table
extends: ../bare.yaml
cpu: {clock: 1200MHz, width: 2, window: 8, outstanding_misses: 1, mispredict_cycles: 5}
memory: {ram: 16GiB, access_cycles: 108, line_cycles: 32, placement: random, copy_bytes_per_cycle: 2}
caches:
  l1i: {size: 32KiB, ways: 4, line: 64, cycles: 3, policy: random}
  l1d: {size: 32KiB, ways: 8, line: 64, cycles: 3, policy: random}
  l2: {size: 2MiB, ways: 16, line: 64, cycles: 9, line_cycles: 4, policy: random, shared: true}
mmu:
  page_size: 4KiB
  address_bits: 39
  levels: 3
  table_bits: 9
  walk_cycles: 4
  walk_through: l2
  asids: 0
  tlb: {entries: 40, ways: full, policy: lru, hit_cycles: 0}
  itlb: {entries: 40, ways: full, policy: lru, hit_cycles: 0}
  l2_tlb: none
paging: {fault_cycles: 3000, entry_cycles: 300, fault_around: 16, fill_through: l2}
kernel: {memory_model: multiple, timeslice: 3ms}
