description: Translate addresses by hand, through a TLB and a page table

config: {extends: textbook, mmu: {tlb: {entries: 4, ways: 2}}}
params: {first: null, fourth: null, fifth: null, missed_pages: null, cycles: null}

layout: flat
map: {0x02: 0x33, 0x03: 0x07, 0x06: 0x1c, 0x0a: 0x21, 0x1b: 0x0e}
steps:
  - read: {at: 0x0a5, size: 1}
  - read: {at: 0x1b0, size: 1}
  - read: {at: 0x0bf, size: 1}
  - read: {at: 0x6c9, size: 1}
  - read: {at: 0x281, size: 1}
  - read: {at: 0x080, size: 1}
  - read: {at: 0x19e, size: 1}
  - read: {at: 0x6ff, size: 1}

cases:
  - name: first
    expect: {events: [{event: access, address: 0x0a5, physical: first}]}
  - name: fourth
    expect: {events: [{event: access, address: 0x6c9, physical: fourth}]}
  - name: fifth
    expect: {events: [{event: access, address: 0x281, physical: fifth}]}
  - name: missed_pages
    expect: {sequences: [{event: tlb.miss, field: page, values: missed_pages}]}
  - name: cycles
    expect: {events: [{event: access, address: 0x6ff, cycles: cycles}]}
