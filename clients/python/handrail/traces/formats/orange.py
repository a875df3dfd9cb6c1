"""The headers of Orange's .tab files, which declare each column's type and use."""

import re
from dataclasses import dataclass

from handrail.traces.columns import tidy

_CONTINUOUS, _TEXT, _TIME = ("", "c", "continuous"), ("s", "string", "text", "basket"), ("t", "time")
_FLAG = re.compile(r"c|class|m|meta|i|ignore|w|weight|.+=.*")
_PREFIXED = re.compile(r"(?=\w)([cmi]?)([CDTS]?)([cmi]?)#(.+)")


@dataclass(frozen=True)
class Declaration:
    name: str
    labelled: bool
    is_class: bool
    left_out: str | None


def declarations(rows: list[list[str]]) -> tuple[list[Declaration], bool] | None:
    """What the first rows declare, and whether that takes three rows. None if this is not Orange's header."""
    if len(rows) == 3 and len(rows[0]) > 1 and all(len(row) <= len(rows[0]) for row in rows):
        names, kinds, flags = (row + [""] * (len(rows[0]) - len(row)) for row in rows)
        named = [kind for kind in kinds if kind in (*_CONTINUOUS, *_TEXT, *_TIME, "d", "discrete")]
        # A discrete column may list its values in place of a type.
        typed = any(kinds) and len(named) + sum(" " in kind for kind in kinds if kind not in named) == len(
            kinds
        )
        flagged = all(
            _FLAG.fullmatch(flag) for cell in flags for flag in re.split(r"(?<!\\) +", cell) if flag
        )
        if typed and flagged and (any(named) or "class" in flags):
            return [_declared(*each) for each in zip(names, kinds, flags, strict=True)], True
    prefixed = [_PREFIXED.fullmatch(cell) for cell in rows[0]]
    if not any(prefixed):
        return None
    return [
        _declared(found[4], found[2].lower(), found[1] or found[3]) if found else _declared(cell, "", "")
        for cell, found in zip(rows[0], prefixed, strict=True)
    ], False


def _declared(name: str, kind: str, flags: str) -> Declaration:
    uses = {flag[0] for flag in flags.split() if "=" not in flag}
    reasons = {
        "timestamp": kind in _TIME,
        "free text": kind in _TEXT,
        "marked as meta": "m" in uses,
        "marked as ignored": "i" in uses,
        "row weight": "w" in uses,
    }
    left_out = next((reason for reason, holds in reasons.items() if holds), None)
    return Declaration(tidy(name), kind not in (*_CONTINUOUS, *_TEXT, *_TIME), "c" in uses, left_out)
