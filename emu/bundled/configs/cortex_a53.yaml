# Sourced: the TLBs' entries and the main TLB's ways (ARM DDI 0500D, section 5.2). At second hand:
# the caches' ways and lines, loads of 3 and 15 cycles, 128 ns more for DRAM at 1.5 GHz, 2 cycles
# for the main TLB, and the walk cache.
# Chosen: the caches' sizes, within the range that Arm offers; the core, policies, prefetcher,
# bandwidths, RAM and all the kernel's costs.
description: A Linux board with a Cortex-A53, which issues two instructions a cycle, in order
extends: ../bare.yaml
cpu: {clock: 1500MHz, width: 2, window: 8, outstanding_misses: 3, mispredict_cycles: 8}
memory: {ram: 2GiB, access_cycles: 192, line_cycles: 32, placement: random, copy_bytes_per_cycle: 4}
caches:
  l1i: {size: 32KiB, ways: 2, line: 64, cycles: 3, policy: random}
  l1d: {size: 32KiB, ways: 4, line: 64, cycles: 3, policy: random}
  l2:
    {size: 512KiB, ways: 16, line: 64, cycles: 12, line_cycles: 4, policy: random, shared: true,
     prefetch: {name: stride, degree: 4, max_stride: 256}}
mmu:
  page_size: 4KiB
  address_bits: 48
  levels: 4
  table_bits: 9
  walk_cycles: 8
  walk_through: l2
  walk_cache: 64
  asids: 65536
  tlb: {entries: 10, ways: full, policy: lru, hit_cycles: 0}
  itlb: {entries: 10, ways: full, policy: lru, hit_cycles: 0}
  l2_tlb: {entries: 512, ways: 4, policy: lru, hit_cycles: 2}
paging: {fault_cycles: 3000, entry_cycles: 300, fault_around: 16, fill_through: l2}
kernel: {memory_model: multiple, timeslice: 3ms}
