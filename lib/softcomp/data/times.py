"""Dates and clock times in a column of text, and the seconds that a time column stands for."""

import re

import numpy as np
import pandas as pd

from softcomp.data.files import TableError

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?"
_AT = rf"(?:,? ?[T ]{_CLOCK} ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_AT}"
_YEAR_LAST = rf"(\d\d?)([-/.])(\d\d?)\2(?:\d\d){{1,2}}{_AT}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NAMED = rf"(?:\d\d?[- ]{_MONTH}|{_MONTH} \d\d?,?)[- ](?:\d\d){{1,2}}{_AT}"
_ANY = re.compile("|".join((_YEAR_LAST, _YEAR_FIRST, _NAMED, _CLOCK)), re.I)
DAY = 86_400


def looks_like_time(cell: str) -> bool:
    return bool(_ANY.fullmatch(cell))


def readings(texts: pd.Series, time_format: str | None) -> list[pd.Series]:
    """The column as dates or durations: one reading, or two if the text allows both.

    A cell that is neither becomes NaT.
    """
    if time_format:
        told = pd.to_datetime(texts, format=time_format, errors="coerce", utc=True)
        if told.notna().any():
            told = told.dt.tz_localize(None)
            return [told if re.search("%[djF]", time_format) else told - told.dt.normalize()]
    texts = texts.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    if 2 * texts.str.fullmatch(_CLOCK, case=False).sum() > texts.count():
        return _clock(texts)
    parts = texts.str.extract(f"^{_YEAR_LAST}$", flags=re.I).dropna()
    orders = [False]
    if len(parts):
        first, second = parts[0].astype(int), parts[2].astype(int)
        if (first > 12).any() and (second > 12).any():
            raise TableError("some of its dates have the day first, and some the month")
        if (first > 12).any() or ((parts[1] == ".").all() and not (second > 12).any()):
            orders = [True]
        elif not (second > 12).any() and (first != second).any():
            orders = [True, False]
    return [_dates(texts, dayfirst, parts.index) for dayfirst in orders]


def _dates(texts: pd.Series, dayfirst: bool, year_last: pd.Index) -> pd.Series:
    """Times with a zone are brought to UTC, so that a change of clocks leaves no gap."""
    dates = pd.to_datetime(texts.drop(year_last), format="ISO8601", errors="coerce", utc=True)
    dates = dates.dropna().dt.as_unit("us")
    rest = texts.drop(dates.index).dropna()
    for cells, order in ((rest.drop(year_last), False), (rest[year_last], dayfirst)):
        cells = cells[cells.map(looks_like_time).astype(bool)]
        if len(cells):
            more = pd.to_datetime(cells, format="mixed", dayfirst=order, errors="coerce", utc=True)
            dates = pd.concat([dates, more.dt.as_unit("us")])
    return dates.reindex(texts.index).dt.tz_localize(None)


def _clock(texts: pd.Series) -> list[pd.Series]:
    pattern = r"^(\d+):(\d\d)(?::(\d\d))?(\.\d+)? ?(?:([ap])\.?m\.?)?$"
    parts = texts.str.lower().str.extract(pattern)
    first, second, third, fraction = (parts[i].astype(float) for i in range(4))
    hours = first.where(parts[4].isna(), first % 12 + 12 * (parts[4] == "p").fillna(False))
    as_hours = 3600 * hours + 60 * second + third.fillna(0) + fraction.fillna(0)
    as_minutes = (60 * first + second + fraction.fillna(0)).where(third.isna(), as_hours)
    options = [as_hours]
    if third.isna().all() and parts[4].isna().all():
        if fraction.notna().any() or first.max() > 24:
            options = [as_minutes]
        elif first.min() == 0 and first.max() < 23:  # a stopwatch, or a log from midnight on
            options = [as_hours, as_minutes]
    return [pd.to_timedelta(option, unit="s") for option in options]


def seconds(times: pd.Series) -> pd.Series:
    """Seconds since the earliest time. A clock that passes midnight runs on."""
    elapsed = (times - times.min()).dt.total_seconds()
    if times.dtype.kind == "m" and times.max() < pd.Timedelta(days=1):
        ordered = np.sort(elapsed.dropna().to_numpy())
        gaps = np.diff(ordered, prepend=0)
        if gaps.max(initial=0) > DAY / 2:
            return (elapsed - ordered[gaps.argmax()]) % DAY
    return elapsed
