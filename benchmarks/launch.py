"""Run a command, and write its seconds and its peak megabytes to a file.

A child's peak starts at its parent's size, so its parent must be as small as this.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - started
with open(report, "w") as file:
    print(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
