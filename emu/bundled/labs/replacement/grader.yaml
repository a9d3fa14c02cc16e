description: Write the clock policy for page replacement

config: {paging: {policy: my_policy, frames: frames}}
params: {frames: 3, pages: 1 2 3 4 5, victims: 1 2}

layout: flat
steps:
  - replay: {pages: pages}

expect:
  sequences: [{event: page.evict, field: page, values: victims}]

cases:
  - name: all referenced
  - name: second chance
    params: {pages: 1 2 3 4 2 5 2 6, victims: 1 3 4}
  - name: the hand stays
    params: {frames: 4, pages: 1 2 3 4 5 2 6 7 8 3, victims: 1 3 4 2 5}
  - name: not LRU
    params: {pages: 1 2 3 1 4 2 5 6, victims: 1 3 2}
  - name: a page in constant use
    params: {frames: 4, pages: 1 2 3 4 5 3 6 3 7 3 8, victims: 1 2 4 5}
