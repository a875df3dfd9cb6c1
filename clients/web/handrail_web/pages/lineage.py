"""What something came from, and what came from it."""

from nicegui import html, ui

from handrail.lineage import facts
from handrail.lineage_picture import draw
from handrail.rpc.records import Record
from handrail_web.addresses import address, home_of
from handrail_web.frame import Asked, page
from handrail_web.listing import Listing
from handrail_web.parts import Link, Status, card, cell, link_button, quiet, row, title
from handrail_web.sessions import Visitor

_SIDES = {-1: "went into it", 0: "itself", 1: "came from it"}


def _link(node: Record) -> str | None:
    return None if node.kind == "hidden" else home_of(node.id)


@page("/lineage/{subject:path}", "")
async def lineage(visitor: Visitor, asked: Asked) -> None:
    graph = await visitor.ask(lambda client: client.lineage(asked["subject"]))
    with title(f"Lineage of {graph.subject}"):
        link_button("Its audit entries", address("audit", subject=graph.subject))
    with card():
        if (rules := graph.rules) and rules.ref != graph.subject:
            with row():
                html.span("It used the rules")
                cell(Link(rules.ref, home_of(rules.ref)))
                cell(Status(rules.status))
        ui.html(draw(graph, _link)).classes("lineage")
        quiet("Each box was made from those above it. Choose one to open it.")
    rows = [
        (Link(node.id, link) if (link := _link(node)) else node.id, _SIDES[node.side], "; ".join(facts(node)))
        for node in sorted(graph.nodes, key=lambda node: node.side)
    ]
    Listing(("What", "Relation", "Facts"), rows, "")
