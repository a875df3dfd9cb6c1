"""The trained policies."""

from handrail_web.addresses import home_of
from handrail_web.frame import Asked, page
from handrail_web.listing import NEWEST, Listing
from handrail_web.parts import Link, title
from handrail_web.sessions import Visitor
from handrail_web.wording import number, when


@page("/policies", "Policies")
async def policies(visitor: Visitor, asked: Asked) -> None:
    stored = await visitor.ask(lambda client: client.policies.list(limit=NEWEST))
    title("Policies")
    rows = [
        (
            Link(each.id, home_of(each.id)),
            f"{each.name} (trained elsewhere)" if each.self_declared else str(each.details.get("env", "")),
            Link(each.rules + " (unsigned)" * each.draft, home_of(each.rules)) if each.rules else "none",
            number(None if each.self_declared else each.details.get("final_return")),
            f"{when(each.created_at)} by {each.author}",
        )
        for each in stored
    ]
    empty = "No policies yet. Each training run stores one."
    Listing(("Policy", "Environment", "Rules", "Return", "Stored"), rows, empty)
