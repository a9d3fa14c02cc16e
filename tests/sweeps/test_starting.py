"""Workers are forks only where that is safe, and never run the user's script again."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import environment

SCRIPT = """\
import sys, threading
from emu.analysis.pool import map_in_order
print("script")
sys.inherited = True
if {threaded}:
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print(list(map_in_order(eval, ["hasattr(__import__('sys'), 'inherited')"] * 2, 2)), flush=True)
"""


@pytest.mark.once
@pytest.mark.parametrize("threaded", [False, True])
def test_an_unguarded_script(threaded):
    Path("script.py").write_text(SCRIPT.format(threaded=threaded))
    done = subprocess.run(
        [sys.executable, "-W", "error", "script.py"],
        env=environment(),
        capture_output=True,
        text=True,
    )
    forked = sys.platform == "linux" and not threaded
    assert (done.stdout, done.stderr) == (f"script\n{[forked] * 2}\n", "")
