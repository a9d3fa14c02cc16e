# What each machine extends, so that it keeps nothing of the caches or the core of one under it.
cpu:
  width: 1
  window: 1
  outstanding_misses: 1
  outstanding_walks: any
  mispredict_cycles: 0
  float_cycles: 4
  forward_cycles: 4
  float_forward_cycles: 6
  partial_forward_cycles: 15
  atomic_cycles: 18
  prefetch_across_pages: false
memory: {line_cycles: 0, placement: ordered}
caches: {l1i: none, l1d: none, l2: none, l3: none}
mmu: {walk_through: none, walk_cache: none}
paging: {fill_through: none}
