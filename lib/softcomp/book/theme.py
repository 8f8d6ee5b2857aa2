"""The one theme of all lessons."""

import matplotlib.style
import seaborn as sns

from softcomp.book.record import record
from softcomp.core import palette


def start(quick: bool = False) -> None:
    """Begin a lesson: set the theme, and withhold the verdicts of a quick run."""
    record.restart(quick)
    style = record.style
    size = style.font_size or (8 if style.width else 11)
    matplotlib.style.use("default")  # a user's own matplotlibrc must not change the figures
    sns.set_theme(
        style="ticks",
        palette=list(palette.CYCLE),
        font="DejaVu Sans",  # comes with matplotlib, so it is the same everywhere
        rc={
            "font.size": size,
            "axes.titlesize": "medium",
            "axes.titleweight": "bold",
            "axes.titlelocation": "left",
            "axes.labelsize": "medium",
            "xtick.labelsize": "small",
            "ytick.labelsize": "small",
            "legend.fontsize": "small",
            "legend.title_fontsize": "small",
            "legend.frameon": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.8,
            "xtick.major.width": 0.8,
            "ytick.major.width": 0.8,
            "xtick.major.size": 4,
            "ytick.major.size": 4,
            "grid.color": "#EBEBEB",
            "lines.linewidth": 1.8,
            "image.cmap": palette.SEQUENTIAL,
            "figure.figsize": (8, 4.2),
            "figure.constrained_layout.use": True,
            "figure.constrained_layout.h_pad": 0.07,
            "figure.constrained_layout.w_pad": 0.07,
            "pdf.fonttype": 42,  # thesis offices refuse Type 3 fonts
            "svg.hashsalt": "softcomp",
        },
    )
