"""Time emu beside its peers: `make bench`, or `make bench ONLY="replay kernel"`.

Each bench_NAME.py has `measure(folder, seed)`, which makes its inputs and yields rows.
"""

import argparse
import importlib
import platform
import random
import tempfile
from pathlib import Path

from harness import bare_event, show

from emu.base.host import is_compiled


def main() -> None:
    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    names = [path.stem.removeprefix("bench_") for path in files]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument(
        "--seed", type=int, default=random.randrange(10**6), help="fresh by default"
    )
    options = parser.parse_args()
    build = "compiled" if is_compiled() else "UNCOMPILED"
    print(f"Python {platform.python_version()}, {build}, seed {options.seed}.")
    print(f"One bare SimPy event takes {bare_event() * 1e9:.0f} ns.")
    n_missed = 0
    for name in options.only or names:
        print(f"\n### {name}\n\n| Measure | Result | Target |\n|---|---|---|")
        with tempfile.TemporaryDirectory() as folder:
            rows = importlib.import_module(f"bench_{name}").measure(Path(folder), options.seed)
            n_missed += sum(not show(row) for row in rows)
    print(f"\nTargets missed: {n_missed}")


if __name__ == "__main__":
    main()
