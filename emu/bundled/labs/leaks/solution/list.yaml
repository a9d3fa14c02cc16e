procedures:
  push:
    args: [list, key]
    steps:
      - alloc: {size: 3 * word_size, as: node}
      - alloc: {size: 16, as: name}
      - let:
          node[0]: key
          node[1]: name
          node[2]: list
      - return: node
  rename:
    args: [node, size]
    steps:
      - alloc: {size: size, as: name}
      - free: node[1]
      - let:
          node[1]: name
  remove:
    args: [list, key]
    steps:
      - if: {cond: list == null, then: [return: null]}
      - if:
          cond: list[0] != key
          then:
            - let:
                list[2]: remove(list[2], key)
            - return: list
      - let:
          rest: list[2]
      - free: list[1]
      - free: list
      - return: rest
  clear:
    args: [list]
    steps:
      - while:
          cond: list != null
          do:
            - let:
                rest: list[2]
            - free: list[1]
            - free: list
            - let: {list: rest}
