"""What the driver or a test tells a notebook: where to save, and in which form."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from softcomp.core.progress import PROGRESS_VARIABLE

STAGE_VARIABLE = "SOFTCOMP_STAGE"
CLAIM_COLUMNS = ("chapter", "id", "claim", "printed", "measured", "data", "verdict", "notebook")


@dataclass(frozen=True)
class Style:
    """How figures are saved. `width` is in inches, `font_size` in points."""

    format: str = "png"
    width: float | None = None
    font_size: float | None = None


@dataclass(frozen=True)
class Stage:
    """A folder that takes one notebook's files, each named with the notebook's `number`."""

    folder: Path
    number: str
    ledger: Path
    style: Style = Style()

    def read_record(self) -> dict[str, Any]:
        """The notebook's own list of the files, claims and statements that it has made so far."""
        path = self.folder / "record.json"
        empty: dict[str, Any] = {"files": {}, "claims": [], "statements": []}
        return json.loads(path.read_bytes()) if path.exists() else empty

    def write_record(self, record: dict[str, Any]) -> None:
        (self.folder / "record.json").write_text(json.dumps(record), encoding="utf-8")

    @property
    def progress(self) -> Path:
        return self.folder / "progress.txt"

    def environment(self, cores: int) -> dict[str, str]:
        """The variables of a kernel that saves here and uses at most `cores` cores."""
        # Sums depend on how BLAS and torch split them, so only joblib and numba get the cores.
        single = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
        return {
            STAGE_VARIABLE: json.dumps(asdict(self), default=str),
            PROGRESS_VARIABLE: str(self.progress),
            **dict.fromkeys((*single, "VECLIB_MAXIMUM_THREADS"), "1"),
            **dict.fromkeys(("LOKY_MAX_CPU_COUNT", "NUMBA_NUM_THREADS"), str(cores)),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "IPYTHONDIR": str(self.folder / "ipython"),  # no start-up files of the user's
            "PYTHONHASHSEED": "0",
        }

    @classmethod
    def current(cls) -> "Stage | None":
        """The stage of this kernel. There is none in JupyterLab, so nothing is saved there."""
        if STAGE_VARIABLE not in os.environ:
            return None
        told = json.loads(os.environ[STAGE_VARIABLE])
        style = Style(**told["style"])
        return cls(Path(told["folder"]), told["number"], Path(told["ledger"]), style)
