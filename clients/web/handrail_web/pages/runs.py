"""Runs and other jobs: the list, and one of them as it goes."""

from nicegui import html, ui

from handrail.client.jobs import ENDED
from handrail.rpc.records import Record
from handrail_web import results
from handrail_web.addresses import address, home_of
from handrail_web.charts import chart, line
from handrail_web.forms import form, refusals_in
from handrail_web.frame import Asked, page
from handrail_web.listing import NEWEST, Listing
from handrail_web.parts import Link, Status, card, cell, facts, link_button, notice, quiet, row, stack, title
from handrail_web.sessions import Visitor
from handrail_web.wording import sentence, settings_text, when

_POLL_SECONDS = 0.5
_KINDS = {
    "train": "Training",
    "induce": "Making rules",
    "evaluate": "Playing",
    "distill": "Distilling",
    "tune": "Tuning",
    "suggest_mapping": "Suggesting a mapping",
}


def _described(job: Record) -> str:
    env = job.spec.get("env")
    return _KINDS.get(job.kind, job.kind.capitalize()) + (f" on {env.id}" if env else "")


@page("/runs", "Runs")
async def runs(visitor: Visitor, asked: Asked) -> None:
    jobs = await visitor.ask(lambda client: client.jobs.list(limit=NEWEST))
    with title("Runs"):
        if visitor.teams("author"):
            link_button("Train an agent", "/train", primary=True)
    rows = [
        (
            Link(job.id, home_of(job.id)),
            _described(job),
            Status(job.status),
            Link(job.rules, home_of(job.rules)) if job.rules else "",
            f"{when(job.created_at)} by {job.author}",
        )
        for job in jobs
    ]
    Listing(("Run", "What", "Status", "Rules", "Started"), rows, "No runs yet.")


def _about(job: Record) -> None:
    spec, env = job.spec, job.spec.get("env") or {}
    with card("About"):
        facts(
            {
                "Rules": Link(job.rules + " (unsigned)" * job.draft, home_of(job.rules))
                if job.rules
                else None,
                "Trace": Link(spec.trace, home_of(spec.trace)) if spec.get("trace") else None,
                "Used as": spec.get("advice") if job.rules else None,
                "Steps": f"{spec.steps:,}" if spec.get("steps") else None,
                "Seed": str(spec.get("seed", "")),
                "Settings": settings_text(spec.get("settings") or {}),
                "Environment": settings_text(env.get("settings") or {}),
                "Started": f"{when(job.created_at)} by {job.author}",
                "Id": job.id,
            }
        )


class _Watch:
    def __init__(self, visitor: Visitor, job: Record) -> None:
        self._visitor, self._id = visitor, job.id
        with card() as self._card:
            self._standing, self._problem = row().props("role=status"), notice(tone="problem")
            with stack() as self._body:
                self._bar = html.progress(max=1).props("aria-label=Progress")
                self._progress = quiet()
                self._chart = chart("steps", "recent return")
                if visitor.acts_as("author", job.team):
                    with form("Cancel the run", self._cancel, primary=False):
                        pass
        self._status = ""
        self._timer = ui.timer(_POLL_SECONDS, self._follow, immediate=False)
        self._show(job)

    async def _cancel(self) -> None:
        await self._visitor.ask(lambda client: client.jobs.cancel(self._id))

    async def _follow(self) -> None:
        with refusals_in(self._problem):
            self._show(await self._visitor.ask(lambda client: client.jobs.get(self._id)))

    def _show(self, job: Record) -> None:
        if job.status != self._status:
            self._status = job.status
            with self._standing.clear():
                cell(Status(job.status))
                if job.status == "queued":
                    quiet("Waiting for a worker.")
        if job.status in ENDED:
            self._timer.deactivate()
            with self._body.clear():
                if job.error:
                    notice(sentence(job.error), "problem" if job.status == "failed" else "")
                results.show(self._visitor, job)
            return
        progress = job.progress
        if progress.total:
            self._bar.props["value"] = progress.done / progress.total
        done = [f"{progress.done:,} of {progress.total:,}"] if progress.total else []
        self._progress.text = " · ".join(filter(None, [*done, progress.message, job.error and "stopping"]))
        self._chart.visible = bool(progress.curve)
        self._chart.options["series"] = [line("return", [(each.done, each.value) for each in progress.curve])]


@page("/runs/{id}", "Runs")
async def run(visitor: Visitor, asked: Asked) -> None:
    job = await visitor.ask(lambda client: client.jobs.get(asked["id"]))
    with title(_described(job)):
        link_button("Lineage", address("lineage", job.id))
    with html.div().classes("columns"):
        _Watch(visitor, job)
        _about(job)
