"""Handrail's SDK: rules, traces, policies, and the client of its services."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from handrail.errors import HandrailError

if TYPE_CHECKING:
    from handrail.client import Client
    from handrail.policies import Policy
    from handrail.rules.ruleset import RuleSet
    from handrail.simulators.checker import check_simulator
    from handrail.simulators.kit import serve_simulator
    from handrail.teachers import load_teacher
    from handrail.traces.reading import read_trace
    from handrail.traces.table import Trace
    from handrail.wrappers import ExtraAction

__version__ = "0.1.0"
__all__ = [
    "Client",
    "ExtraAction",
    "HandrailError",
    "Policy",
    "RuleSet",
    "Trace",
    "check_simulator",
    "load_teacher",
    "read_trace",
    "serve_simulator",
]

# Imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "Client": "handrail.client",
    "ExtraAction": "handrail.wrappers",
    "Policy": "handrail.policies",
    "RuleSet": "handrail.rules.ruleset",
    "Trace": "handrail.traces.table",
    "check_simulator": "handrail.simulators.checker",
    "load_teacher": "handrail.teachers",
    "read_trace": "handrail.traces.reading",
    "serve_simulator": "handrail.simulators.kit",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'handrail' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
