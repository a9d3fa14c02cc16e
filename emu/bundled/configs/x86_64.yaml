# Sourced: the page table (the architecture's) and the TLBs' shapes (AnandTech). At second hand,
# from Intel's tables and 7-cpu.com's i7-6700: the caches, loads of 4, 12 and 42 cycles, 51 ns more
# for DRAM at 4 GHz, 9 cycles for the second-level TLB, and two walks at once.
# Chosen: the rest of the core, policies, prefetcher, bandwidths, walk cache, RAM, kernel costs.
description: A Linux desktop with an Intel Skylake core, three levels of cache and two of TLB
extends: ../bare.yaml
cpu:
  clock: 4GHz
  width: 4
  window: 224
  outstanding_misses: 10
  outstanding_walks: 2
  mispredict_cycles: 16
  prefetch_across_pages: true
memory: {ram: 16GiB, access_cycles: 204, line_cycles: 14, placement: random, copy_bytes_per_cycle: 8}
caches:
  l1i: {size: 32KiB, ways: 8, line: 64, cycles: 4}
  l1d: {size: 32KiB, ways: 8, line: 64, cycles: 4}
  l2:
    {size: 256KiB, ways: 4, line: 64, cycles: 8, line_cycles: 2,
     prefetch: {name: stride, degree: 16, max_stride: 2KiB}}
  l3: {size: 8MiB, ways: 16, line: 64, cycles: 30, line_cycles: 4}
mmu:
  page_size: 4KiB
  address_bits: 48
  levels: 4
  table_bits: 9
  walk_cycles: 12
  walk_through: l2
  walk_cache: 32
  asids: 4096
  tlb: {entries: 64, ways: 4, policy: lru, hit_cycles: 0}
  itlb: {entries: 128, ways: 8, policy: lru, hit_cycles: 0}
  l2_tlb: {entries: 1536, ways: 12, policy: lru, hit_cycles: 9}
paging:
  fault_cycles: 2500
  entry_cycles: 200
  fault_around: 16
  fill_through: l2
  huge: madvise
  read_time: 80us
  write_time: 100us
  bandwidth: 2GiB
kernel: {memory_model: multiple, timeslice: 3ms}
