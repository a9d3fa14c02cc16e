description: Transpose a matrix with few cache misses

config:
  caches: {l1d: {size: 1KiB, line: 32, ways: full}}
  limits: {steps: 1e5}
params: {side: 32}

layout: flat
steps:
  - let: {a: 0x10000, b: 0x20000, base: "random(1, 1e6)", wrong: 0}
  - for: {name: k, to: side * side, do: [let: {"a[k]": base + k}]}
  - call: transpose(a, b, side)
  - for:
      name: k
      to: side * side
      do:
        - if:
            cond: b[k] != base + k % side * side + k / side
            then: [let: {wrong: wrong + 1}]
  - if: {cond: "b[side * side] != 0", then: [print: the word after b has been written]}
  - print: "{wrong} words are wrong"

expect:
  output: [0 words are wrong]

cases:
  - {name: correct, params: {side: 13}}
  - {name: fewer misses, expect: {metrics: {l1d.misses: {max: 900}}}}
  - {name: fewest misses, expect: {metrics: {l1d.misses: {max: 520}}}}
  - {name: ragged edge, params: {side: 36}, expect: {metrics: {l1d.misses: {max: 900}}}}
