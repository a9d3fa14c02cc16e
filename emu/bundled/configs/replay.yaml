description: What `emu replay` starts from. It is wide enough for a trace of any 64-bit program
memory: {ram: 16GiB}
mmu:
  address_bits: 48
  levels: 4
  table_bits: none
  asids: 65536
  tlb: {entries: 64, ways: 4, policy: lru}
  itlb: none
  l2_tlb: none
paging: {policy: clock}
heap: {max: 512MiB}
