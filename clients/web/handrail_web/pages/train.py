"""Starting a training run."""

from typing import Any

from nicegui import ui

from handrail_web.addresses import home_of
from handrail_web.forms import form, more, text_field, whole_number
from handrail_web.frame import Asked, page
from handrail_web.parts import card, title
from handrail_web.sessions import Visitor
from handrail_web.training_fields import TrainingFields


@page("/train", "Runs")
async def train(visitor: Visitor, asked: Asked) -> None:
    async def start() -> None:
        where, steps, ref = fields.environment.id, fields.steps, fields.rules.value or None
        options: dict[str, Any] = fields.environment.options | {
            "seed": whole_number(seed, 0) or 0,
            "rules": ref,
            "advice": ref and fields.advice.value,
            "allow_draft": fields.allow_draft.value,
            "learner": fields.learner,
            "settings": fields.settings.values,
            "record_episodes": whole_number(record, 0) or 0,
        }
        job = await visitor.ask(lambda client: client.jobs.train(where, steps, **options))
        ui.navigate.to(home_of(job.id))

    title("Train an agent")
    with card().classes("half"), form("Start training", start):
        fields = await TrainingFields.create(visitor, asked.get("rules"), optional=True)
        with fields.numbers:
            seed = text_field("Seed", "0")
        with more("More options"):
            record = text_field("Episodes to keep as a trace, from the end", example="none")
            fields.add_details()
    await fields.suit()
