"""Pictures of tables in which each person gives several rows (lessons 31 and 32)."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from softcomp.core import palette
from softcomp.core.drawing import as_text, axes
from softcomp.evolve.inputs import Folds
from softcomp.evolve.simulation import INFORMATIVE


def cohort(table: pd.DataFrame) -> Figure:
    """Two features of `simulate_cohort` that tell the load, and the pair that tells the kind."""
    figure, panels = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
    load, kind = "load " + table["state"].str[1], "kind " + table["state"].str[0]
    views = (
        ("Useful one by one", load, INFORMATIVE[:2], palette.CYCLE),
        ("Useful only together", kind, INFORMATIVE[4:], palette.CYCLE[4:]),
    )
    for ax, (title, levels, (x, y), colours) in zip(panels, views, strict=True):
        for (level, rows), colour in zip(table.groupby(levels), colours, strict=False):
            ax.scatter(rows[x], rows[y], s=16, c=colour, lw=0, label=level)
        ax.set(xlabel=x, ylabel=y, title=title)
        ax.legend(ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.17))
    return figure


def split(folds: Folds, people: np.ndarray, ax: Axes | None = None) -> Axes:
    """Which rows the first fold tests, with a line for each person."""
    ax, (train, test) = axes(ax), folds[0]
    line = pd.factorize(people)[0] + 1
    place = pd.Series(line).groupby(line).cumcount().to_numpy() + 1
    for rows, colour, label in ((train, palette.MIST, "training"), (test, palette.RED, "test")):
        ax.scatter(place[rows], line[rows], s=60, c=colour, marker="s", lw=0, label=label)
    ax.set(xlabel="row of that person", ylabel="person")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    return ax


def confusion(counts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A table of true (rows) against predicted (columns) labels, shaded by share of the row."""
    ax, shares = axes(ax), counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts.to_numpy()):
        colour = "white" if shares[row, column] > 0.55 else palette.INK
        ax.text(column, row, str(count), ha="center", va="center", color=colour)
    ax.set_xticks(range(counts.shape[1]), [as_text(label) for label in counts.columns])
    ax.set_yticks(range(counts.shape[0]), [as_text(label) for label in counts.index])
    ax.set(xlabel="predicted", ylabel="true")
    return ax
