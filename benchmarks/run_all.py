"""Run every benchmark, one at a time: python benchmarks/run_all.py [NAME ...]

A name selects the scripts that start with it, such as `fire` or `evolve_speed`.
docs/performance.md says how to install the peers.
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__)
    wanted = tuple(sys.argv[1:]) or ""
    scripts = [
        s for s in sorted(here.parent.glob("*_*.py")) if s != here and s.name.startswith(wanted)
    ]
    failed = []
    for script in scripts:
        print(f"\n=== {script.stem} ===", flush=True)
        if subprocess.call([sys.executable, script]):
            failed.append(script.stem)
    if failed or not scripts:
        sys.exit(f"Failed: {', '.join(failed)}" if failed else "No benchmark has that name.")
