"""Who has signed a version and who is missing, and what reviewers have said. It follows the registry."""

from nicegui import html, ui

from handrail.refs import team_of
from handrail.rpc.records import Record
from handrail_web.forms import form, more, refusals_in, text_area, text_field
from handrail_web.parts import Status, card, cell, command, notice, quiet, row, stack
from handrail_web.sessions import Visitor
from handrail_web.wording import counted, sentence, when

_POLL_SECONDS = 1
_VERDICTS = {"comment": "", "reject": "rejected it", "withdraw": "withdrew the rejection"}
_UNSIGNED = ("draft", "rejected")


class Approval:
    def __init__(self, visitor: Visitor, version: Record) -> None:
        self._visitor, self._version = visitor, version
        team = team_of(version.name)
        with card("Approval"):
            self._problem, self._standing = notice(tone="problem"), stack().props("aria-live=polite")
            with stack() as self._aliasing:
                if visitor.acts_as("author", team):
                    with (
                        more("Give it an alias"),
                        form("Point the alias here", self._move_alias, primary=False),
                    ):
                        self._alias = text_field("Alias", example="production")
        with card("Comments"):
            self._reviews = stack()
            if visitor.acts_as("author", team):
                with form("Add the comment", self._review, primary=False):
                    self._comment = text_area("Your comment")
                    self._verdict = ui.checkbox().set_visibility(False)
        self._may_judge = visitor.acts_as("expert", team)
        self._may_comment = visitor.acts_as("author", team)
        self._draw()
        ui.timer(_POLL_SECONDS, self._follow, immediate=False)

    async def _follow(self) -> None:
        with refusals_in(self._problem):
            # By its number, so that what is shown to sign is always the text on this page.
            self._take(await self._visitor.ask(lambda client: client.rules.get(self._version.ref)))

    def _take(self, latest: Record) -> None:
        if latest != self._version:
            self._version = latest
            self._draw()

    @property
    def _objects(self) -> bool:
        own = [each.verdict for each in self._version.reviews if each.person == self._visitor.identity.person]
        return [verdict for verdict in own if verdict != "comment"][-1:] == ["reject"]

    async def _review(self) -> None:
        verdict = "comment" if not self._verdict.value else "withdraw" if self._objects else "reject"
        ref, text = self._version.ref, self._comment.value or ""
        self._take(await self._visitor.ask(lambda client: client.rules.review(ref, text, verdict)))
        self._comment.value, self._verdict.value = "", False

    async def _move_alias(self) -> None:
        alias = (self._alias.value or "").strip()
        await self._visitor.ask(lambda client: client.rules.move_alias(self._version.ref, alias))
        await self._follow()

    def _draw(self) -> None:
        version = self._version
        self._aliasing.visible = version.status == "approved"
        if self._may_comment:
            self._verdict.visible = self._may_judge and version.status in _UNSIGNED
            self._verdict.text = "Withdraw my rejection" if self._objects else "Reject this version"
        with self._standing.clear():
            _standing(version)
        with self._reviews.clear():
            if not version.reviews:
                quiet("No comments yet.")
            for review in version.reviews:
                with html.div().classes("remark"):
                    with row():
                        html.b(f"{review.person} {_VERDICTS[review.verdict]}")
                        quiet(when(review.created_at))
                    html.p(review.text)


def _standing(version: Record) -> None:
    signers = {each.person for each in version.signatures if each.counts}
    with row():
        cell(Status(version.status))
        html.span(f"{len(signers)} of {counted(version.quorum, 'signature')}")
    if version.aliases:
        html.p(f"Known as {', '.join(f'{version.name}@{alias}' for alias in version.aliases)}.")
    if version.revocation_reason:
        notice(f"It was revoked: {version.revocation_reason}", "problem")
    elif version.status == "untrusted":
        notice("Its approval rested on a key that has been revoked.", "problem")
    for signature in version.signatures:
        with row():
            cell(Status("signed" if signature.counts else "does not count"))
            html.b(signature.person or signature.fingerprint)
            quiet(when(signature.signed_at))
    if version.status not in _UNSIGNED:
        return
    for person in version.awaiting:
        with row():
            cell(Status("waiting"))
            html.b(person)
    if version.exclude_author:
        quiet("The author's own signature does not count.")
    if version.warning:
        notice(sentence(version.warning), "warn")
    html.p("To approve exactly this text, run this in a terminal, with the path of your own key:")
    command(f"handrail rules sign {version.ref} --digest {version.digest} --key ~/.ssh/id_ed25519")
    quiet("Your key never leaves your computer. This page updates when the signature arrives.")
