"""The one reader of users' tables: CSV, TSV, Excel and Parquet, as people really save them."""

import os
import re
import unicodedata
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from softcomp.core.checks import check_choice, check_file, suggest
from softcomp.data import columns as kinds
from softcomp.data import files, layout
from softcomp.data.columns import Column, read_column
from softcomp.data.files import TableError
from softcomp.data.numerals import Numerals


@dataclass
class Sheet:
    """All that was read from a file. A column's fault matters only once the column is used."""

    name: str
    columns: dict[str, Column]
    rows: np.ndarray
    notes: list[str]

    def find(self, wanted: str, role: str = "column") -> str:
        """The column of that name, whatever its case, its spacing or a unit in brackets."""
        for key in (str, name_key, lambda name: name_key(without_unit(name))):
            found = [name for name in self.columns if key(name) == key(wanted)]
            if len(found) == 1:
                return found[0]
            if found:
                raise self.error(f"The {role} {wanted!r} could be {found[0]!r} or {found[1]!r}.")
        names = ", ".join(list(self.columns)[:10]) + ", ..." * (len(self.columns) > 10)
        hint = suggest(wanted, self.columns)
        raise self.error(f"It has no {role} {wanted!r}. {hint} Its columns are {names}.")

    def has(self, wanted: str) -> bool:
        return name_key(wanted) in map(name_key, self.columns)

    def series(self, name: str, as_text: bool = False) -> pd.Series:
        """A column, indexed by the file's row numbers. `as_text` accepts it whatever it holds."""
        column = self.columns[name]
        if column.fault and not as_text:
            raise self.error(f"In column {name!r}, {column.fault}.")
        return pd.Series(column.values, index=pd.Index(self.rows, name="row"), name=name)

    def error(self, message: str) -> TableError:
        return TableError(f"{self.name}: {message}")


def read_table(
    path: str | os.PathLike[str], *, text: Collection[str] = (), **options: Any
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file, with each column in its own type.

    A word among numbers is an error that names its row, unless it is a fuzzy term or its column is
    listed in `text`. Dates that can be read in two ways stay text, with a warning. `options` are
    those of `read_sheet`, which also reports what was left out.
    """
    sheet = read_sheet(path, **options)
    as_text = {sheet.find(name) for name in ([text] if isinstance(text, str) else text)}
    for name, column in sheet.columns.items():
        if column.readings and name not in as_text:
            warnings.warn(f"{sheet.name}: {name!r} stays text: {column.fault}.", stacklevel=2)
        elif column.fault and name not in as_text:
            sheet.series(name)
    return pd.DataFrame({name: column.values for name, column in sheet.columns.items()})


def read_sheet(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
) -> Sheet:
    """Read a file, with notes on what was left out. The options settle what a file leaves open.

    `sheet` names a workbook's sheet, `decimal` is "." or ",", `time_format` is in the manner of
    `strptime`, and `encoding` is for text that is not UTF-8, UTF-16 or Windows-1252.
    """
    file = Path(path).expanduser()
    check_choice("decimal", decimal or ".", (".", ","))
    check_file(file)
    try:
        _check_bytes(file)
        if file.suffix.lower() in (".parquet", ".pq"):
            result = _parquet(file, decimal, time_format)
        elif file.suffix.lower() in files.WORKBOOKS:
            result = _typed(file, files.workbook_grid(file, sheet), decimal, time_format)
        else:
            result = _typed(file, files.text_grid(file, encoding), decimal, time_format)
    except TableError as error:
        raise TableError(f"{file.name}: {error}") from None
    for name, column in result.columns.items():
        result.notes += [f"In column {name!r}, {note}." for note in column.notes]
    return result


def name_key(name: str) -> str:
    return re.sub(r"[\s_.\-]+", "", unicodedata.normalize("NFKC", name).casefold())


def without_unit(name: str) -> str:
    return re.sub(r"\s*[\[(][^\[(]*[\])]$", "", name)


def _check_bytes(file: Path) -> None:
    if (size := file.stat().st_size) > files.MAX_BYTES:
        raise TableError(
            f"It has {size / 1e6:,.0f} MB, and the limit is {files.MAX_BYTES / 1e6:g}."
        )


def _typed(file: Path, grid: files.Grid, decimal: str | None, time_format: str | None) -> Sheet:
    table = layout.find_table(grid)
    rows = grid.rows[table.body]
    # Column after column, so that each is a slice.
    places = (table.columns[:, None] + table.body * grid.width).ravel()
    cells, typed = grid.cells.take(places), grid.typed.ravel()[places]
    numerals = Numerals(cells.filter(~typed) if typed.any() else cells, grid.delimiter, decimal)
    columns = {}
    for name, start in zip(table.names, range(0, len(places), len(rows)), strict=True):
        part = slice(start, start + len(rows))
        columns[name] = read_column(cells[part], typed[part], rows, numerals, time_format)
    return Sheet(file.name, columns, rows, grid.notes + table.notes)


def _parquet(file: Path, decimal: str | None, time_format: str | None) -> Sheet:
    try:
        about = pq.read_metadata(file)
        files.check_size(about.num_rows, about.num_columns)
        frame = pd.read_parquet(file)
    except (pa.ArrowException, OSError) as error:
        raise TableError(f"It is not a Parquet file that can be read: {error}") from error
    if frame.empty:
        raise TableError("It has no rows of data.")
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    rows, columns = np.arange(len(frame)) + 1, {}
    notes: list[str] = []
    names = layout.unique_names([str(name) for name in frame.columns], notes)
    for name, (_, series) in zip(names, frame.items(), strict=True):
        values = series.to_numpy() if series.dtype.kind in "iuf" else None
        if values is not None and not np.isnan(values).all():
            columns[name] = Column(kinds.NUMBERS, values)
        elif series.dtype.kind in "mM":
            columns[name] = Column(kinds.TIMES, series.array)
        else:
            texts = list(map(str, series.to_numpy(object, na_value="")))
            cells = pc.utf8_trim_whitespace(pa.array(texts, pa.large_string()))
            typed, numerals = np.zeros(len(rows), dtype=bool), Numerals(cells, "", decimal)
            columns[name] = read_column(cells, typed, rows, numerals, time_format)
    return Sheet(file.name, columns, rows, notes)
