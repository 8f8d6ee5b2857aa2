"""Finding the table in a grid: its header and its rows, among titles, units, totals and notes."""

import itertools
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from softcomp.data.files import Grid, TableError
from softcomp.data.marks import is_fuzzy, is_missing

#: The header is among this many rows that are not empty.
_TOP = 60
#: Of a wider table, about this many evenly spaced columns show which row is the header.
_SAMPLE = 200
_FIGURES = re.compile(r"[-+−$€£]? ?[.,]?\d[\d.,:/' \u00a0\u202fT+Z-]*(e[-+]?\d+)?[%€]?", re.I)
_UNIT = re.compile(
    r"[\[(].*[\])]|[^/]{0,4}/[^/]{1,5}|[°%-].?|deg.*|units?|sec\w*|min|hr|mph|bpm|years?|"
    r"[kmcµμnd]?(m|s|g|l|hz|pa|v|w|a|k|c|h|hg|mol)[²³23]?",
    re.I,
)
_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|gesamt|mean|average|avg|median|sd|std)\b\W*", re.I
)


@dataclass
class Layout:
    """Positions in the grid, and a sentence on each thing that was left out."""

    names: list[str]
    columns: np.ndarray
    body: np.ndarray
    notes: list[str]


def find_table(grid: Grid) -> Layout:
    filled = pc.not_equal(grid.cells, "").to_numpy(zero_copy_only=False)
    filled = filled.reshape(len(grid.rows), grid.width)
    used = np.flatnonzero(filled.any(axis=1))
    if used.size == 0:
        raise TableError("It is empty.")
    header = _header(grid, used[: 2 * _TOP], filled)
    names = grid.row(header)
    body = used[used > header]
    left_out = {"above the header": used[used < header].tolist()}
    if body.size > 1 and _is_units(grid.row(body[0])) and any(map(_is_value, grid.row(body[1]))):
        left_out["units"], body = [body[0]], body[1:]
    asides = _asides(grid, header, body, filled)
    left_out["a comment, a total or the header again"] = asides
    body = body[~np.isin(body, asides)]
    if body.size == 0:
        raise TableError(f"It has a header in row {grid.rows[header]}, but no rows of data.")
    columns = np.flatnonzero(filled[header] | filled[body].any(axis=0))
    _check_alignment(grid, header, body, filled)
    notes = [
        f"Left out {describe_rows(grid.rows[rows])}: {reason}."
        for reason, rows in left_out.items()
        if rows
    ]
    return Layout(unique_names([names[c] for c in columns], notes), columns, body, notes)


def describe_rows(rows: np.ndarray) -> str:
    listed = ", ".join(map(str, rows[:8])) + (f" and {len(rows) - 8:,} more" * (len(rows) > 8))
    return f"row{'s' * (len(rows) > 1)} {listed}"


