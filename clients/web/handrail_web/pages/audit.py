"""The audit log."""

from collections import deque

from handrail.client import Client
from handrail.rpc.records import Record
from handrail_web.addresses import home_of
from handrail_web.forms import form
from handrail_web.frame import Asked, page
from handrail_web.listing import NEWEST, Listing
from handrail_web.parts import Cell, Link, Long, link_button, notice, title
from handrail_web.sessions import Visitor
from handrail_web.wording import settings_text, when


def _subject(entry: Record) -> Cell:
    has_page = entry.action.partition(".")[0] in ("rules", "job", "trace", "policy", "predict")
    return Link(entry.subject, home_of(entry.subject)) if has_page else entry.subject


@page("/audit", "Audit log")
async def audit(visitor: Visitor, asked: Asked) -> None:
    subject = asked.get("subject")

    def newest(client: Client) -> deque[Record]:
        if subject:
            return deque(client.audit.entries([subject]), NEWEST)
        return deque(client.audit.entries(after=max(0, client.audit.head().sequence - NEWEST)), NEWEST)

    async def verify() -> None:
        intact.text = ""
        head = await visitor.ask(lambda client: client.audit.verify())
        intact.text = (
            f"All {head.sequence:,} entries are intact. Keep this head, to show a later rewrite: {head}"
        )

    entries = await visitor.ask(newest)
    with title(f"Audit log of {subject}" if subject else "Audit log"):
        if subject:
            link_button("The whole log", "/audit")
        with form("Verify the log", verify, primary=False):
            pass
    intact = notice(tone="good")
    rows = [
        (
            f"{each.sequence:,}",
            when(each.at),
            each.person,
            each.action,
            _subject(each),
            Long(settings_text(each.details)),
        )
        for each in reversed(entries)
    ]
    Listing(
        ("No.", "When", "Who", "Action", "Subject", "Details"),
        rows,
        "There are no entries that you may read.",
    )
