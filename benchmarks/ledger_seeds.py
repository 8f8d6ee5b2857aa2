"""The ledger under three other seeds. It fails if a verdict differs from the committed one.

python benchmarks/ledger_seeds.py [NOTEBOOK ...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from softcomp.core import places

SEEDS = (1, 2, 3)


def rerun(notebooks: list[str], seed: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        options = ["-p", "seed", str(seed), "--out", folder]
        done = subprocess.run(
            [sys.executable, "-m", "softcomp", *notebooks, *options], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        return pd.read_csv(Path(folder, "claims.csv")).assign(seed=seed)


if __name__ == "__main__":
    committed = pd.read_csv(places.figures() / "claims.csv").assign(seed=0)
    others = [rerun(sys.argv[1:] or list(committed["notebook"].unique()), seed) for seed in SEEDS]
    claims = pd.concat([committed, *others]).groupby("id", sort=False)
    repeated = [rows for _, rows in claims if len(rows) > 1]
    for rows in repeated:
        print(f"{rows['id'].iloc[0]} ({rows['notebook'].iloc[0]})")
        for row in rows.itertuples():
            print(f"  {row.seed}  {row.verdict:16}{row.measured}")
    flipped = [rows["id"].iloc[0] for rows in repeated if rows["verdict"].nunique() > 1]
    print(f"{len(repeated) - len(flipped)} of {len(repeated)} verdicts hold under all four seeds.")
    if flipped:
        sys.exit(f"These flip: {', '.join(flipped)}")
