"""The external simulators that are attached."""

from handrail.refs import is_id
from handrail_web.addresses import home_of
from handrail_web.frame import Asked, page
from handrail_web.listing import Listing
from handrail_web.parts import Link, Status, title
from handrail_web.sessions import Visitor
from handrail_web.wording import some, when


@page("/simulators", "Simulators")
async def simulators(visitor: Visitor, asked: Asked) -> None:
    attached = await visitor.ask(lambda client: client.simulators.list())
    title("Simulators")
    rows = [
        (
            f"sim:{each.name}",
            each.version,
            Status("busy" if each.job else "idle"),
            Link(each.job, home_of(each.job)) if each.job and is_id(each.job) else "",
            some([feature.name for feature in each.features], 6),
            some(each.actions, 6),
            f"{each.slots:,}",
            each.team,
            when(each.attached_at),
        )
        for each in attached
    ]
    columns = ("Simulator", "Version", "Status", "Run", "Features", "Actions", "Slots", "Team", "Attached")
    empty = "No simulator is attached. Once yours connects to Handrail, you can play and train on it."
    Listing(columns, rows, empty)
