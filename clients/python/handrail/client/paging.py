"""Reading a list that the server gives out a page at a time."""

from typing import Any

from handrail.rpc.connection import Connection
from handrail.rpc.records import Record, to_record

_PAGE = 1_000


def read_pages(connection: Connection, request: Any, limit: int | None) -> list[Record]:
    """The newest `limit` items; with None, all."""
    items: list[Record] = []
    while limit is None or len(items) < limit:
        request.page.size = _PAGE if limit is None else min(_PAGE, limit - len(items))
        reply = connection.call(request)
        items += map(to_record, reply.items)
        if not reply.next:
            break
        request.page.after = reply.next
    return items
