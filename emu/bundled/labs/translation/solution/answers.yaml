params:
  first: 0xce5                            # page 0x02, offset 0x25, frame 0x33
  fourth: 0x389                           # page 0x1b, offset 0x09, frame 0x0e
  fifth: 0x841                            # page 0x0a, offset 0x01, frame 0x21
  missed_pages: 0x02 0x06 0x1b 0x0a 0x06  # 0x0a replaces 0x06, since 0x02 was hit after it
  cycles: 11                              # 0x1b is alone in set 1, so this read hits
