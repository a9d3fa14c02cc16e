description: The buddy system halves a block to fit a request, and merges a block only with its buddy
config: {heap: {allocator: buddy, min: 1KiB}}
steps:
  - print: 100, 200 and 100 bytes split the 1024
  - alloc: {size: 100, as: a}
  - alloc: {size: 200, as: b}
  - alloc: {size: 100, as: c}
  - heap.walk: {print: true}
  - print: the first block's buddy is in use, so nothing merges
  - free: a
  - heap.walk: {print: true}
  - print: now the two halves of 256 are free
  - free: c
  - heap.walk: {print: true}
  - print: and the last merges twice
  - free: b
  - heap.walk: {print: true}
expect:
  output:
    - 100, 200 and 100 bytes split the 1024
    - allocated 0:128
    - allocated 128:128
    - allocated 256:256
    - free 512:512
    - the first block's buddy is in use, so nothing merges
    - free 0:128
    - allocated 128:128
    - allocated 256:256
    - free 512:512
    - now the two halves of 256 are free
    - free 0:256
    - allocated 256:256
    - free 512:512
    - and the last merges twice
    - free 0:1024
