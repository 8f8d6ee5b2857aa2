"""The colours of every figure: Okabe and Ito's colour-blind-safe set, and a few neutrals."""

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"

INK = "#222222"
GREY = "#7F7F7F"
MIST = "#DDDDDD"

CYCLE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, YELLOW)
SEQUENTIAL = "viridis"
