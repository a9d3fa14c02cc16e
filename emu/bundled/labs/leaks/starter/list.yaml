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
      - free: list
      - return: rest
  clear:
    args: [list]
    steps:
      - while:
          cond: list != null
          do:
            - free: list[1]
            - free: list
            - let:
                list: list[2]

# The rest is for your own trials.
steps:
  - let:
      list: push(push(push(null, 1), 2), 3)
  - call: rename(list, 32)
  - let:
      list: remove(list, 2)
  - print: "the first key is {list[0]}"
  - call: clear(list)
