"""An experiment's files: one HTML page that needs no network, with JSON and CSV beside it."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from handrail.experiments.chart import MOST_CURVES, Series, chart
from handrail.experiments.measures import MEASURES
from handrail.experiments.uncertainty import FEWEST_SEEDS
from handrail.lineage_picture import draw
from handrail.rpc.records import Record

Table = dict[str, Any]
_CHARTS = {"training": "While learning", "greedy": "Greedy policy", "reliance": "Reliance on the rules"}
_ONE_CHART = 5
"""With more learners than this, each group of arms gets charts of its own."""
_ONE_TABLE = 8
"""With more comparisons than this, only each arm's first is in view."""
_RUN_COLUMNS = ("seed", "job", "policy", "rules", "rules_digest", "draft", "advice", *MEASURES)


def figure(value: float) -> str:
    """A number with as many digits as a reader can use."""
    size = abs(value)
    if size >= 10**6:
        return f"{value / 10**6:,.2f}M"
    if size >= 10**5:
        return f"{value / 1000:.0f}k"
    return f"{value:,.0f}" if size >= 1000 else f"{value:.1f}" if size >= 10 else f"{value:.3g}"


def write(summary: Table, folder: Path, lineage: Callable[[str], Record]) -> None:
    arms = [(task, arm) for task in summary["tasks"] for arm in task["arms"]]
    runs = (
        (task["name"], arm["name"], *map(run.get, _RUN_COLUMNS)) for task, arm in arms for run in arm["runs"]
    )
    points = (
        (task["name"], arm["name"], kind, *point)
        for task, arm in arms
        for kind, curve in arm["curves"].items()
        for point in zip(task["grid"], curve["mean"], curve["low"], curve["high"], strict=True)
    )
    files = {
        "runs.csv": _csv(("task", "arm", *_RUN_COLUMNS), runs),
        "curves.csv": _csv(("task", "arm", "curve", "at", "mean", "low", "high"), points),
        "summary.json": json.dumps(summary, indent=1),
        "report.html": render(summary, lineage),
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8", newline="")


def _csv(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def as_text(cell: Any) -> Any:
        """A spreadsheet would run a name that starts like a formula."""
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    csv.writer(text := io.StringIO()).writerows([headings, *(map(as_text, row) for row in rows)])
    return text.getvalue()


def _groups(arms: list[Table]) -> Iterator[tuple[str, list[Table]]]:
    """The arms to draw together. Those of no group, such as the one without rules, are in every chart."""
    groups = [*dict.fromkeys(arm["group"] for arm in arms if arm["group"] and not arm["alone"])]
    if sum(not arm["alone"] for arm in arms) <= _ONE_CHART or not groups:
        yield "", arms
        return
    common = [arm for arm in arms if not arm["group"]]
    unused = {arm["rules"] for arm in arms} - {arm["rules"] for arm in arms if not arm["alone"]}
    for group in groups:
        own = [arm for arm in arms if arm["group"] == group and not arm["alone"]]
        room = max(1, MOST_CURVES - len(common))
        for start in range(0, len(own), room):
            shown = own[start : start + room]
            rules = unused | {arm["rules"] for arm in shown}
            yield group, [*common, *shown, *(arm for arm in arms if arm["alone"] and arm["rules"] in rules)]


def _panel(task: Table, title: str, arms: list[Table]) -> Table:
    learners, alone = ([arm for arm in arms if arm["alone"] == which] for which in (False, True))
    series = [Series(arm["name"], {}, pen) for pen, arm in enumerate(learners)]
    for level, arm in enumerate(alone):
        # Rules alone take the colour of the first learner that uses them.
        users = [pen for pen, learner in enumerate(learners) if learner["rules"] == arm["rules"]]
        series.append(Series(arm["name"], {}, users[0] if users else len(learners) + level, level))
    charts = {}
    for kind, heading in _CHARTS.items():
        pairs = zip(series, learners + alone, strict=True)
        drawn = [each._replace(curve=arm["curves"][kind]) for each, arm in pairs if kind in arm["curves"]]
        if any(each.level is None for each in drawn) or (kind == "training" and drawn):
            y_axis = ("share of steps", (0, 1)) if kind == "reliance" else (task["return_name"], ())
            charts[heading] = chart(drawn, task["grid"], task["unit"], *y_axis)
    return {"title": title, "series": series, "charts": charts}


def _view(task: Table, lineage: Callable[[str], Record]) -> Table:
    arms = task["arms"]
    shown = {key for arm in arms for key in (*arm["measures"], *arm["published"])}
    # Over steps, the area is a large number that says less than the mean does.
    published = {key for arm in arms for key in arm["published"]}
    shown -= {"accumulated" if task["unit"] == "steps" else "mean_return"} - published
    policies = [arm["runs"][0]["policy"] for arm in arms if arm["rules"] and not arm["alone"]]
    compared = [(arm["name"], each) for arm in arms for each in arm["comparisons"]]
    first = [(arm["name"], arm["comparisons"][0]) for arm in arms if arm["comparisons"]]
    in_view = compared if len(compared) <= _ONE_TABLE else first
    return {
        "compared": in_view,
        "also_compared": [row for row in compared if row not in in_view],
        "columns": [key for key in MEASURES if key in shown],
        "panels": [_panel(task, title, group) for title, group in _groups(arms)],
        "lineage": policies and draw(lineage(policies[-1])),
    }


_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["figure"] = figure
# Read now: an experiment may run for hours, and the files on disk may be upgraded meanwhile.
_PAGE = _TEMPLATES.get_template("report.html")


def render(summary: Table, lineage: Callable[[str], Record]) -> str:
    tasks = [task | _view(task, lineage) for task in summary["tasks"]]
    return _PAGE.render(summary | {"tasks": tasks, "headings": MEASURES, "fewest_seeds": FEWEST_SEEDS})
