cpu:
  clock: 3000000000
  cores: 1
  quantum: 1000
  step_cycles: 1
  active_power: 250mW
  idle_power: 5mW
memory:
  ram: 17179869184
  access_cycles: 4
  copy_bytes_per_cycle: 32
mmu:
  page_size: 4096
  address_bits: 48
  levels: 4
  table_bits: none
  walk_cycles: 12
  walk_cache: none
  asids: 4096
  flush_cycles: 50
  shootdown_cycles: 500
  tlb:
    entries: 64
    ways: 4
    policy: lru
    hit_cycles: 1
  itlb:
    entries: 128
    ways: 8
    policy: lru
    hit_cycles: 1
  l2_tlb:
    entries: 1536
    ways: 12
    policy: lru
    hit_cycles: 8
paging:
  policy: none
  frames: all
  swap: unlimited
  fault_cycles: 1000
  soft_fault_cycles: 300
  read_time: 80us
  write_time: 100us
  bandwidth: 2147483648
kernel:
  memory_model:
    name: multiple
    load_cycles: 0
  timeslice: 20ms
  tick: 15625us
  high_res_tick: 1ms
  jitter: 0
  inheritance: true
  max_stack: model
  switch_cycles: 200
  call_cycles: 50
  request_cycles: 500
  heap_max: 16777216
heap:
  allocator:
    name: rheap
    fixed: false
  collector: none
  min: 4096
  max: auto
  grow_by: 4096
  align: 8
  debug: false
  escape_analysis: false
  track_accesses: true
  call_cycles: 20
  search_cycles: 4
inject:
  fail_allocation: none
limits:
  time: none
  steps: 100000000
