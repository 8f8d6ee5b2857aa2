"""Reading a table whose cells are numbers, words, sets, categories or blanks (lesson 40)."""

import difflib
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.utils import check_array

from softcomp.core.checks import suggest
from softcomp.fuzzy import phrases
from softcomp.fuzzy.features import Categorical, Feature, Numeric
from softcomp.fuzzy.phrases import LEVELS, MISSING, NUMBER, UNOBTAINABLE, Phrase
from softcomp.fuzzy.scales import Scales
from softcomp.fuzzy.terms import memberships_at

MAX_CATEGORIES = 256
_WITH_COMMA = re.compile(r"[-+]?[\d.]+(,[\d.]+)+")  # a misread number, and no category


@dataclass
class Evidence:
    """What is known of each cell: it lies from `low` to `high`, and said `phrases[codes]`.

    The arrays have shape (rows, features). Code 0 is an exact value. Where low > high, the cell
    lies at or above `low`, or at or below `high`.
    """

    low: np.ndarray
    high: np.ndarray
    codes: np.ndarray
    phrases: list[Phrase]

    @classmethod
    def of(cls, values: np.ndarray) -> "Evidence":
        """Exact values, in which NaN is missing."""
        blank, known = np.isnan(values), [NUMBER, MISSING, UNOBTAINABLE]
        low, high = np.where(blank, -np.inf, values), np.where(blank, np.inf, values)
        return cls(low, high, blank.astype(np.int32), known)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | np.ndarray) -> "Evidence":
        return Evidence(self.low[rows], self.high[rows], self.codes[rows], self.phrases)

    @property
    def unbounded(self) -> np.ndarray:
        """The cells that any value fits."""
        return (self.low == -np.inf) & (self.high == np.inf)

    @property
    def askable(self) -> np.ndarray:
        """The cells that are missing, but not unobtainable."""
        return self.codes == self.phrases.index(MISSING)


#: One column: its exact values, with NaN elsewhere, and the rows that say each phrase.
Cells = tuple[np.ndarray, list[tuple[Phrase, np.ndarray]]]


