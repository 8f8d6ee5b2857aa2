"""The chapter's figures. Each takes a result and an optional `ax`, and returns the axes."""

from softcomp.fuzzy.plots.inputs import levels, terms, vectors
from softcomp.fuzzy.plots.planes import boxes, classes, regions
from softcomp.fuzzy.plots.reasons import consultation, paths, selection
from softcomp.fuzzy.plots.scores import COLOURS, dots, grid, trend

__all__ = [
    "COLOURS",
    "boxes",
    "classes",
    "consultation",
    "dots",
    "grid",
    "levels",
    "paths",
    "regions",
    "selection",
    "terms",
    "trend",
    "vectors",
]
