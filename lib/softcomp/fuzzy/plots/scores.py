"""Scores over folds or seeds, from a tidy frame with a `model` column (lessons 40 to 43)."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from softcomp.core import palette
from softcomp.core.drawing import as_text, axes

#: The colour of each model throughout the chapter. Baselines take the others in turn.
COLOURS = {"paper": palette.ORANGE, "default": palette.BLUE, "forest": palette.GREEN}
_BASELINES = (palette.GREY, palette.PURPLE, palette.SKY)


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
    shares = shares.rename(index=as_text, columns=as_text)
    style = {"annot": True, "fmt": ".2f", "annot_kws": {"size": "x-small"}, "linewidths": 1}
    sns.heatmap(
        shares,
        vmin=0,
        vmax=1,
        cmap="Blues",
        cbar=bar,
        cbar_kws={"label": name, "aspect": 12},
        ax=ax,
        **style,
    )
    ax.tick_params(length=0, rotation=0)
    return ax
