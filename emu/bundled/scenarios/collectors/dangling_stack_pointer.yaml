description: Returning the address of a local leaves a pointer to stack that the next call reuses

classes:
  Int: {fields: [value]}

procedures:
  address_of:
    args: [n]
    steps:
      - local: {class: Int, as: i}
      - let: {i.value: n}
      - return: i

steps:
  - call: {procedure: address_of(2), as: first}
  - call: address_of(99)
  - print: "it was 2, and now it is {first.value}"

expect:
  output: ["it was 2, and now it is 99"]
  findings: [dangling_stack_pointer]
