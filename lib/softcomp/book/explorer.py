"""A picture with controls."""

from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.display import display

from softcomp.book.figures import SCREEN_DPI, figure_of, render, show_picture
from softcomp.book.record import record


def explore(draw: Callable[..., Any], **controls: Any) -> None:
    """Redraw `draw`, which returns a figure or axes, whenever one of the controls moves.

    A control is a widget or an abbreviation of `ipywidgets.interact`. A widget leaves no picture
    in a static viewer and swallows errors, so a headless run draws once, without it.
    """

    def redraw(**values: Any) -> None:
        canvas = figure_of(draw(**values))
        show_picture(render(canvas, "png", SCREEN_DPI), canvas)

    redraw.__wrapped__ = draw  # type: ignore[attr-defined]  # the controls start at its defaults
    panel = ipywidgets.interactive(redraw, **controls)
    if record.stage:
        redraw(**{widget._kwarg: widget.get_interact_value() for widget in panel.kwargs_widgets})
        print("Run this cell in JupyterLab to move the controls.")
        return
    for widget in panel.kwargs_widgets:
        if hasattr(widget, "style"):
            widget.style.description_width = "initial"
        if hasattr(widget, "continuous_update"):
            widget.continuous_update = False
    display(panel)
