"""An evaluation's return, and the episode that it shows."""

from collections.abc import Sequence

from nicegui import html

from handrail.rpc.records import Record
from handrail_web.charts import chart, line
from handrail_web.forms import choice
from handrail_web.parts import quiet, row, stack
from handrail_web.wording import RETURN, counted, number

_STEP = "step"


def mean_return(result: Record) -> str:
    error = result.get("standard_error")
    return number(result.get("return")) + (f" ± {number(float(f'{error:.2g}'))}" if error else "")


def episode_charts(result: Record, actions: Sequence[str] = ()) -> None:
    """`actions` gives the order of the colours and shapes, so that they match the map's."""
    episode = result.get("episode")
    if not episode:
        return
    first = result.episodes[0]
    html.h3(f"The first episode: return {number(first['return'])} in {counted(first.length, 'step')}")
    names = dict(enumerate([_STEP, *episode.features]))
    values = [[step, *state] for step, state in zip(episode.steps, episode.states, strict=True)]

    def draw() -> None:
        x, y = int(across.value), int(up.value)
        path = [(each[x], each[y]) for each in values]
        series = [line("", path, color="#9aa1ab", lineStyle={"width": 1}, tooltip={"show": False})]
        for index, action in enumerate(dict.fromkeys([*actions, *episode.actions])):
            points = [point for point, taken in zip(path, episode.actions, strict=True) if taken == action]
            symbol = ("circle", "rect", "triangle", "diamond")[index % 4]
            if points:
                series.append(line(action, points, index, type="scatter", symbol=symbol, symbolSize=8))
        with place.clear():
            chart(names[x], names[y], series, legend=True)

    options = {str(index): name for index, name in names.items()}
    with row().classes("fields"):
        # Two features make a path in a plane. Otherwise, one feature over time says more.
        across = choice("Across", options, "1" if len(names) == 3 else "0").on_value_change(draw)
        up = choice("Up", options, "2" if len(names) == 3 else "1").on_value_change(draw)
    place = stack()
    draw()
    quiet(
        f"{RETURN} Shown are the mean of {counted(len(result.episodes), 'episode')} and its standard error."
    )
