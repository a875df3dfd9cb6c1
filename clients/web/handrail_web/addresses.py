"""The addresses of pages."""

from urllib.parse import quote, urlencode

from handrail.refs import is_id

_BY_KIND = {"trace": "traces", "run": "runs", "job": "runs"}


def address(section: str, subject: str = "", **query: str | None) -> str:
    asked = urlencode({key: value for key, value in query.items() if value})
    return f"/{section}/{quote(subject, '/@')}".rstrip("/") + (asked and f"?{asked}")


def home_of(subject: str) -> str:
    """The page about a ref or an id. What has no page of its own, such as a policy, has its lineage."""
    return address(_BY_KIND.get(subject.partition("-")[0], "lineage") if is_id(subject) else "rules", subject)