class Schema:
    """The features of a training table, by which every later table is read and encoded."""

    def __init__(self, X: Any, rank_share: float) -> None:
        self.named = isinstance(X, pd.DataFrame)
        table = as_table(X)
        names = [str(name) if self.named else f"x{name}" for name in table.columns]
        self.features = [
            _learn(name, column, rank_share)
            for name, (_, column) in zip(names, table.items(), strict=True)
        ]
        self.columns = {name: j for j, name in enumerate(names)}
        #: The feature that each input neuron belongs to.
        self.owners = np.repeat(range(len(names)), [len(f.neurons) for f in self.features])
        self.numeric = {j: f for j, f in enumerate(self.features) if isinstance(f, Numeric)}

    @cached_property
    def ranks(self) -> Scales:
        """Takes values of shape (rows, features) to the scale by which rows are compared."""
        return Scales([(f.knots, f.ranks) for f in self.features])

    @cached_property
    def _positions(self) -> Scales:
        return Scales([(f.knots, f.positions) for f in self.numeric.values()])

    def column(self, name: Hashable) -> int:
        """The position of a feature, whatever the letter case and spacing of its name."""
        if (j := _match(str(name), self.columns)) is None:
            raise ValueError(f"There is no feature {name!r}. {suggest(name, self.columns)}")
        return j

    def read(self, X: Any) -> Evidence:
        """The evidence in a table. A data frame's columns are matched by name."""
        table = as_table(X)
        if self.named and isinstance(X, pd.DataFrame):
            table = self._in_order(table)
        elif table.shape[1] != len(self.features):
            raise ValueError(
                f"X has {table.shape[1]} features, but FuzzyMLPClassifier is expecting "
                f"{len(self.features)} features as input."
            )
        if len(self.numeric) == len(self.features) and all(map(_is_number, table.dtypes)):
            values = table.to_numpy(dtype=float, na_value=np.nan)
            if not np.isinf(values).any():
                return Evidence.of(values)
        return self._gather(dict(enumerate(column for _, column in table.items())), len(table))

    def read_row(self, cells: Mapping[Any, object]) -> Evidence:
        """The evidence in one row, of which any feature may be left out."""
        columns = {self.column(name): pd.Series([cell], name=name) for name, cell in cells.items()}
        if len(columns) < len(cells):
            raise ValueError(f"A feature is given twice among {list(cells)}.")
        return self._gather(columns, 1)

    def _in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        order = [self.column(name) for name in table.columns.tolist()]
        if order == list(range(len(self.features))):
            return table
        if absent := [name for name, j in self.columns.items() if j not in order]:
            raise ValueError(f"X lacks the columns {absent}. Leave their cells empty if unknown.")
        if len(order) > len(self.features):
            raise ValueError(f"A feature is given twice among {list(table.columns)}.")
        return table.iloc[:, np.argsort(order)]

    def _gather(self, columns: dict[int, pd.Series], rows: int) -> Evidence:
        evidence = Evidence.of(np.full((rows, len(self.features)), np.nan))
        codes = {phrase: code for code, phrase in enumerate(evidence.phrases)}
        for j, column in columns.items():
            feature = self.features[j]
            if isinstance(feature, Numeric):
                values, said = _numeric_cells(column)
            else:
                values, said = _category_cells(column, feature.neurons)
            exact = ~np.isnan(values)
            evidence.low[exact, j] = evidence.high[exact, j] = values[exact]
            evidence.codes[exact, j] = 0
            for phrase, where in said:
                evidence.low[where, j], evidence.high[where, j] = feature.bounds(phrase)
                evidence.codes[where, j] = codes.setdefault(phrase, len(codes))
        evidence.phrases = list(codes)
        return evidence

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The input neurons for exact values: shape (rows, features) -> (rows, neurons)."""
        if len(self.numeric) == len(self.features):
            return memberships_at(self._positions(values)).reshape(len(values), len(self.owners))
        positions = self._positions(values[:, list(self.numeric)])
        return self._with_categories(values, memberships_at(positions))

    def coordinates(self, values: np.ndarray) -> np.ndarray:
        """Exact values as points in space: numbers as they are, and an axis for each category."""
        return self._with_categories(values, values[:, list(self.numeric), None])

    def _with_categories(self, values: np.ndarray, numeric: np.ndarray) -> np.ndarray:
        """Blocks (rows, numeric features, width) in their places among one-hot categories."""
        blocks = dict(zip(self.numeric, numeric.swapaxes(0, 1), strict=True))
        return np.hstack(
            [
                blocks[j] if j in blocks else 1.0 * (values[:, [j]] == range(len(f.neurons)))
                for j, f in enumerate(self.features)
            ]
        )

    def encode_phrases(self, evidence: Evidence) -> np.ndarray:
        """The paper's input neurons, with a fixed vector for each word, set or blank."""
        blank = np.array([phrase in (MISSING, UNOBTAINABLE) for phrase in evidence.phrases])
        blank = blank[evidence.codes]
        inputs = np.where(blank[:, self.owners], 0.5, self.encode(evidence.low))
        worded = (evidence.codes > 0) & ~blank
        for j in np.flatnonzero(worded.any(axis=0)).tolist():
            rows = np.flatnonzero(worded[:, j])
            codes, which = np.unique(evidence.codes[rows, j], return_inverse=True)
            vectors = np.array([self.numeric[j].vector(evidence.phrases[c]) for c in codes])
            inputs[np.ix_(rows, self.owners == j)] = vectors[which]
        return inputs


def as_table(X: Any) -> pd.DataFrame:
    """Any table as a data frame, with each cell as it was given."""
    if not isinstance(X, pd.DataFrame):
        cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        return pd.DataFrame(check_array(cells, dtype=None, ensure_all_finite=False), copy=False)
    if X.empty:
        raise ValueError(f"X needs at least one row and one column, but has shape {X.shape}.")
    if X.columns.has_duplicates:
        raise ValueError(f"X has two columns named {X.columns[X.columns.duplicated()][0]!r}.")
    return X


def _is_number(dtype: Any) -> bool:
    return dtype.kind in "iuf"


def _match(name: str, valid: dict[str, int]) -> int | None:
    """Look a name up exactly, or else by the one spelling that differs only in case or spacing."""
    if name in valid:
        return valid[name]
    alike = [j for option, j in valid.items() if phrases.plain(option) == phrases.plain(name)]
    return alike[0] if len(alike) == 1 else None


def _refuse(column: pd.Series, row: int, problem: str, error: type = ValueError) -> NoReturn:
    raise error(f"Row {column.index.tolist()[row]!r}, column {column.name!r}: {problem}")


