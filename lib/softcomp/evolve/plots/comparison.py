"""Pictures that compare searches, over seeds or outer folds (lessons 30 to 32)."""

import math
from collections.abc import Collection, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from softcomp.core import palette
from softcomp.core.drawing import as_text, axes

COLOURS = {
    "genetic, paper": palette.BLUE,
    "genetic, default": palette.GREEN,
    "forward": palette.ORANGE,
    "backward": palette.RED,
    "random": palette.GREY,
    "top features": palette.PURPLE,
    "all features": palette.INK,
}


def _interval(ax: Axes, values: pd.Series, row: float, colour: str, label: str) -> None:
    """A mean with its 95% t interval."""
    half = stats.t.ppf(0.975, len(values) - 1) * values.sem() if len(values) > 1 else 0
    ax.errorbar(values.mean(), row, xerr=half, fmt="o", color=colour, ms=6, lw=1.6, label=label)


def effects(runs: pd.DataFrame, references: Mapping[str, float]) -> Figure:
    """A panel for each `setting`: the `accuracy` of each `value`, with its mean `evaluations`.

    `references` are named accuracies to rule across all panels.
    """
    by_setting = runs.groupby("setting", sort=False)
    n_rows = math.ceil(by_setting.ngroups / 3)
    tallest = [
        by_setting["value"].nunique().iloc[3 * row : 3 * row + 3].max() for row in range(n_rows)
    ]
    figure, panels = plt.subplots(
        n_rows, 3, figsize=(10, 1 + 0.5 * n_rows + 0.25 * sum(tallest)), sharex=True, squeeze=False,
        height_ratios=tallest, layout="constrained",
    )  # fmt: skip
    for ax, (setting, trials) in zip(panels.flat, by_setting, strict=False):
        lines = [
            ax.axvline(x, color=COLOURS.get(name, palette.ORANGE), ls="--", lw=1, label=name)
            for name, x in references.items()
        ]
        labels = []
        for row, (value, seeds) in enumerate(trials.groupby("value", sort=False)):
            _interval(ax, seeds["accuracy"], row, palette.SKY, f"_{value}")
            labels.append(f"{value} ({seeds['evaluations'].mean():.0f})")
        ax.set_yticks(range(len(labels)), labels)
        ax.set(title=setting, ylim=(len(labels) - 0.4, -0.6))
    for ax in panels.flat[by_setting.ngroups :]:
        ax.set_axis_off()
    figure.supxlabel(
        "accuracy of the chosen subset (in brackets: subsets evaluated)", size="medium"
    )
    figure.legend(handles=lines, ncols=len(lines), loc="outside upper center")
    return figure


def held_out(scores: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """For each `search` in stacked `nested_scores`: held-out accuracy, and what it believed."""
    ax, searches = axes(ax), scores.groupby("search", sort=False)
    for row, (name, folds) in enumerate(searches):
        _interval(ax, folds["accuracy"], row, COLOURS.get(str(name), palette.SKY), f"_{name}")
    believed = searches["search_score"].mean()
    rows = np.arange(len(believed))
    ax.scatter([], [], 36, palette.INK, label="held out, with 95% interval")
    ax.scatter(
        believed,
        rows,
        45,
        "white",
        "D",
        edgecolors=palette.INK,
        zorder=3,
        label="the search's own score",
    )
    ax.set_yticks(rows, [as_text(name) for name in believed.index])
    ax.set(xlabel="accuracy", ylim=(len(rows) - 0.5, -0.5))
    ax.grid(axis="y")
    return ax


def selection_frequency(
    scores: pd.DataFrame, names: Sequence[str], marked: Collection[str] = (), ax: Axes | None = None
) -> Axes:
    """The share of outer folds in which each `search` kept each of the features `names`."""
    searches = scores.groupby("search", sort=False)["features"]
    shares = [
        [np.mean([name in kept for kept in folds]) for name in names] for _, folds in searches
    ]
    ax = axes(ax, (10, 1.7 + 0.32 * len(shares)))
    columns, rows = np.arange(len(names)), np.arange(len(shares))
    mesh = ax.pcolormesh(columns, rows, shares, cmap="Blues", vmin=0, vmax=1, ec="white", lw=0.8)
    ax.figure.colorbar(mesh, ax=ax, label="share of folds", pad=0.01, aspect=12)
    ax.set_xticks(columns, [as_text(name) for name in names], rotation=90, size="x-small")
    for label, name in zip(ax.get_xticklabels(), names, strict=True):
        if name in marked:
            label.set(color=palette.RED, weight="bold")
    ax.set_yticks(rows, [as_text(name) for name, _ in searches])
    ax.invert_yaxis()
    return ax
