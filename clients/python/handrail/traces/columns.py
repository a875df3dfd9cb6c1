"""Named columns: what every format gives, before anything decides what they mean."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.traces.vocabulary import Role, natural_order


@dataclass(frozen=True, eq=False)
class Words:
    """A column of text, as indexes into its distinct values. -1 is missing."""

    codes: NDArray[np.int32]
    labels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    @classmethod
    def of(cls, codes: NDArray[Any], texts: Sequence[str | None]) -> Words:
        """Sort `texts`, merging equal ones. None is missing."""
        labels = sorted({text for text in texts if text is not None}, key=lambda t: (natural_order(t), t))
        places: dict[str | None, int] = {label: place for place, label in enumerate(labels)}
        return cls(np.array([*(places.get(text, -1) for text in texts), -1], np.int32)[codes], tuple(labels))

    def as_numbers(self, numbers: Sequence[float]) -> NDArray[np.float64]:
        """Each row's number, given one for each label."""
        return np.array([*numbers, np.nan])[self.codes]


Values = NDArray[Any] | Words


@dataclass(eq=False)
class Column:
    """Values are loaded on first use, so a column that is left out costs nothing and cannot fail."""

    name: str
    load: Callable[[], Values]
    width: int = 0
    """How many numbers a row holds; 0 for a plain column, whose values have one dimension."""
    role: Role | None = None
    """Set where the file itself declares it."""

    @classmethod
    def holding(cls, name: str, values: Values, role: Role | None = None) -> Column:
        width = values.shape[1] if isinstance(values, np.ndarray) and values.ndim == 2 else 0
        return cls(name, lambda: values, width, role)

    @cached_property
    def values(self) -> Values:
        return self.load()

    def element(self, index: int = 0) -> Values:
        values = self.values
        return values[:, index] if isinstance(values, np.ndarray) and values.ndim == 2 else values

    def release(self) -> None:
        """Free the values for good."""
        self.__dict__.pop("values", None)
        self.load = lambda: np.empty(0)


@dataclass
class Source:
    """One file's columns, which all have `rows` rows. A row with no action is not a step."""

    columns: list[Column]
    rows: int
    left_out: dict[str, str] = field(default_factory=dict)
    """What the file holds that cannot be a column, with the reason."""
    notes: list[str] = field(default_factory=list)
    starts: NDArray[np.bool_] | None = None
    """The first row of each episode, where the file's layout shows it."""
    named: bool = True
    """False where the file has no names, and the columns are column_1, column_2, ..."""
    all_steps: bool = False
    """True where the caller vouches for every row, so that none may be dropped."""
    feature_names: Sequence[str] = ()
    action_names: Sequence[str] = ()
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"


def tidy(text: str) -> str:
    """Text as it looks: on one line, with single spaces and nothing invisible."""
    without_colours = re.sub(r"\x1b\[[0-9;]*m", "", text)
    text = " ".join(unicodedata.normalize("NFC", without_colours).split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text)).strip()


def number_label(number: Any) -> str:
    """1.0 is "1"; other numbers get the shortest decimal that their type tells apart."""
    return str(int(number)) if float(number).is_integer() else str(number)


def distinct(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The finite values in order, and each row's index into them, or -1."""
    step = 2**18
    blocks = [numbers[start : start + step] for start in range(0, len(numbers), step)]
    values = np.unique(np.concatenate([np.unique(block) for block in blocks]))
    values = values[np.isfinite(values)]
    codes = np.empty(len(numbers), np.int32)
    for index, block in enumerate(blocks):
        codes[index * step :][:step] = np.where(np.isfinite(block), np.searchsorted(values, block), -1)
    return values, codes


def as_words(values: Values) -> Words:
    if isinstance(values, Words):
        return values
    numbers, codes = distinct(values)
    return Words(codes, tuple(map(number_label, numbers)))


def is_whole(numbers: NDArray[Any]) -> bool:
    return numbers.dtype.kind != "f" or not (numbers > np.floor(numbers)).any()