def _spelling(cell: object) -> str:
    """A cell as text, in which 1 and 1.0 agree, as a blank turns whole numbers into floats."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def _texts(column: pd.Series, among: np.ndarray) -> Iterable[tuple[str, np.ndarray]]:
    """Each distinct text among the chosen cells that are not empty, with its rows."""
    rows = np.flatnonzero(among & column.notna().to_numpy())
    groups: dict[str, list[int]] = {}
    for row, cell in zip(rows.tolist(), column.to_numpy(dtype=object)[rows], strict=True):
        if not isinstance(cell, str | Real | np.bool_ | pd.Interval):
            problem = f"the argument must be a string or a number, not {type(cell).__name__}."
            _refuse(column, row, problem, TypeError)
        groups.setdefault(_spelling(cell), []).append(row)
    return ((text, np.array(group)) for text, group in groups.items())


def _numbers(column: pd.Series) -> np.ndarray:
    """The cells that are numbers, with NaN elsewhere."""
    if column.dtype.kind in "mMc":
        raise TypeError(f"Column {column.name!r} holds {column.dtype}: convert it to real numbers.")
    numbers = column if _is_number(column.dtype) else pd.to_numeric(column, errors="coerce")
    return numbers.to_numpy(dtype=float, na_value=np.nan)


def _numeric_cells(column: pd.Series) -> Cells:
    values, said = _numbers(column), []
    if np.isinf(values).any():
        _refuse(column, int(np.isinf(values).argmax()), "infinity is not a measurement.")
    if not _is_number(column.dtype):
        for text, rows in _texts(column, np.isnan(values)):
            if (phrase := phrases.parse(text)) is None:
                _refuse(column, rows[0], phrases.complaint(text))
            if phrase.low > phrase.high:
                _refuse(column, rows[0], f"{text!r} is reversed: put the smaller number first.")
            said.append((phrase, rows))
    return values, said


def _category_cells(column: pd.Series, categories: tuple[str, ...]) -> Cells:
    values, said = np.full(len(column), np.nan), []
    known = {category: i for i, category in enumerate(categories)}
    for text, rows in _texts(column, np.ones(len(column), dtype=bool)):
        if (i := _match(text, known)) is not None:
            values[rows] = i
        elif phrases.plain(text) in phrases.BLANKS:
            said.append((phrases.BLANKS[phrases.plain(text)], rows))
        elif not isinstance(column.dtype, pd.CategoricalDtype):  # whose other names are no typos
            problem = f"{text!r} is not a category seen in training. {suggest(text, categories)}"
            _refuse(column, rows[0], f'{problem} With .astype("category") it counts as missing.')
    return values, said


def _holds_categories(column: pd.Series) -> bool:
    """Whether a training column names categories, and is not numeric with some typing errors."""
    if _is_number(column.dtype):
        return False
    if isinstance(column.dtype, pd.CategoricalDtype) or types.infer_dtype(column) == "boolean":
        return column.notna().any()
    is_number = ~np.isnan(_numbers(column))
    quantities, words, strays = int(is_number.sum()), 0, {}
    for text, rows in _texts(column, ~is_number):
        if _WITH_COMMA.fullmatch(text):
            return False
        if (phrase := phrases.parse(text)) is None:
            strays[phrases.plain(text)] = len(rows)
        else:
            quantities += len(rows) * (phrase.kind in ("about", "range"))
            words += len(rows) * (phrase.kind == "word")
    if quantities or not strays:
        return sum(strays.values()) >= quantities + words > 0
    misspelt = (difflib.get_close_matches(text, phrases.WORDS, cutoff=0.66) for text in strays)
    return 5 * sum(strays.values()) > words or not all(misspelt)


def _learn(name: str, column: pd.Series, rank_share: float) -> Feature:
    if _holds_categories(column):
        texts = (text for text, _ in _texts(column, np.ones(len(column), dtype=bool)))
        categories = tuple(sorted(t for t in texts if phrases.plain(t) not in phrases.BLANKS))
        if len(categories) > MAX_CATEGORIES:
            raise ValueError(
                f"Column {name!r} has {len(categories)} categories, and the limit is "
                f"{MAX_CATEGORIES}. Leave it out if it identifies the rows."
            )
        if categories:
            values, _ = _category_cells(column, categories)
            return Categorical(name, categories, values[~np.isnan(values)])
    try:
        values, said = _numeric_cells(column)
    except ValueError as error:
        raise ValueError(f'{error} For a column of categories, use .astype("category").') from None
    ends = [float(f"{end:.12g}") for phrase, _ in said for end in (phrase.low, phrase.high)]
    values = np.concatenate([values, ends])
    values = values[np.isfinite(values)]
    has_words = any(phrase.kind == "word" for phrase, _ in said)
    if has_words and len(np.unique(values)) < 2:
        return Numeric(name, np.linspace(-3, 3, len(LEVELS)) + values[:1].sum(), 0, has_units=False)
    if has_words and len(np.unique(values)) < len(LEVELS):  # too few to tell the words apart
        values = np.linspace(values.min(), values.max(), len(LEVELS))
    return Numeric(name, values if len(values) else np.zeros(1), rank_share)
