description: Two cores each write a counter of their own, and fight over the line that holds both

config:
  cpu: {cores: 2}
  caches:
    l1d: {size: 32KiB, line: 64, classify: true}
    l2: {size: 256KiB, cycles: 20, shared: true}
params: {apart: 8, writes: 500}  # how many bytes lie between the counters

processes:
  app:
    layout: flat
    threads:
      left:
        steps:
          - repeat: {times: writes, do: [write: 0, compute: 10]}
      right:
        steps:
          - repeat: {times: writes, do: [write: apart, compute: 10]}

cases:
  - name: one line  # most writes find that the other core has taken the line
    expect: {metrics: {l1d.coherence_misses: {min: writes}, l1d.invalidations: {min: writes}}}
  - name: a line each
    params: {apart: 64}
    expect: {metrics: {l1d.misses: 2, l1d.invalidations: 0}}
