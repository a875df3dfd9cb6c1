"""The largest trace that is read or accepted."""

from handrail.errors import LimitExceeded

LIMITS = {
    "rows": 500_000_000,
    "bytes": 16 * 2**30,  # Of a file once decompressed, and of the table.
    "columns": 20_000,
    "features": 4_096,
    "actions": 1_024,
    "categories in a feature": 4_096,
    "characters in a name": 200,
    "bytes in a line": 2**22,
    "bytes in a JSON record": 2**28,
    "bytes of description": 2**24,
    "levels of nesting": 16,
}


def check_limit(what: str, amount: int, remedy: str = "use a part of the data") -> None:
    if amount > LIMITS[what]:
        raise LimitExceeded(f"the trace has {amount:,} {what}, past the limit of {LIMITS[what]:,}: {remedy}")
