"""From a sheet to what a method needs: features and labels, or measurements over time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcomp.data import columns as kinds
from softcomp.data import times
from softcomp.data.layout import describe_rows
from softcomp.data.reader import Sheet, name_key, without_unit

_PERSON = "subject|subj|participant|patient|person|speaker|individual|volunteer|user|animal|donor"
_SUBJECT = re.compile(rf"(?:id)?(?:{_PERSON})s?(?:id|no|nr|num|number|code|name|#)?|pid|sid")
_TARGETS = ("target", "label", "class", "diagnosis", "outcome")
_IDENTIFIER = re.compile(r"index|idx|row|rowid|rownum(ber)?|no|nr|#|uu?id|id|name|mrn|unnamed:?\d*")
_ENDS_IN_ID = re.compile(r"(?:^|[\W_])(?i:id)(?:[\W_]|$)|[a-z]I[Dd]$")
_SECONDS = {"ms": 1e-3, "min": 60, "minutes": 60, "h": 3600, "hr": 3600, "hours": 3600}


@dataclass
class Roles:
    """`table` holds the columns in use, by the file's row numbers. `report` lists every column."""

    table: pd.DataFrame
    report: pd.DataFrame
    notes: list[str]


@dataclass
class Labelled(Roles):
    """`table` holds the features."""

    labels: pd.Series
    groups: pd.Series | None


def labelled(
    sheet: Sheet,
    target: str = "",
    group: str = "",
    drop: Sequence[str] = (),
    *,
    terms: bool = False,
) -> Labelled:
    """Features, labels and groups. Identifiers are never features.

    With no `group`, a column that plainly names the subject is taken, and "none" declines that.
    `terms` admits columns that mix numbers with fuzzy terms.
    """
    notes = _notes(sheet)
    dropped = [sheet.find(name, "column to drop") for name in drop]
    label_name = sheet.find(target, "target column") if target else _plain_target(sheet)
    labels = sheet.series(label_name, as_text=True)
    if not (known := labels.notna()).all():
        notes.append(f"Left out {describe_rows(sheet.rows[~known.to_numpy()])}: no label.")
    group_name = _group(sheet, group, label_name, notes)
    roles = dict.fromkeys(dropped, "left out: `drop` names it")
    roles |= {group_name: "groups the folds"} if group_name else {}
    roles[label_name] = "target"
    for name in [name for name in sheet.columns if name not in roles]:
        reason = _unfit(sheet, name, known)
        roles[name] = f"left out: {reason}" if reason else "feature"
    notes += [
        f"Left out the column {name!r}{role.removeprefix('left out')}."
        for name, role in roles.items()
        if role.startswith("left out")
    ][:20]
    features = [name for name in sheet.columns if roles[name] == "feature"]
    if not features or not known.any():
        raise sheet.error(f"It has no {'features' if known.any() else 'labels'} to learn from.")
    table = pd.DataFrame({name: _feature(sheet, name, terms) for name in features})[known]
    groups = sheet.series(group_name, as_text=True)[known] if group_name else None
    if groups is not None and groups.isna().any():
        raise sheet.error(f"Row {groups.isna().idxmax()} has no value in {group_name!r}.")
    return Labelled(table, _report(sheet, roles), notes, _classes(sheet, labels[known]), groups)


def _classes(sheet: Sheet, labels: pd.Series) -> pd.Series:
    """Whole numbers stay so. Any other label is text, since scikit-learn takes 0.5 for a value."""
    count = labels.nunique()
    if count > max(20, 0.3 * len(labels)) or count == len(labels):
        raise sheet.error(
            f"The target {labels.name!r} has {count:,} different values in {len(labels):,} rows. "
            "It must hold classes, not measurements or identifiers."
        )
    if count == 1:
        raise sheet.error(f"The target {labels.name!r} has only one class, {labels.iloc[0]}.")
    if labels.dtype.kind in "iuf" and not (labels % 1).any():
        return labels.astype(np.int64)
    return labels.astype(str)


def same_features(sheet: Sheet, names: Sequence[str], *, terms: bool = False) -> Roles:
    """The columns that a model was fitted on, from a second file."""
    found = {sheet.find(name, "feature"): name for name in names}
    table = pd.DataFrame({name: _feature(sheet, column, terms) for column, name in found.items()})
    return Roles(table, _report(sheet, dict.fromkeys(found, "feature")), _notes(sheet))


def measurements(sheet: Sheet, time: str, numbers: Mapping[str, str], series: str = "") -> Roles:
    """A frame with "time" in seconds, one column for each key of `numbers`, and "series".

    `series` names the column that tells several recordings apart. Clock times and dates count from
    the start of each recording. Rows that lack a value are left out and reported.
    """
    found = {role: sheet.find(name, f"{role} column") for role, name in numbers.items()}
    found["time"] = sheet.find(time, "time column")
    table = pd.DataFrame({role: _numeric(sheet, found[role]) for role in numbers})
    table["series"] = 1
    if series:
        found["series"] = sheet.find(series)
        table["series"] = sheet.series(found["series"], as_text=True)
    for role, name in found.items():
        if list(found.values()).count(name) > 1:
            raise sheet.error(f"The column {name!r} cannot be the {role} and something else too.")
    # A name that is written once above its rows must not cost the rows below it.
    if (unnamed := table["series"].isna()).any():
        raise sheet.error(f"Row {unnamed.idxmax()} has no value in {found['series']!r}.")
    table.insert(0, "time", _seconds(sheet, found["time"], table["series"]))
    notes, whole = _notes(sheet), table.notna().all(axis=1).to_numpy()
    if not whole.all():
        notes.append(f"Left out {describe_rows(sheet.rows[~whole])}: a value is missing.")
    uses = {name: "recording" if role == "series" else role for role, name in found.items()}
    return Roles(table[whole], _report(sheet, uses), notes)


