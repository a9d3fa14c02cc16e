description: Reading a matrix by columns misses the cache at every element, and by rows once a line

config:
  caches: {l1d: {size: 2KiB, ways: full, line: 64, classify: true}}  # 32 lines
  memory: {access_cycles: 200}
params: {n: 48, by_rows: 1}  # n by n elements of 8 bytes, so a line holds 8 of a row

layout: flat
steps:
  - if:
      cond: by_rows
      then:
        - touch: {stride: 8, count: n * n}
      else:
        # A column lies in 48 lines, so the first has gone when the next column wants it.
        - for:
            name: column
            to: n
            do:
              - touch: {at: column * 8, stride: n * 8, count: n}

expect: {metrics: {accesses: n * n}}

cases:
  - {name: by rows, expect: {metrics: {l1d.misses: n * n // 8}}}
  - {name: by columns, params: {by_rows: 0}, expect: {metrics: {l1d.misses: n * n}}}
