procedures:
  transpose:
    args: [a, b, n]
    steps:
      - for:
          name: i
          to: n
          do:
            - for: {name: j, to: n, do: [let: {"b[j * n + i]": "a[i * n + j]"}]}

# The rest is for your own trials.
config: {caches: {l1d: {size: 1KiB, line: 32, ways: full}}}
layout: flat
steps:
  - call: transpose(0x10000, 0x20000, 32)
