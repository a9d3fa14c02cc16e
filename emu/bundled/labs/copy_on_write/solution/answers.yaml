params:
  child: 54           # (12 + 16) + (10 + 16): the grandchild wrote only its own copies
  private: 52         # (10 + 32) + 10
  shared: 45          # 10 + 15 + 20
  parent_copies: 0    # the others have ended by the time that it writes
  copies: 5           # the child copies pages 0, 1 and 3, and the grandchild 1 and 3
