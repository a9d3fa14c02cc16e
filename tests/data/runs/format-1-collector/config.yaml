cpu:
  clock: 400000000
  cores: 1
  quantum: 1000
  step_cycles: 1
  active_power: 250mW
  idle_power: 5mW
memory:
  ram: 134217728
  access_cycles: 10
  copy_bytes_per_cycle: 4
mmu:
  page_size: 4096
  address_bits: 32
  levels: 2
  table_bits: none
  walk_cycles: 30
  walk_cache: none
  asids: 256
  flush_cycles: 50
  shootdown_cycles: 500
  tlb:
    entries: 64
    ways: 2
    policy: lru
    hit_cycles: 1
  itlb: none
  l2_tlb: none
paging:
  policy: none
  frames: all
  swap: unlimited
  fault_cycles: 1000
  soft_fault_cycles: 300
  read_time: 200us
  write_time: 500us
  bandwidth: 20971520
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
  collector:
    name: mark_sweep
    initial: 1048576
    growth: 2.0
    mode: incremental
    workers: 1
    barrier: none
    rescan_roots: auto
    allocate: auto
    trace_cycles: 10
    steal_cycles: 50
    sweep_cycles: 4
    barrier_cycles: 3
    slice: 100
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
