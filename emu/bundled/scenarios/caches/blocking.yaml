description: Transposing a matrix in blocks uses all of each line while it is still in the cache

config:
  caches: {l1d: {size: 2KiB, ways: full, line: 64, classify: true}}  # 32 lines
  memory: {access_cycles: 200}
params: {n: 40, block: 8}  # two matrices of n by n elements of 8 bytes; `block` must divide n

layout: flat
procedures:
  transpose_block:
    args: [top, left]
    steps:
      - for:
          name: i
          from: top
          to: top + block
          do:
            - for:
                name: j
                from: left
                to: left + block
                do:
                  - read: {at: (i * n + j) * 8, size: 8}
                  - write: {at: (n * n + j * n + i) * 8, size: 8}
steps:
  - for:
      name: top
      to: n
      by: block
      do:
        - for: {name: left, to: n, by: block, do: [call: "transpose_block(top, left)"]}

cases:
  - name: no blocks  # the reads miss once a line, and every write misses
    params: {block: 40}
    expect: {metrics: {l1d.misses: n * n // 8 + n * n}}
  - name: 8 by 8  # a block takes 8 lines of each matrix, so no line is loaded twice
    expect: {metrics: {l1d.misses: 2 * n * n // 8, l1d.capacity_misses: 0}}
