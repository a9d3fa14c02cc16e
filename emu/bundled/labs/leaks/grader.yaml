description: Find and mend the leaks and the use after free in a linked list

config: {limits: {steps: 1e5}}
params: {renames: 0, removes: 0, clears: 0}

procedures:
  grader_digits:                 # the keys of a list, as the digits of one number
    args: [list]
    steps:
      - let: {digits: 0}
      - while: {cond: list != null, do: [let: {digits: "10 * digits + list[0]", list: "list[2]"}]}
      - return: digits
  grader_clear:                  # so that a test of one procedure does not need the others
    args: [list]
    steps:
      - if:
          cond: list != null
          then: [call: "grader_clear(list[2])", free: "list[1]", free: list]

steps:
  - let: {list: null}
  - for: {name: key, from: 1, to: 6, do: [let: {list: "push(list, key)"}]}
  - if:
      cond: renames
      then:
        - call: rename(list, 40)
        - assert: alloc_len(list[1]) >= 40
  - if:
      cond: removes
      then:
        - let:
            list: remove(remove(remove(remove(list, 3), 5), 1), 9)
  - print: "keys {grader_digits(list)} in {heap.count} cells"
  - if: {cond: clears, then: [call: clear(list), call: clear(null)], else: [call: grader_clear(list)]}

expect:
  output: [keys 54321 in 10 cells]
  findings: []

cases:
  - {name: rename, params: {renames: 1}}
  - {name: remove, params: {removes: 1}, expect: {output: [keys 42 in 4 cells]}}
  - {name: clear, params: {clears: 1}}
  - name: all together
    params: {renames: 1, removes: 1, clears: 1}
    expect: {output: [keys 42 in 4 cells]}
