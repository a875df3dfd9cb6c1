"""The demo's report: one HTML file that needs no network."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from handrail.lineage_picture import draw
from handrail.rpc.records import Record
from handrail_cli.demo.chart import chart
from handrail_cli.demo.measures import verdict


def render(summary: dict[str, Any], lineage: Record) -> str:
    arms = summary["arms"]
    plain, induced, edited = ([run["mean_return"] for run in arm["runs"]] for arm in arms)
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("report.html").render(
        **summary,
        verdicts={
            "The induced rules, against none": verdict(induced, plain),
            "The edited rules, against none": verdict(edited, plain),
            "The edit, against the induced rules": verdict(edited, induced),
        },
        returns=chart({arm["name"]: arm["curve"] for arm in arms}, "training episode", "return"),
        reliance=chart({arm["name"]: arm["reliance"] for arm in arms}, "training episode", "share of steps"),
        policy=lineage.subject,
        lineage=draw(lineage),
    )
