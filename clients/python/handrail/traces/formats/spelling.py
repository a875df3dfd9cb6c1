"""How numbers, missing values, vectors and times are spelled in a cell of text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from handrail.errors import TraceError

# Missing in any column.
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", r"\N"})
# Missing among numbers, in any letter case. Among words they are words: `none` is a common action.
MISSING_NUMBER = frozenset(
    {"none", "na", "n/a", "n.a.", "nan", "-nan", "null", "nil", "-", "--", "\u2013", "\u2014", "."}
)

# These two patterns are also run by Arrow, so they keep to the syntax that RE2 has.
PLAIN_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
VECTOR_PUNCTUATION = r"(dtype|device|grad_fn|requires_grad)=[^,)]*|[A-Za-z_][\w.]*\(|\{\}|[\[\](),;]"

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T_,].*)?|.*\d:\d\d(:\d\d.*| ?[ap]m)|\d\d?:\d\d([.,]\d+)?|\d{8}T\d{4}.*"
    rf"|(\w+,? )?(\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}).*",
    re.IGNORECASE,
)
WITH_UNIT = re.compile(r"[-+(]?[$€£]? ?[-+]?\d[\d.,]*\)? ?[%°$€£A-Za-zµ/²³]{0,8}")

# The minus sign, and the full-width forms of ASCII.
_TYPOGRAPHIC = {0x2212: ord("-")} | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
# Not (0.5), which is a negative number to an accountant, nor Zone(1).
_BRACKETED = re.compile(r"(\[|\([^,]*,|((np|numpy)\.\w+|[Aa]rray|tensor)\().*[\])]", re.DOTALL)
_OTHER = {".": ",", ",": "."}


@dataclass(frozen=True)
class Spelling:
    decimal: str = "."
    grouped: bool = False
    """Whether the decimal mark is certain, so that the other mark can be read as grouping thousands."""

    def number(self, cell: str) -> float | None:
        cell = cell.translate(_TYPOGRAPHIC)
        if vector_width(cell) == 1:
            cell = re.sub(VECTOR_PUNCTUATION, "", cell).strip()
        marks = " '\u2019" + (_OTHER[self.decimal] if self.grouped else "")
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+([{self.decimal}]\d*)?", cell):
            cell = re.sub(f"[{marks}]", "", cell)
        if self.decimal == "," and "." not in cell:
            cell = cell.replace(",", ".")
        return float(cell) if re.fullmatch(rf"{PLAIN_NUMBER}|[-+]?(?i:inf|infinity)", cell) else None


def bare(cell: str) -> str:
    """Without the quotes that follow a space, or that make a spreadsheet keep a cell as text."""
    quoted = re.fullmatch(r"""=?"(.*)"|'([-+.,\d]+(?:[eE][-+]?\d+)?)'?""", cell := cell.strip())
    return (quoted[1] or quoted[2] or "") if quoted else cell


def folded(word: str) -> str:
    """The same for Left, LEFT and `left.`. Single letters are codes, in which case counts."""
    return word.translate(_TYPOGRAPHIC).casefold().removesuffix(".") if len(word) > 1 else word


def is_number(cell: str) -> bool:
    return any(Spelling(mark, grouped=True).number(cell) is not None for mark in _OTHER)


def vector_width(cell: str, bracketed: bool = True) -> int:
    """How many numbers a printed list, tuple, array or tensor holds; 0 for any other cell."""
    if bracketed and not _BRACKETED.fullmatch(cell):
        return 0
    items = re.sub(VECTOR_PUNCTUATION, " ", cell).split()
    known = rf"{PLAIN_NUMBER}|-?(?i:nan|inf|infinity|true|false|none|null)|\.\.\."
    return len(items) if all(re.fullmatch(known, item) for item in items) else 0


def find_spelling(cells: Iterable[str], decimal: str | None) -> Spelling:
    """Tell the decimal mark from cells that hold a point or a comma. 1,234 alone could be either."""
    if decimal is not None:
        return Spelling(decimal, grouped=True)
    votes, unsure = {".": 0, ",": 0}, None
    for cell in cells:
        readable = [
            mark
            for mark in votes
            if Spelling(mark, grouped=True).number(cell) is not None
            and not (mark == "," and "," not in cell and Spelling().number(cell) is not None)
        ]
        if len(readable) == 1 and not re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}", cell):
            votes[readable[0]] += 1
        elif len(readable) == 2:
            unsure = cell
    if any(votes.values()):
        return Spelling(max(votes, key=votes.__getitem__), grouped=not all(votes.values()))
    if unsure:
        raise TraceError(f"{unsure!r} may have a decimal comma or group thousands: say which with --decimal")
    return Spelling()
