"""Pictures that compare searches, over seeds or outer folds (lessons 30 to 32)."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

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
    "top, paper's size": palette.PURPLE,
    "top, default's size": palette.PURPLE,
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


def _rows(ax: Axes, names: Collection[object]) -> None:
    ax.set_yticks(range(len(names)), [as_text(name) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(True, axis="y")


def held_out(scores: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """For each `search` in stacked `nested_scores`: held-out accuracy, and what it believed."""
    ax, searches = axes(ax), scores.groupby("search", sort=False)
    for row, (name, folds) in enumerate(searches):
        colour = COLOURS.get(str(name).partition("\n")[0], palette.SKY)  # a second line is a remark
        _interval(ax, folds["accuracy"], row, colour, f"_{name}")
    believed = searches["search_score"].mean()
    ax.scatter([], [], s=36, c=palette.INK, label="held out, with 95% interval")
    diamonds: dict[str, Any] = {"marker": "D", "fc": "none", "ec": palette.INK, "zorder": 3}
    ax.scatter(believed, range(len(believed)), 40, label="the search's own score", **diamonds)
    _rows(ax, believed.index)
    ax.set_xlabel("accuracy")
    return ax


def by_search(scores: pd.DataFrame, column: str, ax: Axes | None = None) -> Axes:
    """The mean of `column` for each `search` as a bar, with a dot for each fold or seed."""
    ax, searches = axes(ax), scores.groupby("search", sort=False)[column]
    for row, (name, values) in enumerate(searches):
        colour = COLOURS.get(str(name), palette.SKY)
        ax.barh(row, values.mean(), 0.62, color=colour, alpha=0.4, lw=0, label=f"_{name}")
        if len(values) > 1:
            ax.scatter(values, [row] * len(values), s=12, c=colour, lw=0, label=f"_{name}, each")
    _rows(ax, searches.mean().index)
    ax.grid(False)
    ax.set_xlabel(column)
    return ax


def scorecard(scores: pd.DataFrame) -> Figure:
    """Accuracy, size and `work` of each `search`, side by side."""
    figure, (accuracy, size, work) = plt.subplots(
        1, 3, figsize=(10, 4.2), sharey=True, width_ratios=(2, 1, 1), layout="constrained"
    )
    held_out(scores, accuracy).set_title("How good")
    by_search(scores, "n_features", size).set(title="How small", xlabel="features kept")
    by_search(scores, "work", work).set(title="How costly", xlabel="work")
    figure.legend(*accuracy.get_legend_handles_labels(), ncols=2, loc="outside lower center")
    return figure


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
