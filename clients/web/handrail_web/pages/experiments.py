"""Experiments: starting one, its curves as they come, and its verdict."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from fastapi import Request
from fastapi.responses import FileResponse, PlainTextResponse, Response
from nicegui import app, html, ui

from handrail.errors import HandrailError, InvalidInput, NotFound
from handrail.experiments.experiment import built_in
from handrail.experiments.measures import grid
from handrail.experiments.uncertainty import FEWEST_SEEDS
from handrail.refs import parse_ref, team_of
from handrail.rpc.records import Record
from handrail.signed import require_usable
from handrail_web.addresses import address
from handrail_web.charts import chart, line
from handrail_web.forms import choice, form, more, text_field, whole_number
from handrail_web.frame import Asked, page
from handrail_web.listing import Listing
from handrail_web.parts import (
    Cell,
    Link,
    Status,
    card,
    cell,
    link_button,
    notice,
    quiet,
    row,
    stack,
    table,
    title,
)
from handrail_web.sessions import Visitor
from handrail_web.studies import Study, cancel_all, find_study, studies_for
from handrail_web.training_fields import TrainingFields
from handrail_web.wording import NOTHING, number, sentence, when

_FILES = {"report.html": "Open the full report", "runs.csv": "Runs as CSV", "curves.csv": "Curves as CSV"}

app.on_shutdown(cancel_all)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


async def _begin(visitor: Visitor, study: Study) -> None:
    await visitor.ask(study.start)
    ui.navigate.to(address("experiments", study.id))


async def _comparison(visitor: Visitor, ref: str | None) -> None:
    async def start() -> None:
        if not fields.rules.value:
            raise InvalidInput("there are no rules to try yet: make some from a trace, or load the examples")
        version = await visitor.ask(lambda client: client.rules.get(fields.rules.value))
        require_usable(version, fields.allow_draft.value)
        where, team = fields.environment.id, team_of(parse_ref(version.ref).name)
        task = {"env": where, "steps": fields.steps, **fields.environment.options}
        plan: dict[str, Any] = {
            "title": f"Does {version.ref} help on {where}?",
            "seeds": whole_number(seeds),
            "learner": fields.learner,
            "settings": fields.settings.values,
            "tasks": {where: _given(task)},
            "arms": {"no rules": {}, "with rules": {"rules": version.ref, "advice": fields.advice.value}},
        }
        team = team if visitor.acts_as("author", team) else visitor.own_team
        author, allowed = visitor.identity.person, fields.allow_draft.value
        await _begin(visitor, Study("comparison", plan["title"], team, author, None, _given(plan), allowed))

    with card("Do these rules help?"), form("Start the comparison", start):
        quiet("Agents learn with the rules and without, once for each seed.")
        fields = await TrainingFields.create(visitor, ref, optional=False)
        with fields.numbers:
            seeds = text_field("Seeds", "10")
        with more("More options"):
            fields.add_details()
    await fields.suit()


def _published(visitor: Visitor) -> None:
    async def start() -> None:
        study = Study(
            name.value, titles[name.value], visitor.own_team, visitor.identity.person, whole_number(seeds)
        )
        await _begin(visitor, study)

    titles = built_in()
    with card("Repeat a built-in experiment"), form("Start the experiment", start, primary=False):
        quiet("Each trains many agents, which can take long. The rules that it makes stay unsigned drafts.")
        name = choice("Experiment", titles)
        seeds = text_field("Seeds for each arm", example="as the experiment says")


@page("/experiments", "Experiments")
async def experiments(visitor: Visitor, asked: Asked) -> None:
    await visitor.ask(lambda client: client.tokens.whoami())
    title("Experiments")
    if visitor.teams("author"):
        with html.div().classes("columns even"):
            await _comparison(visitor, asked.get("rules"))
            _published(visitor)
    rows = [
        (
            Link(study.title, address("experiments", study.id)),
            Status(study.status),
            study.team,
            f"{when(study.created_at)} by {study.author}",
        )
        for study in studies_for(visitor)
    ]
    Listing(("Experiment", "Status", "Team", "Started"), rows, "No experiment has been started here yet.")


def _curves(unit: str, name: str, times: list[float], curves: dict[str, list[float]]) -> None:
    each = enumerate(curves.items())
    chart(
        unit,
        name,
        [line(arm, [*zip(times, values, strict=False)], pen) for pen, (arm, values) in each],
        legend=True,
    )


def _interval(estimate: Record | None) -> str:
    return (
        f"{number(estimate.mean)} ({number(estimate.low)} to {number(estimate.high)})"
        if estimate
        else NOTHING
    )


def _verdicts(task: Record) -> Iterator[tuple[Cell, ...]]:
    for arm in task.arms:
        compared = arm.comparisons[0] if arm.comparisons else None
        yield (
            arm.name,
            _interval(arm.measures.get("mean_return")),
            _interval(arm.measures.get("final_return")),
            compared.against if compared else "",
            Status(compared.verdict) if compared else "",
        )


def _outcome(study: Study) -> None:
    for task in study.summary().tasks:
        with card(task.title):
            table(
                ("Agent", "Return while learning", "Return at the end", "Against", "Verdict"), _verdicts(task)
            )
            quiet(f"Means over the seeds, with 95% intervals. A verdict takes at least {FEWEST_SEEDS} seeds.")
            _curves(
                task.unit,
                task.return_name,
                task.grid,
                {arm.name: arm.curves.training.mean for arm in task.arms},
            )


def _so_far(study: Study) -> None:
    assert study.run is not None
    measured, cells = study.run.measured(), study.run.experiment.cells
    for key, task in study.run.experiment.file.tasks.items():
        done = {cell.arm: measured.get((key, cell.arm), []) for cell in cells if cell.task == key}
        curves: dict[str, list[float]] = {
            f"{arm} ({len(runs)} done)": np.mean([run.curves["training"] for run in runs], 0).tolist()
            if runs
            else []
            for arm, runs in done.items()
        }
        if any(curves.values()):
            with card(task.title or key):
                _curves(
                    task.clock.unit if task.clock else "steps", task.return_name, grid(task).tolist(), curves
                )


@page("/experiments/{id}", "Experiments")
async def experiment(visitor: Visitor, asked: Asked) -> None:
    study = await find_study(visitor, asked["id"])
    status, run, may_steer = study.status, study.run, visitor.acts_as("author", study.team)
    with title(study.title):
        for file, label in _FILES.items() if status == "succeeded" else ():
            link_button(label, address("experiments", f"{study.id}/{file}"), primary=file.endswith("html"))
    if status == "succeeded":
        _outcome(study)
        return

    async def cancel() -> None:
        await find_study(visitor, study.id)
        assert run is not None
        run.cancel()

    def follow() -> None:
        assert run is not None
        if run.ended():
            timer.deactivate()
            ui.navigate.reload()
        elif bar.props.get("value") != (done := run.done):
            bar.props.update(value=done, max=run.total)
            count.text = f"{done:,} of {run.total:,} jobs are done."
            with charts.clear():
                _so_far(study)

    with card():
        with row():
            cell(Status(status))
            count = quiet().props("role=status")
        if status == "stopped":
            notice(sentence(study.error or "the workbench was stopped while it ran: resume it"))
        bar = html.progress().props("aria-label=Progress").set_visibility(status == "running")
        if may_steer:
            steer = (
                ("Cancel the experiment", cancel)
                if status == "running"
                else ("Resume", lambda: _begin(visitor, study))
            )
            with form(*steer, primary=False):
                pass
    charts = stack()
    timer = ui.timer(1, follow, active=status == "running")


@app.get("/experiments/{id}/{file}")
async def experiment_file(request: Request, id: str, file: str) -> Response:
    try:
        study = await find_study(request.state.visitor, id)
        if file not in _FILES or study.status != "succeeded":
            raise NotFound("the experiment has no such file")
    except HandrailError as error:
        return PlainTextResponse(sentence(error), 404)
    # A report needs no script, so it may run none.
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    return FileResponse(
        study.folder / file, headers={"Content-Security-Policy": policy, "Cache-Control": "no-store"}
    )
