"""Traces: what an agent saw and did, one row a step."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from handrail.traces.options import ReadOptions

if TYPE_CHECKING:
    from handrail.traces.reading import read_trace
    from handrail.traces.table import Trace

__all__ = ["ReadOptions", "Trace", "read_trace"]

# Imported on first use: commands declare the options without loading NumPy.
_HOMES = {"Trace": "table", "read_trace": "reading"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
