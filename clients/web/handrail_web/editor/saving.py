"""Saving the draft as a new version, and what happens when someone else saved first."""

from collections.abc import Awaitable, Callable

from nicegui import html, ui

from handrail.errors import Conflict, InvalidInput
from handrail.refs import checked_name
from handrail.rpc.records import Record
from handrail.rules.diff import diff
from handrail.rules.ruleset import RuleSet
from handrail_web.addresses import address
from handrail_web.aids import text_changes
from handrail_web.editor.merging import merged
from handrail_web.forms import button, dialog, form, text_field
from handrail_web.parts import quiet, stack
from handrail_web.sessions import Visitor


def shelf_of(visitor: Visitor, version: Record) -> str:
    """The key under which the browser keeps this person's unsaved changes to this version."""
    return f"handrail {visitor.identity.person} {version.origin} {version.ref}"


class Saving:
    def __init__(
        self,
        visitor: Visitor,
        version: Record,
        parent: RuleSet,
        draft: Callable[[], Awaitable[RuleSet]],
        editor: ui.element,
    ) -> None:
        self._visitor, self._version, self._parent, self._draft = visitor, version, parent, draft
        self._editor = editor
        with dialog("Save as a new draft") as self._dialog:
            self._body = stack()

    def open(self) -> None:
        with self._body.clear():
            with form("Save", self._save) as buttons:
                self._message = text_field("What did you change, and why?").props("autofocus")
                self._name = text_field("Rule set", self._version.name)
                quiet(f"{self._version.ref} stays as it is. The new draft needs signatures of its own.")
            with buttons:
                button("Keep editing", self._dialog.close)
        self._dialog.open()

    async def _save(self) -> None:
        name = checked_name((self._name.value or "").strip())
        own = name == self._version.name
        if own and (await self._draft()).document == self._parent.document:
            raise InvalidInput("nothing has changed yet: edit a rule, or give the copy another name")
        await self._push(name, self._version.version if own else 0)

    async def _push(self, name: str, newest: int) -> None:
        rules, message, parent = await self._draft(), self._message.value or "", self._version.ref
        try:
            saved = await self._visitor.ask(
                lambda client: client.rules.push(
                    name, rules, message=message, parent=parent, expected_version=newest
                )
            )
        except Conflict:
            if name != self._version.name:
                raise Conflict(f"there is already a rule set called {name}: choose another name") from None
            self._offer_choices(rules, await self._visitor.ask(lambda client: client.rules.get(name)))
        else:
            self._editor.run_method("leave", address("rules", saved.ref))

    def _offer_choices(self, mine: RuleSet, newest: Record) -> None:
        theirs = RuleSet.parse(newest.source)
        both = merged(self._parent.text, mine.text, theirs.text)

        def combine() -> None:
            self._editor.run_method(
                "leave", address("edit", newest.ref), shelf_of(self._visitor, newest), both
            )

        with self._body.clear():
            html.p(
                f"Nothing is saved yet. {newest.author} saved {newest.ref} after {self._version.ref}, "
                "the version that you started from, with these changes:"
            ).props("role=alert")
            text_changes(diff(self._parent, theirs))
            with form(
                "Save mine without them", lambda: self._push(newest.name, newest.version), primary=False
            ) as buttons:
                if both is None:
                    quiet("You both changed the same lines, so the two cannot be combined for you.")
            with buttons:
                if both is not None:
                    button("Combine both, and look first", combine, primary=True).move(buttons, 0)
                button("Keep editing", self._dialog.close)
