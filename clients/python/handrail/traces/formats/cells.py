"""Turns a column's cells of text, a batch at a time, into numbers, vectors or words."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from handrail.errors import TraceError
from handrail.traces.columns import Column, Source, Values, Words, distinct, is_whole, number_label, tidy
from handrail.traces.formats import spelling as spelled
from handrail.traces.formats.arrow_arrays import to_mask, to_numpy
from handrail.traces.formats.spelling import Spelling
from handrail.traces.limits import LIMITS, check_limit
from handrail.traces.options import ReadOptions
from handrail.traces.vocabulary import Role, is_named, listed, role_of

_MOST_WORDS = 1_000_000
_RLLIB_PACKED = "BCJNG"  # An LZ4 frame in base64.


class _Growing:
    """An array that grows in place, and takes no memory while it holds only its filler."""

    def __init__(self, filler: np.generic) -> None:
        self.filler, self.content = filler, bytearray()

    def put(self, start: int, values: NDArray[Any]) -> None:
        self.content += self.filler.tobytes() * (start - len(self.content) // self.filler.itemsize)
        self.content += np.ascontiguousarray(values, self.filler.dtype).data

    def take(self, length: int) -> NDArray[Any]:
        self.put(length, np.empty(0))
        content, self.content = self.content, bytearray()
        return np.frombuffer(content, self.filler.dtype)


class TextColumn:
    """Faults are kept until the values are asked for: they do not matter in a column that is left out."""

    def __init__(self, name: str, options: ReadOptions, spelling: Spelling, labelled: bool = False) -> None:
        self.name, self.spelling = name, spelling
        self.labelled = labelled or is_named(name, options.categorical)
        self.verbatim = is_named(name, [*options.categorical, *filter(None, [options.episode])])
        self.missing = {word.casefold() for word in options.missing}
        self.rows = self.width = 0
        self.unusable: str | None = "ignored" if is_named(name, options.ignore) else None
        self.seen_a_value = False
        self._numbers, self._codes = _Growing(np.float64(np.nan)), _Growing(np.int32(-1))
        self._words: dict[str, int] = {}
        self._all_numbers = True
        self._fault: tuple[int, str] | None = None

    def add(self, cells: pa.Array, start: int | None = None) -> None:
        start = self.rows if start is None else start
        self.rows = start + len(cells)
        if not self.seen_a_value:
            self._look_at(cells)
        if self.unusable or self._fault or not self.seen_a_value:
            return
        if self.width and (cells := self._elements(cells, start)) is None:
            return
        self._parse(cells, start * max(self.width, 1))

    def add_to(self, source: Source, role: Role | None = None) -> None:
        if self.unusable:
            source.left_out[self.name or "(unnamed)"] = self.unusable
        else:
            source.columns.append(Column(self.name, lambda: self.values(source), self.width, role))

    def _look_at(self, cells: pa.Array) -> None:
        first = cells.filter(pc.match_substring_regex(cells, r"\S")).slice(0, 50).to_pylist()
        sample = [text for cell in first if (text := spelled.bare(cell)) not in spelled.MISSING]
        self.seen_a_value = bool(first)
        if not sample or self.labelled or self.verbatim or self.unusable:
            return
        is_state = role_of(self.name) in (Role.OBSERVATION, Role.NEXT) and not any(
            map(spelled.is_number, sample)
        )
        widths = sorted(spelled.vector_width(cell, bracketed=not is_state) for cell in sample[:9])
        self.width = widths[(len(widths) - 1) // 2] if len(widths) > 2 else widths[-1]
        if self.width > LIMITS["features"]:
            self.unusable = f"{self.width:,} numbers a row"
        elif sum(cell.startswith("{") for cell in sample) > len(sample) / 2:
            self.unusable = "printed dictionary"
        elif sample[0].startswith(_RLLIB_PACKED):
            self.unusable = "pickled by RLlib: write it with output_compress_columns=[]"
        elif sum(bool(spelled.TIME.fullmatch(cell[:60])) for cell in sample) > len(sample) / 2:
            self.unusable = None if role_of(self.name) is Role.EPISODE else Role.TIME.value
        if self.width:
            self.spelling = Spelling()

    def _elements(self, cells: pa.Array, start: int) -> pa.Array | None:
        text = pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, spelled.VECTOR_PUNCTUATION, " "))
        text = pc.replace_substring_regex(
            text, r"^(?i:|nan?|n/a|none|null|\?)$", " ".join(["nan"] * self.width)
        )
        lists = pc.utf8_split_whitespace(text)
        wrong = to_numpy(pc.list_value_length(lists)) != self.width
        if wrong.any():
            row = int(np.argmax(wrong))
            self._fault = start + row, f"has {cells[row].as_py()[:60]!r}, not {self.width} numbers"
            return None
        elements = lists.flatten()
        if pc.any(pc.match_substring_regex(text, "[uUsS][eE]")).as_py():
            elements = pc.replace_substring_regex(elements, "^(?i:true)$", "1")
            elements = pc.replace_substring_regex(elements, "^(?i:false)$", "0")
        return elements

    def _parse(self, cells: pa.Array, start: int) -> None:
        if self.labelled:
            return self._parse_distinct(cells, start, np.arange(len(cells)), np.full(len(cells), np.nan))
        text = pc.ascii_trim_whitespace(cells)
        if self.spelling.decimal == ",":
            # Cells with a point are made unreadable here: the point may group thousands.
            text = pc.replace_substring(pc.replace_substring(text, ".", "!"), ",", ".")
        if self._all_numbers:
            try:
                return self._numbers.put(start, to_numpy(text.cast(pa.float64())))
            except pa.ArrowInvalid:
                self._all_numbers = False
        plain = pc.match_substring_regex(text, f"^{spelled.PLAIN_NUMBER}$")
        numbers = np.full(len(cells), np.nan)
        numbers[mask := to_mask(plain)] = to_numpy(text.filter(plain).cast(pa.float64()))
        self._all_numbers = bool(mask.all())
        rest = cells.filter(pc.invert(plain))
        return self._parse_distinct(rest, start, np.flatnonzero(~mask & ~to_mask(cells.is_null())), numbers)

    def _parse_distinct(self, cells: pa.Array, start: int, rows: NDArray[Any], numbers: NDArray[Any]) -> None:
        """Whatever is not a plain number is looked at once for each distinct spelling."""
        encoded = cells.dictionary_encode(null_encoding="encode")
        meanings = [self._meaning(cell or "") for cell in encoded.dictionary.to_pylist()]
        indexes = to_numpy(encoded.indices)
        numbers[rows] = np.array([number for number, _ in meanings])[indexes]
        if not np.isnan(numbers).all():
            self._numbers.put(start, numbers)
        if any(code >= 0 for _, code in meanings):
            codes = np.full(len(numbers), -1, np.int32)
            codes[rows] = np.array([code for _, code in meanings])[indexes]
            self._codes.put(start, codes)
        if len(self._words) > _MOST_WORDS and not (self.verbatim or role_of(self.name) is Role.EPISODE):
            self.unusable = "free text"

    def _meaning(self, cell: str) -> tuple[float, int]:
        cell = spelled.bare(tidy(cell))
        if cell in spelled.MISSING or cell.casefold() in self.missing:
            return np.nan, -1
        if not self.labelled and (number := self.spelling.number(cell)) is not None:
            return number, -1
        return np.nan, self._words.setdefault(cell, len(self._words))

    def values(self, source: Source) -> Values:
        rows, locate = source.rows, source.locate
        if self._fault:
            raise TraceError(f"{locate(self._fault[0])}: {self.name!r} {self._fault[1]}")
        size = rows * max(self.width, 1)
        check_limit("bytes", size * 8)
        words = list(self._words)
        if words and not self._numbers.content and not self.width:
            return self._as_words(source, self._codes.take(size), words)
        numbers = self._numbers.take(size)
        stray = [code for code, word in enumerate(words) if word.casefold() not in spelled.MISSING_NUMBER]
        codes = self._codes.take(size if stray else 0)
        if not stray:
            return numbers.reshape(rows, self.width) if self.width else numbers
        worded = np.isin(codes, stray)
        values, number_codes = distinct(numbers)
        few = (
            is_whole(values)
            and len(values) <= len(stray)
            and worded.sum() > np.count_nonzero(number_codes >= 0)
        )
        if not self.width and (few or (role_of(self.name) is Role.EPISODE and len(stray) >= len(values))):
            codes = np.where(number_codes >= 0, number_codes + len(words), codes)
            return self._as_words(source, codes, [*words, *map(number_label, values)])
        place = int(np.argmax(worded))
        word = words[codes[place]][:60]
        remedy = f"correct it, or say --missing {word!r} (or --categorical, if the column holds labels)"
        if word == "...":
            remedy = "print whole vectors"
        elif spelled.is_number(word):
            remedy = "correct it, or say --decimal"
        row = place // max(self.width, 1)
        raise TraceError(f"{locate(row)}: {self.name!r} holds numbers but has {word!r}: {remedy}")

    def _as_words(self, source: Source, codes: NDArray[Any], words: list[str]) -> Words:
        if self.verbatim or role_of(self.name) is Role.EPISODE:
            return Words.of(codes, words)
        measured = [word for word in words if spelled.WITH_UNIT.fullmatch(word) and not word.isalnum()]
        if (
            len(measured) > max(len(words) * 0.9, 2)
            and not self.labelled
            and role_of(self.name) is not Role.ACTION
        ):
            raise TraceError(
                f"{self.name!r} holds numbers with units, such as {measured[0]!r}: remove the units, "
                f"or say --categorical {self.name!r} if they are labels"
            )
        counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:]
        commonest = {
            spelled.folded(words[code]): words[code] for code in np.argsort(-counts, kind="stable")[::-1]
        }
        usual = [commonest[spelled.folded(word)] for word in words]
        if merged := [
            f"{word} as {label}" for word, label in zip(words, usual, strict=True) if word != label
        ]:
            source.notes.append(f"{self.name}: read {listed(merged, 5)}; --categorical keeps them apart")
        return Words.of(codes, usual)
