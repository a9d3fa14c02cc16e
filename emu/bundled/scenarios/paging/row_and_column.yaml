description: Reading a matrix by columns misses the TLB at every element, and by rows once a page

config: {mmu: {tlb: {entries: 32, ways: full, policy: lru}}}
params: {rows: 48, columns: 64, by_rows: 1}  # a row is one page, of 64-byte elements

layout: flat
steps:
  - if:
      cond: by_rows
      then:
        - touch: {stride: 64, count: rows * columns}
      else:
        - for:
            name: column
            to: columns
            do:
              - touch: {at: column * 64, stride: columns * 64, count: rows}

expect: {metrics: {accesses: rows * columns}}

cases:
  - {name: by rows, expect: {metrics: {tlb.misses: rows}}}
  - {name: by columns, params: {by_rows: 0}, expect: {metrics: {tlb.misses: rows * columns}}}
