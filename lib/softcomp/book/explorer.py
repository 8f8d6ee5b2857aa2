"""A picture with controls."""

import base64
import inspect
from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.display import display

from softcomp.book.figures import SCREEN_DPI, figure_of, render, show_picture
from softcomp.book.record import record, show


def explore(draw: Callable[..., Any], **controls: Any) -> None:
    """Redraw `draw`, which returns a figure or axes, whenever one of the controls moves.

    A control is a widget, or an abbreviation of `ipywidgets.interact` that starts at the default
    of `draw`. A widget leaves no picture in a static viewer and swallows errors, so a headless run
    draws once, without it.
    """
    defaults = inspect.signature(draw).parameters
    widgets = {
        name: _widget(name, control, defaults[name].default) for name, control in controls.items()
    }
    if record.stage:
        canvas = figure_of(draw(**{name: widget.value for name, widget in widgets.items()}))
        show_picture(render(canvas, "png", SCREEN_DPI), canvas)
        print("Run this cell in JupyterLab to move the controls.")
        return

    def redraw(**values: Any) -> None:
        png = render(figure_of(draw(**values)), "png", SCREEN_DPI)
        show("figure", {"image/png": base64.b64encode(png).decode()})

    display(ipywidgets.VBox([*widgets.values(), ipywidgets.interactive_output(redraw, widgets)]))


def _widget(name: str, control: Any, default: Any) -> ipywidgets.ValueWidget:
    widget = ipywidgets.interactive.widget_from_abbrev(control, default)
    widget.description = widget.description or name.replace("_", " ")
    widget.style.description_width = "12em"
    widget.layout.width = "36em"
    if hasattr(widget, "continuous_update"):
        widget.continuous_update = False  # redraws would queue up behind a dragged slider
    return widget
