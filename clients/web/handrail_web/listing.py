"""A table that can be searched."""

from collections.abc import Sequence

from nicegui import ui

from handrail_web.forms import button, text_field
from handrail_web.parts import Cell, card, quiet, row, stack, table

NEWEST = 5_000
"""How many items a page asks the registry for."""
_PAGE = 50


class Listing:
    def __init__(self, columns: Sequence[str], rows: Sequence[Sequence[Cell]], empty: str) -> None:
        self._columns, self._rows, self._shown = columns, rows, _PAGE
        self._texts = [
            " ".join(c if isinstance(c, str) else c.text for c in cells).casefold() for cells in rows
        ]
        with card():
            if not rows:
                quiet(empty)
                return
            search = ui.context.client.request.query_params.get("search", "")
            self._search = text_field("Search", search).props("debounce=150").classes("search")
            self._search.on_value_change(lambda: self._show(_PAGE))
            self._table = stack().classes("scrolls")
            with row():
                self._count = quiet().props("role=status")
                self._more = button("Show more", lambda: self._show(2 * self._shown))
        self._show(_PAGE)

    def _show(self, most: int) -> None:
        wanted, self._shown = (self._search.value or "").casefold().split(), most
        each = zip(self._rows, self._texts, strict=True)
        found = [cells for cells, text in each if all(word in text for word in wanted)]
        with self._table.clear():
            table(self._columns, found[:most])
        self._count.text = (
            f"{min(most, len(found)):,} of {len(found):,} shown." if found else "Nothing matches."
        )
        if len(self._rows) >= NEWEST:
            self._count.text += f" Only the newest {NEWEST:,} are searched."
        self._more.visible = len(found) > most
