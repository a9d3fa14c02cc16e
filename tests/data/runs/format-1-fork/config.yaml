cpu:
  clock: 4000000000
  cores: 1
  quantum: 1
  width: 4.0
  window: 224
  outstanding_misses: 10
  outstanding_walks: 2
  mispredict_cycles: 16
  float_cycles: 4
  prefetch_across_pages: true
  step_cycles: 1
  active_power: 250mW
  idle_power: 5mW
memory:
  ram: 17179869184
  access_cycles: 204
  line_cycles: 14
  snoop_cycles: 40
  placement: random
  copy_bytes_per_cycle: 8
caches:
  l1i:
    size: 32768
    ways: 8
    line: 64
    cycles: 4
    line_cycles: 0
    set_cycles: 0
    policy: lru
    index: physical
    write: back
    prefetch: none
    shared: false
    classify: false
  l1d:
    size: 32768
    ways: 8
    line: 64
    cycles: 4
    line_cycles: 0
    set_cycles: 0
    policy: lru
    index: physical
    write: back
    prefetch: none
    shared: false
    classify: false
  l2:
    size: 262144
    ways: 4
    line: 64
    cycles: 8
    line_cycles: 2
    set_cycles: 0
    policy: lru
    index: physical
    write: back
    prefetch:
      name: stride
      degree: 16
      max_stride: 2048
    shared: false
    classify: false
  l3:
    size: 8388608
    ways: 16
    line: 64
    cycles: 30
    line_cycles: 4
    set_cycles: 0
    policy: lru
    index: physical
    write: back
    prefetch: none
    shared: true
    classify: false
    lifetime_cycles: 0
mmu:
  page_size: 4096
  address_bits: 48
  levels: 4
  table_bits: 9
  walk_cycles: 12
  walk_through: l2
  walk_cache: 32
  asids: 4096
  flush_cycles: 50
  shootdown_cycles: 500
  tlb:
    entries: 64
    ways: 4
    policy: lru
    hit_cycles: 0
    prefetch: none
  itlb:
    entries: 128
    ways: 8
    policy: lru
    hit_cycles: 0
    prefetch: none
  l2_tlb:
    entries: 1536
    ways: 12
    policy: lru
    hit_cycles: 9
    prefetch: none
paging:
  policy: none
  frames: all
  swap: unlimited
  fault_cycles: 2500
  soft_fault_cycles: 300
  entry_cycles: 200
  huge: madvise
  fault_around: 16
  fill_through: l2
  read_time: 80us
  write_time: 100us
  bandwidth: 2147483648
kernel:
  memory_model:
    name: multiple
    load_cycles: 0
  scheduler: symbian
  timeslice: 3ms
  tick: 15625us
  high_res_tick: 1ms
  jitter: 0
  inheritance: true
  max_stack: model
  switch_cycles: 200
  call_cycles: 50
  request_cycles: 500
  charge_fill: true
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
