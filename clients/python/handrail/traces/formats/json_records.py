"""JSON Lines with a step or an episode on each line, and the same records in one JSON document."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from handrail.errors import LimitExceeded, TraceError
from handrail.traces.columns import Source, tidy
from handrail.traces.files import text_blocks
from handrail.traces.formats.arrow_arrays import from_texts
from handrail.traces.formats.cells import TextColumn
from handrail.traces.formats.spelling import Spelling
from handrail.traces.limits import check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role, is_named, role_of

Record = dict[str, Any]

_BATCH = 20_000
_BETWEEN = re.compile(r"(?:[\s,\ufeff]+|(?:#|//|```).*)*")
# Numbers stay as they were written, and become cells like those of any other text file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json(path: Path, options: ReadOptions) -> Source:
    columns: dict[str, TextColumn] = {}
    steps, rows, starts = _steps(path, options), 0, []
    while batch := list(islice(steps, _BATCH)):
        for name in dict.fromkeys(name for _, _, step in batch for name in step):
            if name not in columns:
                check_limit("columns", len(columns) + 1)
                columns[name] = TextColumn(tidy(name), options, Spelling())
            columns[name].add(from_texts([_cell(step.get(name)) for _, _, step in batch]), rows)
        starts += [rows + index for index, (_, is_first, _) in enumerate(batch) if is_first]
        check_limit("rows", rows := rows + len(batch))

    source = Source([], rows)
    source.locate = lambda row: f"row {row + 1} (line {next(islice(_steps(path, options), row, None))[0]})"
    if len(starts) > 1:
        source.starts = np.zeros(rows, bool)
        source.starts[starts] = True
    for column in columns.values():
        column.add_to(source)
    return source


def _steps(path: Path, options: ReadOptions) -> Iterator[tuple[int, bool, Record]]:
    """Each step's line, whether it begins an episode's record, and its values."""
    for line, document in _documents(path, options.encoding):
        for is_first, step in _unfolded(document, options, line, 1):
            yield line, is_first, step


def _documents(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    """Every JSON value in the file, with its line. One may span many lines, and so many blocks."""
    blocks, line = text_blocks(path, encoding, is_json=True), 1
    for text in blocks:
        position = 0
        while gap := _BETWEEN.match(text, position):
            line, position = line + gap[0].count("\n"), gap.end()
            if position == len(text):
                break
            try:
                document, end = _DECODER.raw_decode(text, position)
            except RecursionError:
                raise LimitExceeded(f"line {line} is nested too deeply: flatten the records") from None
            except json.JSONDecodeError as error:
                # Doubling what is held keeps the parsing of one long document linear.
                more = "".join(islice(blocks, 1 + len(text) // 2**21)) if error.pos >= len(text) else ""
                if not more:
                    where = line + text.count("\n", position, min(error.pos, len(text.rstrip())))
                    raise TraceError(
                        f"line {where} is not valid JSON ({error.msg}): correct or remove it"
                    ) from error
                check_limit("bytes in a JSON record", len(text) - position, "write one step a line")
                text, position = text[position:] + more, 0
                continue
            yield line, document
            line, position = line + text.count("\n", position, end), end


def _unfolded(value: Any, options: ReadOptions, line: int, depth: int) -> Iterator[tuple[bool, Record]]:
    check_limit("levels of nesting", depth, "flatten the records")
    if isinstance(value, list):
        for index, item in enumerate(value):
            for place, (is_first, step) in enumerate(_unfolded(item, options, line, depth + 1)):
                yield is_first or index == place == 0, step
        return
    if not isinstance(value, dict):
        raise TraceError(
            f'line {line} holds {value!r:.40}, not a record such as {{"obs": [0.1], "action": 1}}'
        )
    if (frame := _data_frame(value)) is not None:
        yield from _unfolded(frame, options, line, depth + 1)
        return
    record = _flattened(value, "", depth)
    lists = {name: each for name, each in record.items() if type(each) is list}
    action = (
        next((n for n in record if role_of(n) is Role.ACTION or n == options.action), None) if lists else None
    )
    nested = [name for name, each in lists.items() if each and isinstance(each[0], dict | list)]
    if action is None and len(nested) == 1 and _holds_records(lists[nested[0]]):
        yield from _unfolded(lists[nested[0]], options, line, depth + 1)
    elif action in lists and _is_episode(lists, len(lists[action])):
        count = len(lists[action])
        stepwise = {name: each for name, each in lists.items() if len(each) in (count, count + 1)}
        for name in lists.keys() - stepwise.keys():
            if role_of(name) is Role.OBSERVATION and not is_named(name, options.ignore):
                raise TraceError(
                    f"line {line} has {len(lists[name]):,} rows of {name!r} but {count:,} actions"
                )
        # An id holds for the whole episode. So might `terminal`, which is therefore not a step's flag.
        shared = {
            n: each
            for n, each in record.items()
            if n not in lists and role_of(n) in (None, Role.EPISODE, Role.OBSERVATION)
        }
        for index in range(max(map(len, stepwise.values()))):
            step = {name: each[index] for name, each in stepwise.items() if index < len(each)}
            yield index == 0, shared | _flattened(step, "", depth)
    else:
        yield False, record


def _data_frame(value: Record) -> list[Record] | None:
    """The rows of a whole frame from pandas, written split or by columns."""
    if (
        isinstance(value.get("columns"), list)
        and isinstance(value.get("data"), list)
        and all(isinstance(row, list) for row in value["data"])
    ):
        return [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
    first = next(iter(value.values()), None)
    if not isinstance(first, dict) or not first or not all(row.isdecimal() for row in first):
        return None
    if not all(isinstance(column, dict) and column.keys() == first.keys() for column in value.values()):
        return None
    return [{name: column[row] for name, column in value.items()} for row in first]


def _holds_records(value: Any) -> bool:
    while isinstance(value, list) and value:
        value = value[0]
    return isinstance(value, dict)


def _is_episode(lists: Record, count: int) -> bool:
    """Whether a list of actions is a sequence of steps, not one step's vector."""
    for name, each in lists.items():
        role = role_of(name)
        if role is Role.OBSERVATION and each and isinstance(each[0], list | dict):
            return True
        if role in (Role.REWARD, Role.DONE, Role.TERMINATED) and len(each) == count:
            return True
    return count > 16 and sum(len(each) in (count, count + 1) for each in lists.values()) > 1


def _flattened(record: Record, prefix: str, depth: int) -> Record:
    if not prefix and dict not in map(type, record.values()):
        return record
    check_limit("levels of nesting", depth, "flatten the records")
    flat: Record = {}
    for name, value in record.items():
        flat |= (
            _flattened(value, f"{prefix}{name}.", depth + 1)
            if type(value) is dict
            else {prefix + name: value}
        )
    return flat


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "{}" if _holds_records(value) else str(value).replace("'", "")
    return "" if value is None else str(value).lower()
