"""Pictures of the catastrophe function (lessons 20 and 21)."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from softcomp.apnf import algebra
from softcomp.core import palette
from softcomp.core.drawing import axes

_CASES = {(1, 1): "1, 1, c", (1, -1): "1, 1, 1", (-1, 1): "1, c, c", (-1, -1): "1, c, 1"}
_COLOURS = colormaps["coolwarm_r"]  # light enough at both ends for black lines and arrows
_BACKING = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "boxstyle": "round"}


def weight_plane(w1: float, c: float, reach: float = 3.0, ax: Axes | None = None) -> Axes:
    """D over (w2, w3), with the four cases of equation 39 and the line D = 0."""
    ax, side = axes(ax, (5.5, 4.5)), np.linspace(-reach, reach, 49)
    w2, w3 = np.meshgrid(side, side)
    d = algebra.denominator(np.stack([np.full_like(w2, w1), w2, w3], axis=-1), c)
    top = np.abs(d).max()
    edge = reach + (side[1] - side[0]) / 2
    mesh = ax.imshow(
        d,
        extent=(-edge, edge, -edge, edge),
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
        interpolation_stage="data",
        cmap=_COLOURS.resampled(14),
        vmin=-top,
        vmax=top,
        label="_D",
    )
    ax.figure.colorbar(mesh, ax=ax, label="$D$")
    ax.contour(w2, w3, d, levels=[1e-9], colors=palette.INK)
    ax.axhline(0, color=palette.GREY, lw=0.8)
    ax.axvline(0, color=palette.GREY, lw=0.8)
    for (across, up), signs in _CASES.items():
        place = 0.65 * reach * across, 0.13 * reach * up
        ax.text(*place, f"$s=({signs})$", ha="center", va="center", size="small", bbox=_BACKING)
    ax.set(xlabel="$w_2$", ylabel="$w_3$", title=f"Four cases, at $w_1={w1:g}$")
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    return ax


def _path(weights: Sequence[float], c: float, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The weights as w3 varies, and a mask of the places next to D = 0, where lines must break."""
    path = np.tile(np.asarray(weights, dtype=float), (400, 1))
    path[:, 2] = np.linspace(-reach, reach, 400)
    d = algebra.denominator(path, c)
    path = path[np.abs(d) > 1e-9]
    side = np.sign(algebra.denominator(path, c))
    return path, np.diff(side, append=side[-1]) != 0


def _mark_crossings(ax: Axes, places: np.ndarray) -> None:
    for number, place in enumerate(places):
        ax.axvline(place, color=palette.INK, lw=1, ls=":", label="_D = 0" if number else "$D=0$")


def gains_along(
    weights: Sequence[float], c: float, reach: float = 3.0, ax: Axes | None = None
) -> Axes:
    """The three gains v as w3 varies and the other weights stay."""
    ax = axes(ax)
    path, crossing = _path(weights, c, reach)
    gains = np.where(crossing[:, None], np.nan, algebra.catastrophe(path, c))
    for index, (gain, colour) in enumerate(zip(gains.T, palette.CYCLE, strict=False), start=1):
        ax.plot(path[:, 2], gain, color=colour, label=f"$v_{index}$")
    _mark_crossings(ax, path[crossing, 2])
    ax.axhline(0, color=palette.MIST, lw=1, zorder=0)
    ax.set(xlabel="$w_3$", ylabel="gain $v_i = w_i/D$", ylim=(-8, 8))
    ax.set_title(f"The gains, at $w_1={weights[0]:g}$, $w_2={weights[1]:g}$")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)
    return ax


def bound_along(
    weights: Sequence[float],
    inputs: Sequence[float],
    c: float,
    reach: float = 3.0,
    ax: Axes | None = None,
) -> Axes:
    """The bound 2 / G as w3 varies, for K = 1 and dy/du = 1."""
    ax = axes(ax)
    path, crossing = _path(weights, c, reach)
    size = np.square(algebra.control_gradient(path, inputs, c)).sum(axis=1)
    ax.semilogy(path[:, 2], algebra.rate_bound(size, 1), color=palette.BLUE, label="$2/G$")
    _mark_crossings(ax, path[crossing, 2])
    ax.set(xlabel="$w_3$", ylabel=r"largest safe learning rate $\eta$", ylim=(1e-7, None))
    ax.legend(loc="lower center", handlelength=1.2)
    return ax


def gradient_field(inputs: Sequence[float], c: float, ax: Axes | None = None) -> Axes:
    """q = v . x over (w1, w3) at w2 = 0, with the direction of dq/dW."""
    ax = axes(ax, (7, 4.8))
    angles, radii = np.linspace(0, 2 * np.pi, 145), np.array([0.05, 1.1])
    middles = (angles[1:] + angles[:-1]) / 2

    def ring(turns: np.ndarray) -> np.ndarray:
        return np.stack([np.cos(turns), 0 * turns, np.sin(turns)], axis=-1)

    q = (algebra.catastrophe(ring(middles), c) * np.asarray(inputs)).sum(axis=1)
    corners = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    mesh = ax.pcolormesh(*corners, q[None], cmap=_COLOURS, vmin=-4, vmax=4, label="_q")
    ax.figure.colorbar(mesh, ax=ax, label=r"$q = v \cdot x$", extend="both")
    places = np.vstack([radius * ring(middles[2::8]) for radius in (0.5, 0.9)])
    gradient = algebra.control_gradient(places, inputs, c)[:, ::2]
    arrows = gradient / np.hypot(*gradient.T)[:, None]
    ax.quiver(*places[:, ::2].T, *arrows.T, pivot="middle", angles="xy", scale=20, width=0.005)
    for w1, w3 in [(-c, 1), (1, -1)]:  # where D = w1 + c w3, and where D = w1 + w3
        end = radii[1] * np.array([w1, w3]) / np.hypot(w1, w3)
        ax.plot([0, end[0]], [0, end[1]], color=palette.INK, label="_D = 0")
        ax.text(1.12 * end[0], 1.12 * end[1], "$D=0$", ha="center", va="center", size="small")
    ax.set(xlabel="$w_1$", ylabel="$w_3$", aspect="equal", xlim=(-1.25, 1.25), ylim=(-1.25, 1.25))
    return ax
