# Sourced, at second hand, from jiegec/cpu and Chips and Cheese: the caches' sizes and ways, loads
# of 4, 14 and 50 cycles, 73 ns in all for DDR5-6000, six walkers, and the TLBs' entries. The
# second-level TLB is the one for data, and here serves fetches too.
# Chosen: the clock, the core, the TLBs' ways and latency, bandwidths, and the rest as in x86_64.
description: A Linux desktop with an AMD Zen 4 core
extends: x86_64
cpu:
  clock: 5GHz
  width: 6
  window: 320
  outstanding_misses: 24
  outstanding_walks: 6
  float_cycles: 3
  forward_cycles: 0
  float_forward_cycles: 9
memory: {ram: 32GiB, access_cycles: 315, line_cycles: 8}
caches:
  l2: {size: 1MiB, ways: 8, cycles: 10}
  l3: {size: 32MiB, ways: 16, cycles: 36, line_cycles: 3}
mmu:
  walk_cache: 64
  tlb: {entries: 72, ways: full}
  itlb: {entries: 64, ways: full}
  l2_tlb: {entries: 3072, ways: 24, hit_cycles: 7}
