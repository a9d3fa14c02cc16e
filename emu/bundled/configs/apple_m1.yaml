# Sourced, from Jiajie Chen's measurements: loads of 3 and 16 cycles, the first-level TLBs, and 6
# cycles for the second. At second hand: the caches' shapes, the second-level TLB's entries, 91 ns
# more for DRAM at 3.2 GHz, and 10 to 15 ns for the system cache, which is the l3 here.
# Chosen: the core, the TLBs' ways, the l3's ways and lines, the page table, policies, prefetcher,
# bandwidths, walk cache, RAM and all the kernel's costs.
description: An Apple M1's Firestorm core, with 16 KiB pages
extends: ../bare.yaml
cpu:
  clock: 3200MHz
  width: 8
  window: 630
  outstanding_misses: 32
  mispredict_cycles: 14
  prefetch_across_pages: true
memory: {ram: 16GiB, access_cycles: 251, line_cycles: 7, placement: random, copy_bytes_per_cycle: 16}
caches:
  l1i: {size: 192KiB, ways: 6, line: 64, cycles: 3}
  l1d: {size: 128KiB, ways: 8, line: 64, cycles: 3}
  l2:
    {size: 12MiB, ways: 12, line: 128, cycles: 13, line_cycles: 2, shared: true,
     prefetch: {name: stride, degree: 16, max_stride: 2KiB}}
  l3: {size: 8MiB, ways: 16, line: 128, cycles: 40, line_cycles: 6}
mmu:
  page_size: 16KiB
  address_bits: 48
  levels: 4
  table_bits: 11
  walk_cycles: 8
  walk_through: l2
  walk_cache: 32
  asids: 256
  tlb: {entries: 160, ways: full, policy: lru, hit_cycles: 0}
  itlb: {entries: 192, ways: full, policy: lru, hit_cycles: 0}
  l2_tlb: {entries: 3072, ways: 12, policy: lru, hit_cycles: 6}
paging:
  fault_cycles: 2500
  entry_cycles: 200
  fault_around: 4
  fill_through: l2
  read_time: 80us
  write_time: 100us
  bandwidth: 2GiB
kernel: {memory_model: multiple, timeslice: 10ms}
