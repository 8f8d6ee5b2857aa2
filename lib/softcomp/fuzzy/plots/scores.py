"""Scores over folds or seeds, from a tidy frame with a `model` column (lessons 40 to 43)."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from softcomp.core import palette
from softcomp.core.drawing import as_text, axes

#: The colour of each model throughout the chapter. Baselines take the others in turn.
COLOURS = {"paper": palette.ORANGE, "default": palette.BLUE, "forest": palette.GREEN}
_BASELINES = (palette.GREY, palette.PURPLE, palette.SKY)
LETTERS_ACROSS = 70  # a heat map's column names stand upright if they need more room than this


def _by_model(scores: pd.DataFrame) -> dict[str, Any]:
    others = [model for model in scores["model"].unique() if model not in COLOURS]
    colours = dict(zip(others, _BASELINES, strict=False)) | COLOURS
    return {"data": scores, "hue": "model", "palette": colours, "errorbar": ("se", 2)}


def trend(scores: pd.DataFrame, x: str, y: str, ax: Axes | None = None, **style: Any) -> Axes:
    """Each model's mean `y` against `x`, in a band of two standard errors either side."""
    ax = axes(ax, (7, 4))
    sns.lineplot(x=x, y=y, ax=ax, **{"marker": "o"} | _by_model(scores) | style)
    ax.grid(axis="y")
    return ax


def dots(scores: pd.DataFrame, x: str, y: str, ax: Axes | None = None, **style: Any) -> Axes:
    """Each model's mean `x` for each category `y`, with two standard errors either side."""
    ax = axes(ax, (7, 4))
    dodge = 0.4 if scores["model"].nunique() > 1 else False
    style = {"linestyle": "none", "dodge": dodge, "markersize": 5} | _by_model(scores) | style
    style.setdefault("err_kws", {"linewidth": 1.5})
    sns.pointplot(x=x, y=y, orient="y", ax=ax, **style)
    ax.set(ylabel="")
    ax.grid(axis="x")
    return ax


def grid(shares: pd.DataFrame, name: str, ax: Axes | None = None, bar: bool = True) -> Axes:
    """A table of numbers from 0 to 1 as a heat map, whose colour bar is called `name`."""
    ax = axes(ax, (8, 4))
    # Not seaborn's heatmap, which draws the whole figure an extra time for each panel.
    values = shares.to_numpy(dtype=float)
    mesh = ax.pcolormesh(values, vmin=0, vmax=1, cmap="Blues", edgecolor="white", linewidth=1)
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            style: dict[str, Any] = {"ha": "center", "va": "center", "size": "x-small"}
            colour = "white" if value > 0.5 else palette.INK
            ax.text(column + 0.5, row + 0.5, f"{value:.2f}", c=colour, in_layout=False, **style)
    for axis, labels in ((ax.xaxis, shares.columns), (ax.yaxis, shares.index)):
        axis.set_ticks(np.arange(len(labels)) + 0.5, [as_text(label) for label in labels])
        axis.set_label_text(as_text(labels.name or ""))
    if max(len(str(label)) for label in shares.columns) * shares.shape[1] > LETTERS_ACROSS:
        ax.tick_params(axis="x", rotation=90)
    ax.set_ylim(len(values), 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if bar:
        ax.figure.colorbar(mesh, ax=ax, label=name, aspect=12).ax.spines[:].set_visible(False)
    return ax
