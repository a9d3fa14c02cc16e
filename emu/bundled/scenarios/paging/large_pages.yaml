description: A frame buffer in 1 MiB sections needs two TLB entries, and in small pages 512

config: arm1176
params: {page: 4KiB, frames: 3}

steps:
  - chunk.create: {size: 2MiB, page_size: page, as: screen}
  - touch: {at: screen.base, span: 2MiB, stride: 4KiB, count: frames * 512, writes: 100%}

cases:
  - {name: small pages, expect: {metrics: {tlb.misses: frames * 512, walk.reads: frames * 512 * 2}}}
  # A section's entry is in the page directory itself, so a walk reads just that.
  - {name: sections, params: {page: 1MiB}, expect: {metrics: {tlb.misses: 2, walk.reads: 2}}}
