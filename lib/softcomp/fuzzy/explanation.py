"""Turning a network's answer into a rule, by backtracking or by search (lesson 41)."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from joblib import Parallel, delayed

from softcomp.core.progress import progress
from softcomp.core.seeding import stream
from softcomp.fuzzy import terms
from softcomp.fuzzy.evidence import Evidence
from softcomp.fuzzy.features import Clause, within
from softcomp.fuzzy.model import Model
from softcomp.fuzzy.paths import backtrack, select_inputs
from softcomp.fuzzy.rules import Rule, Rules
from softcomp.fuzzy.search import Tables, search_rules
from softcomp.fuzzy.tally import Tally, pack

PROBES = 4096  # for choosing rules, and as many again for measuring them
CHUNK = 2**17  # input activations explained at once

#: A rule's clauses, and the path of each.
Reason = tuple[tuple[Clause, ...], tuple[tuple[int, ...], ...]]


class Probes:
    """Jittered training rows, in the order of the class that the network gives to each."""

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        rows = model.cases.probes(PROBES, rng)
        labels = model.answers(Evidence.of(rows))
        order = np.argsort(labels, kind="stable")
        self.rows, self.labels = np.asfortranarray(rows[order]), labels[order]


class Explainer:
    """What both kinds of rule share: a table of clauses, and probes on which to measure them."""

    def __init__(self, model: Model, seed: int, clauses: list[Clause]) -> None:
        self.model, self.seed, self.clauses = model, seed, clauses

    @cached_property
    def _tally(self) -> Tally:
        fresh = Probes(self.model, stream(self.seed, 1))
        return Tally(self.clauses, Evidence.of(fresh.rows), fresh.labels, len(self.model.classes))

    @cached_property
    def probes(self) -> Probes:
        """The probes on which rules are chosen."""
        return Probes(self.model, stream(self.seed, 0))

    def explain(self, evidence: Evidence, n_jobs: int | None = None) -> Rules:
        """A rule for each row."""
        step = max(1, CHUNK // len(self.model.schema.owners))
        if len(evidence) <= step:
            return Rules(self._rules(evidence))
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
        chunks = (evidence[i : i + step] for i in range(0, len(evidence), step))
        rules = Rules()
        with progress("Explaining", len(evidence)) as bar:
            for chunk in parallel(delayed(self._rules)(chunk) for chunk in chunks):
                rules.extend(chunk)
                bar.update(len(chunk))
        return rules

    def _rules(self, evidence: Evidence) -> list[Rule]:
        memberships = self.model.memberships(evidence)
        labels = memberships.argmax(axis=1)
        chosen, reasons = self._choose(evidence, labels)
        coverage, precision = self._tally.measure(chosen, labels)
        precision[coverage == 0] = 0
        columns = self.model.classes[labels], terms.belief(memberships), precision, coverage
        figures = zip(*(column.tolist() for column in columns), strict=True)
        return [
            Rule(clauses, label, certainty, precision, coverage, paths, self.model)
            for (clauses, paths), (label, certainty, precision, coverage) in zip(
                reasons, figures, strict=True
            )
        ]

    def _choose(
        self, evidence: Evidence, labels: np.ndarray
    ) -> tuple[np.ndarray, Iterator[Reason]]:
        """Each row's positions in `clauses`, padded with -1, and its clauses with their paths."""
        raise NotImplementedError


class Backtracker(Explainer):
    """The paper's rules: a clause for each input neuron that eq. 19-20 select, worded by eq. 21."""

    def __init__(self, model: Model, seed: int) -> None:
        features = enumerate(model.schema.features)
        super().__init__(model, seed, [c for j, f in features for c in f.neuron_clauses(j)])
        self._is_term = np.isin(model.schema.owners, list(model.schema.numeric))

    def _choose(
        self, evidence: Evidence, labels: np.ndarray
    ) -> tuple[np.ndarray, Iterator[Reason]]:
        network, inputs = self.model.network, self.model.inputs(evidence)
        trace = backtrack(network.weights, labels, network.activations(inputs))
        neurons, hedges = select_inputs(inputs, trace.wet), np.zeros(inputs.shape, dtype=int)
        triples = inputs[:, self._is_term].reshape(len(inputs), -1, len(terms.TERMS))
        hedges[:, self._is_term] = terms.nearest_hedges(triples).reshape(len(inputs), -1)
        worded = len(terms.HEDGES) * neurons + np.take_along_axis(hedges, neurons, axis=1)
        return np.where(neurons >= 0, worded, -1), (
            (
                tuple(self.clauses[c] for c in worded[row, taken].tolist()),
                tuple(trace.path(row, neuron) for neuron in neurons[row, taken].tolist()),
            )
            for row, taken in enumerate(neurons >= 0)
        )


class Refiner(Explainer):
    """Faithful rules: runs of levels that are true of the row, searched for on the probes."""

    def __init__(self, model: Model, seed: int, precision: float, max_clauses: int) -> None:
        features = enumerate(model.schema.features)
        super().__init__(model, seed, [c for j, f in features for c in f.level_clauses(j)])
        self.precision, self.max_clauses = float(precision), int(max_clauses)
        self._columns = np.array([clause.column for clause in self.clauses], dtype=np.int64)
        self._low, self._high = np.reshape([(c.low, c.high) for c in self.clauses], (-1, 2)).T
        trace = backtrack(model.network.weights, np.arange(len(model.classes)))
        self._paths = [
            [trace.path(label, neuron) for neuron in range(len(model.schema.owners))]
            for label in range(len(model.classes))
        ]
        self._neurons = [self._neuron(clause) for clause in self.clauses]

    @cached_property
    def _tables(self) -> Tables:
        cuts = {(0, -np.inf): 0, (0, np.inf): 1}  # open ends are the same for every feature

        def cut(column: int, end: float) -> int:
            return cuts.setdefault((0 if math.isinf(end) else column, end), len(cuts))

        clauses = [(c.column, cut(c.column, c.low), cut(c.column, c.high)) for c in self.clauses]
        return Tables(
            np.array([pack(self.probes.rows[:, column] < end) for column, end in cuts]),
            np.array(clauses, dtype=np.int64).reshape(-1, 3),
            pack(self.probes.labels == np.arange(len(self.model.classes))[:, None]),
        )

    def _neuron(self, clause: Clause) -> int:
        """The input neuron that stands for a clause in a drawing: the one nearest its middle."""
        schema = self.model.schema
        first = int(np.searchsorted(schema.owners, clause.column))
        if clause.column not in schema.numeric:
            return first + int(clause.low)
        middle = schema.numeric[clause.column].position([clause.low, clause.high]).mean()
        return first + int(np.abs(terms.CENTRES - middle).argmin())

    def _choose(
        self, evidence: Evidence, labels: np.ndarray
    ) -> tuple[np.ndarray, Iterator[Reason]]:
        low, high = evidence.low[:, self._columns], evidence.high[:, self._columns]
        holds = np.ascontiguousarray(within(low, high, self._low, self._high))
        chosen = search_rules(holds, labels, self._tables, self.precision, self.max_clauses)
        selected = (sorted(c for c in row if c >= 0) for row in chosen.tolist())
        return chosen, (
            (
                tuple(self.clauses[c] for c in clauses),
                tuple(self._paths[label][self._neurons[c]] for c in clauses),
            )
            for label, clauses in zip(labels.tolist(), selected, strict=True)
        )
