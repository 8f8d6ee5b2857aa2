"""A beam search for the widest rule on which the network keeps its answer (lesson 41).

A set of probe rows is a row of bits, so a conjunction is an AND, and its size a population count.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

BEAM = 8
CLAUSE_COST = 0.9  # a rule with one more clause must cover about a tenth more to be preferred
DOUBT = 2  # imagined counterexamples, so that a rule on a handful of probes is not called precise
LEAST_PRECISION = 0.7  # below this, no rule is given


def pack(flags: np.ndarray) -> np.ndarray:
    """Booleans (..., a multiple of 64) as words of bits."""
    return np.packbits(np.ascontiguousarray(flags), axis=-1).view(np.uint64)


@intrinsic
def _ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@njit(cache=True, nogil=True)
def search_rules(
    holds: np.ndarray,
    labels: np.ndarray,
    clause_bits: np.ndarray,
    clause_columns: np.ndarray,
    class_bits: np.ndarray,
    target: float,
    max_clauses: int,
) -> np.ndarray:
    """For each row, the clauses of its rule, padded with -1: shape (rows, max_clauses).

    `holds` (rows, clauses) tells which clauses are true of a row. Among rules that name a feature
    once, the one with the widest coverage at the `target` precision wins, or failing that the most
    precise.
    """
    rules = np.full((len(labels), max_clauses), -1)
    for row, label in enumerate(labels):
        candidates = np.flatnonzero(holds[row])
        _search(rules[row], candidates, clause_bits, clause_columns, class_bits[label], target)
    return rules


@njit(cache=True, nogil=True)
def _search(
    rule: np.ndarray,
    candidates: np.ndarray,
    clause_bits: np.ndarray,
    clause_columns: np.ndarray,
    agreeing: np.ndarray,
    target: float,
) -> None:
    words = len(agreeing)
    prior = sum([_ones(word) for word in agreeing]) / (64 * words)
    beam, covers = np.full((1, len(rule)), -1), ~np.zeros((1, words), dtype=np.uint64)
    widest, sharpest, discount = 0.0, LEAST_PRECISION, 1.0
    for depth in range(len(rule)):
        gains, steps = np.zeros(BEAM), np.zeros((BEAM, 2), dtype=np.int64)
        for parent in range(len(beam)):
            cover, named = covers[parent], clause_columns[beam[parent, :depth]]
            for clause in candidates:
                if clause_columns[clause] in named:
                    continue
                size = hits = 0
                for word in range(words):
                    both = cover[word] & clause_bits[clause, word]
                    size += _ones(both)
                    hits += _ones(both & agreeing[word])
                precision = hits / (size + DOUBT)
                if precision >= target:
                    better = hits * discount > widest
                    widest = max(widest, hits * discount)
                else:
                    better = not widest and precision > sharpest
                    sharpest = max(sharpest, precision)
                    if precision > prior and hits * discount * CLAUSE_COST > widest:
                        # Cubed, or the beam fills with wide rules that never become precise.
                        _offer(gains, steps, hits * (precision - prior) ** 3, parent, clause)
                if better:
                    rule[:] = beam[parent]
                    rule[depth] = clause
        steps = steps[gains > 0]
        beam, covers = beam[steps[:, 0]], covers[steps[:, 0]] & clause_bits[steps[:, 1]]
        beam[:, depth] = steps[:, 1]
        discount *= CLAUSE_COST


@njit(cache=True, nogil=True)
def _offer(gains: np.ndarray, steps: np.ndarray, gain: float, parent: int, clause: int) -> None:
    """Put a step in place of the beam's worst. An equal gain is the same rule in another order."""
    worst = gains.argmin()
    if gain > gains[worst] and gain not in gains:
        gains[worst], steps[worst, 0], steps[worst, 1] = gain, parent, clause
