"""Where the lessons and the committed results are: in a checkout, or inside an installed wheel."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def checkout() -> Path | None:
    """The folder with `notebooks/` and `figures/` that a default run rewrites, if there is one."""
    if named := os.environ.get("SOFTCOMP_ROOT"):
        return Path(named).resolve()
    return None if (PACKAGE / "notebooks").is_dir() else PACKAGE.parents[1]


def notebooks() -> Path:
    return (checkout() or PACKAGE) / "notebooks"


def figures() -> Path:
    return (checkout() or PACKAGE) / "figures"
