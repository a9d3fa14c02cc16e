description: A write to a shared mapping reaches the file and its other users; a private one does not

config: x86_64
params: {share: "true"}
files: {notes: {size: 16KiB}}

processes:
  writer:
    layout: mapped
    threads:
      main:
        steps:
          - mmap: {size: 16KiB, file: notes, shared: share, as: text}
          - read: text
          - write: {at: text, value: 42}
          - munmap: {at: text, size: 16KiB}
  reader:
    layout: mapped
    threads:
      main:
        steps:
          - join: writer
          - mmap: {size: 16KiB, file: notes, protection: r, as: text}
          # The page is in the page cache by now, so this fault reads nothing from the disk.
          - read: {at: text, as: word}
          - print: "the reader sees {word}"

cases:
  - name: shared
    expect:
      output: [the reader sees 42]
      metrics: {paging.page_ins: 1, paging.cow_faults: 0, paging.writebacks: 1}
  - name: private
    params: {share: "false"}
    expect:
      output: [the reader sees 0]
      metrics: {paging.page_ins: 1, paging.cow_faults: 1, paging.writebacks: 0}
