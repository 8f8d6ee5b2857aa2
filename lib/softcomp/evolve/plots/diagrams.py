"""The paper's Figures 1 and 2, drawn from a selector's own settings (lesson 30)."""

from itertools import pairwise
from numbers import Integral

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import FancyBboxPatch, Patch

from softcomp.core import palette
from softcomp.core.drawing import axes
from softcomp.evolve.genetic import STATED, EvolutionarySelector

#: Three columns of (step, its settings).
FORM = (
    (
        ("Initialise", ("population_size", "p_initialize", "guided")),
        ("Subset size", ("min_features", "max_features", "size_penalty")),
    ),
    (
        ("Cross over and mutate", ("crossover", "p_crossover", "p_mutation")),
        ("Evaluate", ("cv", "n_trees", "max_depth")),
    ),
    (
        ("Select", ("selection", "elitism", "dynamic_pressure")),
        ("Stop", ("max_generations", "patience", "max_fitness")),
    ),
)
SOURCES = {
    "stated in the paper": palette.BLUE,
    "assumed": palette.GREY,
    "changed from the paper's settings": palette.ORANGE,
}


def _box(
    ax: Axes, x: float, y: float, width: float, height: float, colour: str, fill: float
) -> None:
    corner, rounded = (x - width / 2, y - height / 2), "round,pad=0,rounding_size=0.07"
    face = to_rgba(colour, fill)
    ax.add_patch(FancyBboxPatch(corner, width, height, rounded, fc=face, ec=colour, lw=1.2))


def _shown(selector: EvolutionarySelector, setting: str) -> str:
    value = getattr(selector, setting)
    if value is None and setting in ("p_initialize", "p_mutation"):
        return (
            "guided" if selector.guided else {"p_initialize": "0.5", "p_mutation": "1/m"}[setting]
        )
    if value is None:
        return "5" if setting == "cv" else "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3g}"
    return str(value) if isinstance(value, Integral | str) else "custom"


def parameters(selector: EvolutionarySelector, ax: Axes | None = None) -> Axes:
    """Figure 1: the settings by step, coloured by where each value comes from."""
    ax = axes(ax, (10, 4.1))
    paper, (stated, assumed, changed) = EvolutionarySelector.paper(), SOURCES.values()
    for column, steps in enumerate(FORM):
        for row, (step, settings) in enumerate(steps):
            left, top = 3.35 * column, 3.5 - 1.85 * row
            _box(ax, left + 1.6, top - 0.72, 3.2, 1.72, palette.MIST, 0.15)
            ax.text(left + 0.12, top - 0.1, step, weight="bold", va="center")
            for line, setting in enumerate(settings):
                y, value = top - 0.5 - 0.4 * line, _shown(selector, setting)
                colour = stated if setting in STATED else assumed
                colour = colour if value == _shown(paper, setting) else changed
                _box(ax, left + 2.5, y, 1.16, 0.31, colour, 0.1 if colour == assumed else 0.25)
                ax.text(left + 0.12, y, setting, va="center", family="monospace", size="small")
                ax.text(left + 2.5, y, value, ha="center", va="center_baseline")
    key = [Patch(fc=to_rgba(c, 0.25), ec=c, label=source) for source, c in SOURCES.items()]
    ax.legend(handles=key, ncols=3, loc="lower center", borderaxespad=0)
    ax.set(xlim=(-0.05, 9.95), ylim=(-0.35, 3.7))
    ax.set_axis_off()
    return ax


def _step(ax: Axes, x: float, y: float, title: str, detail: str, colour: str, width: float) -> None:
    _box(ax, x, y, width, 0.9, colour, 0.16)
    ax.text(x, y + 0.24, title, ha="center", va="center", weight="bold", size="small")
    ax.text(x, y - 0.14, detail, ha="center", va="center", size="small")


def _heading(ax: Axes, x: float, y: float, title: str, colour: str) -> None:
    ax.text(x, y, title, weight="bold", color=colour, va="center")


def _arrow(ax: Axes, *path: tuple[float, float]) -> None:
    """An arrow along `path`, with its head at the last point."""
    ax.plot(*zip(*path[:-1], strict=True), color=palette.INK, lw=1.2, solid_capstyle="projecting")
    head = {"arrowstyle": "-|>", "color": palette.INK, "lw": 1.2, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", path[-1], path[-2], arrowprops=head)


def process(selector: EvolutionarySelector, ax: Axes | None = None) -> Axes:
    """Figure 2: the search around a cross-validated classifier, with a fitted run's numbers."""
    ax = axes(ax, (10, 4.6))
    shown = {setting: _shown(selector, setting) for setting in selector.get_params(deep=False)}
    _box(ax, 5, 2.25, 7.4, 4.4, palette.BLUE, 0.03)
    _heading(ax, 1.45, 4.22, "Optimize Selection (Evolutionary)", palette.BLUE)
    steps = {
        "Table": f"{selector.n_features_in_} features\nand a label",
        "Initialise": f"{shown['population_size']} subsets\np: {shown['p_initialize']}",
        "Cross over": f"{shown['crossover']}\np: {shown['p_crossover']}",
        "Mutate": f"a copy of each\np: {shown['p_mutation']}",
        "Evaluate": f"{selector.n_evaluations_} subsets\nin all",
        "Select": f"{shown['selection']}\n{shown['population_size']} survive",
        "Best ever": f"{selector.support_.sum()} features\nfitness {selector.fitness_:.3f}",
    }
    centres = [0.55, 2.06, 3.53, 5, 6.47, 7.94, 9.45]
    widths = {x: 1.2 if 1 < x < 9 else 1.1 for x in centres}
    for x, (title, detail) in zip(centres, steps.items(), strict=True):
        _step(ax, x, 2.9, title, detail, palette.BLUE if 1 < x < 9 else palette.GREY, widths[x])
    for start, end in pairwise(centres):
        _arrow(ax, (start + widths[start] / 2, 2.9), (end - widths[end] / 2, 2.9))
    _arrow(ax, (7.94, 3.35), (7.94, 3.65), (3.53, 3.65), (3.53, 3.35))
    ran = f"next generation: {len(selector.history_)} ran, stopped by {selector.stopped_}"
    ax.text(5.73, 3.72, ran, ha="center", va="bottom", size="small")

    _box(ax, 5.35, 1, 6.3, 1.55, palette.GREEN, 0.04)
    _heading(ax, 2.35, 1.56, f"Cross Validation ({shown['cv']} folds)", palette.GREEN)
    learner = "Random Forest" if selector.estimator is None else type(selector.estimator).__name__
    trees = f"{selector.n_trees} trees on the\n" if selector.estimator is None else "on the\n"
    inner = {
        learner: f"{trees}training folds",
        "Apply Model": "to the fold\nleft out",
        "Performance": f"{shown['scoring']},\nmean over folds",
    }
    for x, (title, detail) in zip((3.25, 5.35, 7.45), inner.items(), strict=True):
        _step(ax, x, 0.83, title, detail, palette.GREEN, 1.75)
    for x in (3.25, 5.35):
        _arrow(ax, (x + 0.875, 0.83), (x + 1.225, 0.83))
    _arrow(ax, (6.25, 2.45), (6.25, 1.78))
    _arrow(ax, (6.7, 1.78), (6.7, 2.45))
    ax.text(6.17, 2.12, "a subset's columns", ha="right", va="center", size="small")
    ax.text(6.78, 2.12, "its fitness", va="center", size="small")
    ax.set(xlim=(-0.05, 10.05), ylim=(0, 4.5))
    ax.set_axis_off()
    return ax
