description: When faults are rare the clock decays to FIFO, and a fast hand cures it

# Eight frames hold four hot pages and the latest four of a stream. Each stream page is used for a
# moment and never again. Between two faults a check reads every resident page once, as a backup or
# a collector would, and then only the hot pages are used for a long time.
#
# So the clock finds every referenced bit set, goes right round, and evicts the page that it
# started at, just as FIFO does. The fast hand clears the check's stale bits meanwhile.
config: {paging: {policy: fifo, frames: 8}}
params: {rounds: 20}

layout: flat
steps:
  - touch: {count: 8}
  - for:
      name: i
      to: rounds
      do:
        - touch: {at: (4 + i) * 4KiB, count: 4}
        - touch: {span: 4 * 4KiB, count: 100}
        - read: (8 + i) * 4KiB

cases:
  # At best only the first touches fault. FIFO also throws out the hot pages, again and again.
  - {name: fifo, expect: {metrics: {paging.faults: {min: 8 + rounds + rounds / 2}}}}
  - name: clock
    set: {paging.policy: clock}
    expect: {metrics: {paging.faults: {min: 8 + rounds + rounds / 2}}}
  - name: fast hand
    set: {paging.policy: {name: two_handed_clock, interval: 10, sweep: 2}}
    expect: {metrics: {paging.faults: {max: 8 + rounds + rounds / 4}}}
  - {name: lru, set: {paging.policy: lru}, expect: {metrics: {paging.faults: 8 + rounds}}}
