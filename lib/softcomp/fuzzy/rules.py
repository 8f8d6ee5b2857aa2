"""If-then rules, and how they fare on other rows (lesson 41)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from softcomp.fuzzy import terms
from softcomp.fuzzy.evidence import Evidence
from softcomp.fuzzy.features import Clause
from softcomp.fuzzy.model import Model
from softcomp.fuzzy.tally import Tally

#: HTML classes that stop Jupyter from typesetting what lies between two dollar signs.
NO_MATH = "tex2jax_ignore mathjax_ignore"


@dataclass(frozen=True, slots=True)
class Rule:
    """IF `clauses` THEN `label`: the reason for one row's class. No clauses means no reason.

    `certainty` is the network's, for that row. `coverage` is the share of probe rows that meet the
    clauses, and `precision` the share of those to which the network gives `label`. These probes are
    jittered training rows that played no part in choosing the rule. `paths` has a path for each
    clause: a neuron of each layer, counted from 0.
    """

    clauses: tuple[Clause, ...]
    label: Any
    certainty: float
    precision: float
    coverage: float
    paths: tuple[tuple[int, ...], ...]
    model: Model = field(compare=False)

    @property
    def grade(self) -> str:
        """The certainty in words."""
        return terms.grade(self.certainty)

    @property
    def condition(self) -> str:
        """The clauses as text."""
        return " AND ".join(map(str, self.clauses))

    @property
    def conclusion(self) -> str:
        """The class, with the certainty in words."""
        if self.grade == terms.UNRECOGNISED:
            return f"{self.grade} (nearest: {self.label})"
        return f"{self.grade} {self.label}"

    def covers(self, X: Any) -> np.ndarray:
        """Which rows of a table meet every clause."""
        return self.holds(self.model.schema.read(X))

    def holds(self, evidence: Evidence) -> np.ndarray:
        """`covers`, for a table that has been read already."""
        held = np.full(len(evidence), bool(self.clauses))
        for clause in self.clauses:
            held &= clause.holds(evidence.low[:, clause.column], evidence.high[:, clause.column])
        return held

    def __repr__(self) -> str:
        if not self.clauses:
            return f"No rule supports this row. The network says: {self.conclusion}"
        return f"IF {self.condition} THEN {self.conclusion}"


class Rules(list[Rule]):
    """A list of one network's rules, which shows itself as a table."""

    def to_frame(self) -> pd.DataFrame:
        """One row for each rule."""
        columns = ["if", "then", "label", "certainty", "precision", "coverage"]
        rows = [
            (
                r.condition or "(no rule)",
                r.conclusion,
                r.label,
                r.certainty,
                r.precision,
                r.coverage,
            )
            for r in self
        ]
        return pd.DataFrame(rows, columns=columns)

    def assess(self, X: Any) -> pd.DataFrame:
        """Each rule on the rows of `X`, which should be held out, and not the explained rows.

        The columns are `clauses`; `repeats`, whether it names a feature twice; `coverage`, the
        share of rows that it covers; and `fidelity`, the share of those to which the network gives
        the rule's class. All are NaN where there is no rule, and `fidelity` where none is covered.
        """
        columns = ["clauses", "repeats", "coverage", "fidelity"]
        if not self:
            return pd.DataFrame(columns=columns, dtype=float)
        model = self[0].model
        evidence = model.schema.read(X)
        clauses: dict[Clause, int] = {}
        table = np.full((len(self), max(1, *(len(rule.clauses) for rule in self))), -1)
        for row, rule in zip(table, self, strict=True):
            row[: len(rule.clauses)] = [clauses.setdefault(c, len(clauses)) for c in rule.clauses]
        tally = Tally(list(clauses), evidence, model.answers(evidence), len(model.classes))
        shares = tally.measure(table, model.positions(rule.label for rule in self))
        sizes = (table >= 0).sum(axis=1)
        repeats = [len({clause.column for clause in rule.clauses}) for rule in self] < sizes
        measured = np.column_stack([sizes, repeats, *shares])
        measured[sizes == 0] = np.nan
        return pd.DataFrame(measured, columns=columns)

    def _repr_html_(self) -> str:
        return html_table(self.to_frame().drop(columns="label"))


def html_table(table: pd.DataFrame) -> str:
    """A table for Jupyter, with its text escaped and no clause cut short."""
    with pd.option_context("display.max_colwidth", None):
        return table.to_html(max_rows=30, float_format="{:.2f}".format, classes=NO_MATH)