def unique_names(names: list[str], notes: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    result = []
    for position, written in enumerate(names, start=1):
        name = " ".join(unicodedata.normalize("NFC", written).split()) or f"column {position}"
        seen[name] += 1
        if seen[name] > 1:
            notes.append(f"The name {name!r} comes again, in column {position}.")
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def _header(grid: Grid, top: np.ndarray, filled: np.ndarray) -> int:
    """The last full row of words before the figures start, or else the first full row."""
    in_use = np.flatnonzero(filled[top].any(axis=0))
    sample = in_use[:: max(1, len(in_use) // _SAMPLE)]
    texts = grid.cells.take((top[:, None] * grid.width + sample).ravel()).to_numpy(False)
    rows = dict(zip(top.tolist(), texts.reshape(len(top), -1).tolist(), strict=True))
    counts = filled[top].sum(axis=1)
    width = np.percentile(counts, 75, method="higher")
    full = [int(i) for i, count in zip(top, counts, strict=True) if count >= max(0.6 * width, 1)]
    if width == 2 and not filled[top[0], 0] and filled[top[0]].any():  # an index has no name
        full.insert(0, int(top[0]))
    lower = [rows[i] for i in full[len(full) // 2 :]]
    numeric = [
        column
        for column, cells in enumerate(zip(*lower, strict=True))
        if 2 * sum(map(_is_value, cells)) > sum(not is_missing(cell) for cell in cells)
    ]

    def is_words(index: int) -> bool:
        cells = [rows[index][column] for column in numeric]
        named = sum(not is_missing(cell) for cell in cells)
        return named > len(cells) / 2 and not any(map(_is_value, cells))

    header = full[0]
    for before, index in itertools.pairwise(full[:_TOP]):
        row = rows[index]
        details_above = width == 2 and index > before + 1  # "Operator,Kim", then an empty row
        follows = before == header and len({row[c] for c in numeric}) == len(numeric) > 1
        is_new = (details_above or follows) and row != rows[header]
        if is_new and is_words(index) and not _is_units(row):
            header = index
    if _is_data(rows[header], numeric, lower):
        raise TableError(
            f"Row {grid.rows[header]} holds numbers where the column names should be. "
            "Add a row of names above it."
        )
    return header


def _is_value(cell: str) -> bool:
    return bool(_FIGURES.fullmatch(cell)) or is_fuzzy(cell)


def _is_data(row: list[str], numeric: list[int], lower: list[list[str]]) -> bool:
    """Numbers can be names, such as years or wavelengths, if they rise or stand beside a name."""
    cells = [row[column] for column in numeric if row[column]]
    if not cells or not all(_FIGURES.fullmatch(cell) for cell in cells):
        return False
    if cells == [str(position) for position in range(len(cells))] and len(cells) > 2:
        return False
    words = {cell for other in lower for cell in other}
    named = any(cell and cell not in words for c, cell in enumerate(row) if c not in numeric)
    plain = [float(cell) for cell in cells if re.fullmatch(r"\d+(\.\d+)?", cell)]
    in_order = len(plain) == len(cells) and sorted(plain) in (plain, plain[::-1])
    return not (in_order and len(cells) > (1 if named else 9))


def _is_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return units >= 0.6 * len(cells) and not any(map(_is_value, cells))


def _asides(grid: Grid, header: int, body: np.ndarray, filled: np.ndarray) -> list[int]:
    names, first = grid.row(header), filled[header].argmax()
    starts = grid.cells.take(body * grid.width + first)
    lonely = (filled[body].sum(axis=1) == 1) & (filled[header].sum() > 1)
    comment = pc.match_substring_regex(starts, "^(#|```)").to_numpy(zero_copy_only=False)
    again = body[pc.equal(starts, names[first]).to_numpy(zero_copy_only=False)]
    asides = {*body[lonely & comment].tolist(), *(i for i in again if grid.row(i) == names)}
    for position in range(len(body) - 1, max(len(body) - 10, 0), -1):
        start = next(cell for cell in grid.row(body[position]) if cell)
        is_total = _SUMMARY.fullmatch(start) and pc.sum(pc.equal(starts, start)).as_py() <= 1
        if not (is_total or (lonely[position] and not _is_value(start))):
            break
        asides.add(body[position])
    return sorted(asides)


def _check_alignment(grid: Grid, header: int, body: np.ndarray, filled: np.ndarray) -> None:
    """A separator or quote inside a value moves all that follows into the wrong column."""
    if not grid.delimiter:
        return
    named = np.flatnonzero(filled[header])[-1] + 1
    if (beyond := filled[body, named:].any(axis=1)).any():
        raise TableError(
            f"Row {grid.rows[body[beyond.argmax()]]} has more values than the header in row "
            f"{grid.rows[header]} has names. Name every column, and put quotes around a value "
            f"that holds a {grid.delimiter!r}."
        )
    if not grid.has_quotes:
        return
    swallowed = rf"\n(?:[^\n]*{re.escape(grid.delimiter)}){{{min(max(named - 1, 1), 50)}}}"
    for cell in pc.indices_nonzero(pc.match_substring(grid.cells, "\n")).to_pylist():
        if re.search(swallowed, grid.cells[cell].as_py()):
            raise TableError(f"A quote in row {grid.rows[cell // grid.width]} is not closed.")
