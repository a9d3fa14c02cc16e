params:
  first:
  fourth:
  fifth:
  missed_pages:
  cycles:
