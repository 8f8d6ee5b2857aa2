"""A trained network with the two ways of feeding it inexact evidence (lessons 40 and 42)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from softcomp.fuzzy.completion import CHUNK, Cases
from softcomp.fuzzy.evidence import Evidence, Schema
from softcomp.fuzzy.network import Network


def inputs_for(evidence: Evidence, cases: Cases, completes: bool) -> np.ndarray:
    """The input neurons: their mean over each row's completions, or else the paper's vectors."""
    schema = cases.schema
    if completes:
        return cases.average(schema.encode, evidence)
    step = max(1, CHUNK // len(schema.owners))
    starts = range(0, len(evidence), step)
    return np.vstack([schema.encode_phrases(evidence[i : i + step]) for i in starts])


@dataclass(frozen=True)
class Model:
    """All that fitting learns. If it `completes`, it averages its answer over completions."""

    cases: Cases
    network: Network
    classes: np.ndarray
    completes: bool

    @property
    def schema(self) -> Schema:
        return self.cases.schema

    def inputs(self, evidence: Evidence) -> np.ndarray:
        """The input neurons: shape (rows, neurons)."""
        return inputs_for(evidence, self.cases, self.completes)

    def respond(self, values: np.ndarray) -> np.ndarray:
        """The class memberships of exact values: shape (rows, features) -> (rows, classes)."""
        return self.network(self.schema.encode(values))

    def memberships(self, evidence: Evidence) -> np.ndarray:
        """The class memberships of any evidence: shape (rows, classes)."""
        if self.completes:
            return self.cases.average(self.respond, evidence)
        return self.network(self.inputs(evidence))

    def answers(self, evidence: Evidence) -> np.ndarray:
        """Each row's winning class, as a position in `classes`."""
        return self.memberships(evidence).argmax(axis=1)

    def positions(self, labels: Iterable[Any]) -> np.ndarray:
        """Where labels stand in `classes`."""
        return np.searchsorted(self.classes, np.array(list(labels), dtype=self.classes.dtype))
