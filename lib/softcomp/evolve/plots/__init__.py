"""The evolve chapter's figures. Each takes a result and returns its axes or its figure."""

from softcomp.evolve.plots.comparison import COLOURS, effects, held_out, selection_frequency
from softcomp.evolve.plots.diagrams import parameters, process
from softcomp.evolve.plots.runs import copies, front, generation, history

__all__ = [
    "COLOURS",
    "copies",
    "effects",
    "front",
    "generation",
    "held_out",
    "history",
    "parameters",
    "process",
    "selection_frequency",
]
