"""Who pays: a run's counts by function, line, allocation and region.

A run is made again with a `profiler` watching. It asks `sites` which code makes each access and
`data` what the access reaches, and writes what it cost in the `ledger`. `measure` keeps the result
with the run, and `ranking` turns it into the rows that users see.
"""
