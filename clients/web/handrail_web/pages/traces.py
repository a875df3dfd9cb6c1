"""Stored traces: uploading one, and making rules from it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nicegui import events, html, ui
from nicegui.elements.upload_files import FileUpload

from handrail.client import Client
from handrail.errors import InvalidInput
from handrail.refs import DEFAULT_TEAM, name_from
from handrail.rpc.records import Record
from handrail.traces.limits import LIMITS
from handrail.traces.options import ReadOptions
from handrail.traces.reading import read_trace
from handrail_web.addresses import address, home_of
from handrail_web.forms import choice, form, more, refusals_in, text_field, whole_number, words
from handrail_web.frame import Asked, page
from handrail_web.listing import NEWEST, Listing
from handrail_web.parts import Link, card, facts, link_button, notice, quiet, row, title
from handrail_web.sessions import Visitor
from handrail_web.wording import some, when

_ALGORITHMS = {
    "cn2": "A vote: each rule stands alone (CN2)",
    "cn2-ordered": "A list: the first rule that applies decides (ordered CN2)",
    "ripper": "A list, from the rarest action up (RIPPER)",
}
_UPLOADER = """
<div class="drop">
  <span v-if="props.isUploading">Uploading, {{ props.uploadProgressLabel }}</span>
  <template v-else>LOOK</template>
  <q-uploader-add-trigger />
