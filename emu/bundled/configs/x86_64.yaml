# The page table is the architecture's. The TLBs and costs are chosen, as typical of a desktop core.
description: A 64-bit desktop, with four levels of page table and two levels of TLB
cpu: {clock: 3GHz}
memory: {ram: 16GiB, access_cycles: 4, copy_bytes_per_cycle: 32}
mmu:
  page_size: 4KiB
  address_bits: 48
  levels: 4
  table_bits: 9
  walk_cycles: 12
  asids: 4096
  tlb: {entries: 64, ways: 4, policy: lru, hit_cycles: 1}
  itlb: {entries: 128, ways: 8, policy: lru, hit_cycles: 1}
  l2_tlb: {entries: 1536, ways: 12, policy: lru, hit_cycles: 8}
paging: {read_time: 80us, write_time: 100us, bandwidth: 2GiB}
kernel: {memory_model: multiple}
