"""Combining two people's edits of one text."""

from difflib import SequenceMatcher

Edit = tuple[int, int, tuple[str, ...]]


def _edits(base: list[str], text: str) -> set[Edit]:
    lines = text.splitlines()
    changes = SequenceMatcher(None, base, lines, autojunk=False).get_opcodes()
    return {
        (start, stop, tuple(lines[first:last])) for tag, start, stop, first, last in changes if tag != "equal"
    }


def merged(base: str, mine: str, theirs: str) -> str | None:
    """None where both changed the same line, or added lines at the same place."""
    lines, result, done, last = base.splitlines(), list[str](), 0, None
    for start, stop, replacement in sorted(_edits(lines, mine) | _edits(lines, theirs)):
        if start < done or (start, stop) == last:
            return None
        result += [*lines[done:start], *replacement]
        done, last = stop, (start, stop)
    return "".join(f"{line}\n" for line in (*result, *lines[done:]))
