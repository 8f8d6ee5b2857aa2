"""Numbers as people write them, with a decimal point or comma and marks between thousands."""

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_OTHER = {".": ",", ",": "."}
_GAPS = " '’"
#: A mark that is not followed by three digits cannot stand between thousands.
_EVIDENT = re.compile(r"([.,])(?:\d\d?|\d{4,}) ")
_WORD = re.compile(r"(?i)[^-+.,\d ena]")
_BLANKS = pa.array(["", "NA"], pa.large_string())


def _pattern(decimal: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{_OTHER[decimal]}{_GAPS}]\d{{3}})+)"
    number = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?"
    return rf"(?i)^[-+]?({number}|inf|infinity)$"


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _holds(cells: pa.Array, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, mark)).as_py())


class Numerals:
    """Reads columns. Whether 1,234 is one or a thousand is settled by the file's other numbers."""

    def __init__(self, untyped: pa.Array, delimiter: str, decimal: str | None) -> None:
        self._untyped, self._delimiter, self._decimal = untyped, delimiter, decimal

    @cached_property
    def _may_have_decimal_commas(self) -> bool:
        return self._delimiter == ";" or self._decimal == "," or _holds(self._untyped, ",")

    @cached_property
    def _marks_in_file(self) -> set[str]:
        point, comma = (_matches(self._untyped, _pattern(mark)) for mark in ".,")
        return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}

    def read(self, cells: pa.Array, typed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's number, NaN where it has none, and which cells could be read in two ways."""
        if not _matches(pc.unique(cells), r"(?i)\pN|inf").any():
            return np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
        cells = _bare(cells)
        point, comma = _matches(cells, _pattern(".")), _matches(cells, _pattern(",")) & ~typed
        doubtful = point & comma & _matches(cells, "[.,]")
        if doubtful.any() and (mark := self._mark(cells, point, comma, typed)):
            point, doubtful = point & ~(doubtful & (mark == ",")), np.zeros_like(doubtful)
        values = np.full(len(cells), np.nan)
        for mark, chosen in ((".", point), (",", comma & ~point)):
            digits = pc.replace_substring_regex(
                cells.filter(chosen), f"[{_OTHER[mark]}{_GAPS}]", ""
            )
            values[chosen] = pc.replace_substring(digits, mark, ".").cast(pa.float64())
        return values, doubtful

    def read_plain(self, cells: pa.Array) -> np.ndarray | None:
        """Ten times faster, for the usual column: numbers and blanks, with an evident mark."""
        start = " ".join(cells[:20].to_pylist()) + " "
        if _WORD.search(start):  # Arrow is slow to fail
            return None
        shown = set(_EVIDENT.findall(start))
        if shown == {","} and not _holds(cells, "."):
            cells = pc.replace_substring(cells, ",", ".")
        elif shown != {"."} and _holds(cells, ".") and self._may_have_decimal_commas:
            return None
        try:
            values = np.array(pc.if_else(pc.is_in(cells, _BLANKS), None, cells).cast(pa.float64()))
        except pa.ArrowInvalid:
            return None
        return None if np.isnan(values).all() else values

    def _mark(
        self, cells: pa.Array, point: np.ndarray, comma: np.ndarray, typed: np.ndarray
    ) -> str | None:
        if self._decimal:
            return self._decimal
        own = {
            m for m, only in ((".", point & ~comma & ~typed), (",", comma & ~point)) if only.any()
        }
        if marks := own or self._marks_in_file:
            return next(iter(marks)) if len(marks) == 1 else None
        commas, whole = _matches(cells, r"^[-+]?\d+,\d+$").any(), _matches(cells, r"^\d+$").any()
        if self._delimiter == ";":  # the separator of those who write decimal commas
            return "," if commas else None if whole else "."
        return None if commas else "."


def _bare(cells: pa.Array) -> pa.Array:
    """Without full-width digits, typographic signs, or a symbol that every number carries."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    symbol = r"^[$€£] ?| ?[%€]$"
    if (marked := _matches(cells, symbol)).any() and marked[_matches(cells, r"\d")].all():
        return pc.replace_substring_regex(cells, symbol, "")
    return cells
