"""What a run shows in the terminal: progress while it lasts, and a closing table."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from softcomp.cli.job import FAILED, RAN, RUNNING, SKIPPED, STOPPED, WAITING, Job

_STYLES = {RAN: "green", SKIPPED: "yellow", FAILED: "bold red", STOPPED: "yellow"}
#: A log cannot be redrawn, so it gets a line this often.
_LOG_SECONDS = 15


class Display:
    def __init__(self, jobs: list[Job]) -> None:
        self._jobs = jobs
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._width = max(len("Notebook"), *(len(job.lesson.name) for job in jobs))
        self._announced: dict[str, str] = {}
        self._began = self._logged = time.monotonic()

    def say(self, text: str | Text) -> None:
        self._console.print(text)

    @contextmanager
    def live(self) -> Iterator[None]:
        with self._live:
            yield

    def refresh(self) -> None:
        done = sum(job.status not in (WAITING, RUNNING) for job in self._jobs)
        count = f"[{done}/{len(self._jobs)}]"
        for job in self._jobs:
            if job.status != self._announced.get(job.lesson.name, WAITING):
                self._announced[job.lesson.name] = job.status
                if job.status != RUNNING or not self._console.is_terminal:
                    self.say(Text.assemble(f"{count} {job.lesson.name} ", _status(job)))
        lines = "\n".join(
            f"{count} {job.lesson.name} {job.worker.activity()}"
            for job in self._jobs
            if job.status == RUNNING and job.worker
        )
        if self._console.is_terminal:
            self._live.update(Text(lines, no_wrap=True, overflow="ellipsis"), refresh=True)
        elif lines and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self.say(lines)

    def close(self, folder: Path) -> None:
        self.say(Text(f"\n{'Notebook':{self._width}}  Result     Time  Notes", style="bold"))
        for job in self._jobs:
            seconds = "" if job.seconds is None else f"{job.seconds:.0f} s"
            first, *more = job.note.splitlines() or [""]
            name, gap = f"{job.lesson.name:{self._width}}  ", " " * (9 - len(job.status))
            self.say(Text.assemble(name, _status(job), f"{gap}{seconds:>6}  {first}".rstrip()))
            for line in more:
                self.say(" " * (self._width + 19) + line)
        counts = Counter(job.status for job in self._jobs)
        tally = ", ".join(f"{counts[status]} {status}" for status in _STYLES if counts[status])
        where = f" Results are in {folder}" if counts[RAN] else ""
        self.say(f"\n{tally} in {time.monotonic() - self._began:.0f} s.{where}")


def _status(job: Job) -> Text:
    return Text(job.status, style=_STYLES.get(job.status, ""))
