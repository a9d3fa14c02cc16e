description: Two passes over a buffer, through a small TLB

# `emu list config` shows every key. Try: -s mmu.tlb.entries=64, or -c x86_64
config:
  mmu:
    tlb: {entries: 16, ways: full}

# Try: -p pages=8
params:
  pages: 32

# `emu list steps` shows every step, and `emu list alloc` the arguments of one.
steps:
  - alloc: {size: pages * 4KiB, as: buffer}
  - for:
      name: i
      to: pages
      do:
        - write: {at: buffer + i * 4KiB, value: i}
  - let: {sum: 0}
  - for:
      name: i
      to: pages
      do:
        - read: {at: buffer + i * 4KiB, as: word}
        - let: {sum: sum + word}
  - print: "the sum is {sum}"
  - free: buffer

# The run fails, with exit code 1, unless all of this holds.
expect:
  end: completed
  output: ["the sum is {pages * (pages - 1) / 2}"]
  findings: []
