description: Simple segregated storage never merges, so each size in turn takes memory of its own
steps:
  # Six phases. Each holds 16 KiB in cells of one size, and then frees them all.
  - for:
      name: phase
      to: 6
      do:
        - let: {size: 128 << phase}
        - churn: {count: 16KiB / size, size: size, lifetime: 1000}
        - print: "after cells of {size} bytes the heap is {heap.size}, with {heap.count} in use"
expect: {metrics: {heap.peak_payload: 16KiB}}
cases:
  - name: simple_segregated
    set: {heap.allocator: simple_segregated}
    expect: {metrics: {heap.peak_size: 6 * 16KiB, heap.utilisation: 0.167}}
  - name: segregated
    set: {heap.allocator: segregated}
    expect: {metrics: {heap.utilisation: {min: 0.85}}}
