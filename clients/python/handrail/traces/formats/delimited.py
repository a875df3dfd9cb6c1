"""CSV, TSV and their relatives, read a block of lines at a time."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from handrail.errors import TraceError
from handrail.traces.columns import Source
from handrail.traces.files import text_blocks
from handrail.traces.formats.cells import TextColumn
from handrail.traces.formats.text_head import COMMENT, Head, Record, read_head
from handrail.traces.limits import check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role, is_named

_HEAD_LINES = 400


def read_delimited(path: Path, options: ReadOptions) -> Source:
    blocks = text_blocks(path, options.encoding)
    first = next(blocks, "")
    try:
        head = read_head("".join(islice(io.StringIO(first), _HEAD_LINES)), options)
    except csv.Error as error:
        raise TraceError(f"this is not a table: {error}") from error
    columns = [
        TextColumn(name, options, head.spelling, bool(head.declared and head.declared[index].labelled))
        for index, name in enumerate(head.names)
    ]
    for column, declared in zip(columns, head.declared or (), strict=False):
        if not is_named(column.name, [*options.features, options.episode or "", options.action or ""]):
            column.unusable = column.unusable or declared.left_out

    rows, line = 0, head.skip + 1
    for block in chain(["".join(islice(io.StringIO(first), head.skip, None))], blocks):
        cells = _cells(head.dialect.regular(block), head, line)
        for column, each in zip(columns, cells, strict=False):
            column.add(each)
        rows += len(cells[0]) if cells else 0
        check_limit("rows", rows)
        line += block.count("\n")

    source = Source([], rows, notes=head.notes, named=head.header is not None)
    source.locate = lambda row: f"row {row + 1} (line {_line_of(row, path, head, options.encoding)})"
    for index, column in enumerate(columns):
        # A separator at the end of every line adds a column with no name and no values.
        if column.seen_a_value or column.name != f"column_{index + 1}":
            column.add_to(source, Role.ACTION if head.declared and head.declared[index].is_class else None)
    return source


def _cells(text: str, head: Head, first_line: int) -> list[pa.Array]:
    """A block's columns of text, without comments, empty rows or repeats of the header."""
    if not text.strip():
        return []
    misfits: list[arrow_csv.InvalidRow] = []

    def skip(row: arrow_csv.InvalidRow) -> str:
        if not _is_filler(next(head.dialect.records([row.text])).cells, head):
            misfits.append(row)
        return "error" if misfits else "skip"

    content, names = text.encode(), [str(index) for index in range(len(head.names))]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            arrow_csv.ParseOptions(
                delimiter=head.dialect.separator, newlines_in_values=True, invalid_row_handler=skip
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not misfits:
            raise TraceError(f"the rows from line {first_line} on cannot be read: {error}") from error
        row = misfits[0]
        line = first_line + text.count("\n", 0, max(f"\n{text}\n".find(f"\n{row.text.rstrip()}\n"), 0))
        raise TraceError(
            f"line {line} has {row.actual_columns} cells where the table has {row.expected_columns} "
            f"({row.text[:60]!r}): correct or remove it"
        ) from error
    if not table.num_rows:
        return []
    cells = [pa.concat_arrays(column.chunks) for column in table.columns]
    fillers = [pc.match_substring_regex(cells[0], f"^ *{COMMENT}")] if "#" in text else []
    for expected in ([""] * len(cells), head.header):
        if expected and (same := _rows_equal_to(cells, expected)) is not None:
            fillers.append(same)
    while len(fillers) > 1:
        fillers.append(pc.or_(fillers.pop(), fillers.pop()))
    return [each.filter(pc.invert(fillers[0])) for each in cells] if fillers else cells


def _rows_equal_to(cells: list[pa.Array], expected: list[str]) -> pa.Array | None:
    """None where there is no such row, which one column usually shows."""
    same = None
    for column, text in zip(cells, expected, strict=False):
        pattern = text.replace("\\", "\\\\").replace("%", r"\%").replace("_", r"\_")
        matches = pc.match_like(pc.utf8_trim(column, " \t\ufeff\u00a0"), pattern)
        same = matches if same is None else pc.and_(same, matches)
        if not pc.any(same).as_py():
            return None
    return same


def _is_filler(cells: list[str], head: Head) -> bool:
    return not Record(0, 0, cells).is_content or cells == head.header


def _line_of(row: int, path: Path, head: Head, encoding: str) -> int:
    """Found by reading again, which only a message pays for."""

    def lines() -> Iterator[str]:
        for block in text_blocks(path, encoding):
            yield from io.StringIO(head.dialect.regular(block))

    data = (
        record
        for record in head.dialect.records(lines())
        if record.first_line > head.skip and not _is_filler(record.cells, head)
    )
    return next((record.first_line for record in islice(data, row, None)), 0)
