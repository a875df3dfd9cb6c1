"""The addresses of pages."""

from urllib.parse import quote, urlencode

from handrail.refs import is_id

_BY_KIND = {"trace": "traces", "run": "runs", "job": "runs", "policy": "lineage"}


def address(section: str, subject: str = "", **query: str | None) -> str:
    asked = urlencode({key: value for key, value in query.items() if value})
    return f"/{section}/{quote(subject, '/@')}".rstrip("/") + (asked and f"?{asked}")


def home_of(subject: str) -> str:
    """The page about a ref or an id."""
    return address(_BY_KIND[subject.partition("-")[0]] if is_id(subject) else "rules", subject)
