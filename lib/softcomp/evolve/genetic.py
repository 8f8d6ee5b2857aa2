"""The genetic search of Hazer-Rau et al. 2021, as RapidMiner's operator runs it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from softcomp.core.checks import check_choice, check_count, check_number, check_positive
from softcomp.core.seeding import OwnRandom, stream
from softcomp.evolve import operators
from softcomp.evolve.inputs import as_mask
from softcomp.evolve.ranking import Ranking, rank_features
from softcomp.evolve.search import Search, WrapperSelector, pareto_front

#: The operator's own defaults, for whatever a paper or a process file leaves unsaid.
RAPIDMINER: dict[str, Any] = {
    "population_size": 5,
    "max_generations": 30,
    "patience": None,
    "max_fitness": 1.0,
    "selection": "tournament",
    "tournament_size": 0.25,
    "dynamic_pressure": True,
    "elitism": False,
    "guided": False,
    "p_initialize": 0.5,
}
#: All that the paper states.
STATED: dict[str, Any] = {"max_generations": 50, "patience": 2, "selection": "roulette"}


@dataclass(kw_only=True, repr=False, eq=False)
class EvolutionarySelector(WrapperSelector):
    """Evolves feature subsets: cross over, mutate, evaluate, select (lesson 30).

    Children and mutants join their parents, and selection cuts that pool back to the population.

    Settings, besides those of `WrapperSelector`
    --------------------------------------------
    population_size, max_generations
    patience : stop after this many generations without a gain, or None
    max_fitness : stop on reaching it, or None
    selection : one of `SCHEMES`. "nsga2" trades score against size and fills `front_`
    tournament_size : as a fraction of the pool
    temperature : of Boltzmann selection
    dynamic_pressure : let tournaments grow and the temperature fall as generations pass
    elitism : give one place to the best subset ever
    crossover, p_crossover : one of `CROSSOVERS`, and the chance that a pair mates
    guided : rank the features first, and let the ranking guide the two steps below
    p_initialize : the chance of each feature in a founder. None means the ranking's top 1, 2, ...
        features in geometric steps, or 0.5 when not guided
    p_mutation : the chance that a bit flips. None means one guided step, or 1/m when not guided
    start : names, positions or a mask of a subset to be the first founder

    After `fit`, also `members_`: each generation's pool, with the copies that each member won.
    """

    population_size: int = 16
    max_generations: int = 20
    patience: int | None = 3
    max_fitness: float | None = None
    selection: str = "tournament"
    tournament_size: float = 0.1
    temperature: float = 1.0
    dynamic_pressure: bool = False
    elitism: bool = True
    crossover: str = "uniform"
    p_crossover: float = 0.5
    guided: bool = True
    p_initialize: float | None = None
    p_mutation: float | None = None
    start: Any = None

    _PAPER: ClassVar[dict[str, Any]] = RAPIDMINER | STATED

    def check_settings(self) -> None:
        """Refuse a genetic setting that makes no sense, whatever the data."""
        check_count("population_size", self.population_size)
        check_count("max_generations", self.max_generations)
        check_choice("selection", self.selection, operators.SCHEMES)
        check_choice("crossover", self.crossover, operators.CROSSOVERS)
        check_number("tournament_size", self.tournament_size, 0, 1)
        check_number("p_crossover", self.p_crossover, 0, 1)
        check_positive("temperature", self.temperature)
        if self.patience is not None:
            check_count("patience", self.patience)
        if self.max_fitness is not None:
            check_number("max_fitness", self.max_fitness)
        for setting in ("dynamic_pressure", "elitism", "guided"):
            check_choice(setting, getattr(self, setting), (True, False))
        for setting in ("p_initialize", "p_mutation"):
            if getattr(self, setting) is not None:
                check_number(setting, getattr(self, setting), 0, 1)

    def _steps(self, search: Search) -> Iterator[np.ndarray]:
        self.check_settings()
        start = self._start(search)
        needs_ranking = self.guided and None in (self.p_initialize, self.p_mutation)
        ranking = rank_features(search.evaluator) if needs_ranking else None
        population = start + self._founders(search, ranking, self.population_size - len(start))
        own = OwnRandom(search.seed)
        best, best_fitness, stale = population[0], -np.inf, 0
        front: list[float] = []

        for generation in range(self.max_generations):
            with own:
                origins, pool = self._breed(population, search, ranking)
            fitness = search.fitness(pool)
            stale += 1
            if fitness.max() > best_fitness:
                best, best_fitness, stale = pool[fitness.argmax()], fitness.max(), 0
            if self.selection == "nsga2":  # where a gain anywhere on the front counts
                previous, front = front, pareto_front(search.record())["fitness"].tolist()
                stale *= front == previous
            with own:
                survivors = self._select(pool, fitness, search, generation)
            population = [pool[i] for i in survivors] + [best] * bool(self.elitism)

            copies = np.bincount(survivors, minlength=len(pool))
            search.members += zip(repeat(generation + 1), origins, fitness, copies, pool)
            yield fitness
            if self.max_fitness is not None and best_fitness >= self.max_fitness:
                search.stopped = "max_fitness"
                return
            if stale == self.patience:
                search.stopped = "patience"
                return
        search.stopped = "max_generations"

    def _start(self, search: Search) -> list[np.ndarray]:
        if self.start is None:
            return []
        limits = search.limits
        start = as_mask("start", self.start, search.names) | limits.forced
        if not limits.allow(start):
            raise ValueError(
                f"start has {start.sum()} features, but must have {limits.low} to {limits.high}."
            )
        return [start]

    def _founders(self, search: Search, ranking: Ranking | None, count: int) -> list[np.ndarray]:
        limits = search.limits
        if ranking is not None and self.p_initialize is None:
            founders = []
            for members in ranking.interactions[: count // 4]:
                order = pd.unique(np.concatenate([members, ranking.order]))
                founders.append(limits.first(order, limits.forced.sum() + len(members)))
            sizes = np.geomspace(limits.high, limits.low, count - len(founders)).round()
            return founders + [limits.first(ranking.order, int(size)) for size in sizes]
        probability = 0.5 if self.p_initialize is None else self.p_initialize
        rng = stream(search.seed, 1)
        return [limits.draw(probability, rng) for _ in range(count)]

    def _breed(
        self, parents: list[np.ndarray], search: Search, ranking: Ranking | None
    ) -> tuple[list[str], list[np.ndarray]]:
        """The pool of parents, children and a mutant of each, with where each came from."""
        limits, children = search.limits, []
        shuffled = random.sample(parents, len(parents))
        for pair in zip(shuffled[::2], shuffled[1::2], strict=False):
            if random.random() < self.p_crossover:
                children += operators.cross(*pair, self.crossover)
        if ranking is not None and self.p_mutation is None:
            mutants = [
                operators.guided_step(mask, ranking.order, limits) for mask in parents + children
            ]
        else:
            rate = 1 / len(search.names) if self.p_mutation is None else self.p_mutation
            mutants = [operators.flip(mask, rate) | limits.forced for mask in parents + children]
        brood = {"parent": parents, "child": children, "mutant": mutants}
        pool = [(origin, mask) for origin in brood for mask in brood[origin] if limits.allow(mask)]
        return [origin for origin, _ in pool], [mask for _, mask in pool]

    def _select(
        self, pool: list[np.ndarray], fitness: np.ndarray, search: Search, generation: int
    ) -> list[int]:
        elapsed = generation / (self.max_generations + 1) if self.dynamic_pressure else 0.0
        select = operators.selection(
            search.evaluator(pool) if self.selection == "nsga2" else fitness,
            self.selection,
            sizes=np.sum(pool, axis=1),
            tournament_size=self.tournament_size + (1 - self.tournament_size) * elapsed,
            temperature=self.temperature * (1 - elapsed),
        )
        return select(self.population_size - bool(self.elitism))

    def _keep(self, search: Search, steps: list[tuple]) -> None:
        super()._keep(search, steps)
        columns = ["generation", "origin", "fitness", "copies", "mask"]
        self.members_ = pd.DataFrame(search.members, columns=columns)
        self.history_ = self.history_.rename(columns={"step": "generation"})
