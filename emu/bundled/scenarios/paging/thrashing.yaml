description: Once the workers' pages no longer fit in memory, nearly every access waits for swap

config: {paging: {policy: lru, frames: 48}}
params: {workers: 3, pages: 16, requests: 10}

processes:
  app:
    layout: flat
    threads:
      main:
        steps:
          - join: worker
      worker:
        count: workers
        steps:
          - repeat:
              times: requests
              do:
                - touch: {at: replica * pages * 4KiB, count: pages, writes: 50%}
                - sleep: 1ms

cases:
  - name: 3 workers
    expect: {metrics: {paging.faults: workers * pages, paging.evictions: 0, cycles.io_wait: 0}}
  # Each worker's faults evict the pages that another is about to need. A read takes over 200 us,
  # which is 80,000 cycles.
  - name: 6 workers
    params: {workers: 6}
    expect:
      metrics:
        paging.faults: {min: workers * pages * requests / 2}
        cycles.io_wait: {min: workers * pages * requests / 2 * 80000}
