description: Quicksort soon works within a page at a time, so a tiny TLB serves it well

config: {mmu: {page_size: 1KiB, tlb: {entries: 4, ways: full, policy: lru}}}
params: {n: 2000}

procedures:
  swap:
    args: [p, i, j]
    steps:
      - let:
          kept: p[i]
          p[i]: p[j]
          p[j]: kept
  sort:    # the words from p[low] up to, but not including, p[high]
    args: [p, low, high]
    steps:
      - if: {cond: high - low < 2, then: [return: 0]}
      - let: {pivot: "p[low]", split: low}
      - for:
          name: i
          from: low + 1
          to: high
          do:
            - if: {cond: "p[i] >= pivot", then: [continue]}
            - let: {split: split + 1}
            - call: swap(p, split, i)
      - call: swap(p, low, split)
      - call: sort(p, low, split)
      - call: sort(p, split + 1, high)

steps:
  - alloc: {size: n * word_size, as: p}
  - for: {name: i, to: n, do: [let: {"p[i]": "random(0, 1000000)"}]}
  - call: sort(p, 0, n)
  - for: {name: i, from: 1, to: n, do: [assert: "p[i - 1] <= p[i]"]}
  - free: p

expect:
  findings: []
  metrics: {tlb.misses: {max: n / 10}, accesses: {min: 20 * n}}
