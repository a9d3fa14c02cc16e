description: Under FIFO, a fourth frame causes more faults than three do; under LRU it cannot

config: {paging: {policy: fifo, frames: 3}}

layout: flat
steps:
  - replay: {pages: [1, 2, 3, 4, 1, 2, 5, 1, 2, 3, 4, 5]}

cases:
  - {name: fifo 3, expect: {metrics: {paging.faults: 9}}}
  - {name: fifo 4, set: {paging.frames: 4}, expect: {metrics: {paging.faults: 10}}}
  - {name: lru 3, set: {paging.policy: lru}, expect: {metrics: {paging.faults: 10}}}
  - name: lru 4
    set: {paging.policy: lru, paging.frames: 4}
    expect: {metrics: {paging.faults: 8}}
  - {name: opt 3, set: {paging.policy: opt}, expect: {metrics: {paging.faults: 7}}}
  - name: opt 4
    set: {paging.policy: opt, paging.frames: 4}
    expect: {metrics: {paging.faults: 6}}
