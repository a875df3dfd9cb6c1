"""`handrail demo`."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from handrail.errors import Unavailable
from handrail.home import Home
from handrail_cli.framework import Result, command, group
from handrail_cli.terminal import number, percent, table

app = group("")


@command(app)
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path("demo-report"),
    seeds: Annotated[int, typer.Option(min=2, max=100, help="Runs for each way of training.")] = 10,
) -> Result:
    """Run the whole method, from a trained agent to signed rules to the next agent."""
    if find_spec("handrail_services") is None:
        raise Unavailable("the demo trains agents, which handrail-client cannot: install the full `handrail`")
    from handrail.client import Client
    from handrail.rpc.connection import Connection
    from handrail_cli.demo import report, story

    # A home of its own, whatever the variables say, so that nothing else ever trusts the demo's key.
    home = Home(out / "demo-home")
    try:
        with Client(connection=Connection(home=home.path)) as client:
            client.rules.trust = None
            summary, lineage = story.tell(client, seeds)
    finally:
        home.stop_server()
    (out / "summary.json").write_text(json.dumps(summary, indent=2), "utf-8")
    (out / "report.html").write_text(report.render(summary, lineage), "utf-8")
    rows = (
        (
            arm["name"],
            *(number(arm[measure]["mean"]) for measure in ("jumpstart", "accumulated", "final_return")),
            number(arm["rules_alone"]),
            percent(arm["rule_share"]),
        )
        for arm in summary["arms"]
    )
    lines = [
        f"\nMean return on Ellipse, over {seeds} seeds:",
        *table(
            ("", "first 10 episodes", "all episodes", "final, greedy", "rules alone", "steps by rules"), rows
        ),
        f"\nThe report is {out / 'report.html'}. To look around:",
        f"  HANDRAIL_HOME={out / 'demo-home'} handrail lineage {summary['rules']['edited']['ref']}",
    ]
    return Result(summary | {"report": str(out / "report.html")}, lines)
