"""A dialogue in which the network asks for evidence until it can decide (lesson 42)."""

from collections.abc import Callable, Mapping
from html import escape
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from softcomp.fuzzy import terms
from softcomp.fuzzy.completion import CHUNK, NEAREST
from softcomp.fuzzy.evidence import Evidence
from softcomp.fuzzy.model import Model
from softcomp.fuzzy.phrases import MISSING, UNOBTAINABLE
from softcomp.fuzzy.questions import deliberate
from softcomp.fuzzy.rules import NO_MATH, Rule, Rules, html_table


class Consultation:
    """One case, as far as it is known. `question` names the feature wanted next, or is None."""

    def __init__(
        self,
        model: Model,
        known: Mapping[Any, object],
        agreement: float,
        explain: Callable[[Evidence], Rules],
    ) -> None:
        self._model, self._agreement, self._explain = model, agreement, explain
        self._evidence = model.schema.read_row(known)
        self._answers: list[tuple[str | None, object]] = []
        self._memberships: list[np.ndarray] = []
        self._advance(None, None)

    def _advance(self, question: str | None, answer: object) -> None:
        self._answers.append((question, answer))
        [(memberships, column)] = deliberate(self._model, self._evidence, self._agreement)
        self._memberships.append(memberships)
        self.question = None if column is None else self._model.schema.features[column].name

    def answer(self, value: object) -> Self:
        """Answer `question` with a number, word, set or category. A blank means unobtainable.

        An answer that cannot be read raises an error and leaves the consultation as it was.
        """
        if self.question is None:
            raise ValueError("The consultation has ended: there is no question to answer.")
        schema = self._model.schema
        reply = schema.read_row({self.question: value})
        _reveal(self._evidence, reply, 0, schema.column(self.question))
        self._advance(self.question, value)
        return self

    @property
    def membership(self) -> pd.Series:
        """The membership of each class, on the evidence so far."""
        return pd.Series(self._memberships[-1], self._model.classes, name="membership")

    @property
    def label(self) -> Any:
        """The class that leads, on the evidence so far."""
        return self._model.classes.tolist()[self._memberships[-1].argmax()]

    @property
    def certainty(self) -> float:
        """That class's membership minus the sum of the others."""
        return float(terms.belief(self._memberships[-1]))

    @property
    def rule(self) -> Rule:
        """The reason for `label`, from the evidence so far."""
        return self._explain(self._evidence)[0]

    @property
    def memberships(self) -> pd.DataFrame:
        """The membership of each class, at the start and after each answer."""
        return pd.DataFrame(self._memberships, columns=self._model.classes).rename_axis("step")

    @property
    def history(self) -> pd.DataFrame:
        """The `question`, `answer`, leading `label` and `certainty` of each step, from step 0."""
        steps = pd.DataFrame(self._answers, columns=["question", "answer"], dtype=object)
        labels = self._model.classes[np.argmax(self._memberships, axis=1)]
        steps = steps.assign(label=labels, certainty=terms.belief(self._memberships))
        return steps.rename_axis("step")

    def __repr__(self) -> str:
        if self.question is None:
            return repr(self.rule)
        return f"What is {self.question}? So far: {self.rule.conclusion}"

    def _repr_html_(self) -> str:
        return f"{html_table(self.history)}<p class='{NO_MATH}'>{escape(repr(self))}</p>"


def _reveal(evidence: Evidence, source: Evidence, row: int, column: int) -> None:
    """Copy one cell from the source. A blank turns unobtainable, so it is not asked again."""
    cell = row, column
    phrase = source.phrases[source.codes[cell]]
    phrase = UNOBTAINABLE if phrase == MISSING else phrase
    if phrase not in evidence.phrases:
        evidence.phrases.append(phrase)
    evidence.codes[cell] = evidence.phrases.index(phrase)
    evidence.low[cell], evidence.high[cell] = source.low[cell], source.high[cell]


def interview(model: Model, table: Evidence, given: list[int], agreement: float) -> pd.DataFrame:
    """Consult about each row, from its `given` columns, taking the answers from the row."""
    steps: list[tuple] = []
    size = max(1, CHUNK // NEAREST // len(model.schema.owners))
    for first in range(0, len(table), size):
        source = table[first : first + size]
        evidence = Evidence.of(np.full(source.low.shape, np.nan))
        for row, column in product(range(len(source)), given):
            _reveal(evidence, source, row, column)
        # The undecided rows go in step, each with the question that it has just been asked.
        asked: dict[int, str | None] = dict.fromkeys(range(len(source)))
        step = 0
        while asked:
            thoughts = deliberate(model, evidence[np.array(list(asked))], agreement)
            for row, (memberships, wanted) in zip(list(asked), thoughts, strict=True):
                label, certainty = model.classes[memberships.argmax()], terms.belief(memberships)
                steps.append((first + row, step, asked.pop(row), label, certainty, wanted is None))
                if wanted is not None:
                    _reveal(evidence, source, row, wanted)
                    asked[row] = model.schema.features[wanted].name
            step += 1
    steps.sort(key=lambda line: line[:2])
    return pd.DataFrame(steps, columns=["row", "step", "question", "label", "certainty", "decided"])
