"""Splits a rule file into lines, and a line into tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from handrail.errors import RuleSyntaxError
from handrail.rules.spelling import WORD, quote

_TOKEN = re.compile(
    rf"""(?P<WORD>{WORD})
    |(?P<NUMBER>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?+(?![\w.]))
    |(?P<GARBLED>[0-9][\w.]*)
    |(?P<QUOTED>"(?:[^"\\]|\\.)*+")
    |(?P<UNCLOSED>".*)
    |(?P<COMMENT>\#.*)
    |(?P<SYMBOL>\*\*|&&|\|\||<>|=[<>]|[<>=!]=|[^ \t\xa0])""",
    re.VERBOSE,
)


class Piece(NamedTuple):
    kind: str
    text: str
    column: int


def split_line(line: str) -> Iterator[Piece]:
    return (Piece(found.lastgroup or "", found[0], found.start() + 1) for found in _TOKEN.finditer(line))


def split_lines(text: str) -> list[str]:
    lines = text.replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


class Mistake(Exception):
    """Something wrong in a tree, which knows its lines but not its columns."""

    def __init__(self, problem: str, line: int, word: str | None = None, repeat: bool = False) -> None:
        self.problem, self.line, self.word, self.repeat = problem, line, word, repeat

    def located(self, lines: list[str]) -> RuleSyntaxError:
        """The error at the first place in the line where the word stands, or the last if it is a repeat."""
        pieces = list(split_line(lines[self.line - 1])) if 0 < self.line <= len(lines) else []
        spellings = () if self.word is None else (self.word, quote(self.word))
        found = [piece for piece in pieces if piece.text in spellings] or pieces[:1]
        column = found[-1 if self.repeat else 0].column if found else 1
        return RuleSyntaxError(self.problem, self.line, column)