def _seconds(sheet: Sheet, name: str, recordings: pd.Series) -> pd.Series:
    column = sheet.columns[name]
    if column.kind != kinds.TIMES and not column.readings:
        unit = re.search(r"[\s_\[(]([a-z]+)[\])]?$", name.lower())
        return _numeric(sheet, name) * _SECONDS.get(unit[1] if unit else "", 1)
    options = [
        pd.Series(np.asarray(reading), index=recordings.index)
        for reading in column.readings or [column.values]
    ]
    elapsed = [option.groupby(recordings).transform(times.seconds) for option in options]
    if not elapsed[0].equals(elapsed[-1]):
        sheet.series(name)  # within one day, it would not matter which reading is meant
    return elapsed[0]


def _numeric(sheet: Sheet, name: str) -> pd.Series:
    series = sheet.series(name)
    if sheet.columns[name].kind == kinds.EMPTY:
        raise sheet.error(f"The column {name!r} is empty.")
    if sheet.columns[name].kind != kinds.NUMBERS:
        row = (series.notna() & ~series.map(lambda cell: isinstance(cell, float))).idxmax()
        raise sheet.error(f"In column {name!r}, {str(series[row])!r} in row {row} is not a number.")
    if (infinite := np.isinf(series)).any():
        raise sheet.error(f"In column {name!r}, row {infinite.idxmax()} is infinite.")
    return series.astype(float)


def _feature(sheet: Sheet, name: str, terms: bool) -> pd.Series:
    kind = sheet.columns[name].kind
    if kind == kinds.NUMBERS or (kind == kinds.TERMS and not terms):
        return _numeric(sheet, name)
    return sheet.series(name).astype(float) if kind == kinds.TRUTH else sheet.series(name)


def _plain_target(sheet: Sheet) -> str:
    found = [name for name in sheet.columns if name_key(name) in _TARGETS]
    if len(found) != 1:
        last = list(sheet.columns)[-1]
        raise sheet.error(f"Name the column of labels with `target`, such as {last!r}.")
    return found[0]


def _group(sheet: Sheet, wanted: str, target: str, notes: list[str]) -> str | None:
    if wanted.strip().lower() == "none":
        return None
    if wanted:
        if (name := sheet.find(wanted, "group column")) == target:
            raise sheet.error(f"The column {name!r} cannot be both the target and the group.")
        return name
    for name in sheet.columns:
        if name != target and _SUBJECT.fullmatch(name_key(name)):
            subjects = sheet.series(name, as_text=True).dropna()
            if 1 < subjects.nunique() < len(subjects):
                notes.append(
                    f"The column {name!r} names the subject, so each subject's rows stay in one "
                    "fold: shuffled folds would overstate the accuracy. Set `group` to none to "
                    "shuffle them all the same."
                )
                return name
    return None


def _unfit(sheet: Sheet, name: str, known: pd.Series) -> str | None:
    """Why a column is no feature, if it is none."""
    column, key = sheet.columns[name], name_key(without_unit(name))
    named_so = _IDENTIFIER.fullmatch(key) or _SUBJECT.fullmatch(key) or _ENDS_IN_ID.search(name)
    # NO is also a gas, and an index may be a measurement.
    fractions = column.kind == kinds.NUMBERS and (np.nan_to_num(column.values) % 1).any()
    if named_so and not fractions:
        return "an identifier"
    if column.kind == kinds.TIMES or column.readings:
        return "a date or time"
    if column.fault:
        return None  # using it will name the fault
    values = sheet.series(name)[known].dropna()
    if (distinct := values.nunique()) <= 1:
        return "it has only one value" if distinct else "it is empty"
    if column.kind == kinds.TEXT and distinct > max(len(values) / 2, 10):
        return "an identifier or free text, as it differs in most rows"
    if column.kind == kinds.NUMBERS and distinct == len(values) > 5 and not (values % 1).any():
        in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
        if in_order or values.max() - values.min() < 1.1 * len(sheet.rows):
            return "a row number or identifier"
    return None


def _notes(sheet: Sheet) -> list[str]:
    size = f"{len(sheet.rows):,} rows and {len(sheet.columns):,} columns"
    return [f"{sheet.name} has {size}.", *sheet.notes]


def _report(sheet: Sheet, roles: Mapping[str, str]) -> pd.DataFrame:
    """The features come last, since there may be thousands."""
    report = pd.DataFrame(
        [
            (name, column.kind, int(pd.isna(column.values).sum()), roles.get(name, "not needed"))
            for name, column in sheet.columns.items()
        ],
        columns=["column", "holds", "missing", "used as"],
    )
    return report.sort_values("used as", key=lambda uses: uses == "feature", kind="stable")
