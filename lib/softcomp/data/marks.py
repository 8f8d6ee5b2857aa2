"""What may stand in a cell in place of a number: marks for a missing value, and fuzzy terms."""

import re

#: Missing in any column.
MISSING = frozenset(
    ["", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "nat"]
    + [f"#{error}" for error in ("n/a", "div/0!", "value!", "ref!", "num!", "name?", "null!")]
)
#: Among words these can mean something, as in a test result of "-" or a symptom that is "none".
MISSING_NUMBER = MISSING | {"-", "--", "–", "—", ".", "..", "none", "missing", "unknown", "nd"}

#: The sets that take one number, each with a pattern of its spellings.
RELATIONS = {
    "about": "about|around|approximately|~",
    "less than": "less than|under|below|<",
    "at most": "at most|<=|≤",
    "greater than": "greater than|more than|over|above|>",
    "at least": "at least|>=|≥",
}

_TERM = r"(?:(?:not|very|fairly|more or less) )*(?:low|medium|high)"
_VALUE = rf"(?:{_TERM}|[-+]?[\d.,]+(?:e[-+]?\d+)?)"
_RELATION = f"(?:{'|'.join(RELATIONS.values())})"
_FUZZY = re.compile(
    rf"unobtainable|{_TERM}(?: but {_TERM})?|{_RELATION} ?{_VALUE}"
    rf"|(?:between |from )?{_VALUE} (?:and|to) {_VALUE}"
)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_NUMBER


def is_fuzzy(cell: str) -> bool:
    """Whether a cell has the form of a term. `softcomp.fuzzy` gives it its meaning."""
    return bool(_FUZZY.fullmatch(" ".join(cell.lower().split())))
