"""One colour for each model and variable across the chapter."""

from typing import Any

from softcomp.core import palette

#: Keyword arguments for an artist.
Style = dict[str, Any]

LABELS = {"rate": "Spread rate (mm/s)", "wind": "Wind (m/s)"}
COLOURS = {
    "rate": palette.RED,
    "wind": palette.SKY,
    "FNU": palette.BLUE,
    "CSG": palette.ORANGE,
    "MDG": palette.GREEN,
    "LSTM": palette.PURPLE,
    "LSTM-CNN": palette.SKY,
    "LSTM-OverFit": palette.YELLOW,
    "Default": palette.RED,
    "VAR": palette.INK,
    "Coupling": palette.RED,
}


def colour(name: object) -> str:
    """The colour of a model, known by the first word of its name. Other models are grey."""
    return COLOURS.get(str(name).replace(",", " ").partition(" ")[0], palette.GREY)
