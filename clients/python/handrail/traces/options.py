"""What a user can say about a file when the readers cannot tell, or tell wrongly."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ReadOptions:
    """Columns are named as in the file, in any letter case. Lists of columns may hold `*` patterns."""

    actions_file: str | Path | None = None
    """A second file, with the action of each row."""
    action: str | None = None
    features: Sequence[str] = ()
    """Exactly these columns, in this order, whatever they look like."""
    episode: str | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    """Columns whose values are labels, even where they look like numbers."""
    missing: Sequence[str] = ()
    """More words or numbers that stand for a missing value."""
    action_bins: int | Sequence[float] | None = None
    """Cuts a continuous action into this many bins of equal width, or at these edges."""
    action_names: Sequence[str] = ()
    """Names for the bins, lowest first, or for the integer actions 0, 1, ..."""
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
