"""Makes or mends `.venv` for run_all.sh, then becomes the `softcomp` command."""

import fcntl
import hashlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
#: Written last, so an interrupted set-up has none.
STAMP = VENV / "softcomp-ready"


def fingerprint() -> str:
    """Changes when the checkout moves, or its requirements do."""
    parts = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock")]
    return hashlib.sha256(b"\0".join([os.fsencode(ROOT), *parts])).hexdigest()


def is_ready() -> bool:
    return PYTHON.exists() and STAMP.exists() and STAMP.read_text("ascii") == fingerprint()


def active_environment_serves() -> bool:
    """Whether this interpreter has the project installed, and is not our own `.venv`."""
    return Path(sys.prefix).resolve() != VENV and importlib.util.find_spec("softcomp") is not None


def install() -> None:
    """Start from nothing: pip cannot tell a half-installed package from a whole one."""
    print("Setting up .venv, which takes a few minutes once.", file=sys.stderr, flush=True)
    wanted = fingerprint()
    base = Path(sys.executable).resolve()  # outside .venv, even when that is the active one
    if VENV.exists():
        STAMP.unlink(missing_ok=True)
        shutil.rmtree(VENV)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # Relative names, because pip splits some of its options at spaces.
    for step in ([base, "-m", "venv", VENV], [*pip, "-c", "requirements.lock", "-e", ".[test]"]):
        if subprocess.call(step, cwd=ROOT, stdout=sys.stderr):
            sys.exit(
                "The set-up failed, as shown above. Run the command again to retry. "
                "If pip has no package for this machine, use environment.yml (see the README)."
            )
    STAMP.write_text(wanted, "ascii")


def main() -> None:
    python = Path(sys.executable)
    if not active_environment_serves():
        python = PYTHON
        with (ROOT / ".venv.lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # a second call waits for the first one's set-up
            if not is_ready():
                install()
    # This checkout's code and notebooks, even if the environment was installed from another.
    paths = [str(ROOT / "lib"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.execv(python, [python, "-P", "-m", "softcomp", *sys.argv[1:]])


if __name__ == "__main__":
    # As an exception, a signal also ends the pip that we are waiting for.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    main()
