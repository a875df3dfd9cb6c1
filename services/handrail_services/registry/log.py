"""Reading the audit log. Entries are written by `Transaction.record`, and checked by clients."""

from collections.abc import AsyncIterator, Container

from sqlalchemy import select

from handrail.chain import digest_of
from handrail.v1 import audit_pb2 as pb
from handrail_services.registry.schema import audit
from handrail_services.registry.store import Store
from handrail_services.registry.transaction import Transaction
from handrail_services.serving.callers import Ability, Caller

_PAGE = 2_000


def _page(tx: Transaction, after: int, subjects: Container[str] | None) -> pb.ReadLogResponse:
    page = pb.ReadLogResponse(head=str(tx.head))
    for row in tx.all(select(audit).where(audit.c.sequence > after).order_by(audit.c.sequence).limit(_PAGE)):
        shown = (subjects is None or row.subject in subjects) and tx.caller.may(Ability.READ, row.team)
        # Digests come from the text as it is now, so an edit shows even to someone who may not read it.
        page.entries.add(
            sequence=row.sequence, hash=row.hash, digest=digest_of(row.text), text=row.text * shown
        )
    return page


async def read(store: Store, caller: Caller, request: pb.ReadLogRequest) -> AsyncIterator[pb.ReadLogResponse]:
    after, subjects = min(request.after, 2**63 - 1), set(request.subjects) or None
    while True:
        page = await store.read(caller, _page, after, subjects)
        yield page
        if len(page.entries) < _PAGE:
            return
        after = page.entries[-1].sequence
