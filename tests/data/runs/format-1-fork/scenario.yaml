config: x86_64
layout: mapped
steps:
  - mmap: {size: 64KiB, as: data}
  - touch: {at: data, span: 12KiB, stride: 2KiB, writes: 100%}
  - write: {at: data, value: 1}
  - fork: {as: child}
  - if:
      cond: child == 0
      then:
        - write: {at: data, value: 2}
        - exit: 0
  - join: child
  - read: {at: data, as: x}
  - print: "the parent reads {x}"