</div>"""
_DROP_ZONE = """
<button type="button" class="button primary" @click="props.pickFiles">Choose a file</button>
or drop it here"""
_SECOND_FILE = """
<button type="button" class="button" @click="props.pickFiles">File of actions</button>
if they are in a file of their own"""


class _Upload:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._file: FileUpload | None = None
        self._actions_file: FileUpload | None = None
        with card("Upload a trace"):
            quiet(
                "A table with one row for each step: what was measured, and the action that was taken. "
                "CSV, JSON, Parquet, NumPy and HDF5 files are read, and their columns are recognised."
            )
            self._uploader(_DROP_ZONE, self._receive)
            self._status, self._problem = notice(), notice(tone="problem")
            teams = [DEFAULT_TEAM if team == "*" else team for team in visitor.teams("author")]
            self._team = choice("Team", sorted(set(teams))).set_visibility(len(set(teams)) > 1)
            with (
                more("Say how to read it") as options,
                form("Read the file again", self._again, primary=False),
            ):
                self._add_options()
            assert options.parent_slot is not None
            self._details = options.parent_slot.parent

    def _uploader(self, look: str, receive: Callable[[FileUpload], Awaitable[None]]) -> ui.upload:
        def arrived(event: events.UploadEventArguments) -> Awaitable[None]:
            upload.reset()
            return receive(event.file)

        upload = ui.upload(auto_upload=True, max_file_size=LIMITS["bytes"], on_upload=arrived)
        upload.props("flat").add_slot("header", _UPLOADER.replace("LOOK", look))
        upload.on_rejected(
            lambda: self._problem.set_text(f"A file may have {LIMITS['bytes']:,} bytes at most.")
        )
        return upload.on("failed", lambda: self._problem.set_text("The upload broke off. Try again."), [])

    async def _receive_actions(self, file: FileUpload) -> None:
        self._actions_file, self._actions_name.text = file, f"The actions are taken from {file.name}."

    def _add_options(self) -> None:
        self._uploader(_SECOND_FILE, self._receive_actions).classes("slim")
        self._actions_name = quiet()
        with html.div().classes("values"):
            self._single = {
                "action": text_field("Action column"),
                "episode": text_field("Episode column"),
                "separator": text_field("Separator", example="; or tab"),
                "decimal": text_field("Decimal mark", example=". or ,"),
                "encoding": text_field("Encoding", example="utf-8"),
            }
            self._header = choice("First row", {"": "As it looks", "names": "Names", "values": "Values"})
            self._lists = {
                "features": text_field("Feature columns", example="a, b, c"),
                "ignore": text_field("Columns to leave out"),
                "categorical": text_field("Columns of labels"),
                "missing": text_field("Words for no value", example="n/a, -999"),
                "action_names": text_field("Names of the actions", example="low, high"),
            }
            self._bins = text_field("Cut the action into", example="3 (equal ranges)")

    def _options(self) -> ReadOptions:
        given: dict[str, Any] = {key: (field.value or "").strip() for key, field in self._single.items()}
        given |= {key: words(field) for key, field in self._lists.items()}
        header = {"names": True, "values": False}.get(self._header.value)
        return ReadOptions(
            **{key: value for key, value in given.items() if value},
            header=header,
            action_bins=whole_number(self._bins),
        )

    async def _receive(self, file: FileUpload) -> None:
        self._file = file
        with refusals_in(self._problem):
            await self._store(file)
        if self._problem.text:
            self._details.props("open")

    async def _again(self) -> None:
        if self._file is None:
            raise InvalidInput("choose a file first")
        self._problem.text = ""
        await self._store(self._file)

    async def _store(self, file: FileUpload) -> None:
        options, team = self._options(), self._team.value

        def store(client: Client) -> Record:
            return client.traces.upload(read_trace(path, options), file.name[:200], team=team)

        self._status.text = f"Reading {file.name}…"
        try:
            with TemporaryDirectory() as folder:
                await file.save(path := Path(folder, name_from(file.name[-100:])))
                if actions := self._actions_file:
                    await actions.save(
                        second := Path(folder, "actions folder", name_from(actions.name[-100:]))
                    )
                    options = replace(options, actions_file=second)
                stored = await self._visitor.ask(store)
        finally:
            self._status.text = ""
        ui.navigate.to(home_of(stored.id))


@page("/traces", "Traces")
async def traces(visitor: Visitor, asked: Asked) -> None:
    stored = await visitor.ask(lambda client: client.traces.list(limit=NEWEST))
    title("Traces")
    if visitor.teams("author"):
        _Upload(visitor)
    rows = [
        (
            Link(each.name or each.id, home_of(each.id)),
            f"{each.details.get('rows', 0):,}",
            some(each.details.get("features", ()), 6),
            some(each.details.get("actions", ()), 6),
            each.team,
            f"{when(each.created_at)} by {each.author}",
        )
        for each in stored
    ]
    Listing(("Trace", "Rows", "Features", "Actions", "Team", "Stored"), rows, "No traces yet.")


def _induction(visitor: Visitor, trace: Record) -> None:
    async def induce() -> None:
        numbers = {key: whole_number(field) for key, field in limits.items()}
        settings = {key: value for key, value in numbers.items() if value}
        settings |= {"algorithm": algorithm.value, "linear": linear.value}
        wanted = (name.value or "").strip()
        job = await visitor.ask(lambda client: client.jobs.induce(trace.id, wanted, settings))
        ui.navigate.to(home_of(job.id))

    prefix = "" if trace.team == DEFAULT_TEAM else f"{trace.team}/"
    with card("Make rules from it"), form("Make rules", induce):
        quiet(
            "Handrail looks for a few rules that choose the same actions. They arrive as an unsigned draft."
        )
        name = text_field("Name of the rule set", prefix + name_from(trace.name.partition(".")[0]))
        algorithm = choice("Kind of rules", _ALGORITHMS)
        with more("More options"):
            with row().classes("fields"):
                limits = {
                    "max_size": text_field("Greatest size", example="no limit"),
                    "max_length": text_field("Conditions in a rule", example="4"),
                    "min_coverage": text_field("Fewest rows for a rule", example="automatic"),
                }
            linear = ui.checkbox("Allow conditions that combine two features")


@page("/traces/{id}", "Traces")
async def trace(visitor: Visitor, asked: Asked) -> None:
    stored = await visitor.ask(lambda client: client.traces.get(asked["id"]))
    with title(stored.name or stored.id):
        link_button("Lineage", address("lineage", stored.id))
    # A trace carries the origin that its maker gave it, which need not be a reader's.
    origin = stored.details.get("origin")
    origin = origin if isinstance(origin, dict) else {}
    left_out, notes = origin.get("left_out"), origin.get("notes")
    with html.div().classes("columns even"):
        with card("What it holds"):
            facts(
                {
                    "Rows": f"{stored.details.get('rows', 0):,}",
                    "Episodes": str(origin.get("episodes") or ""),
                    "Features": some(stored.details.get("features", ()), 100),
                    "Actions": some(stored.details.get("actions", ()), 100),
                    "Action column": str(origin.get("action") or ""),
                    "Left out": some([f"{name} ({why})" for name, why in left_out.items()], 30)
                    if isinstance(left_out, dict)
                    else None,
                    "Notes": some(notes, 10) if isinstance(notes, list) else None,
                    "Stored": f"{when(stored.created_at)} by {stored.author}, for team {stored.team}",
                    "Id": stored.id,
                }
            )
        if visitor.teams("author"):
            _induction(visitor, stored)
