description: Sixteen lines thrash a cache of 512, if a stride of 4 KiB puts them all in one set

config:
  caches: {l1d: {size: 32KiB, ways: 8, line: 64, classify: true}}  # 64 sets, of 8 lines each
  memory: {access_cycles: 200}
params: {stride: 4096, items: 16, passes: 100}

layout: flat
steps:
  - touch: {stride: stride, span: items * stride, count: items * passes}

cases:
  - name: 4096 apart
    expect: {metrics: {l1d.misses: items * passes, l1d.conflict_misses: items * (passes - 1)}}
  - name: padded by a line  # each item is now in the set after that of the one before
    params: {stride: 4160}
    expect: {metrics: {l1d.misses: items, l1d.conflict_misses: 0}}
