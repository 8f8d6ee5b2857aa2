"""Counting the rows that rules cover, with each set of rows as a row of bits (lesson 41)."""

from collections.abc import Sequence

import numpy as np

from softcomp.fuzzy.evidence import Evidence
from softcomp.fuzzy.features import Clause

CHUNK = 2**15  # words of bits held at once


def pack(flags: np.ndarray) -> np.ndarray:
    """Booleans along the last axis as words of 64 bits, the last one padded with zeros."""
    *others, length = flags.shape
    octets = np.zeros((*others, 8 * -(-length // 64)), dtype=np.uint8)
    octets[..., : -(-length // 8)] = np.packbits(flags, axis=-1)
    return octets.view(np.uint64)


class Tally:
    """Rows with the network's `answers` (positions among its `classes`), to measure rules on."""

    def __init__(
        self, clauses: Sequence[Clause], evidence: Evidence, answers: np.ndarray, classes: int
    ) -> None:
        self._rows = len(evidence)
        low, high = np.asfortranarray(evidence.low), np.asfortranarray(evidence.high)
        held = (pack(c.holds(low[:, c.column], high[:, c.column])) for c in clauses)
        self._bits = np.array([*held, pack(np.ones(self._rows, dtype=bool))])  # -1 selects all
        self._class_bits = pack(answers == np.arange(classes)[:, None])

    def measure(self, rules: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of the rows that each rule covers, and the share of those with its label.

        `rules` has a row of positions in `clauses` for each, padded with -1. A rule without clauses
        covers nothing, and the second share of a rule that covers nothing is NaN.
        """
        size, hits = np.empty((2, len(rules)))
        longest = np.count_nonzero(rules.max(axis=0) >= 0)
        step = max(1, CHUNK // self._bits.shape[1])
        for part in (slice(i, i + step) for i in range(0, len(rules), step)):
            covered = self._bits[rules[part, 0]]
            for clauses in rules[part, 1:longest].T:
                covered &= self._bits[clauses]
            size[part] = np.bitwise_count(covered).sum(axis=1)
            hits[part] = np.bitwise_count(covered & self._class_bits[labels[part]]).sum(axis=1)
        size *= rules[:, 0] >= 0
        return size / self._rows, hits / np.where(size > 0, size, np.nan)
