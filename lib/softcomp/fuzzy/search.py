"""A beam search for the widest rule on which the network keeps its answer (lesson 41).

A set of probe rows is a row of bits, so a conjunction is an AND, and its size a population count.
The kernels are plain loops, since each array expression would add about a second of compiling.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from softcomp.fuzzy.compiling import kernel, part

BEAM = 8
CLAUSE_COST = 0.9  # a rule with one more clause must cover about a tenth more to be preferred
DOUBT = 2  # imagined counterexamples, so that a rule on a handful of probes is not called precise
LEAST_PRECISION = 0.7  # below this, no rule is given
MEMORY = 2**20  # words that one call may keep of the counts that it has made


class Tables(NamedTuple):
    """The probes as sets. The search is fastest if those of one class lie together."""

    #: The probes that lie below each cut of a feature.
    cuts: np.ndarray
    #: Each clause's feature, lower cut and upper cut. So 27 runs of seven levels take six counts.
    clauses: np.ndarray
    #: The probes to which the network gives each class.
    classes: np.ndarray


class _Memory(NamedTuple):
    """A hash table of counts, since like rows try the same rules. A slot is a row of each array."""

    labels: np.ndarray
    rules: np.ndarray  # padded with -1
    covers: np.ndarray  # the probes that a rule covers
    counts: np.ndarray  # for each cut, how many of those lie below it, and how many with the label


def search_rules(
    holds: np.ndarray, labels: np.ndarray, tables: Tables, target: float, max_clauses: int
) -> np.ndarray:
    """For each row, the clauses of its rule, padded with -1: shape (rows, max_clauses).

    `holds` (rows, clauses) tells which clauses are true of a row. Among rules that name a feature
    once, the one with the widest coverage at the `target` precision wins, or failing that the most
    precise.
    """
    (cuts, words), rules = tables.cuts.shape, np.full((len(labels), max_clauses), -1)
    slots = max(1, min(MEMORY // (cuts + words), BEAM * rules.size))
    covers, counts = np.empty((slots, words), np.uint64), np.empty((slots, cuts, 2), np.int32)
    memory = _Memory(np.full(slots, -1), np.empty((slots, max_clauses), np.int64), covers, counts)
    beams = np.empty((max_clauses + 1, BEAM, max_clauses), dtype=np.int64)
    candidates = np.empty(holds.shape[1], dtype=np.int64)
    _search(rules, holds, labels, tables, target, memory, beams, np.empty(BEAM), candidates)
    return rules


@kernel
def _search(
    rules: np.ndarray,
    holds: np.ndarray,
    labels: np.ndarray,
    tables: Tables,
    target: float,
    memory: _Memory,
    beams: np.ndarray,  # for each length, the rules to be extended
    gains: np.ndarray,  # the promise of each rule in the next beam
    candidates: np.ndarray,  # the clauses that are true of a row
) -> None:
    clauses = tables.clauses
    for row in range(len(labels)):
        agreeing, count, prior = tables.classes[labels[row]], 0, 0.0
        start, stop = len(agreeing), 0
        for word in range(len(agreeing)):
            if agreeing[word]:
                start, stop = min(start, word), word + 1
                prior += _ones(agreeing[word]) / (64 * len(agreeing))
        for clause in range(len(clauses)):
            candidates[count] = clause
            count += holds[row, clause]
        parents, widest, sharpest, discount = 1, 0.0, LEAST_PRECISION, 1.0
        for depth in range(rules.shape[1]):
            gains[:] = 0.0
            offers, least = 0, 0.0
            for parent in range(parents):
                rule = beams[depth, parent, :depth]
                slot = _recall(rule, labels[row], tables, memory)
                cover, counts = memory.covers[slot], memory.counts[slot]
                for clause in candidates[:count]:
                    lower, upper = np.uint64(clauses[clause, 1]), np.uint64(clauses[clause, 2])
                    if counts[lower, 0] < 0:
                        _count(counts[lower], cover, tables.cuts[lower], agreeing, start, stop)
                    if counts[upper, 0] < 0:
                        _count(counts[upper], cover, tables.cuts[upper], agreeing, start, stop)
                    hits = counts[upper, 1] - counts[lower, 1]
                    precision = hits / (counts[upper, 0] - counts[lower, 0] + DOUBT)
                    # Cubed, or the beam fills with wide rules that never become precise.
                    gain = hits * (precision - prior) ** 3
                    if precision >= target:
                        better, promising = hits * discount > widest, False
                    else:
                        better = not widest and precision > sharpest
                        promising = gain > least and hits * discount * CLAUSE_COST > widest
                    if not (better or promising) or _repeats(rule, clause, clauses):
                        continue
                    if better:
                        _extend(rule, clause, rules[row])
                        sharpest, widest = precision, hits * discount * (precision >= target)
                    if promising and _is_new(gain, gains):
                        worst = _weakest(gains)
                        _extend(rule, clause, beams[depth + 1, worst])
                        gains[worst] = gain
                        offers, least = offers + 1, gains[_weakest(gains)]
            parents, discount = min(offers, BEAM), discount * CLAUSE_COST


@part
def _recall(rule: np.ndarray, label: int, tables: Tables, memory: _Memory) -> int:
    """The slot of a rule and a label. Counts that it does not hold for them are -1."""
    key = label
    for clause in rule:  # a sum, as the order of the clauses makes no difference
        key += 7919 * (clause + 1) ** 3
    slot = key % len(memory.labels)
    kept, cover = memory.rules[slot], memory.covers[slot]
    if memory.labels[slot] == label and kept[len(rule)] == -1:
        shared = 0
        for clause in rule:
            for place in range(len(rule)):
                shared += kept[place] == clause
        if shared == len(rule):
            return slot
    memory.labels[slot] = label
    for place in range(len(kept)):
        kept[place] = rule[place] if place < len(rule) else -1
    for word in range(len(cover)):
        cover[word] = ~np.uint64(0)
    for clause in rule:
        lower, upper = tables.clauses[clause, 1], tables.clauses[clause, 2]
        for word in range(len(cover)):
            cover[word] &= tables.cuts[upper, word] & ~tables.cuts[lower, word]
    for cut in range(len(tables.cuts)):
        memory.counts[slot, cut, 0] = -1
    return slot


@part
def _count(
    pair: np.ndarray,
    cover: np.ndarray,
    cut: np.ndarray,
    agreeing: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Count a cover's probes below a cut, and those that agree, which lie in words start:stop."""
    size = hits = 0
    for word in range(len(cover)):
        size += _ones(cover[word] & cut[word])
    for word in range(np.uint64(start), np.uint64(stop)):
        hits += _ones(cover[word] & cut[word] & agreeing[word])
    pair[0], pair[1] = size, hits


@intrinsic
def _ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@part
def _repeats(rule: np.ndarray, clause: int, clauses: np.ndarray) -> bool:
    """Whether a rule names a clause's feature already."""
    named = False
    for other in rule:
        named |= clauses[other, 0] == clauses[clause, 0]
    return named


@part
def _is_new(gain: float, gains: np.ndarray) -> bool:
    """An equal gain is the same rule in another order."""
    new = True
    for other in gains:
        new &= other != gain
    return new


@part
def _weakest(gains: np.ndarray) -> int:
    weakest = 0
    for place in range(len(gains)):
        weakest = place if gains[place] < gains[weakest] else weakest
    return weakest


@part
def _extend(rule: np.ndarray, clause: int, longer: np.ndarray) -> None:
    for place in range(len(rule)):
        longer[place] = rule[place]
    longer[len(rule)] = clause
