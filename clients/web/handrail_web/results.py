"""What a finished job came to."""

import numpy as np
from nicegui import html, ui

from handrail.refs import parse_ref
from handrail.rpc.records import Record
from handrail_web.addresses import address, home_of
from handrail_web.charts import chart, line
from handrail_web.episode import episode_charts, mean_return
from handrail_web.forms import choice, form
from handrail_web.parts import figure, link_button, notice, quiet, row
from handrail_web.sessions import Visitor
from handrail_web.wording import RETURN, number, percent, sentence

_MOST_POINTS = 300


def _learning_curve(result: Record) -> None:
    episodes = np.array([(each.step, each["return"]) for each in result.episodes])
    size = -(-len(episodes) // _MOST_POINTS)
    groups = (episodes[start : start + size] for start in range(0, len(episodes), size))
    points = [(group[-1, 0].item(), group[:, 1].mean().item()) for group in groups]
    tests = [(each.step, each["return"]) for each in result.get("evaluations", ())]
    curves = {"while learning": points, "tested without exploring": tests}
    lines = [
        line(name, own, pen, symbol="circle" if len(own) < 30 else "none")
        for pen, (name, own) in enumerate(curves.items())
        if own
    ]
    chart("steps", "return", lines, legend=True)
    point = "one episode" if size == 1 else f"the mean of {size} episodes"
    quiet(f"{RETURN} While learning, a point is {point}.")


def _trade_off(visitor: Visitor, job: Record) -> None:
    points = {each.size: each.fidelity for each in job.result.tradeoff}
    smaller = {
        str(size): f"Size {size}, which agrees with about {percent(share)}"
        for size, share in sorted(points.items(), reverse=True)
        if 0 < size < job.result.size
    }
    if not smaller:
        return

    async def induce() -> None:
        settings = job.spec.settings | {"max_size": int(size.value)}
        name = parse_ref(job.result.output_rules).name
        again = await visitor.ask(lambda client: client.jobs.induce(job.spec.trace, name, settings))
        ui.navigate.to(home_of(again.id))

    html.h2("Would fewer rules do?")
    quiet("Size counts mentions of features. Smaller rules are easier to check, and agree less often.")
    curve = line(
        "agreement", [(size, 100 * share) for size, share in points.items()], symbol="circle", symbolSize=9
    )
    drawn = chart("size", "agreement (%)", [curve])
    if visitor.acts_as("author", job.team):
        with form("Make rules of this size", induce, primary=False):
            size = choice("Size", smaller)
        drawn.on_point_click(
            lambda click: str(click.value[0]) in smaller and size.set_value(str(click.value[0]))
        )


def show(visitor: Visitor, job: Record) -> None:
    result = job.result
    with row().classes("figures"):
        if result.get("final_return") is not None:
            figure("Return of the trained policy", number(result.final_return))
        if result.get("return_before") is not None:
            figure("Return before tuning", number(result.return_before))
        if result.get("return") is not None:
            figure("Return", mean_return(result))
        if result.get("teacher_return") is not None:
            figure("Its teacher's return", number(result.teacher_return))
        if result.get("fidelity") is not None:
            figure(
                f"Agrees with the {'trace' if job.kind == 'induce' else 'teacher'}", percent(result.fidelity)
            )
        if "size" in result:
            figure("Size", f"{result.size:,}")
        if job.rules and result.get("rule_share") is not None:
            figure("Steps chosen by the rules", percent(result.rule_share))
        if "env_steps" in result:
            figure("Steps spent, tests included", f"{result.env_steps:,}")
    if note := result.get("fidelity_note"):
        quiet(f"Agreement was {note}.")
    if result.get("improved") is False:
        quiet(f"No numbers were found that clearly beat those of {job.rules}, so nothing was stored.")
    for warning in result.get("warnings", ()):
        notice(sentence(warning), "warn")
    with row():
        if ref := result.get("output_rules"):
            link_button(f"Edit and try {ref}", address("edit", ref), primary=True)
            link_button("Review it", home_of(ref))
        if policy := result.get("policy"):
            link_button("The policy, and where it came from", home_of(policy), primary=True)
        if trace := result.get("trace"):
            link_button("The recorded trace", home_of(trace))
    if job.kind == "train" and result.get("episodes"):
        _learning_curve(result)
    if job.kind == "induce" and ref:
        _trade_off(visitor, job)
    episode_charts(result)
