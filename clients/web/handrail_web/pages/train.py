"""Starting a training run."""

from nicegui import ui

from handrail.advice import ADVICE_MODES
from handrail.errors import InvalidInput
from handrail_web.addresses import home_of
from handrail_web.environments import EnvironmentFields, known_environments
from handrail_web.forms import Settings, choice, form, more, refusals_in, text_field, whole_number
from handrail_web.frame import Asked, page
from handrail_web.listing import NEWEST
from handrail_web.origins import origins_of
from handrail_web.parts import card, notice, row, title
from handrail_web.sessions import Visitor

_OFFERED = 300


@page("/train", "Runs")
async def train(visitor: Visitor, asked: Asked) -> None:
    listed = await visitor.ask(lambda client: client.rules.list(limit=NEWEST))
    usable = sorted(
        (each for each in listed if each.status in ("approved", "draft")), key=lambda each: each.status
    )
    given = [await visitor.ask(lambda client: client.rules.get(asked["rules"]))] if asked.get("rules") else []
    versions = {each.ref: each for each in (*given, *usable[:_OFFERED])}
    known = await visitor.ask(known_environments)

    async def suit() -> None:
        version = versions.get(rules.value)
        allow.visible, advice.visible = bool(version and version.status != "approved"), version is not None
        allow.value = False
        with refusals_in(problem):
            origins = await visitor.ask(lambda client: origins_of(client, version)) if version else None
            environment.offer(known, version, origins.environment if origins else None)

    async def start() -> None:
        if (count := whole_number(steps)) is None:
            raise InvalidInput("give the number of steps to train for")
        where, options = (
            environment.id,
            environment.options
            | {
                "seed": whole_number(seed, 0) or 0,
                "rules": rules.value or None,
                "advice": advice.value if rules.value else None,
                "allow_draft": allow.value,
                "settings": settings.values,
                "record_episodes": whole_number(record, 0) or 0,
            },
        )
        job = await visitor.ask(lambda client: client.jobs.train(where, count, **options))
        ui.navigate.to(home_of(job.id))

    title("Train an agent")
    with card().classes("half"), form("Start training", start):
        labels = {ref: f"{ref} ({each.status})" for ref, each in versions.items()}
        first = next((ref for ref, each in versions.items() if given or each.status == "approved"), "")
        rules = choice("Rules", {"": "No rules"} | labels, first).on_value_change(suit)
        allow = ui.checkbox("Allow unsigned rules. The policy will be marked as trained with a draft.")
        problem, environment = notice(tone="problem"), EnvironmentFields()
        with row().classes("fields"):
            steps, seed = text_field("Steps", "50000"), text_field("Seed", "0")
        with more("More options"):
            advice = choice("How the rules are used", ADVICE_MODES)
            record = text_field("Episodes to keep as a trace, from the end", example="none")
            environment.add_details()
            settings = Settings("Settings of the learner")
    await suit()
