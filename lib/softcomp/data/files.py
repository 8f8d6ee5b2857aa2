"""A user's file as a grid of texts, within the limits. Nothing is interpreted yet."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from softcomp.core.checks import suggest

MAX_BYTES = 500 * 10**6
MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
_NOT_TEXT = "It is not text that can be read. Save it as UTF-8 CSV, or name its `encoding`."
_DELIMITERS = ["\t", ";", ",", "|"]  # in order of preference


class TableError(ValueError):
    """A file cannot be read, or does not hold what is needed. The message names the cause."""


@dataclass
class Grid:
    """Trimmed cells, row after row, with "" for an empty one.

    `rows` has each row's number as its editor shows it. `typed` marks the cells that a workbook
    stores as numbers, whose point is therefore a decimal point.
    """

    cells: pa.Array
    rows: np.ndarray
    width: int
    typed: np.ndarray
    delimiter: str = ""
    has_quotes: bool = False
    notes: list[str] = field(default_factory=list)

    def row(self, index: int) -> list[str]:
        return self.cells.slice(index * self.width, self.width).to_pylist()


def check_size(rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TableError(f"It has about {count:,} {noun}, and the limit is {limit:,}.")


def text_grid(path: Path, encoding: str | None) -> Grid:
    raw = path.read_bytes()
    check_size(max(raw.count(b"\n"), raw.count(b"\r")), 1)
    used = (
        encoding
        or chardet.detect(raw, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    )
    try:
        text = raw.decode(used or "utf-8").replace("\0", "")
    except (UnicodeError, LookupError) as error:
        raise TableError(f"{_NOT_TEXT} ({error})") from error
    if re.search(r"[\x01-\x08]", text[:2000]):
        raise TableError(_NOT_TEXT)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    delimiter = _delimiter(
        [line[0] for line in itertools.islice(re.finditer(r"(?m)^.*", text), 60)]
    )
    if delimiter == " ":  # columns that are lined up with spaces
        text = re.sub(r"(?m)^ +| +$| +(?= )", "", text)
    if len(text) > MAX_CELLS and (separators := text.count(delimiter)) > MAX_CELLS:
        raise TableError(f"It has over {separators:,} cells, and the limit is {MAX_CELLS:,}.")
    grid = _grid(_split(text, delimiter), delimiter)
    grid.has_quotes = '"' in text
    if used == "Windows-1252" and not text.isascii():
        grid.notes.append("The text was read as Windows-1252.")
    return grid


def _delimiter(lines: list[str]) -> str:
    if told := re.fullmatch(r'"?sep=(.)"?', lines[0]):
        return told[1]
    # The sniffer needs rows that are alike, so it gets neither titles nor the text in quotes.
    lines = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines if line.strip()]
    rows = lines[len(lines) // 2 :]
    # A separator stands in most rows, and in the header too, which a decimal comma does not.
    wordy = [line for line in lines if not re.search(r"(^|[,;\t|]) *[-+]?\d", line)] or lines
    candidates = [
        mark
        for mark in _DELIMITERS
        if 2 * sum(mark in row for row in rows) > len(rows) and any(mark in w for w in wordy)
    ]
    if not candidates:
        lined_up = lines[1:] and all(re.search(r" [-+]?\d", row) for row in rows)
        return " " if lined_up else ","
    if len(candidates) == 1:
        return candidates[0]
    sniffer = csv.Sniffer()
    sniffer.preferred = candidates
    try:
        return sniffer.sniff("\n".join(rows).replace("'", ""), "".join(candidates)).delimiter
    except csv.Error:  # ragged rows
        return candidates[0]


def workbook_grid(path: Path, sheet: str | None) -> Grid:
    _check_packed_size(path)
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            name, rows, others = _sheet(workbook, sheet)
    except CalamineError as error:
        raise TableError(
            f"It is not a workbook that can be read ({error}). If it is text, name it .csv."
        ) from error
    grid = _grid(_to_arrow([_cell_text(cell) for cell in row] for row in rows), "")
    grid.typed = np.array([[type(cell) is float for cell in row] for row in rows], dtype=bool)
    if others:
        grid.notes.append(f"The sheet {name!r} was read. `sheet` chooses another: {others}.")
    return grid


def _sheet(workbook: CalamineWorkbook, wanted: str | None) -> tuple[str, list[list[Any]], str]:
    """The named sheet, or else the first visible one that holds a table and not just a note."""
    names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted:
        names = [n for n in workbook.sheet_names if n.casefold() == wanted.strip().casefold()]
        if not names:
            raise TableError(f"It has no sheet {wanted!r}. {suggest(wanted, workbook.sheet_names)}")
    for name in names:
        cells = workbook.get_sheet_by_name(name)
        if min(cells.height, cells.width) > 1:
            break
    check_size(cells.height, cells.width)
    others = ", ".join(repr(other) for other in names if other != name)
    return name, cells.to_python(skip_empty_area=False), others


def _check_packed_size(path: Path) -> None:
    """A small workbook can unpack to far more, or span a vast range for one stray cell."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if (size := sum(part.file_size for part in archive.infolist())) > 4 * MAX_BYTES:
            raise TableError(f"It unpacks to {size:,} bytes, and the limit is {4 * MAX_BYTES:,}.")
        for name in archive.namelist():
            with archive.open(name) as part:
                span = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(2000))
            if span:
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(span[1][::-1]))
                check_size(int(span[2]), columns)


def _cell_text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if type(cell) is float else str(cell)


def _split(text: str, delimiter: str) -> pa.Array:
    """Each row's cells. Arrow splits several times faster, but knows nothing of quotes."""
    if '"' not in text:
        lines = pc.split_pattern(pa.array([text.removesuffix("\n")], pa.large_string()), "\n")
        return pc.split_pattern(lines.flatten(), delimiter)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        return _to_arrow(reader)
    except csv.Error as error:
        raise TableError(f"A quote above line {reader.line_num} is not closed: {error}.") from error


def _to_arrow(rows: Iterator[list[str]]) -> pa.Array:
    """A batch at a time, since Python's strings take ten times the room."""
    kind = pa.list_(pa.large_string())
    batches = iter(lambda: list(itertools.islice(rows, 500)), [])
    return pa.concat_arrays([pa.array([], kind), *(pa.array(batch, kind) for batch in batches)])


def _grid(rows: pa.Array, delimiter: str) -> Grid:
    lengths, cells = pc.list_value_length(rows).to_numpy(), rows.flatten()
    shape = count, width = len(lengths), int(lengths.max(initial=0))
    check_size(count, width)
    if len(cells) < count * width:
        present = (np.arange(width) < lengths[:, None]).ravel()
        cells = cells.take(pa.array(np.maximum(present.cumsum() - 1, 0), mask=~present))
    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    return Grid(cells, np.arange(count) + 1, width, np.zeros(shape, dtype=bool), delimiter)
