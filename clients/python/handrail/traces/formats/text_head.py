"""Works out from its first lines how a text table is laid out: separator, header and decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from handrail.errors import InvalidInput, TraceError
from handrail.traces.columns import tidy
from handrail.traces.formats import spelling as spelled
from handrail.traces.formats.orange import Declaration, declarations
from handrail.traces.limits import LIMITS, check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role, role_of

_SEPARATORS = ("\t", ";", "|", ",", " ")
_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}
_OPEN_VECTOR = re.compile(r"(?<![^,;|\s])\[[-+.\d\s,eEnaif]+\](?![^,;|\s])")
_MARKED_NUMBER = re.compile(r"[^.,:\[(]{0,30}[.,][\d.,eE+-]+")
_SAMPLE_CELLS = 300
# Not #N/A, #1 or #ff0000, which are values.
COMMENT = r"#($|[^A-Za-z0-9]|[A-Za-z][a-z]*([ :_=]|$))"


@dataclass(frozen=True)
class Record:
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return bool(self.cells) and re.match(COMMENT, self.cells[0]) is not None

    @property
    def is_content(self) -> bool:
        return any(self.cells) and not self.is_comment


@dataclass(frozen=True)
class Dialect:
    separator: str
    open_vectors: bool = False
    """Whether printed vectors lack the quotes that would keep each in one cell."""

    def regular(self, text: str) -> str:
        """The same lines, as plain CSV."""
        if self.open_vectors:
            text = _OPEN_VECTOR.sub(r'"\g<0>"', text)
        if self.separator == " " and any(gap in f"\n{text}\n" for gap in ("  ", "\t", " \n", "\n ")):
            text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
        return text

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        reader, last = csv.reader(lines, delimiter=self.separator), 0
        for cells in reader:
            yield Record(last + 1, last := reader.line_num, [spelled.bare(cell) for cell in cells])


@dataclass
class Head:
    dialect: Dialect
    names: list[str]
    """One for each cell of a data row."""
    skip: int
    """How many lines come before the data."""
    header: list[str] | None = None
    spelling: spelled.Spelling = field(default_factory=spelled.Spelling)
    declared: list[Declaration] | None = None
    notes: list[str] = field(default_factory=list)


def read_head(text: str, options: ReadOptions) -> Head:
    if options.decimal not in (None, ".", ","):
        raise InvalidInput(f"--decimal is {options.decimal!r}: give . or ,")
    csv.field_size_limit(max(csv.field_size_limit(), LIMITS["bytes in a line"]))
    dialect, everything = _find_dialect(text, options)
    records = [record for record in everything if record.is_content]
    if not records:
        raise TraceError("the trace is empty: the file holds no rows")
    width = _usual_width(records)
    check_limit("columns", width)
    full = [record for record in records if len(record.cells) == width][-50:]
    used = max(max(index for index, cell in enumerate(record.cells) if cell) for record in full) + 1
    start = _first_of_table(records, width, used)
    head = None if options.header is False else _orange_header(dialect, everything, records[start:])
    if head is None:
        comments = [
            each for each in everything if each.is_comment and each.last_line < records[start].first_line
        ]
        head = _find_header(dialect, comments, records[start:], (width, used), options.header)
    data = [record.cells for record in records if record.first_line > head.skip]
    marked = list(dict.fromkeys(cell for row in data for cell in row if _MARKED_NUMBER.fullmatch(cell)))
    head.spelling = spelled.find_spelling(marked[:_SAMPLE_CELLS], options.decimal)
    return head


def _find_dialect(text: str, options: ReadOptions) -> tuple[Dialect, list[Record]]:
    open_vectors = '"' not in text and _OPEN_VECTOR.search(text) is not None

    def split(separator: str) -> tuple[Dialect, list[Record]]:
        dialect = Dialect(separator, open_vectors)
        return dialect, list(dialect.records(f"{line}\n" for line in dialect.regular(text).split("\n")))

    if options.separator is not None:
        separator = _SEPARATOR_NAMES.get(options.separator, options.separator)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise InvalidInput(f"--separator is {options.separator!r}: give one character, tab or space")
        return split(separator)
    best, best_share = None, 0.0
    for separator in (each for each in _SEPARATORS if each in text):
        dialect, everything = split(separator)
        records = [record for record in everything if record.is_content]
        if not records or (width := _usual_width(records)) < 2:
            continue
        # Between two words, a space is more likely part of a label.
        if separator == " " and (best or (width < 3 and not any(map(_is_value, records[-1].cells)))):
            continue
        share = sum(len(record.cells) == width for record in records) / len(records)
        # An earlier separator is rarer inside cells, so a later one must fit clearly better.
        if share > best_share + 0.3 or best is None:
            best, best_share = (dialect, everything), share
    return best or split(",")


def _usual_width(records: list[Record]) -> int:
    """Of the later rows, which are data and not title; a header and one row tie, and the header wins."""
    later = records[len(records) // 3 :]
    return Counter(len(record.cells) for record in later).most_common(1)[0][0]


def _is_value(cell: str) -> bool:
    return spelled.is_number(cell) or bool(spelled.vector_width(cell) or spelled.TIME.fullmatch(cell[:60]))


def _first_of_table(records: list[Record], width: int, used: int) -> int:
    """Where the title ends. `used` counts the columns without those that trailing separators make."""
    start = next((i for i, record in enumerate(records) if not _is_title(record.cells, width, used)), 0)
    # A line one cell short is a header from R, unless a whole header follows it.
    while len(records[start].cells) < used and start + 2 < len(records):
        if any(map(_is_value, records[start + 1].cells)) or not any(map(_is_value, records[-1].cells)):
            break
        start += 1
    return start


def _orange_header(dialect: Dialect, everything: list[Record], records: list[Record]) -> Head | None:
    # Its third row, of flags, may be empty.
    for rows in (records[:3], everything[everything.index(records[0]) :][:3]):
        if found := declarations([record.cells for record in rows]):
            declared, has_three_rows = found
            skip = rows[2 if has_three_rows else 0].last_line
            return Head(dialect, [each.name for each in declared], skip, rows[0].cells, declared=declared)
    return None


def _find_header(
    dialect: Dialect,
    comments: list[Record],
    records: list[Record],
    widths: tuple[int, int],
    has_header: bool | None,
) -> Head:
    (width, used), first = widths, records[0]
    rest = [record.cells for record in records[1:51] if len(record.cells) == width]
    numeric = [sum(_is_value(row[index]) for row in rest) > len(rest) / 2 for index in range(width)]
    names = first.cells
    if len(names) == width - 1 and used == width:
        names = ["", *names]  # R leaves out the name of its column of row names.
    while len(names) > width and not names[-1]:
        names = names[:-1]
    names = names + [""] * (width - len(names))

    if has_header is None:
        has_header = _is_header(names[:width], rest, numeric)
    if not has_header:
        numbered = [f"column_{index + 1}" for index in range(width)]
        # NumPy's savetxt writes the header as a comment.
        for record in comments[-1:]:
            cells = [record.cells[0].lstrip("# "), *record.cells[1:]]
            cells = cells[1:] if dialect.separator == " " and not cells[0] else cells
            if len(cells) == width and all(not _is_value(cell) for cell in cells):
                return Head(dialect, list(map(tidy, cells)), first.first_line - 1, cells)
        return Head(dialect, numbered, first.first_line - 1)
    if len(names) > width:
        raise TraceError(
            f"line {first.first_line} names {len(names)} columns, but the rows below have {width}: "
            "check the file, or give --separator"
        )
    if rest and not all(names[1:used]) and len(first.cells) < used - 1:
        raise TraceError(
            f"line {first.first_line} names {len(first.cells)} columns, but the rows below have {width}: "
            "put quotes round cells that hold the separator, or give --separator"
        )
    names = [tidy(name) or (f"column_{index + 1}" if index else "") for index, name in enumerate(names)]
    head = Head(dialect, names, first.last_line, first.cells)
    if len(rest) > 2 and sum(numeric) > 1 and _is_units(records[1].cells, numeric):
        head.skip = records[1].last_line
        head.notes.append(f"line {head.skip} was skipped as a row of units")
    return head


def _is_title(cells: list[str], width: int, used: int) -> bool:
    filled = sum(map(bool, cells))
    if len(cells) >= width and (any(map(_is_value, cells[:1])) or not cells[0]):
        return False
    if filled > 1 and Role.ACTION in map(role_of, cells):
        return False
    return used > 1 and (filled <= max(used / 2, 1) or len(cells) < used - 1)


def _is_header(cells: list[str], rest: list[list[str]], numeric: list[bool]) -> bool:
    numbers = [cell for cell in cells if _is_value(cell)]
    # pandas names columns 0, 1, 2, ... A row of data seldom counts up, least of all above fractions.
    counts_up = len(numbers) > 1 and numbers == [str(index) for index in range(len(numbers))]
    if counts_up and any(re.search("[.,]", row[cells.index("0")]) for row in rest):
        return True
    words = [
        index
        for index, cell in enumerate(cells)
        if not _is_value(cell)
        and cell not in spelled.MISSING
        and cell.casefold() not in spelled.MISSING_NUMBER
    ]
    if not rest:
        return not numbers
    # A name seldom comes back as a value in its own column.
    data = [row for row in rest if row != cells]
    unique = [index for index in words if all(row[index] != cells[index] for row in data)]
    named = any(role_of(cells[index]) for index in unique)
    if any(numeric):
        over_numbers = sum(numeric[index] for index in words)
        return over_numbers > len(numbers) or named or (not numbers and len(words) == len(cells))
    return named or (len(cells) > 1 and len(unique) >= len(words) * 2 / 3)


def _is_units(cells: list[str], numeric: list[bool]) -> bool:
    above = [cell for cell, is_numeric in zip(cells, numeric, strict=False) if is_numeric]
    return not any(map(_is_value, above)) and any(cell not in spelled.MISSING for cell in above)
