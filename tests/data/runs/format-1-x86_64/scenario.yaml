config: x86_64
processes:
  app:
    threads:
      main:
        steps:
          - chunk.create: {size: 64KiB, as: c}
          - touch: {at: c.base, span: c.size, stride: 4KiB, count: 24, writes: 50%}
          - alloc: {size: 100, as: p}
          - free: p
