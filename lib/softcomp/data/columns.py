"""One column of texts as numbers, truth values, times or labels."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from softcomp.data import times
from softcomp.data.files import TableError
from softcomp.data.marks import MISSING, MISSING_NUMBER, is_fuzzy
from softcomp.data.numerals import Numerals

NUMBERS, TERMS, TRUTH, TIMES, TEXT, EMPTY = (
    "numbers",
    "numbers and terms",
    "true or false",
    "times",
    "text",
    "empty",
)
_MISSING_NUMBER = pa.array(sorted(MISSING_NUMBER), pa.large_string())


@dataclass
class Column:
    """A column that cannot be read keeps its text in `values`, and `fault` says why.

    `readings` holds both meanings of times that have two, such as 05/03/2024.
    """

    kind: str
    values: Any
    fault: str | None = None
    notes: list[str] = field(default_factory=list)
    readings: list[pd.Series] = field(default_factory=list)


def read_column(
    cells: pa.Array,
    typed: np.ndarray,
    rows: np.ndarray,
    numerals: Numerals,
    time_format: str | None,
) -> Column:
    if (plain := numerals.read_plain(cells)) is not None:
        return _numbers(cells, plain)
    values, doubtful = numerals.read(cells, typed)
    is_number = ~np.isnan(values)
    if doubtful.any():
        at = doubtful.argmax()
        fault = f"{cells[at].as_py()!r} in row {rows[at]} could have a decimal mark or a mark"
        return _faulty(cells, f'{fault} between thousands. Set `decimal` to "." or ","')
    if is_number.all():
        return _numbers(cells, values)
    if not is_number.any():
        return _words(cells, rows, time_format)
    others = np.flatnonzero(~is_number)
    missing = pc.is_in(pc.utf8_lower(cells.take(others)), _MISSING_NUMBER)
    words = others[~missing.to_numpy(zero_copy_only=False)]
    if words.size == 0:
        return _numbers(cells, values)
    texts = np.array(cells.take(words).to_pylist(), dtype=object)
    terms = {text for text in set(texts) if is_fuzzy(text)}
    stray = words[[text not in terms for text in texts]]
    if stray.size == 0:
        mixed = values.astype(object)
        mixed[words] = [re.sub(r"(?<=\d),(?=\d{1,2}\b)", ".", text) for text in texts]
        return Column(TERMS, mixed)
    # Codes such as 0, 1, 2 and "3+" are labels, and so are words with a few numbers among them.
    codes = np.unique(values[is_number])
    are_codes = len(codes) <= 12 and (codes == codes.round()).all()
    if 2 * stray.size > is_number.sum() + words.size or (
        are_codes and stray.size >= max(2, len(cells) / 10)
    ):
        return _words(cells, rows, time_format)
    return _faulty(cells, f"{cells[stray[0]].as_py()!r} in row {rows[stray[0]]} is not a number")


def _numbers(cells: pa.Array, values: np.ndarray) -> Column:
    if (values != np.trunc(values)).any() or np.isinf(values).any():
        return Column(NUMBERS, values)
    if np.abs(values).max() < 2**53:
        return Column(NUMBERS, values.astype(np.int64))
    # Rounding would merge identifiers this long.
    digits_only = pc.all(pc.utf8_is_digit(cells)).as_py()
    return Column(TEXT, _texts(cells).array) if digits_only else Column(NUMBERS, values)


def _faulty(cells: pa.Array, fault: str) -> Column:
    return Column(TEXT, _texts(cells).array, fault)


def _texts(cells: pa.Array) -> pd.Series:
    if not pc.all(pc.string_is_ascii(cells)).as_py():  # some versions of Arrow do not compose
        cells = pa.array([unicodedata.normalize("NFC", text) for text in cells.to_pylist()])
    texts = cells.to_pandas()
    return texts.mask(texts.str.lower().isin(MISSING))


def _words(cells: pa.Array, rows: np.ndarray, time_format: str | None) -> Column:
    texts = _texts(cells)
    counts = Counter(texts.dropna().tolist())
    if not counts:
        return Column(EMPTY, np.full(len(cells), np.nan))
    if {text.lower() for text in counts} <= {"true", "false"}:
        truth = texts.str.lower().map({"true": True, "false": False})
        return Column(TRUTH, truth.astype(bool if truth.notna().all() else "boolean").array)
    sample = texts.dropna().iloc[:50]
    if 2 * sum(map(times.looks_like_time, sample)) > len(sample):
        return _times(texts.mask(texts.isin(MISSING_NUMBER)), rows, time_format)
    spellings = _spellings(counts)
    notes = [f"{typed!r} was read as {usual!r}" for typed, usual in list(spellings.items())[:5]]
    return Column(TEXT, texts.replace(spellings).array, notes=notes)


def _times(texts: pd.Series, rows: np.ndarray, time_format: str | None) -> Column:
    try:
        readings = times.readings(texts, time_format)
    except TableError as error:
        return Column(TEXT, texts.array, str(error))
    if (unread := (readings[0].isna() & texts.notna()).to_numpy()).any():
        at = unread.argmax()
        return Column(TEXT, texts.array, f"{texts[at]!r} in row {rows[at]} is not a date or time")
    if len(readings) == 1:
        return Column(TIMES, readings[0].array)
    at = ((readings[0] != readings[1]) & texts.notna()).to_numpy().argmax()
    example = '"%M:%S" or "%H:%M"' if readings[0].dtype.kind == "m" else '"%d/%m/%Y %H:%M"'
    fault = f"{texts[at]!r} in row {rows[at]} can be read in two ways"
    return Column(TEXT, texts.array, f"{fault}. Set `time_format`, as in {example}", [], readings)


def _spellings(counts: Counter[str]) -> dict[str, str]:
    """Labels that were typed in another way, each with its commonest spelling.

    In a short label the case may be the meaning, as in the genotypes AA, Aa and aa, so a short one
    is mended only where it looks like a slip.
    """

    def bare(text: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")

    alike = defaultdict(list)
    for text, _ in counts.most_common():
        alike[bare(text).casefold()].append(text)
    return {
        text: usual
        for key, (usual, *others) in alike.items()
        for text in others
        if len(key) > 2
        or key == "no"
        or bare(text) == bare(usual)
        or counts[text] <= min(2, counts[usual] / 4)
    }
