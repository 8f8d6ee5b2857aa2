"""What a cell may say, and the words for a run of a feature's seven levels (lesson 40)."""

import math
import re
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from softcomp.core.checks import suggest
from softcomp.data.marks import RELATIONS
from softcomp.fuzzy.terms import TERMS, word_vector

LEVELS = ("very low", "low", "fairly low", "medium", "fairly high", "high", "very high")
TOP = len(LEVELS) - 1

#: The first and last level that each of the paper's words stands for. "Very" narrows a word, and
#: "more or less" widens it.
_HEDGED_LEVELS = {
    "very": ((0, 0), (3, 3), (6, 6)),
    "": ((0, 1), (2, 4), (5, 6)),
    "more or less": ((0, 2), (1, 5), (4, 6)),
}

#: Runs of levels that none of those words describes, and that read badly as "between A and B".
_OTHER_RUNS = {
    (1, 1): "low but not very low",
    (2, 2): "fairly low",
    (4, 4): "fairly high",
    (5, 5): "high but not very high",
    (0, 3): "at most medium",
    (3, 6): "at least medium",
}


@dataclass(frozen=True)
class Phrase:
    """The content of one cell, before it is set against its feature's scale.

    A "range" holds the values from `low` to `high`, both included. A "word" holds `levels`, the
    first and the last; if the first is the greater, it wraps round, as "not medium" does.
    """

    kind: Literal["number", "about", "range", "word", "missing", "unobtainable"]
    low: float = -math.inf
    high: float = math.inf
    levels: tuple[int, int] = (0, TOP)
    vector: tuple[float, ...] | None = None  # the paper's three inputs, for its own words


NUMBER, MISSING, UNOBTAINABLE = Phrase("number"), Phrase("missing"), Phrase("unobtainable")
BLANKS = {"": MISSING, "?": MISSING, "missing": MISSING, "unobtainable": UNOBTAINABLE}


def _vocabulary() -> dict[str, Phrase]:
    """Every word. Where several name one run of levels, a rule uses the last."""
    runs = {
        (first, last): f"between {LEVELS[first]} and {LEVELS[last]}"
        for first, last in combinations(range(len(LEVELS)), 2)
    }
    words = {text: Phrase("word", levels=run) for run, text in runs.items()}
    negations = {}
    for hedge, levels in _HEDGED_LEVELS.items():
        for term, (first, last) in zip(TERMS, levels, strict=True):
            text, vector = f"{hedge} {term}".strip(), word_vector(term, hedge)
            rest = (last + 1) % len(LEVELS), (first - 1) % len(LEVELS)
            words[text] = Phrase("word", levels=(first, last), vector=tuple(vector))
            negations[f"not {text}"] = Phrase("word", levels=rest, vector=tuple(1 - vector))
    others = {text: Phrase("word", levels=run) for run, text in _OTHER_RUNS.items()}
    return words | negations | others


WORDS = _vocabulary()
RUN_NAMES = {phrase.levels: text for text, phrase in WORDS.items()}

_FIXED = WORDS | BLANKS | dict.fromkeys(("na", "n/a", "nan", "none", "null", "unknown"), MISSING)
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_SETS = {name: re.compile(rf"(?:{starts}) ?({_NUMBER})") for name, starts in RELATIONS.items()}
_BETWEEN = re.compile(rf"(?:between |from )?({_NUMBER}) (?:and|to) ({_NUMBER})")


def plain(text: object) -> str:
    """Text without regard to its letter case or spacing."""
    return " ".join(str(text).casefold().split())


def parse(cell: str) -> Phrase | None:
    """The phrase that a cell's text spells, or None. A reversed interval comes back as it is."""
    text = plain(cell)
    if text in _FIXED:
        return _FIXED[text]
    if match := _BETWEEN.fullmatch(text):
        return Phrase("range", float(match[1]), float(match[2]))
    for name, pattern in _SETS.items():
        if match := pattern.fullmatch(text):
            return _one_sided(name, float(match[1]))
    return None


def _one_sided(name: str, x: float) -> Phrase:
    if name == "about":
        return Phrase("about", x, x)
    if name in ("less than", "at most"):
        return Phrase("range", high=x if name == "at most" else math.nextafter(x, -math.inf))
    return Phrase("range", low=x if name == "at least" else math.nextafter(x, math.inf))


def complaint(cell: str) -> str:
    """Why a cell of a numeric feature cannot be read, with the nearest valid spelling."""
    if (turned := re.sub(r"between (.+) and (.+)", r"between \2 and \1", plain(cell))) in WORDS:
        return f"{cell!r} is reversed. Did you mean {turned!r}?"
    numbers = re.findall(_NUMBER, re.sub(r"(?<=\d),(?=\d)", ".", plain(cell)))
    spellings = [*WORDS, *BLANKS, *numbers[:1]]
    spellings += [f"{name} {number}" for name in _SETS for number in numbers[:1]]
    if len(numbers) > 1:
        spellings.append(f"between {numbers[0]} and {numbers[1].lstrip('-')}")
    return f"{cell!r} is not a number, a word or a set. {suggest(cell, spellings)}"
