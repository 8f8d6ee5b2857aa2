"""The running notebook's record of what it has shown, and the files that go with it."""

import re
from collections.abc import Iterable
from typing import Any

from IPython.display import display

from softcomp.core.checks import check_choice
from softcomp.core.stage import Stage, Style

#: The tolerance of arithmetic that involves no training.
EXACT = 1e-6

SOURCES = {
    "printed": "values printed in the paper",
    "simulated": "simulated data",
    "real": "real data",
    "yours": "your data",
    "derived": "computed from the equations",
    "diagram": "our diagram",
}


def sources(data: str | Iterable[str]) -> list[str]:
    """The kinds of data behind a figure or table, as a checked list."""
    kinds = [data] if isinstance(data, str) else list(data)
    for kind in kinds:
        check_choice("data", kind, SOURCES)
    return kinds


def stamp(kinds: list[str]) -> str:
    return "; ".join(SOURCES[kind] for kind in kinds).capitalize()


def show(kind: str, content: dict[str, Any], metadata: dict[str, Any] | None = None) -> None:
    """Display with a fixed plain text, which is all that nbval compares."""
    display({"text/plain": f"<{kind}>", **content}, metadata=metadata, raw=True)


class Record:
    """Keeps nothing unless the kernel has a stage, so a cell can be rerun freely in JupyterLab."""

    def __init__(self) -> None:
        self.restart(quick=False)

    def restart(self, quick: bool) -> None:
        self.quick = quick
        self.stage = Stage.current()
        self.style = self.stage.style if self.stage else Style()
        self._entries: dict[str, Any] = {"files": {}, "claims": [], "statements": []}

    def save(self, name: str, suffix: str, content: bytes, about: dict[str, Any]) -> None:
        if not re.fullmatch(r"[a-z0-9_]+", name):
            raise ValueError(f"A name takes only a-z, 0-9 and _, not {name!r}.")
        if self.stage:
            file = f"{self.stage.number}_{name}.{suffix}"
            if file in self._entries["files"]:
                raise ValueError(f"This notebook already has a figure or table named {name!r}.")
            (self.stage.folder / file).write_bytes(content)
            self._entries["files"][file] = about
            self.stage.write_record(self._entries)

    def add(self, section: str, entry: dict[str, Any]) -> None:
        if self.stage:
            if "id" in entry and any(entry["id"] == old["id"] for old in self._entries[section]):
                raise ValueError(f"This notebook already has a claim named {entry['id']!r}.")
            self._entries[section].append(entry)
            self.stage.write_record(self._entries)


record = Record()
