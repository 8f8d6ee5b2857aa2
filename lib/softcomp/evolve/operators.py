"""Crossover, mutation and selection on boolean masks, by DEAP (lesson 30).

They draw from the global `random`, as DEAP does. A search lends them its own state.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from softcomp.core.checks import check_choice
from softcomp.core.seeding import OwnRandom, RandomState
from softcomp.evolve.limits import Limits

# Both are in RapidMiner's order, since its files may give a position in place of a name.
CROSSOVERS = ("one_point", "uniform", "shuffle")
SCHEMES = ("uniform", "cut", "roulette", "universal", "boltzmann", "rank", "tournament", "nsga2")
WHEELS = ("roulette", "universal", "boltzmann", "rank")


def cross(first: np.ndarray, second: np.ndarray, kind: str) -> list[np.ndarray]:
    """Two children that swap tails, each position by a coin, or a random number of positions."""
    a, b = first.tolist(), second.tolist()
    if kind == "uniform":
        tools.cxUniform(a, b, indpb=0.5)
    elif len(a) > 1 and kind == "one_point":
        tools.cxOnePoint(a, b)
    elif len(a) > 1:
        for i in random.sample(range(len(a)), random.randint(1, len(a) - 1)):
            a[i], b[i] = b[i], a[i]
    return [np.array(a), np.array(b)]


def flip(mask: np.ndarray, probability: float) -> np.ndarray:
    """A copy in which each bit is flipped with the given probability."""
    return np.array(tools.mutFlipBit(mask.tolist(), indpb=probability)[0])


def guided_step(mask: np.ndarray, ranking: np.ndarray, limits: Limits) -> np.ndarray:
    """A copy that adds, drops or swaps one feature. The r-th best absent one has weight 1/r.

    Blind flips would mostly add to a small subset, and mostly add what is useless.
    """
    absent = ranking[~mask[ranking]]
    present = np.flatnonzero(mask & ~limits.forced)
    moves = [
        (add, drop)
        for add, drop in ((1, 0), (0, 1), (1, 1))
        if add <= len(absent)
        and drop <= len(present)
        and limits.low <= mask.sum() + add - drop <= limits.high
    ]
    add, drop = random.choice(moves or [(0, 0)])
    mutant = mask.copy()
    if add:
        mutant[random.choices(absent.tolist(), (1 / np.arange(1, len(absent) + 1)).tolist())] = True
    if drop:
        mutant[random.choice(present.tolist())] = False
    return mutant


class _Objectives(base.Fitness):
    weights = (1.0, -1.0)  # more fitness, fewer features
    values: tuple[float, ...] = ()  # kept, where DEAP would work them out at each look

    def __init__(self, fitness: float, size: float) -> None:
        self.values, self.wvalues = (fitness, size), (fitness, -size)


@dataclass
class _Member:
    index: int
    fitness: _Objectives


def wheel_shares(fitness: ArrayLike, scheme: str, temperature: float = 1.0) -> np.ndarray:
    """P(i) = w_i / sum(w), where w is the fitness, exp(fitness / T) or the rank (lesson 30).

    Negative fitness, as from a loss, is first shifted so that the worst member has none.
    """
    check_choice("scheme", scheme, WHEELS)
    fitness = np.asarray(fitness, float)
    if scheme == "boltzmann":
        weights = np.exp((fitness - fitness.max()) / temperature)
    elif scheme == "rank":
        weights = rankdata(fitness)
    else:
        weights = fitness - min(fitness.min(), 0)
    return weights / weights.sum() if weights.any() else np.full(len(fitness), 1 / len(fitness))


def selection(
    fitness: np.ndarray,
    scheme: str,
    *,
    sizes: np.ndarray | None = None,
    tournament_size: float = 0.25,
    temperature: float = 1.0,
) -> Callable[[int], list[int]]:
    """What draws the positions of any number of survivors. Only NSGA-II looks at the `sizes`."""
    first = wheel_shares(fitness, scheme, temperature) if scheme in WHEELS else fitness
    second = sizes if scheme == "nsga2" and sizes is not None else np.zeros(len(fitness))
    objectives = zip(first.tolist(), second.tolist(), strict=True)
    pool = [_Member(i, _Objectives(*values)) for i, values in enumerate(objectives)]
    contestants = max(1, round(tournament_size * len(pool)))
    choose = {
        "uniform": tools.selRandom,
        "cut": tools.selBest,
        "universal": tools.selStochasticUniversalSampling,
        "tournament": partial(tools.selTournament, tournsize=contestants),
        "nsga2": tools.selNSGA2,
    }.get(scheme, tools.selRoulette)
    return lambda count: [member.index for member in choose(pool, count)] if count else []


def draw_copies(
    fitness: ArrayLike,
    count: int,
    scheme: str = "roulette",
    *,
    repeats: int = 1000,
    random_state: RandomState = 0,
    **pressure: Any,
) -> np.ndarray:
    """How many of `count` places each member wins, in each of many selections: (repeats, members).

    `pressure` is the scheme's `tournament_size` or `temperature`, or NSGA-II's `sizes`.
    """
    check_choice("scheme", scheme, SCHEMES)
    fitness = np.asarray(fitness, float)
    select = selection(fitness, scheme, **pressure)
    with OwnRandom(random_state):
        draws = [select(count) for _ in range(repeats)]
    return np.array([np.bincount(draw, minlength=len(fitness)) for draw in draws])
