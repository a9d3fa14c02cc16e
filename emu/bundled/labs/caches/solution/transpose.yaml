procedures:
  transpose:
    args: [a, b, n]
    steps:
      - for:
          name: top
          to: n
          by: 8
          do:
            - for: {name: left, to: n, by: 8, do: [call: "square(a, b, n, top, left)"]}
  square:                      # 8 by 8 words are 8 lines of each matrix, which all fit at once
    args: [a, b, n, top, left]
    steps:
      - for:
          name: i
          from: top
          to: min(top + 8, n)
          do:
            - for:
                name: j
                from: left
                to: min(left + 8, n)
                do: [let: {"b[j * n + i]": "a[i * n + j]"}]
