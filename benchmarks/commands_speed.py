"""Imports, first calls and commands, each in a new process: seconds, and the largest process.

python benchmarks/commands_speed.py [short] [run] [quick]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import watching_memory

SOFTCOMP = [sys.executable, "-m", "softcomp"]
FIRST_CALLS = {
    "apnf": "apnf.simulate(apnf.Plant.named('dc_motor'), apnf.APNFController(dt=0.005), [1] * 9)",
    "evolve": "evolve.score_subsets(X, y, [[True] * 4])",
    "fire": "fire.SpreadForecaster(max_steps=9).fit(fire.simulate_burns(3))",
    "fuzzy": "fuzzy.FuzzyMLPClassifier().fit(X, y).explain(X)",
}
TABLE = "import numpy as np; X = np.random.default_rng(0).random((99, 4)); y = X[:, 0] > 0.5"


def measure(name: str, command: list[str | Path], status: int = 0, **variables: str) -> None:
    start = time.perf_counter()
    with watching_memory() as peak:
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(done.stdout + done.stderr)
    print(f"{name:42}{time.perf_counter() - start:8.2f} s{peak['child']:7.0f} MB", flush=True)
    print(*done.stdout.partition("\nNotebook ")[1:], sep="", end="")


def short(folder: Path) -> None:
    measure("softcomp --help", [*SOFTCOMP, "--help"])
    measure("a refused parameter", [*SOFTCOMP, "-p", "sede", "3"], status=2)
    for command in ("init", "student", "site"):
        measure(f"softcomp {command}", [*SOFTCOMP, command, folder / command])
    for package in ("data", "book", *FIRST_CALLS):
        measure(f"import softcomp.{package}", [sys.executable, "-c", f"import softcomp.{package}"])
    for chapter, call in FIRST_CALLS.items():
        command = [sys.executable, "-c", f"from softcomp import {chapter}; {TABLE}; {call}"]
        for when in ("ever", "later"):
            name = f"import and first call of {chapter}, {when}"
            measure(name, command, NUMBA_CACHE_DIR=str(folder / "numba"))


def run(folder: Path) -> None:
    measure("softcomp run", [*SOFTCOMP, "--out", folder / "run"])


def quick(folder: Path) -> None:
    measure("softcomp run --quick", [*SOFTCOMP, "--quick", "--out", folder / "quick"])


if __name__ == "__main__":
    parts = {"short": short, "run": run, "quick": quick}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
